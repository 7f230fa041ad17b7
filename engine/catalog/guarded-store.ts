import { BodkinError } from '../errors.ts';
import { sleep } from '../scheduling/sleep.ts';
import { PROBE_KEY } from './layout.ts';
import type { ByteRange, DirectAccess, ListOptions, Store, StoredObject } from './store.ts';

const ATTEMPTS = 4;

/** The store did not answer. `cause` is for the log, since it may name paths and buckets. */
export class StoreError extends BodkinError {
  constructor(cause: unknown) {
    super('source_unavailable', 'The store failed. Try again; an append is safe to repeat with an Idempotency-Key.');
    this.cause = cause;
  }
}

/** Waits longer after each failed attempt, and at random, so that rivals part. */
export function backOff(attempt: number): Promise<void> {
  return sleep(Math.random() * Math.min(500, 5 * 2 ** attempt));
}

/**
 * Repeats calls that fail, and refuses to write to a store that would let one write replace another. Since `create` is
 * repeated too, its false may mean that the caller's own first try went through.
 */
export class GuardedStore implements Store {
  readonly release: Store['release'];
  readonly direct: DirectAccess | undefined;
  readonly #store: Store;
  #isConditional = false;

  constructor(store: Store) {
    this.#store = store;
    this.release = store.release;
    const { direct } = store;
    this.direct = direct && {
      getInto: (key, offset, parts) => persist(() => direct.getInto(key, offset, parts)),
      createFrom: (key, sections) => this.#create(() => direct.createFrom(key, sections)),
    };
  }

  get(key: string, range?: ByteRange): Promise<Uint8Array | undefined> {
    return persist(() => this.#store.get(key, range));
  }

  /** A function gives each try bytes of its own. */
  create(key: string, bytes: Uint8Array | (() => Uint8Array)): Promise<boolean> {
    return this.#create(() => this.#store.create(key, typeof bytes === 'function' ? bytes() : bytes));
  }

  list(prefix: string, options?: ListOptions): Promise<StoredObject[]> {
    return persist(() => this.#store.list(prefix, options));
  }

  delete(key: string): Promise<void> {
    return persist(() => this.#store.delete(key));
  }

  async #create(call: () => Promise<boolean>): Promise<boolean> {
    if (!this.#isConditional) await this.#probe();
    return persist(call);
  }

  async #probe(): Promise<void> {
    const create = (): Promise<boolean> => persist(() => this.#store.create(PROBE_KEY, new Uint8Array(1)));
    if ((await create()) && (await create())) {
      throw new BodkinError(
        'unsupported',
        'The store ignores conditional writes (If-None-Match), so writing to it could lose rows. Use a store that honours them.',
      );
    }
    this.#isConditional = true;
  }
}

async function persist<Result>(call: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (attempt === ATTEMPTS) throw new StoreError(error);
      await backOff(attempt + 2);
    }
  }
}
