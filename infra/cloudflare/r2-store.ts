import type { ByteRange, ListOptions, Store, StoredObject } from '../../engine/index.ts';

const PAGE_KEYS = 1000;

/** The part of an R2 binding that the store uses. */
export interface R2Bucket {
  get(key: string, options: { range?: { offset: number; length: number } }): Promise<Pick<Body, 'arrayBuffer'> | null>;
  put(key: string, bytes: Uint8Array, options: { onlyIf: { etagDoesNotMatch: string } }): Promise<object | null>;
  list(options: { prefix: string; limit: number; delimiter?: string; cursor?: string }): Promise<{
    objects: { key: string; uploaded: Date }[];
    delimitedPrefixes: string[];
    truncated: boolean;
    cursor?: string;
  }>;
  delete(key: string): Promise<void>;
}

export class R2Store implements Store {
  readonly #bucket: R2Bucket;

  constructor(bucket: R2Bucket) {
    this.#bucket = bucket;
  }

  async get(key: string, range?: ByteRange): Promise<Uint8Array | undefined> {
    const object = await this.#bucket.get(key, range ? { range: { offset: range[0], length: range[1] } } : {});
    return object ? new Uint8Array(await object.arrayBuffer()) : undefined;
  }

  async create(key: string, bytes: Uint8Array): Promise<boolean> {
    try {
      return (await this.#bucket.put(key, bytes, { onlyIf: { etagDoesNotMatch: '*' } })) !== null;
    } catch (error) {
      // R2 takes one write a second to a key, and may fail the loser of a race rather than test its condition.
      if (await this.#bucket.get(key, { range: { offset: 0, length: 1 } }).then((object) => object?.arrayBuffer()))
        return false;
      throw error;
    }
  }

  async list(prefix: string, { limit = Infinity, folders }: ListOptions = {}): Promise<StoredObject[]> {
    const found: StoredObject[] = [];
    let cursor: string | undefined;
    do {
      const wanted = Math.min(PAGE_KEYS, limit - found.length);
      const page = await this.#bucket.list({ prefix, limit: wanted, cursor, ...(folders && { delimiter: '/' }) });
      if (folders) found.push(...page.delimitedPrefixes.map((key) => ({ key, modified: 0 })));
      else found.push(...page.objects.map(({ key, uploaded }) => ({ key, modified: uploaded.getTime() })));
      cursor = page.truncated ? page.cursor : undefined;
    } while (cursor && found.length < limit);
    return found;
  }

  delete(key: string): Promise<void> {
    return this.#bucket.delete(key);
  }
}
