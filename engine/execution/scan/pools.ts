import type { Address, Arena, ArrayType } from '../../columns/arena.ts';
import { codecOf, encodeValue } from '../../columns/codec.ts';
import { dictionaryReader, keepingValues, type ValueReader } from '../../columns/read.ts';
import type { Operand } from '../../kernels/operand.ts';
import type { Pool } from '../../lowering/lowered.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { firstPending, spansOfCodes } from './call-routines.ts';
import type { Heap } from './heap.ts';

/** The whole of a program's scratch operand. */
export type Arrays = <View>(type: ArrayType<View>, operand: Operand) => View;

/** Writes the span of each of some codes, which are in 8-byte cells. It leaves those of codes outside the pool. */
export type SpanReader = (codes: Address, count: number, spans: Address) => void;

/** A larger pool's values are decoded each time, since keeping them all would cost more. */
const DECODED_LIMIT = 1 << 18;

type Part = Exclude<Pool, { kind: 'joined' }>;

function partsOf(pool: Pool): Part[] {
  return pool.kind === 'joined' ? pool.parts.flatMap(partsOf) : [pool];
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
        const read: ValueReader = (code) =>
          decode(this.#arena.view(Uint8Array, spans[2 * code], spans[2 * code + 1] - spans[2 * code]));
        return keepingValues(read, pool.size, pool.outcomes ? reads : 0);
      }
      case 'joined': {
        const [first, second] = pool.parts.map((part) => this.readerOf(part, once));
        const { size } = pool.parts[0];
        return (code) => (code < size ? first(code) : second(code - size));
      }
    }
  }

  spanReaderOf(pool: Pool): SpanReader {
    let next = 0;
    const parts = partsOf(pool).map((part) => {
      const read = spansOfCodes(this.#arena, part.kind === 'dictionary' ? 'dictionary' : 'table');
      next += part.size;
      return { read, first: next - part.size, size: part.size, source: this.#sourceOf(part) };
    });
    return (codes, count, spans) => {
      for (const { read, first, size, source } of parts) read({ codes, count, first, size, source, spans });
      // Another thread may have grown the arena for these bytes.
      this.#arena.catchUp();
    };
  }

  /** The start and end of a constant's bytes. */
  spanOf(type: DataType, value: Value): Uint32Array {
    const bytes = value === null ? new Uint8Array(0) : encodeValue(type, value);
    const start = this.#heap().store(bytes);
    return Uint32Array.of(start, start + bytes.length);
  }

  /** Whether every code of a lasting pool has a span by now, which is empty for a null. */
  isComplete(pool: Pool): boolean {
    return partsOf(pool).every((part) => {
      if (part.kind !== 'results') return true;
      const outcomes = this.#arrays(Uint8Array, part.outcomes as Operand).byteOffset;
      return firstPending(this.#arena)({ outcomes, from: 0, to: part.size }) === part.size;
    });
  }

  #sourceOf(part: Part): Address {
    if (part.kind === 'dictionary') return part.dictionary.address;
    if (part.kind === 'results') return this.#arrays(Uint8Array, part.spans).byteOffset;
    return this.#heap().store(new Uint8Array(this.spanOf(part.type, part.value).buffer));
  }
}
