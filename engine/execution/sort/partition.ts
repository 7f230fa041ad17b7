import type { Address, Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { DIGIT_BITS } from '../../columns/tied-runs.ts';
import { forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import type { Scalar } from '../../kernels/scalar.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { WORD_BYTES, type Words } from './words.ts';

// Rows are dealt into buckets by their first word, so that each bucket can be sorted on its own, in the cache of one
// core. Chunks of rows are counted into bins, and then dealt to the places that the counts set aside.

const MOST_BINS = 65_536;
const ROWS_PER_BIN = 64;
const MOST_BUCKETS = 1024;
const CHUNKS_PER_THREAD = 2;
const SAMPLE_ROWS = 512;
/** So many of the sample at each end may be outliers, which share the end bins. */
const OUTLIERS = 2;
/** A routine is called for this many rows at a time, so that V8 gets to optimize it. */
const CALL_ROWS = 65_536;
/** Roughly the nanoseconds that either pass takes for a row. */
const PASS_COST = 2;

/** Words are brought into the range from `low` to `high`, and then bins are `2 ** shift` wide. */
const BINNING = { low: 'i32', high: 'i32', shift: 'i32' } as const;
type Binning<Value = number> = Readonly<Record<keyof typeof BINNING, Value>>;

function binOf(word: Scalar, { low, high, shift }: Binning<Scalar>): Scalar {
  return word.max(low, 'unsigned').min(high, 'unsigned').minus(low).shiftRight(shift);
}

const countBins = routine({
  name: 'countBins',
  params: { ...BINNING, first: 'i32', from: 'i32', to: 'i32', counts: 'i32' },
  write({ first, from, to, counts, ...binning }) {
    forRange(from, to, 1, (row) => {
      const bin = binOf(arrayAt('i32', first).get(row), binning);
      arrayAt('i32', counts).set(bin, arrayAt('i32', counts).get(bin).plus(1));
    });
  },
});

// A chunk has a cursor for each bucket: its next slot, the bucket's least first word, and how many top bits
// of the second word its pairs borrow. Those spare most rows of a wide key a second, scattered read.
const [NEXT_SLOT, LEAST, BORROWED] = [0, 1, 2];
const CURSOR_LENGTH = 4;

const dealRows = routine({
  name: 'dealRows',
  params: {
    ...BINNING,
    first: 'i32',
    second: 'i32',
    unusedBits: 'i32',
    from: 'i32',
    to: 'i32',
    buckets: 'i32',
    cursors: 'i32',
    pairs: 'i32',
    slots: 'i32',
  },
  variants: combinations(['rows', 'rows and slots', 'slots']),
  write({ first, second, unusedBits, from, to, buckets, cursors, pairs, slots, ...binning }, items) {
    const joined = (upper: Scalar, lower: Scalar): Scalar =>
      upper.to('i64', 'unsigned').shiftLeft(32).or(lower.to('i64', 'unsigned'));
    forRange(from, to, 1, (row) => {
      const word = arrayAt('i32', first).get(row);
      const bucket = arrayAt('u16', buckets).get(binOf(word, binning));
      const cursor = arrayAt('i32', cursors.plus(bucket.times(CURSOR_LENGTH * WORD_BYTES)));
      const slot = cursor.get(NEXT_SLOT);
      cursor.set(NEXT_SLOT, slot.plus(1));
      if (items !== 'rows') arrayAt('i32', slots).set(row, slot);
      const both = joined(word.minus(cursor.get(LEAST)), arrayAt('i32', second).get(row).shiftLeft(unusedBits));
      arrayAt('i64', pairs).set(
        slot,
        joined(both.shiftLeft(cursor.get(BORROWED)).shiftRight(32).to('i32'), items === 'slots' ? slot : row),
      );
    });
  },
});

interface Chunks {
  readonly words: Words;
  readonly chunks: number;
  readonly binning: Binning;
}

/** The rows of one of several equal chunks, a call's worth at a time. */
export function* rangesOf(rows: number, chunks: number, chunk: number): Iterable<{ from: number; to: number }> {
  const chunkRows = Math.ceil(rows / chunks);
  const end = Math.min(rows, (chunk + 1) * chunkRows);
  for (let from = chunk * chunkRows; from < end; from += CALL_ROWS) yield { from, to: Math.min(end, from + CALL_ROWS) };
}

export const COUNT_BINS: Task<Chunks & { counts: readonly Int32Array[] }, void> = {
  name: 'countBins',
  run(input, { arena, units }) {
    for (const chunk of units()) {
      const params = { ...input.binning, first: input.words.arrays[0], counts: input.counts[chunk].fill(0).byteOffset };
      for (const range of rangesOf(input.words.rows, input.chunks, chunk)) countBins(arena)({ ...params, ...range });
    }
  },
};

/** Where dealing writes each slot's pair; and each row's slot, unless that is 0. */
interface Dealt {
  readonly pairs: Address;
  readonly slots: Address;
  /** The pairs' items are their slots, and not their rows. */
  readonly listsSlots: boolean;
}

export const DEAL_ROWS: Task<Chunks & Dealt & { buckets: Address; cursors: readonly Address[] }, void> = {
  name: 'dealRows',
  run(input, { arena, units }) {
    const { words, binning, buckets, cursors, pairs, slots } = input;
    const deal = dealRows(arena, input.listsSlots ? 'slots' : slots ? 'rows and slots' : 'rows');
    const [first, second = first] = words.arrays;
    const params = {
      ...binning,
      first,
      second,
      unusedBits: Math.clz32((words.sizes[1] ?? 1) - 1),
      buckets,
      pairs,
      slots,
    };
    for (const chunk of units()) {
      for (const range of rangesOf(input.words.rows, input.chunks, chunk))
        deal({ ...params, ...range, cursors: cursors[chunk] });
    }
  },
};

/**
 * Writes a pair for each row, bucket by bucket, and gives where each bucket starts and the last ends. Within a bucket
 * the pairs' words sort as the first word does, and if it `borrows`, as some of the second.
 */
export function* partitionRows(
  words: Words,
  dealt: Dealt,
  borrows: boolean,
  { runtime }: Execution,
  scope: Scope,
): Work<number[]> {
  const { rows } = words;
  const units = runtime.seats * CHUNKS_PER_THREAD;
  const binning = binningOf(scope.arena, words);
  const bins = ((binning.high - binning.low) >>> binning.shift) + 1;
  const chunks = { words, chunks: units, binning };
  const counts = Array.from({ length: units }, () => scope.array(Int32Array, bins));
  const job = { units, cost: rows * PASS_COST, scope };
  yield* perform({ ...job, task: COUNT_BINS, input: { ...chunks, counts } });

  const bucketOfBin = scope.array(Uint16Array, bins);
  const buckets = joinBins(counts, bucketOfBin, Math.max(runtime.tuning.bucketRows, rows / MOST_BUCKETS));
  const cursors = counts.map(() => scope.array(Uint32Array, buckets.length * CURSOR_LENGTH));
  const leasts = buckets.map(({ firstBin }) => (firstBin === 0 ? 0 : binning.low + firstBin * 2 ** binning.shift));
  const bounds = [0];
  for (const [bucket, { sizes }] of buckets.entries()) {
    const borrowed = borrows ? bitsToBorrow((leasts[bucket + 1] ?? words.sizes[0]) - leasts[bucket]) : 0;
    let place = bounds[bucket];
    for (const [chunk, size] of sizes.entries()) {
      cursors[chunk].set([place, leasts[bucket], borrowed], bucket * CURSOR_LENGTH);
      place += size;
    }
    bounds.push(place);
  }
  const input = {
    ...chunks,
    ...dealt,
    buckets: bucketOfBin.byteOffset,
    cursors: cursors.map(({ byteOffset }) => byteOffset),
  };
  yield* perform({ ...job, task: DEAL_ROWS, input });
  return bounds;
}

/** Bins over the range in which a sample finds nearly all first words. */
function binningOf(arena: Arena, { arrays, rows }: Words): Binning {
  const first = arena.view(Uint32Array, arrays[0], rows);
  const sample = new Uint32Array(SAMPLE_ROWS).map((_, n) => first[Math.floor((rows * n) / SAMPLE_ROWS)]).sort();
  const [low, high] = [sample[OUTLIERS], sample[SAMPLE_ROWS - 1 - OUTLIERS]];
  const bins = Math.min(MOST_BINS, Math.ceil(rows / ROWS_PER_BIN) + 1);
  return { low, high, shift: Math.max(0, Math.ceil(Math.log2((high - low + 1) / bins))) };
}

/** Two digits tell nearly all of a bucket's rows apart, unless most of their bits would be the second word's top. */
function bitsToBorrow(firstWords: number): number {
  const bits = 32 - Math.clz32(firstWords - 1);
  return Math.max(0, (bits > DIGIT_BITS ? 2 * DIGIT_BITS : 32) - bits);
}

/** Joins neighbouring bins into buckets of about `bucketRows`, with the rows that each chunk has in each. */
function joinBins(
  counts: readonly Int32Array[],
  bucketOfBin: Uint16Array,
  bucketRows: number,
): { firstBin: number; sizes: number[] }[] {
  const buckets: { firstBin: number; sizes: number[] }[] = [];
  let sizes: number[] = [];
  for (let bin = 0, filled = Infinity; bin < bucketOfBin.length; bin++) {
    if (filled >= bucketRows) {
      [sizes, filled] = [counts.map(() => 0), 0];
      buckets.push({ firstBin: bin, sizes });
    }
    bucketOfBin[bin] = buckets.length - 1;
    for (let chunk = 0; chunk < counts.length; chunk++) {
      sizes[chunk] += counts[chunk][bin];
      filled += counts[chunk][bin];
    }
  }
  return buckets;
}
