/** An offset and a length, in bytes. */
export type ByteRange = readonly [offset: number, length: number];

export interface StoredObject {
  readonly key: string;
  /** When it was written, in milliseconds by the store's clock. 0 for a folder. */
  readonly modified: number;
}

export interface ListOptions {
  /** Gives only the first so many. */
  readonly limit?: number;
  /** Gives the folders directly under the prefix, as keys that end in a slash, and no objects. */
  readonly folders?: boolean;
}

/**
 * Where all state lives. Objects never change, and every call sees every call that finished before it, from any
 * process. A call that throws may or may not have taken effect.
 */
export interface Store {
  /** Undefined if there is no such object. A range starts within the object, and is cut at its end. */
  get(key: string, range?: ByteRange): Promise<Uint8Array | undefined>;
  /** Hears that what `get` gave is no longer needed, and may free it. */
  readonly release?: ((bytes: Uint8Array) => void) | undefined;
  /** Writes the whole object durably and gives true, or changes nothing and gives false if the key is taken. */
  create(key: string, bytes: Uint8Array): Promise<boolean>;
  /** A store with this is spared a copy: it reads into shared memory, and writes from it. */
  readonly direct?: DirectAccess | undefined;
  /** In order of key. The prefix ends in a slash. */
  list(prefix: string, options?: ListOptions): Promise<StoredObject[]>;
  /** An object that does not exist is no fault. */
  delete(key: string): Promise<void>;
}

export interface DirectAccess {
  /** Like `get`, but it fills the parts in turn, and gives the count of bytes. */
  getInto(key: string, offset: number, parts: readonly Uint8Array[]): Promise<number | undefined>;
  /** Like `create`, for sections end to end. It does not use their parts once it has settled. */
  createFrom(key: string, sections: readonly Section[]): Promise<boolean>;
}

/** Parts of an object that may be yet to come. If they never do, nothing is created. */
export type Section = readonly Uint8Array[] | Promise<readonly Uint8Array[] | undefined>;

const CALLS_AT_ONCE = 32;

/** Calls a store for each item, a batch at a time: thousands at once would each take a connection. */
export async function callForEach<Item, Result>(
  items: readonly Item[],
  call: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += CALLS_AT_ONCE) {
    results.push(...(await Promise.all(items.slice(start, start + CALLS_AT_ONCE).map(call))));
  }
  return results;
}
