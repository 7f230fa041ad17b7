import type { Arena } from '../../columns/arena.ts';
import { dictionaryReader, type ValueReader } from '../../columns/read.ts';
import { BodkinError } from '../../errors.ts';
import type { Pool } from '../../lowering/lowered.ts';
import type { Value } from '../../types/data-type.ts';

/** A larger dictionary's values are decoded each time, since keeping them all would cost more. */
const DECODED_LIMIT = 1 << 18;

const HELD_LIMIT = 2 ** 29;

/** Roughly the bytes that a value takes. */
function weightOf(value: Value | undefined): number {
  if (typeof value === 'string' || value instanceof Uint8Array) return value.length;
  return Array.isArray(value) ? value.reduce((sum: number, item: Value) => sum + 8 + weightOf(item), 0) : 0;
}

/** The values behind a program's codes, on one thread. */
export class Pools {
  readonly #arena: Arena;
  readonly #results = new Map<Pool, Value[]>();
  #held = 0;

  constructor(arena: Arena) {
    this.#arena = arena;
  }

  /** Keeps a function's results by code. They are on the heap, where running out would end the process. */
  writerOf(pool: Pool): (code: number, value: Value) => void {
    const results = this.#resultsOf(pool);
    const limit = Math.min(this.#arena.capacityBytes / 2, HELD_LIMIT);
    return (code, value) => {
      this.#held += weightOf(value) - weightOf(results[code]);
      results[code] = value;
      if (this.#held > limit) {
        const message = `The formulas make more than ${Math.floor(limit / 2 ** 20)} MiB of text or lists at once.`;
        throw new BodkinError('limit_exceeded', `${message} Make the values shorter, or filter the rows first.`);
      }
    };
  }

  #resultsOf(pool: Pool): Value[] {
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
        const results = this.#resultsOf(pool);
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
