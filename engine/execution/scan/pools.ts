import type { Address, Arena, ArrayType } from '../../columns/arena.ts';
import { codecOf, encodeValue } from '../../columns/codec.ts';
import { dictionaryReader, keepingValues, type ValueReader } from '../../columns/read.ts';
import type { Operand } from '../../kernels/operand.ts';
import { Outcome } from '../../kernels/value-routine.ts';
import type { Pool } from '../../lowering/lowered.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { firstPending, spansOfCodes } from './call-routines.ts';
import type { Heap } from './heap.ts';

/** The whole of a program's scratch operand. */
export type Arrays = <View>(type: ArrayType<View>, operand: Operand) => View;

/** The codes of a pool from `first` on, as entries of a dictionary or as a table of spans. It is plain data. */
export interface PoolPart {
  readonly kind: 'dictionary' | 'table';
  readonly first: number;
  readonly size: number;
  readonly source: Address;
}

/** Writes the span of each of some int32 codes. It leaves those of codes outside the pool. */
export function readSpans(
  arena: Arena,
  parts: readonly PoolPart[],
  codes: Address,
  count: number,
  spans: Address,
): void {
  for (const { kind, first, size, source } of parts)
    spansOfCodes(arena, kind)({ codes, count, first, size, source, spans });
  // Another thread may have grown the arena for these bytes.
  arena.catchUp();
}

/** A larger pool's values are decoded each time, since keeping them all would cost more. */
const DECODED_LIMIT = 1 << 18;

type Leaf = Exclude<Pool, { kind: 'joined' }>;

function leavesOf(pool: Pool): Leaf[] {
  return pool.kind === 'joined' ? pool.parts.flatMap(leavesOf) : [pool];
}

/** The values behind a program's codes, on one thread. */
export class Pools {
  readonly #arena: Arena;
  readonly #arrays: Arrays;
  readonly #heap: () => Heap;

  /** `heap` lasts as long as any result does. */
  constructor(arena: Arena, arrays: Arrays, heap: () => Heap) {
    this.#arena = arena;
    this.#arrays = arrays;
    this.#heap = heap;
  }

  /** With `once`, the caller asks for each code at most once. */
  readerOf(pool: Pool, once = false): ValueReader {
    const reads = once ? 0 : DECODED_LIMIT;
    switch (pool.kind) {
      case 'constant':
        return () => pool.value;
      case 'dictionary':
        return dictionaryReader(this.#arena, pool.type, pool.dictionary, reads);
      case 'results': {
        const [spans, { decode }] = [this.#arrays(Uint32Array, pool.spans), codecOf(pool.type)];
        const outcomes = pool.outcomes && this.#arrays(Uint8Array, pool.outcomes);
        const read: ValueReader = (code) =>
          outcomes?.[code] === Outcome.null
            ? null
            : decode(this.#arena.view(Uint8Array, spans[2 * code], spans[2 * code + 1] - spans[2 * code]));
        return keepingValues(read, pool.size, pool.outcomes ? reads : 0);
      }
      case 'joined': {
        const [first, second] = pool.parts.map((part) => this.readerOf(part, once));
        const { size } = pool.parts[0];
        return (code) => (code < size ? first(code) : second(code - size));
      }
    }
  }

  partsOf(pool: Pool): PoolPart[] {
    let next = 0;
    return leavesOf(pool).map((leaf) => {
      const { size } = leaf;
      next += size;
      return {
        kind: leaf.kind === 'dictionary' ? leaf.kind : 'table',
        first: next - size,
        size,
        source: this.#sourceOf(leaf),
      };
    });
  }

  /** The start and end of a constant's bytes. */
  spanOf(type: DataType, value: Value): Uint32Array {
    const bytes = value === null ? new Uint8Array(0) : encodeValue(type, value);
    const start = this.#heap().store(bytes);
    return Uint32Array.of(start, start + bytes.length);
  }

  /** Whether every code of a lasting pool has a span by now, which is empty for a null. */
  isComplete(pool: Pool): boolean {
    return leavesOf(pool).every((part) => {
      if (part.kind !== 'results') return true;
      const outcomes = this.#arrays(Uint8Array, part.outcomes as Operand).byteOffset;
      return firstPending(this.#arena)({ outcomes, from: 0, to: part.size }) === part.size;
    });
  }

  #sourceOf(part: Leaf): Address {
    if (part.kind === 'dictionary') return part.dictionary.address;
    if (part.kind === 'results') return this.#arrays(Uint8Array, part.spans).byteOffset;
    return this.#heap().store(new Uint8Array(this.spanOf(part.type, part.value).buffer));
  }
}
