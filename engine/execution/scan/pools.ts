import type { Arena } from '../../columns/arena.ts';
import { dictionaryReader, type ValueReader } from '../../columns/read.ts';
import type { Pool } from '../../lowering/lowered.ts';
import type { Value } from '../../types/data-type.ts';

/** A larger dictionary's values are decoded each time, since keeping them all would cost more. */
const DECODED_LIMIT = 1 << 18;

/** The values behind a program's codes, on one thread. */
export class Pools {
  readonly #arena: Arena;
  readonly #results = new Map<Pool, Value[]>();

  constructor(arena: Arena) {
    this.#arena = arena;
  }

  /** Where a function's results go, by code. */
  resultsOf(pool: Pool): Value[] {
    if (!this.#results.has(pool)) this.#results.set(pool, new Array(pool.size));
    return this.#results.get(pool) as Value[];
  }

  /** With `once`, the caller asks for each code at most once. */
  readerOf(pool: Pool, once = false): ValueReader {
    switch (pool.kind) {
      case 'constant':
        return () => pool.value;
      case 'dictionary':
        return dictionaryReader(this.#arena, pool.type, pool.dictionary, once ? 0 : DECODED_LIMIT);
      case 'results': {
        const results = this.resultsOf(pool);
        return (code) => results[code];
      }
      case 'joined': {
        const [first, second] = pool.parts.map((part) => this.readerOf(part, once));
        const { size } = pool.parts[0];
        return (code) => (code < size ? first(code) : second(code - size));
      }
    }
  }
}
