import { countUp, gatherValues } from '../kernels/arrays.ts';
import { forEach, loop, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import { choose, type Scalar, type Variable, variable } from '../kernels/scalar.ts';
import {
  bigEndianAt,
  compareSpans,
  dictionaryAt,
  entriesAt,
  firstDifference,
  lengthOf,
  type Span,
  sharedPrefix,
  spanAt,
  storeSpan,
} from '../kernels/spans.ts';
import type { Address } from './arena.ts';
import type { Dictionary } from './column.ts';
import { entriesOf, locateEntry } from './dictionary.ts';
import type { Scope } from './scope.ts';
import { copySpans } from './span-dictionary.ts';

// Sorted entries are merged by offset-value codes. An item is an entry's key and then its span. The key says where the
// entry first differs from the one before it, and has its four bytes there. Of two entries that follow the same one,
// that with the lesser key sorts first, and the other's key holds after it too. So bytes are read only where keys tie.

const ITEM_BYTES = 16;
const KEY_BYTES = 8;
const WORD_BYTES = 4;
/** A key ends with how many of its four bytes the entry has. */
const LENGTH_BITS = 3;
/** The key after a run's last item, which is above any entry's. */
const END = -1n;

/** Distinct entries in order, as items in the arena. */
export interface Run {
  readonly items: Address;
  readonly count: number;
}

/** For an entry that has so many bytes in common with the one before it. */
function keyOf(entry: Span, shared: Scalar): Scalar {
  const depth = shared.and(-WORD_BYTES);
  const length = lengthOf(entry).minus(depth).min(WORD_BYTES);
  const dropped = length.times(-8).plus(32);
  const word = bigEndianAt(entry.start.plus(depth)).shiftRight(32).shiftRight(dropped).shiftLeft(dropped);
  const nearness = depth
    .shiftRight(2)
    .xor(-1)
    .to('i64')
    .shiftLeft(32 + LENGTH_BITS);
  return nearness.or(word.shiftLeft(LENGTH_BITS)).or(length.to('i64'));
}

const keyAt = (item: Scalar): Scalar => arrayAt('i64', item).get();
const setKey = (item: Scalar, key: Scalar | bigint): void => arrayAt('i64', item).set(0, key);
const entryOf = (item: Scalar): Span => spanAt(item.plus(KEY_BYTES), 0);

const listItems = routine({
  name: 'list items',
  params: { offsets: 'i32', bytes: 'i32', count: 'i32', items: 'i32' },
  write({ offsets, bytes, count, items }) {
    const entryAt = entriesAt(offsets, bytes);
    const [before, length] = [variable(bytes), variable(0)];
    forEach(count, (index) => {
      const entry = entryAt(index);
      // No entry is the start of the one before it, so that one's length is limit enough.
      setKey(items, keyOf(entry, sharedPrefix(before, entry.start, length)));
      storeSpan(items.plus(KEY_BYTES), 0, entry);
      before.set(entry.start);
      length.set(lengthOf(entry));
      items.advance(ITEM_BYTES);
    });
    setKey(items, END);
  },
});

/** The entries of a dictionary from one code up to another, as a run in `scope`. */
export function runOf(scope: Scope, dictionary: Dictionary, from: number, to: number): Run {
  const { offsets, bytes } = entriesOf(scope.arena, dictionary);
  const [count, first] = [to - from, offsets.subarray(from).byteOffset];
  const items = scope.allocate((count + 1) * ITEM_BYTES);
  listItems(scope.arena)({ offsets: first, bytes: bytes.byteOffset, count, items });
  return { items, count };
}

export function dictionaryOfRun(scope: Scope, { items, count }: Run): Dictionary {
  return copySpans(scope, items + KEY_BYTES, count, ITEM_BYTES);
}

/**
 * Visits the distinct entries of two runs in order, each with a 1 for the runs that have it and else a 0. It spoils
 * their keys.
 */
function forEachMerged(a: Variable, b: Variable, visit: (item: Scalar, inA: Scalar, inB: Scalar) => void): void {
  const take = (inA: Scalar, inB: Scalar): void => {
    visit(b.plus(a.minus(b).times(inA)), inA, inB);
    a.advance(inA.times(ITEM_BYTES));
    b.advance(inB.times(ITEM_BYTES));
  };
  loop(({ leave, next }) => {
    const [keyA, keyB] = [keyAt(a), keyAt(b)];
    when(keyA.differs(keyB), () => {
      take(keyA.below(keyB, 'unsigned'), keyA.above(keyB, 'unsigned'));
      next();
    });
    leave(keyA.equals(END));
    const { shared, order } = firstDifference(entryOf(a), entryOf(b));
    when(order, () => {
      const later = a.plus(b.minus(a).times(order.below(0)));
      setKey(later, keyOf(entryOf(later), shared));
    });
    take(order.atMost(0), order.atLeast(0));
  });
}

/** Gives the count of items. The arrays of ranks have room for one more. */
const mergeItems = routine({
  name: 'merge items',
  params: { a: 'i32', b: 'i32', ranksA: 'i32', ranksB: 'i32', merged: 'i32' },
  result: 'i32',
  write({ a, b, ranksA, ranksB, merged }) {
    const count = variable(0);
    forEachMerged(a, b, (item, inA, inB) => {
      arrayAt('i64', merged).setVector(0, arrayAt('i64', item).getVector());
      merged.advance(ITEM_BYTES);
      appendIf(inA, ranksA, count);
      appendIf(inB, ranksB, count);
      count.advance();
    });
    setKey(merged, END);
    return count;
  },
});

/** Without a branch: the int32 is written anyway, and the cursor passes it only if the condition is 1. */
function appendIf(condition: Scalar, cursor: Variable, value: Scalar): void {
  arrayAt('i32', cursor).set(0, value);
  cursor.advance(condition.times(WORD_BYTES));
}

/**
 * The entries of some runs, each once, in `scope`; and for each run, the position of each of its entries there. It uses
 * the runs up.
 */
export function mergeRuns(scope: Scope, runs: readonly Run[]): { run: Run; ranks: Int32Array[] } {
  const { arena } = scope;
  const ranksFor = ({ count }: Run): Int32Array => scope.array(Int32Array, count + 1).subarray(0, count);
  if (runs.length === 1) {
    const ranks = ranksFor(runs[0]);
    countUp(arena)({ target: ranks.byteOffset, first: 0, count: ranks.length });
    return { run: runs[0], ranks: [ranks] };
  }
  const half = runs.length >> 1;
  const sides = [runs.slice(0, half), runs.slice(half)].map((some) =>
    some.length > 1 ? mergeRuns(scope, some) : { run: some[0], ranks: undefined },
  );
  const [a, b] = sides.map(({ run }) => run);
  const own = [a, b].map(ranksFor);
  const [ranksA, ranksB] = own.map(({ byteOffset }) => byteOffset);
  const items = scope.allocate((a.count + b.count + 1) * ITEM_BYTES);
  const count = mergeItems(arena)({ a: a.items, b: b.items, ranksA, ranksB, merged: items });
  const ranks = sides.flatMap(({ run, ranks: earlier }, side) => {
    scope.free(run.items);
    if (!earlier) return [own[side]];
    for (const { byteOffset: rows, length } of earlier)
      gatherValues(arena, 'i32')({ from: own[side].byteOffset, rows, count: length, to: rows });
    scope.free(own[side].byteOffset);
    return earlier;
  });
  return { run: { items, count }, ranks };
}

/** `b` has the dictionary's entries from the code `low` on. */
const placeByMerging = routine({
  name: 'place by merging',
  params: { a: 'i32', b: 'i32', low: 'i32', places: 'i32' },
  write({ a, b, low, places }) {
    forEachMerged(a, b, (_, inA, inB) => {
      appendIf(inA, places, low.times(2).plus(inB));
      low.advance(inB);
    });
  },
});

/** Each search gallops on from where the last one ended. */
const placeBySearching = routine({
  name: 'place by searching',
  params: { items: 'i32', count: 'i32', dictionary: 'i32', size: 'i32', low: 'i32', places: 'i32' },
  write({ items, count, dictionary, size, low, places }) {
    const entryAt = dictionaryAt(dictionary, size);
    forEach(count, (index, { next }) => {
      const [sought, high, step] = [entryOf(items.plus(index.times(ITEM_BYTES))), variable(size), variable(1)];
      loop(({ leave }) => {
        leave(low.equals(high));
        const tried = low.plus(step.minus(1).min(high.minus(low).shiftRight(1)));
        const order = compareSpans(entryAt(tried), sought);
        when(order.isZero(), () => {
          arrayAt('i32', places).set(index, tried.times(2).plus(1));
          low.set(tried.plus(1));
          next();
        });
        low.set(choose(order.below(0), tried.plus(1), low));
        high.set(choose(order.below(0), high, tried));
        step.set(step.shiftLeft(1).min(size));
      });
      arrayAt('i32', places).set(index, low.times(2));
    });
  },
});

/** Where a dictionary has more entries than this for each that is sought among them, searching beats merging. */
const SEARCH_FROM_ENTRIES = 8;

/**
 * For each entry of a run, in `scope`, its place among those of a dictionary: twice the count of the lesser ones, plus 1
 * if it is there itself. It uses the run up.
 */
export function placeRun(scope: Scope, { items, count }: Run, dictionary: Dictionary): Int32Array {
  const { arena } = scope;
  const result = scope.array(Int32Array, count + 1).subarray(0, count);
  if (count === 0) return result;
  const locate = (index: number): [number, number] => {
    const [start, end] = arena.view(Uint32Array, items + index * ITEM_BYTES + KEY_BYTES, 2);
    return locateEntry(arena, dictionary, arena.view(Uint8Array, start, end - start));
  };
  const [low, high, places] = [locate(0)[0], locate(count - 1)[1], result.byteOffset];
  if (high - low > count * SEARCH_FROM_ENTRIES) {
    placeBySearching(arena)({ items, count, dictionary: dictionary.address, size: dictionary.size, low, places });
  } else {
    placeByMerging(arena)({ a: items, b: runOf(scope, dictionary, low, high).items, low, places });
  }
  return result;
}
