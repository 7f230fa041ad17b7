import { forRange, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import { choose, type Scalar, variable } from '../kernels/scalar.ts';
import { append, bigEndianAt, entriesAt, lengthOf, sharedPrefix } from '../kernels/spans.ts';
import { BLOCK_ROWS, type Dictionary } from './column.ts';
import { allocateDictionary, entriesOf } from './dictionary.ts';
import type { Entries } from './entries.ts';
import type { Scope } from './scope.ts';
import { forEachRun, itemOf, PAIR_BYTES, setWord, TiedRuns } from './tied-runs.ts';

const WORD_BYTES = 4;

const listEntries = routine({
  name: 'listEntries',
  params: { pairs: 'i32', count: 'i32', depths: 'i32' },
  write({ pairs, count, depths }) {
    forRange(0, count, 1, (entry) => {
      arrayAt('i64', pairs).set(entry, entry.to('i64'));
      arrayAt('i32', depths).set(entry, 0);
    });
  },
});

/**
 * Gives each pair of a run the next four bytes of its entry, from the first at which any two differ, with zeros past
 * its end. Entries that have all ended differ in length, which then is the word. `depths` has, by place, the bytes that
 * a run is known to share.
 */
const loadWords = routine({
  name: 'loadEntryWords',
  params: { list: 'i32', count: 'i32', pairs: 'i32', depths: 'i32', offsets: 'i32', bytes: 'i32' },
  write({ list, count, pairs, depths, offsets, bytes }) {
    const entryAt = entriesAt(offsets, bytes);
    const depthAt = (pair: Scalar): Scalar => depths.plus(pair.minus(pairs).shiftRight(1));
    forEachRun(list, count, (start, end) => {
      const depth = variable(arrayAt('i32', depthAt(start)).get());
      const first = entryAt(itemOf(start));
      const shared = variable(lengthOf(first).minus(depth));
      forRange(start.plus(PAIR_BYTES), end, PAIR_BYTES, (pair, { leave }) => {
        leave(shared.atMost(0));
        const entry = entryAt(itemOf(pair));
        const limit = shared.min(lengthOf(entry).minus(depth));
        shared.set(limit);
        when(limit.above(0), () => shared.set(sharedPrefix(first.start.plus(depth), entry.start.plus(depth), limit)));
      });
      depth.advance(shared.max(0));

      const anyLeft = variable(0);
      forRange(start, end, PAIR_BYTES, (pair) => {
        const entry = entryAt(itemOf(pair));
        const left = lengthOf(entry).minus(depth).max(0).min(WORD_BYTES);
        const word = bigEndianAt(choose(left, entry.start.plus(depth), entry.start)).shiftRight(32);
        const dropped = left.times(-8).plus(32);
        setWord(pair, word.shiftRight(dropped).shiftLeft(dropped).to('i32'));
        arrayAt('i32', depthAt(pair)).set(0, depth.plus(WORD_BYTES));
        anyLeft.set(anyLeft.or(left));
      });
      when(anyLeft.isZero(), () =>
        forRange(start, end, PAIR_BYTES, (pair) => setWord(pair, lengthOf(entryAt(itemOf(pair))))),
      );
    });
  },
});

/** Copies the entries of the pairs from `from` up to `to`, and writes their ranks. */
const storeEntries = routine({
  name: 'storeEntries',
  params: {
    pairs: 'i32',
    from: 'i32',
    to: 'i32',
    offsets: 'i32',
    bytes: 'i32',
    ends: 'i32',
    stored: 'i32',
    ranks: 'i32',
  },
  write({ pairs, from, to, offsets, bytes, ends, stored, ranks }) {
    const entryAt = entriesAt(offsets, bytes);
    const cursor = variable(stored.plus(arrayAt('i32', ends).get(from)));
    forRange(from, to, 1, (rank) => {
      const entry = itemOf(arrayAt('i64', pairs).addressOf(rank));
      append(cursor, entryAt(entry));
      arrayAt('i32', ends).set(rank, cursor.minus(stored), 1);
      arrayAt('i32', ranks).set(entry, rank);
    });
  },
});

/**
 * A dictionary of entries that are distinct and in the arena, and each entry's code in it. The dictionary is allocated
 * in `scope`, and the codes in `scratch`.
 */
export function sortedDictionary(
  scope: Scope,
  scratch: Scope,
  distinct: Entries,
): { dictionary: Dictionary; ranks: Int32Array } {
  const { arena } = scope;
  const size = distinct.offsets.length - 1;
  const source = { offsets: distinct.offsets.byteOffset, bytes: distinct.bytes.byteOffset };
  const [pairs, ranks] = [scratch.allocate(size * PAIR_BYTES), scratch.array(Int32Array, size)];
  const depths = ranks.byteOffset;
  listEntries(arena)({ pairs, count: size, depths });
  if (size > 1) {
    scratch.briefly((brief) => {
      for (const runs = new TiedRuns(brief, pairs, size); runs.count > 0; runs.split()) {
        loadWords(arena)({ list: runs.list, count: runs.count, pairs, depths, ...source });
        runs.sort();
      }
    });
  }

  const dictionary = allocateDictionary(scope, size, distinct.offsets[size] - distinct.offsets[0]);
  const target = { ends: dictionary.address, stored: entriesOf(arena, dictionary).bytes.byteOffset };
  for (let from = 0; from < size; from += BLOCK_ROWS) {
    const to = Math.min(size, from + BLOCK_ROWS);
    storeEntries(arena)({ pairs, from, to, ...source, ...target, ranks: ranks.byteOffset });
  }
  scratch.free(pairs);
  return { dictionary, ranks };
}
