import type { Address } from '../columns/arena.ts';
import { type Column, columnOf, ownersOf, type Segment } from '../columns/column.ts';
import { moveBytes } from '../columns/copy.ts';
import { INT_LANES, type IntLane, LANE_BYTES } from '../columns/lane.ts';
import type { Scope } from '../columns/scope.ts';
import { forEachUnrolled } from '../kernels/control.ts';
import { arrayAt, valuesAt } from '../kernels/memory.ts';
import { combinations, routine } from '../kernels/routine.ts';
import { narrowed, splat } from '../kernels/vector.ts';
import { lanesPerVector, STRIDE_ROWS, times } from '../kernels/wat.ts';
import type { Execution } from '../scheduling/execution.ts';
import { perform, type Task, type Work } from '../scheduling/task.ts';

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

/** `to[n] = from[rows[n]]`, where `to` may be `rows`. Row -1 reads the allocation's header, which does no harm. */
export const gatherValues = routine({
  name: 'gather values',
  params: { from: 'i32', rows: 'i32', count: 'i32', to: 'i32' },
  variants: combinations(INT_LANES),
  write({ from, rows, count, to }, lane) {
    const [named, target, base] = [arrayAt('i32', rows), arrayAt(lane, to), splat('i32', from)];
    const [width, perVector] = [LANE_BYTES[lane], lanesPerVector(lane)];
    forEachUnrolled(count, STRIDE_ROWS, (at, steps) => {
      if (steps.length === 1) return target.set(at, arrayAt(lane, from).get(named.get(at)));
      const addresses = times(STRIDE_ROWS / 4, (n) =>
        named
          .getVector(at, 4 * n)
          .shift('shl', Math.log2(width))
          .apply('add', base),
      );
      for (let row = 0; row < STRIDE_ROWS; row += perVector) target.setVector(at, valuesAt(lane, addresses, row), row);
    });
  },
});

/** The validity of padded rows. If `nullable`, that of their source was gathered to `to` already. */
const markPresent = routine({
  name: 'mark present',
  params: { rows: 'i32', count: 'i32', to: 'i32' },
  variants: combinations([false, true]),
  write({ rows, count, to }, nullable) {
    const [named, target, ones] = [arrayAt('i32', rows), arrayAt('u8', to), splat('i8', 1)];
    forEachUnrolled(count, STRIDE_ROWS, (at, steps) => {
      if (steps.length === 1)
        return target.set(
          at,
          named
            .get(at)
            .atLeast(0)
            .and(nullable ? target.get(at) : 1),
        );
      const isAbsent = narrowed(times(4, (n) => named.getVector(at, 4 * n))).shift('shr_s', 7);
      target.setVector(at, (nullable ? target.getVector(at) : ones).bitwise('andnot', isAbsent));
    });
  },
});

/** One array to gather. `presence` is the validity of padded rows, whose `from` may be 0. */
interface Move {
  readonly from: Address;
  readonly to: Address;
  readonly kind: IntLane | 'presence';
}

interface Gathering {
  readonly moves: readonly Move[];
  /** For each run: its `rows`, `first` and `count`, and the rows of the runs before it. */
  readonly runs: Float64Array;
  /** For each unit: its move, its first run, and the run after its last. */
  readonly shares: Float64Array;
}

export const GATHER_ROWS: Task<Gathering, void> = {
  name: 'gatherRows',
  run({ moves, runs, shares }, { arena, units }) {
    for (const unit of units()) {
      const { from, to, kind } = moves[shares[3 * unit]];
      const lane = kind === 'presence' ? 'i8' : kind;
      const [width, copy] = [LANE_BYTES[lane], gatherValues(arena, lane)];
      for (let run = 4 * shares[3 * unit + 1]; run < 4 * shares[3 * unit + 2]; run += 4) {
        const [rows, count, target] = [runs[run], runs[run + 2], to + runs[run + 3] * width];
        if (!rows) moveBytes(arena)({ to: target, from: from + runs[run + 1] * width, count: count * width });
        else if (from) copy({ from, rows, count, to: target });
        if (kind === 'presence') markPresent(arena, from !== 0)({ rows, count, to: target });
      }
    }
  },
};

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
export function* gather(
  source: Segment,
  rows: Int32Array,
  _execution: Execution,
  scope: Scope,
  padded = false,
): Work<Segment> {
  return (yield* gatherEach([{ source, runs: [runOf(rows)], padded }], scope))[0];
}

/**
 * A segment for each picking, held by `scope`. One that takes all its source in a row shares its columns. Threads work
 * through one array at a time, so that it stays in their caches.
 */
export function* gatherEach(pickings: readonly Picking[], scope: Scope): Work<Segment[]> {
  const [moves, runs, shares]: [Move[], number[], number[]] = [[], [], []];
  let cost = 0;
  const segments = pickings.map((picking) => {
    const rows = countOf(picking.runs);
    if (rows > 0 && rows === picking.source.rows && picking.runs.every((run) => !run.rows)) return picking.source;
    const firstMove = moves.length;
    const columns = plannedColumns(picking, rows, moves, scope);
    const cuts = addRuns(picking.runs, runs);
    for (let move = firstMove; move < moves.length; move++) {
      for (let cut = 1; cut < cuts.length; cut++) shares.push(move, cuts[cut - 1], cuts[cut]);
    }
    cost += rows * (moves.length - firstMove) * (rows * 4 < picking.source.rows ? SPARSE_COST : VALUE_COST);
    return { rows, columns };
  });
  scope.hold(ownersOf(segments));
  const input = { moves, runs: Float64Array.from(runs), shares: Float64Array.from(shares) };
  yield* perform({ task: GATHER_ROWS, input, units: shares.length / 3, cost, scope });
  return segments;
}

/** Allocates the result, and adds the moves that fill it. An array that several columns share is moved once. */
function plannedColumns({ source, padded }: Picking, rows: number, moves: Move[], scope: Scope): Column[] {
  const targets = new Map<string, Address>();
  const moved = (from: Address, kind: Move['kind']): Address => {
    let to = targets.get(kind + from);
    if (to === undefined) {
      to = scope.allocate(rows * (kind === 'presence' ? 1 : LANE_BYTES[kind]));
      targets.set(kind + from, to);
      moves.push({ from, to, kind });
    }
    return to;
  };
  return source.columns.map(({ encoding, data, validity, dictionary }) =>
    columnOf({
      encoding,
      data: moved(data, encoding.lane.replace('f', 'i') as IntLane),
      validity: padded ? moved(validity, 'presence') : validity && moved(validity, 'i8'),
      zones: 0,
      dictionary,
    }),
  );
}

/** Lists runs as `Gathering` has them, and gives the places that cut them into units. */
function addRuns(runs: readonly Run[], listed: number[]): number[] {
  const cuts = [listed.length / 4];
  let [before, lastCut] = [0, 0];
  for (const { rows, first, count } of runs) {
    for (let done = 0; done < count; done += UNIT_ROWS) {
      const length = Math.min(UNIT_ROWS, count - done);
      listed.push(rows && rows + done * Int32Array.BYTES_PER_ELEMENT, first + done, length, before);
      before += length;
      if (before - lastCut < UNIT_ROWS) continue;
      cuts.push(listed.length / 4);
      lastCut = before;
    }
  }
  if (before > lastCut) cuts.push(listed.length / 4);
  return cuts;
}
