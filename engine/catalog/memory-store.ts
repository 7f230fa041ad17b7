import type { ByteRange, ListOptions, Store, StoredObject } from './store.ts';

/** A store that ends with its process. */
export class MemoryStore implements Store {
  readonly #objects = new Map<string, { bytes: Uint8Array; modified: number }>();

  async get(key: string, range?: ByteRange): Promise<Uint8Array | undefined> {
    const bytes = this.#objects.get(key)?.bytes;
    return range ? bytes?.subarray(range[0], range[0] + range[1]) : bytes;
  }

  async create(key: string, bytes: Uint8Array): Promise<boolean> {
    if (this.#objects.has(key)) return false;
    this.#objects.set(key, { bytes, modified: Date.now() });
    return true;
  }

  async list(prefix: string, { limit, folders }: ListOptions = {}): Promise<StoredObject[]> {
    const found = new Map<string, number>();
    for (const [key, { modified }] of this.#objects) {
      if (!key.startsWith(prefix)) continue;
      const folderEnd = key.indexOf('/', prefix.length) + 1;
      if (!folders) found.set(key, modified);
      else if (folderEnd) found.set(key.slice(0, folderEnd), 0);
    }
    const sorted = [...found].sort(([a], [b]) => (a < b ? -1 : 1));
    return sorted.slice(0, limit).map(([key, modified]) => ({ key, modified }));
  }

  async delete(key: string): Promise<void> {
    this.#objects.delete(key);
  }
}
