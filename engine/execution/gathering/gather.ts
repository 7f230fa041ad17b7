import type { Address } from '../../columns/arena.ts';
import { type Column, columnOf, ownersOf, type Segment } from '../../columns/column.ts';
import { bitsLane, type IntLane, LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { perform, type Work } from '../../scheduling/task.ts';
import { spanning } from '../scan/layouts.ts';
import { GATHER_ROWS, type Move, RUN_FIELDS } from './moves.ts';
import { gatherByRegions, isScattered, type Scattered } from './regions.ts';

/** Some rows of a segment: the `count` int32s at `rows`; or, if that is 0, as many in a row from `first` on. */
export interface Run {
  readonly rows: Address;
  readonly first: number;
  readonly count: number;
}

/** The rows to take from a segment, in order. If `padded`, -1 stands for a row of nulls. */
export interface Picking {
  readonly source: Segment;
  readonly runs: readonly Run[];
  readonly padded?: boolean;
}

/** Roughly the nanoseconds that a value takes; and one of a few, which each miss the cache. */
const VALUE_COST = 1;
const SPARSE_COST = 6;
const UNIT_ROWS = 65_536;

/** Row numbers in the arena, as a column. `high` is the greatest that they may be. */
export function columnOfRows(rows: Int32Array, high: number): Column {
  const encoding = { form: 'whole', lane: 'i32', low: 0n, high: BigInt(Math.max(0, high)), scale: 0 } as const;
  return { ...columnOf({ encoding, data: rows.byteOffset, validity: 0, zones: 0 }), owners: [] };
}

export function runOf(rows: Int32Array): Run {
  return { rows: rows.byteOffset, first: 0, count: rows.length };
}

export function countOf(runs: readonly Run[]): number {
  return runs.reduce((sum, { count }) => sum + count, 0);
}

/**
 * The rows of `source` that `rows` names, in that order. It lies in the arena. If `padded`, -1 gives a row of nulls.
 */
export function* gather(source: Segment, rows: Int32Array, scope: Scope, padded = false): Work<Segment> {
  return (yield* gatherEach([[{ source, runs: [runOf(rows)], padded }]], scope))[0];
}

/** Whether it takes all its source in a row. */
export function takesAll({ source, runs }: Picking): boolean {
  return runs.length > 0 && runs.every((run) => !run.rows) && countOf(runs) === source.rows;
}

/**
 * A segment for each list of pickings, held by `scope`. The sources of one list have one layout. A picking that is
 * alone and `takesAll` shares its columns. Threads work through one array at a time, so that it stays in their caches.
 */
export function* gatherEach(lists: readonly (readonly Picking[])[], scope: Scope): Work<Segment[]> {
  const [moves, runs, shares, scattered]: [Move[], number[], number[], Scattered[]] = [[], [], [], []];
  let cost = 0;
  const segments = lists.map((pickings) => {
    if (pickings.length === 1 && takesAll(pickings[0])) return pickings[0].source;
    const { segment, movesOf } = allocated(pickings, scope);
    let before = 0;
    for (const [n, { source, runs: taken }] of pickings.entries()) {
      const [own, rows, listed] = [movesOf(n, before), countOf(taken), listedRuns(taken)];
      before += rows;
      const whole = rows > UNIT_ROWS && { moves: own, runs: Float64Array.from(listed), rows, sourceRows: source.rows };
      if (whole && isScattered(whole, scope.arena)) {
        scattered.push(whole);
        continue;
      }
      const cuts = cutsOf(listed, runs.length / RUN_FIELDS);
      for (const field of listed) runs.push(field);
      for (const move of own) {
        for (let cut = 1; cut < cuts.length; cut++) shares.push(moves.length, cuts[cut - 1], cuts[cut]);
        moves.push(move);
      }
      cost += rows * own.length * (rows * 4 < source.rows ? SPARSE_COST : VALUE_COST);
    }
    return segment;
  });
  scope.hold(ownersOf(segments));
  const input = { moves, runs: Float64Array.from(runs), shares: Int32Array.from(shares) };
  yield* perform({ task: GATHER_ROWS, input, units: shares.length / 3, cost, scope });
  for (const each of scattered) yield* gatherByRegions(each, scope);
  return segments;
}

/** The result, and the moves that fill it from one picking. An array that several columns share is moved once. */
function allocated(
  pickings: readonly Picking[],
  scope: Scope,
): { segment: Segment; movesOf(picking: number, firstRow: number): Move[] } {
  const rows = pickings.reduce((sum, { runs }) => sum + countOf(runs), 0);
  const isPadded = pickings[0].padded === true;
  const arrays = new Map<string, Omit<Move, 'from'> & { sources: Address[] }>();
  const targetOf = (sources: Address[], lane: IntLane, padded = false): Address => {
    const key = `${lane} ${padded} ${sources}`;
    const array = arrays.get(key) ?? { sources, to: scope.allocate(rows * LANE_BYTES[lane]), lane, padded };
    arrays.set(key, array);
    return array.to;
  };
  const columns = pickings[0].source.columns.map(({ validity, dictionary }, n) => {
    const parts = pickings.map(({ source }) => source.columns[n]);
    const encoding = parts.map((part) => part.encoding).reduce(spanning);
    const [values, validities] = [parts.map((part) => part.data), parts.map((part) => part.validity)];
    return columnOf({
      encoding,
      data: targetOf(values, bitsLane(encoding.lane)),
      validity: validity || isPadded ? targetOf(validities, 'i8', isPadded) : 0,
      zones: 0,
      dictionary,
    });
  });
  const movesOf = (picking: number, firstRow: number): Move[] =>
    Array.from(arrays.values(), ({ sources, to, lane, padded }) => ({
      from: sources[picking],
      to: to + firstRow * LANE_BYTES[lane],
      lane,
      padded,
    }));
  return { segment: { rows, columns }, movesOf };
}

/** Runs as a `Gathering` has them, none longer than a unit. */
function listedRuns(runs: readonly Run[]): number[] {
  const listed: number[] = [];
  let before = 0;
  for (const { rows, first, count } of runs) {
    for (let done = 0; done < count; done += UNIT_ROWS) {
      const length = Math.min(UNIT_ROWS, count - done);
      listed.push(rows && rows + done * Int32Array.BYTES_PER_ELEMENT, first + done, length, before + done);
    }
    before += count;
  }
  return listed;
}

/** The positions, counted from `first`, that cut listed runs into units. */
function cutsOf(listed: readonly number[], first: number): number[] {
  const cuts = [first];
  for (let at = 0, rows = 0; at < listed.length; at += RUN_FIELDS) {
    rows += listed[at + 2];
    if (rows < UNIT_ROWS && at + RUN_FIELDS < listed.length) continue;
    cuts.push(first + at / RUN_FIELDS + 1);
    rows = 0;
  }
  return cuts;
}
