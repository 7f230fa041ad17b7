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
  /** Hears that what `get` gave is no longer needed, maybe once for each of several parts, and may free all of it. */
  readonly release?: (bytes: Uint8Array) => void;
  /** Writes the whole object durably and gives true, or changes nothing and gives false if the key is taken. */
  create(key: string, bytes: Uint8Array): Promise<boolean>;
  /** In order of key. The prefix ends in a slash. */
  list(prefix: string, options?: ListOptions): Promise<StoredObject[]>;
  /** An object that does not exist is no fault. */
  delete(key: string): Promise<void>;
}
