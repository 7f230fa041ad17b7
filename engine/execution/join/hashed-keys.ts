import type { Address } from '../../columns/arena.ts';
import { forEach, forRange } from '../../kernels/control.ts';
import { arrayAt, valuesAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { splat } from '../../kernels/vector.ts';
import type { TaskContext } from '../../scheduling/task.ts';
import { type Entries, findKeys, WordTable } from '../word-table.ts';
import { inChunks, type KeySet, keySetOf, numberKeys } from './key-set.ts';
import type { KeyArrays } from './keys.ts';
import { heldConstant, wordsOf } from './places.ts';

/**
 * Numbers keys that are too sparse for a bit each, from 1. A set of their hashes numbers nearly all, and the words that
 * are kept by number confirm a match. That takes a third of a hash table's memory, and loops without branches. The few
 * keys whose place another took are in such a table, and their numbers follow.
 */
export interface HashedKeys {
  readonly set: KeySet;
  /** An array for each two words, and one for an odd last word. */
  readonly kept: readonly Address[];
  readonly others: Entries;
  readonly count: number;
}

/** With at least so many places for each key, one in sixteen at most is among the others. */
const PLACES_PER_KEY = 8;
const FEW_PLACES = 1024;
const WORD_BYTES = Int32Array.BYTES_PER_ELEMENT;

/** Mixes a word into each row's hash. After the last, its place replaces its 1 in `matchable`, and -1 its 0. */
const hashWord = routine({
  name: 'hash word',
  params: { words: 'i32', hashes: 'i32', count: 'i32', matchable: 'i32', shift: 'i32' },
  variants: combinations([false, true], [false, true]),
  write({ words, hashes, count, matchable, shift }, isFirst, isLast) {
    const [first, second, zero] = [0x9e37_79b1, 0x85eb_ca6b, 0].map((value) => heldConstant(value, count));
    forRange(0, count, 4, (at) => {
      const word = arrayAt('i32', words).getVector(at);
      const product = (isFirst ? word : word.bitwise('xor', arrayAt('i32', hashes).getVector(at))).apply('mul', first);
      let hash = product.bitwise('xor', product.shift('shr_u', 15)).apply('mul', second);
      if (isLast)
        hash = hash.shift('shr_u', shift).bitwise('or', arrayAt('i32', matchable).getVector(at).apply('eq', zero));
      arrayAt('i32', isLast ? matchable : hashes).setVector(at, hash);
    });
  },
});

const WORD_PARAMS = { kept: 'i32', numbers: 'i32', count: 'i32', first: 'i32', second: 'i32' } as const;

/** Puts each row's words at its number. */
export const keepWords = routine({
  name: 'keep words',
  params: WORD_PARAMS,
  variants: combinations([1, 2]),
  write({ kept, numbers, count, first, second }, width) {
    forEach(count, (row) => {
      const own = arrayAt(
        'i32',
        kept.plus(
          arrayAt('i32', numbers)
            .get(row)
            .times(width * WORD_BYTES),
        ),
      );
      for (const [n, words] of [first, second].slice(0, width).entries()) own.set(n, arrayAt('i32', words).get(row));
    });
  },
});

/**
 * Where a number's words are another key's, it moves from `numbers` to `pending`. Both are written in whole vectors.
 */
const confirmWords = routine({
  name: 'confirm words',
  params: { ...WORD_PARAMS, pending: 'i32' },
  variants: combinations([1, 2], [false, true]),
  write({ kept, numbers, count, first, second, pending }, width, isFirst) {
    const base = splat('i32', kept);
    forRange(0, count, 4, (at) => {
      const own = arrayAt('i32', numbers).getVector(at);
      const addresses = [own.shift('shl', width + 1).apply('add', base)];
      const found =
        width === 1 ? [valuesAt('i32', addresses)] : wordsOf([0, 2].map((n) => valuesAt('i64', addresses, n)));
      const isSame = found
        .map((words, n) => words.apply('eq', arrayAt('i32', [first, second][n]).getVector(at)))
        .reduce((a, b) => a.bitwise('and', b));
      const moved = own.bitwise('andnot', isSame);
      arrayAt('i32', numbers).setVector(at, own.bitwise('and', isSame));
      arrayAt('i32', pending).setVector(
        at,
        isFirst ? moved : moved.bitwise('or', arrayAt('i32', pending).getVector(at)),
      );
    });
  },
});

/** Takes in the numbers that are not 0 among `others`, after the first `before`, and adds `absent` to all. */
const mergeNumbers = routine({
  name: 'merge numbers',
  params: { numbers: 'i32', others: 'i32', count: 'i32', before: 'i32', absent: 'i32' },
  write({ numbers, others, count, before, absent }) {
    const [offset, base, zero] = [splat('i32', before), splat('i32', absent), heldConstant(0, count)];
    forRange(0, count, 4, (at) => {
      const other = arrayAt('i32', others).getVector(at);
      const late = other.apply('add', offset).bitwise('andnot', other.apply('eq', zero));
      arrayAt('i32', numbers).setVector(
        at,
        arrayAt('i32', numbers).getVector(at).apply('add', late).apply('add', base),
      );
    });
  },
});

/** Some rows of hashed keys. `numbers` is their part of the keys' `data`, which becomes places and then numbers. */
interface Chunk {
  readonly words: readonly Int32Array[];
  readonly numbers: Address;
  readonly count: number;
}

export function chunkOf({ words, data }: KeyArrays, from: number, to: number): Chunk {
  return { words: words.map((word) => word.subarray(from, to)), numbers: data + from * WORD_BYTES, count: to - from };
}

export function writePlaces({ words, numbers, count }: Chunk, size: number, { arena, scratch }: TaskContext): void {
  const params = {
    hashes: scratch.allocate(count * WORD_BYTES),
    count,
    matchable: numbers,
    shift: Math.clz32(size) + 1,
  };
  for (const [n, word] of words.entries()) {
    hashWord(arena, n === 0, n === words.length - 1)({ words: word.byteOffset, ...params });
  }
  scratch.free(params.hashes);
}

function numberPlaces({ numbers, count }: Chunk, { cells, size }: KeySet, { arena }: TaskContext): void {
  numberKeys(arena, 'i32')({ cells, size, low: 0n, data: numbers, first: 0, count, numbers, absent: 0 });
}

/** What a routine takes for each array of kept words. */
function wordParams(
  { words, numbers, count }: Chunk,
  arrays: readonly Address[],
): [1 | 2, Record<keyof typeof WORD_PARAMS, number>][] {
  return arrays.map((kept, n) => {
    const [first, second] = words.slice(2 * n).map(({ byteOffset }) => byteOffset);
    return [second ? 2 : 1, { kept, numbers, count, first, second: second ?? 0 }];
  });
}

/** Confirms a chunk's numbers, and has `search` number the rows that met another key. */
function settle(
  chunk: Chunk,
  { set, kept }: Pick<HashedKeys, 'set' | 'kept'>,
  absent: number,
  search: (pending: Int32Array) => void,
  { arena, scratch }: TaskContext,
): void {
  const { numbers, count } = chunk;
  const pending = scratch.array(Int32Array, count);
  const others = pending.byteOffset;
  for (const [n, [width, params]] of wordParams(chunk, kept).entries()) {
    confirmWords(arena, width, n === 0)({ pending: others, ...params });
  }
  search(pending);
  mergeNumbers(arena)({ numbers, others, count, before: set.count, absent });
  scratch.free(others);
}

/** The places of the set for so many rows: about `mostPlaces` at most. */
export function hashedSize(rows: number, mostPlaces: number): number {
  return 2 ** Math.ceil(Math.log2(Math.max(FEW_PLACES, Math.min(mostPlaces, PLACES_PER_KEY * rows))));
}

/** Replaces each row's place, in the keys' `data`, by its number. */
export function hashKeys(keys: KeyArrays, size: number, context: TaskContext): HashedKeys {
  const { rows, words, data } = keys;
  const eachChunk = (work: (chunk: Chunk) => void): void => inChunks(rows, (from, to) => work(chunkOf(keys, from, to)));
  const set = keySetOf([{ data, lane: 'i32', low: 0n, rows }], size, false, context);
  const kept = words.flatMap((_, n) =>
    n % 2 > 0 ? [] : context.scope.allocate((set.count + 1) * Math.min(2, words.length - n) * WORD_BYTES),
  );
  eachChunk((chunk) => {
    numberPlaces(chunk, set, context);
    for (const [width, params] of wordParams(chunk, kept)) keepWords(context.arena, width)(params);
  });
  const table = new WordTable(context, context.scope);
  eachChunk((chunk) => settle(chunk, { set, kept }, 0, (pending) => table.add(chunk.words, pending), context));
  return { set, kept, others: table.entries, count: set.count + table.entries.keys };
}

/** Replaces each row's place by its number, from `absent + 1`; or else by `absent`. */
export function findHashed(hashed: HashedKeys, chunk: Chunk, absent: number, context: TaskContext): void {
  numberPlaces(chunk, hashed.set, context);
  settle(chunk, hashed, absent, (pending) => findKeys(hashed.others, chunk.words, pending, context), context);
}
