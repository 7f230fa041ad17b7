import type { Address } from '../columns/arena.ts';
import { BLOCK_ROWS } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { ProbeKind } from '../kernels/hashing.ts';
import type { TaskContext } from '../scheduling/task.ts';

const WORD_BYTES = Int32Array.BYTES_PER_ELEMENT;

/** A hash table in the arena, as `kernels/hashing.ts` lays it out. */
export interface Entries {
  readonly address: Address;
  readonly bits: number;
  readonly keys: number;
}

/** Rows to look up. A key is one int32 from each array of `words`. */
interface Rows {
  readonly words: readonly Address[];
  readonly stride: number;
  readonly numbers: Address;
  readonly count: number;
}

/** Numbers distinct keys from 1. All arrays lie in the arena. */
export class WordTable {
  entries: Entries = { address: 0, bits: 0, keys: 0 };
  readonly #context: TaskContext;
  readonly #scope: Scope;

  constructor(context: TaskContext, scope: Scope) {
    this.#context = context;
    this.#scope = scope;
  }

  /** Replaces each of `numbers` that is not 0 by the number of the row's key, which is added if it is new. */
  add(words: readonly Int32Array[], numbers: Int32Array): void {
    for (let from = 0; from < numbers.length; from += BLOCK_ROWS) {
      const rows = rowsOf(words, numbers, from, Math.min(numbers.length, from + BLOCK_ROWS));
      this.#reserve(this.entries.keys + rows.count, words.length);
      this.entries = { ...this.entries, keys: probe('add', this.entries, rows, this.#context) };
    }
  }

  /** At most half the entries are filled. */
  #reserve(keys: number, words: number): void {
    const old = this.entries;
    const bits = Math.ceil(Math.log2(keys * 2));
    if (bits <= old.bits) return;
    const address = this.#scope.array(Int32Array, 2 ** bits * (words + 1)).fill(0).byteOffset;
    this.entries = { address, bits, keys: old.keys };
    if (!old.address) return;
    const arrays = Array.from({ length: words }, (_, word) => old.address + (word + 1) * WORD_BYTES);
    const rows = { words: arrays, stride: (words + 1) * WORD_BYTES, numbers: old.address, count: 2 ** old.bits };
    probe('move', this.entries, rows, this.#context);
    this.#scope.free(old.address);
  }
}

/** Replaces each of `numbers` that is not 0 by the number of the row's key, or by 0 if the table lacks it. */
export function findKeys(
  entries: Entries,
  words: readonly Int32Array[],
  numbers: Int32Array,
  context: TaskContext,
): void {
  probe('find', entries, rowsOf(words, numbers, 0, numbers.length), context);
}

function rowsOf(words: readonly Int32Array[], numbers: Int32Array, from: number, to: number): Rows {
  const addressOf = (array: Int32Array): Address => array.byteOffset + from * WORD_BYTES;
  return { words: words.map(addressOf), stride: WORD_BYTES, numbers: addressOf(numbers), count: to - from };
}

function probe(
  kind: ProbeKind,
  { address, bits, keys }: Entries,
  rows: Rows,
  { kernels, scratch }: TaskContext,
): number {
  const { words, stride, numbers, count } = rows;
  const arrays = scratch.array(Uint32Array, words.length);
  arrays.set(words);
  const after = kernels.probe(kind, words.length)(
    address,
    bits,
    keys,
    arrays.byteOffset,
    words.length,
    stride,
    numbers,
    count,
  );
  scratch.free(arrays.byteOffset);
  return after;
}
