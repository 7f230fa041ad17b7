import type { Address } from '../../columns/arena.ts';
import type { Column } from '../../columns/column.ts';
import { INT_LANES, LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { scatterValues } from '../../kernels/arrays.ts';
import { placeRows } from '../../kernels/dealing.ts';
import type { Graph, Node } from '../../kernels/graph.ts';
import { times } from '../../kernels/wat.ts';
import type { Word } from '../../lowering/key-words.ts';
import type { Expr } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { chunksOf, perform, type Task, type Work } from '../../scheduling/task.ts';
import { type Group, lowerGroup } from '../scan/layouts.ts';
import { writeInt32s } from '../write.ts';
import { wordsOfKeys } from './keys.ts';

// A read that misses the cache costs as much as ten that do not. So where groups are many, the rows are first dealt,
// values and all, into buckets of neighbouring keys. Each chunk of rows is dealt within itself, so that even this stays
// in the cache, and a bucket is a run from each chunk.

export const CHUNK_ROWS = 65_536;
const MOST_BUCKETS = 1024;
/** Fewer buckets have longer runs. So more rows than this in a group do not make for more buckets. */
const ROWS_PER_GROUP = 8;
const SAMPLES_PER_BUCKET = 24;
const GOLDEN_RATIO = 1.618;
const BINS_PER_BUCKET = 64;
/** Roughly the nanoseconds that a row's place takes, and each of its values. */
const PLACE_COST = 3;
const VALUE_COST = 1;

/** Rows in buckets, whose keys are in order from one to the next. */
export interface Dealt {
  /** The columns' data, and then the validities of those that have one. */
  readonly arrays: readonly { readonly address: Address; readonly width: number }[];
  readonly buckets: number;
  readonly chunks: number;
  /** By bucket and then chunk, the first row of each run; and then where each chunk ends. */
  readonly starts: Int32Array;
}

function arraysOf(columns: readonly Column[]): Dealt['arrays'] {
  return [
    ...columns.map(({ data, encoding }) => ({ address: data, width: LANE_BYTES[encoding.lane] })),
    ...columns.flatMap(({ validity }) => (validity ? { address: validity, width: 1 } : [])),
  ];
}

interface Binning {
  readonly low: number;
  readonly high: number;
  readonly shift: number;
  /** Of a uint16 for each bin. */
  readonly buckets: Address;
}

interface DealInput {
  readonly dealt: Dealt;
  readonly binning: Binning;
  /** By piece: the top bits of its keys, and the address of each array. */
  readonly pieces: readonly { readonly words: Int32Array; readonly arrays: readonly Address[] }[];
  /** For each chunk, its piece and its first row there. */
  readonly sources: Int32Array;
}

export const DEAL_CHUNKS: Task<DealInput, void> = {
  name: 'dealChunks',
  run({ dealt, binning, pieces, sources }, { arena, scratch, units }) {
    const { arrays, buckets, chunks, starts } = dealt;
    const ends = scratch.array(Int32Array, buckets);
    for (const chunk of units()) {
      const [piece, from, first] = [pieces[sources[2 * chunk]], sources[2 * chunk + 1], starts[chunk]];
      const { byteOffset: places, length: rows } = piece.words.subarray(from, from + CHUNK_ROWS);
      placeRows(arena)({ words: places, rows, ends: ends.fill(0).byteOffset, count: buckets, ...binning });
      for (let bucket = 1; bucket < buckets; bucket++) starts[bucket * chunks + chunk] = first + ends[bucket - 1];
      for (const [n, { address, width }] of arrays.entries()) {
        const move = scatterValues(arena, INT_LANES[Math.log2(width)]);
        move({ from: piece.arrays[n] + from * width, rows: places, count: rows, to: address + first * width });
      }
    }
  },
};

/** Deals the columns of pieces without filters by some keys, which are thought to form so many `groups`. */
export function* deal(
  group: Group,
  keys: readonly Expr[],
  groups: number,
  execution: Execution,
  scope: Scope,
): Work<Dealt> {
  const segments = group.pieces.map(({ segment }) => segment);
  const wanted = Math.ceil(
    Math.min(MOST_BUCKETS, Math.min(group.rows, groups * ROWS_PER_GROUP) / execution.runtime.tuning.bucketRows),
  );
  const working = scope.child();
  const lowering = lowerGroup(group, execution, working);
  const top = topBits(lowering.builder.graph, wordsOfKeys(lowering, keys));
  const words = (yield* writeInt32s(lowering.builder, [top], group.pieces, working)).flat();
  const [binning, buckets] = binningOf(words, group.rows, wanted, working);

  const sources = chunksOf(segments, CHUNK_ROWS);
  const chunks = sources.length / 2;
  const starts = scope.array(Int32Array, (buckets + 1) * chunks);
  for (let chunk = 0, end = 0; chunk < chunks; chunk++) {
    starts[chunk] = end;
    end += Math.min(CHUNK_ROWS, segments[sources[2 * chunk]].rows - sources[2 * chunk + 1]);
    starts[buckets * chunks + chunk] = end;
  }
  const arrays = arraysOf(segments[0].columns).map(({ width }) => ({
    address: scope.allocate(group.rows * width),
    width,
  }));
  const dealt = { arrays, buckets, chunks, starts };
  const pieces = segments.map(({ columns }, n) => ({
    words: words[n],
    arrays: arraysOf(columns).map(({ address }) => address),
  }));
  const cost = group.rows * (PLACE_COST + arrays.length * VALUE_COST);
  yield* perform({
    task: DEAL_CHUNKS,
    input: { dealt, binning, pieces, sources },
    units: chunks,
    cost,
    scope: working,
  });
  working.release();
  return dealt;
}

/** The first 32 bits of the keys that can vary. */
function topBits(graph: Graph, [first, second]: readonly Word[]): Node {
  const unusedBits = ({ size }: Word): number => (size === undefined ? 0 : Math.min(31, Math.clz32(size - 1)));
  const borrowed = unusedBits(first);
  if (!second || borrowed === 0) return first.node;
  const upper = graph.shift('shiftRight', graph.shift('shiftLeft', second.node, unusedBits(second)), 32 - borrowed);
  const lower = graph.apply('and', upper, graph.argument('i32', 2 ** borrowed - 1));
  return graph.apply('or', graph.shift('shiftLeft', first.node, borrowed), lower);
}

/** Bins of one width, and their buckets, with bounds at the quantiles of a sample. Also the count of buckets. */
function binningOf(words: readonly Int32Array[], rows: number, wanted: number, scope: Scope): [Binning, number] {
  const gap = rows / (wanted * SAMPLES_PER_BUCKET);
  // Even gaps might keep step with a pattern in the rows.
  const draw = (own: Int32Array, n: number): number =>
    own[Math.floor((n + ((n * GOLDEN_RATIO) % 1)) * gap) % own.length];
  const drawn = words.flatMap((own) => times(Math.ceil(own.length / gap), (n) => draw(own, n)));
  const sample = Uint32Array.from(drawn).sort();
  const bounds = times(wanted - 1, (n) => sample[Math.floor(((n + 1) * sample.length) / wanted)]);
  const [low, high] = [Math.max(0, (bounds[0] ?? 0) - 1), bounds.at(-1) ?? 0];
  const shift = Math.max(0, Math.ceil(Math.log2((high - low + 1) / (wanted * BINS_PER_BUCKET))));
  const binOf = (word: number): number => Math.floor((word - low) / 2 ** shift);
  const buckets = scope.array(Uint16Array, binOf(high) + 1);
  const firstBins = [...new Set([0, ...bounds.map((bound) => Math.min(binOf(high), Math.max(1, binOf(bound))))])];
  for (const [bucket, bin] of firstBins.entries()) buckets.fill(bucket, bin, firstBins[bucket + 1]);
  return [{ low, high, shift, buckets: buckets.byteOffset }, firstBins.length];
}
