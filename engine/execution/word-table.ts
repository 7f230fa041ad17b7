import type { Address } from '../columns/arena.ts';
import type { Scope } from '../columns/scope.ts';
import { listWanted, moveEntries, probeFirst, probeRest, widthOf } from '../kernels/hashing.ts';
import type { TaskContext } from '../scheduling/task.ts';

const WORD_BYTES = Int32Array.BYTES_PER_ELEMENT;
/** The entries that so many rows meet first are still in the cache when they look further. */
const BATCH_ROWS = 2048;
/** A table of up to this many entries is kept a quarter as full, since it fits the cache anyway. */
const SPARSE_ENTRIES = 2 ** 16;

/** A hash table in the arena, as `kernels/hashing.ts` lays it out. */
export interface Entries {
  readonly address: Address;
  readonly bits: number;
  readonly keys: number;
}

/** Numbers distinct keys from 1. A key is one int32 from each array of `words`. All arrays lie in the arena. */
export class WordTable {
  entries: Entries = { address: 0, bits: 0, keys: 0 };
  readonly #context: TaskContext;
  readonly #scope: Scope;

  constructor(context: TaskContext, scope: Scope) {
    this.#context = context;
    this.#scope = scope;
  }

  /** Replaces each of `numbers` that is not 0 by the number of the row's key, which is added if it is new; and counts them. */
  add(words: readonly Int32Array[], numbers: Int32Array): number {
    return eachBatch(words, numbers, this.#context, (batch) => {
      this.#reserve(this.entries.keys + batch.count, words.length);
      this.entries = { ...this.entries, keys: probe(this.entries, batch, true, this.#context) };
    });
  }

  /** At most half the entries are filled. */
  #reserve(keys: number, words: number): void {
    const old = this.entries;
    const bits = Math.ceil(Math.log2(Math.max(2 * keys, Math.min(8 * keys, SPARSE_ENTRIES), 2)));
    if (bits <= old.bits) return;
    const address = this.#scope.array(Int32Array, 2 ** bits * (words + 1)).fill(0).byteOffset;
    this.entries = { address, bits, keys: old.keys };
    if (!old.address) return;
    const to = old.address + 2 ** old.bits * (words + 1) * WORD_BYTES;
    moveEntries(this.#scope.arena, widthOf(words))({ table: address, bits, words, from: old.address, to });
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
  eachBatch(words, numbers, context, (batch) => probe(entries, batch, false, context));
}

/** The `count` rows that are listed in `pending`. */
interface Batch {
  readonly words: number;
  readonly arrays: Address;
  readonly numbers: Address;
  readonly pending: Address;
  readonly count: number;
}

/** Visits the rows whose number is not 0, and counts them. */
function eachBatch(
  words: readonly Int32Array[],
  { byteOffset: numbers, length }: Int32Array,
  { arena, scratch }: TaskContext,
  visit: (batch: Batch) => void,
): number {
  const listed = scratch.array(Uint32Array, words.length + Math.min(length, BATCH_ROWS));
  listed.set(words.map(({ byteOffset }) => byteOffset));
  const [arrays, pending] = [listed.byteOffset, listed.byteOffset + words.length * WORD_BYTES];
  let wanted = 0;
  for (let from = 0; from < length; from += BATCH_ROWS) {
    const count = listWanted(arena)({ numbers, from, to: Math.min(length, from + BATCH_ROWS), pending });
    visit({ words: words.length, arrays, numbers, pending, count });
    wanted += count;
  }
  scratch.free(arrays);
  return wanted;
}

/** Gives the count of keys afterwards. */
function probe({ address, bits, keys }: Entries, batch: Batch, adds: boolean, { arena }: TaskContext): number {
  const width = widthOf(batch.words);
  const params = { table: address, bits, keys, ...batch };
  return probeRest(arena, width, adds)({ ...params, count: probeFirst(arena, width, adds)(params) });
}
