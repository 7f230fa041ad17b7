import type { Address } from '../columns/arena.ts';
import { zeroBytes } from '../columns/copy.ts';
import type { Scope } from '../columns/scope.ts';
import { HASH_FACTOR, listKeys, listPending, moveEntries, probeFirst, probeRest, widthOf } from '../kernels/hashing.ts';
import { times } from '../kernels/wat.ts';
import type { TaskContext } from '../scheduling/task.ts';
import { tableOf, WORD_BYTES } from './sort/words.ts';

/** The entries that so many rows meet first are still in the cache when they look further. */
const BATCH_ROWS = 2048;
/** A table of up to this many entries is kept a quarter as full, since it fits the cache anyway. */
const SPARSE_ENTRIES = 2 ** 15;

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

  /**
   * Replaces each of `numbers` that is not 0 by the number of the row's key, which is added if it is new. Counts them.
   */
  add(words: readonly Int32Array[], numbers: Int32Array): number {
    return probe(this, words, numbers, this.#context, (more) => this.#reserve(this.entries.keys + more, words.length));
  }

  /** Forgets every key, and keeps the room. */
  clear(words: number): void {
    const { address, bits } = this.entries;
    if (address) zeroBytes(this.#scope.arena)({ to: address, count: bytesOf(bits, words) });
    this.entries = { address, bits, keys: 0 };
  }

  /** For each word, an array of `scope` with that of each key, in the order of their numbers. */
  keyWords(words: number, scope: Scope): Address[] {
    const arrays = times(words, () => scope.allocate((this.entries.keys + 1) * WORD_BYTES));
    listKeys(scope.arena, widthOf(words))({ arrays: tableOf(arrays, scope), ...paramsOf(this.entries, words) });
    return arrays.map((array) => array + WORD_BYTES);
  }

  /** At most half the entries are filled. */
  #reserve(keys: number, words: number): void {
    const { arena } = this.#scope;
    const old = this.entries;
    const bits = Math.ceil(Math.log2(Math.max(2 * keys, Math.min(8 * keys, SPARSE_ENTRIES), 2)));
    if (bits <= old.bits) return;
    const address = this.#scope.allocate(bytesOf(bits, words));
    zeroBytes(arena)({ to: address, count: bytesOf(bits, words) });
    this.entries = { address, bits, keys: old.keys };
    if (!old.address) return;
    const to = old.address + bytesOf(old.bits, words);
    moveEntries(arena, widthOf(words))({ from: old.address, to, ...paramsOf(this.entries, words) });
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
  probe({ entries }, words, numbers, context);
}

function bytesOf(bits: number, words: number): number {
  return 2 ** bits * (words + 1) * WORD_BYTES;
}

function paramsOf({ address, bits }: Entries, words: number): Record<'table' | 'bits' | 'words' | 'factor', number> {
  return { table: address, bits, words, factor: HASH_FACTOR };
}

/** Counts the rows that were looked up. It adds new keys if it can `reserve` room for more. */
function probe(
  table: { entries: Entries },
  words: readonly Int32Array[],
  { byteOffset: numbers, length }: Int32Array,
  { arena, scratch }: TaskContext,
  reserve?: (keys: number) => void,
): number {
  const listed = scratch.array(Uint32Array, words.length + Math.min(length, BATCH_ROWS));
  listed.set(words.map(({ byteOffset }) => byteOffset));
  const [arrays, pending] = [listed.byteOffset, listed.byteOffset + words.length * WORD_BYTES];
  const variant = [widthOf(words.length), reserve !== undefined] as const;
  const [first, list, rest] = [probeFirst(arena, ...variant), listPending(arena), probeRest(arena, ...variant)];
  reserve?.(0);
  const batch = {
    arrays,
    numbers,
    pending,
    from: 0,
    to: 0,
    count: 0,
    keys: 0,
    ...paramsOf(table.entries, words.length),
  };
  let wanted = 0;
  for (; batch.from < length; batch.from = batch.to) {
    batch.to = Math.min(length, batch.from + BATCH_ROWS);
    wanted += first(batch);
    batch.count = list(batch);
    if (batch.count === 0) continue;
    reserve?.(batch.count);
    ({ address: batch.table, bits: batch.bits, keys: batch.keys } = table.entries);
    table.entries = { address: batch.table, bits: batch.bits, keys: rest(batch) };
  }
  scratch.free(arrays);
  return wanted;
}
