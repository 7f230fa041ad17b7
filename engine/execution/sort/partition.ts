import type { Address } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';

// Rows are dealt into buckets by the top bits of their first word, so that each bucket can be sorted on its own, in
// the cache of one core. Chunks of rows are counted, and then dealt to the places that the counts set aside.

const BIN_BITS = 16;
const BUCKET_ROWS = 32_768;
const MAX_BUCKETS = 1024;
const CHUNKS_PER_THREAD = 2;
/** Roughly the nanoseconds that either pass takes for a row. */
const PASS_COST = 3;

interface Chunks {
  readonly words: Address;
  readonly rows: number;
  readonly chunkRows: number;
  /** A word's bin is its bits above these. */
  readonly shift: number;
  readonly bins: number;
}

export const COUNT_BINS: Task<Chunks & { counts: Address }, void> = {
  name: 'countBins',
  run({ words, rows, chunkRows, shift, bins, counts }, { arena, units }) {
    const first = arena.view(Int32Array, words, rows);
    for (const chunk of units()) {
      const own = arena.view(Int32Array, counts + chunk * bins * Int32Array.BYTES_PER_ELEMENT, bins).fill(0);
      const end = Math.min(rows, (chunk + 1) * chunkRows);
      for (let row = chunk * chunkRows; row < end; row++) own[first[row] >>> shift]++;
    }
  },
};

export const DEAL_ROWS: Task<Chunks & { bucketOfBin: Int32Array; starts: number[][]; order: Address }, void> = {
  name: 'dealRows',
  run({ words, rows, chunkRows, shift, bucketOfBin, starts, order }, { arena, units }) {
    const first = arena.view(Int32Array, words, rows);
    const dealt = arena.view(Int32Array, order, rows);
    for (const chunk of units()) {
      const next = Int32Array.from(starts[chunk]);
      const end = Math.min(rows, (chunk + 1) * chunkRows);
      for (let row = chunk * chunkRows; row < end; row++) dealt[next[bucketOfBin[first[row] >>> shift]]++] = row;
    }
  },
};

export interface Buckets {
  /** Where each starts in the order, and where the last ends. */
  readonly bounds: readonly number[];
  /** True for one whose rows are known to have the same first word. */
  readonly uniform: readonly boolean[];
}

/** Fills `order` with the row numbers, bucket by bucket. */
export function* partitionRows(
  { arrays, firstSize }: { arrays: readonly Int32Array[]; firstSize: number },
  order: Int32Array,
  execution: Execution,
  scope: Scope,
): Work<Buckets> {
  const rows = order.length;
  if (rows <= BUCKET_ROWS) {
    for (let row = 0; row < rows; row++) order[row] = row;
    return { bounds: [0, rows], uniform: [] };
  }
  const units = execution.runtime.seats * CHUNKS_PER_THREAD;
  const shift = Math.max(0, Math.ceil(Math.log2(firstSize)) - BIN_BITS);
  const bins = Math.ceil(firstSize / 2 ** shift);
  const chunks = { words: arrays[0].byteOffset, rows, chunkRows: Math.ceil(rows / units), shift, bins };
  const counts = scope.array(Int32Array, units * bins);
  const job = { units, cost: rows * PASS_COST, scope };
  yield* perform({ ...job, task: COUNT_BINS, input: { ...chunks, counts: counts.byteOffset } });

  const bucketOfBin = scope.array(Int32Array, bins);
  const { bounds, starts, oneBin } = planBuckets(counts, units, bucketOfBin, Math.max(BUCKET_ROWS, rows / MAX_BUCKETS));
  yield* perform({ ...job, task: DEAL_ROWS, input: { ...chunks, bucketOfBin, starts, order: order.byteOffset } });
  return { bounds, uniform: shift === 0 ? oneBin : [] };
}

/** Joins neighbouring bins into buckets of about `bucketRows`, and sets aside each chunk's place in each. */
function planBuckets(
  counts: Int32Array,
  chunks: number,
  bucketOfBin: Int32Array,
  bucketRows: number,
): { bounds: number[]; starts: number[][]; oneBin: boolean[] } {
  const bins = bucketOfBin.length;
  const bounds = [0];
  const starts = Array.from({ length: chunks }, (): number[] => []);
  const sizes = new Int32Array(chunks);
  const oneBin: boolean[] = [];
  let filled = 0;
  for (let bin = 0; bin < bins; bin++) {
    bucketOfBin[bin] = bounds.length - 1;
    const before = filled;
    for (let chunk = 0; chunk < chunks; chunk++) {
      sizes[chunk] += counts[chunk * bins + bin];
      filled += counts[chunk * bins + bin];
    }
    if (filled < bucketRows && bin < bins - 1) continue;
    let end = bounds[bounds.length - 1];
    for (let chunk = 0; chunk < chunks; chunk++) {
      starts[chunk].push(end);
      end += sizes[chunk];
    }
    bounds.push(end);
    oneBin.push(before === 0);
    sizes.fill(0);
    filled = 0;
  }
  return { bounds, starts, oneBin };
}
