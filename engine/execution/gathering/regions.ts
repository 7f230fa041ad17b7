import type { Address, Arena } from '../../columns/arena.ts';
import { moveBytes } from '../../columns/copy.ts';
import { LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { gatherValues } from '../../kernels/arrays.ts';
import { forEach } from '../../kernels/control.ts';
import { type ArenaArray, arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import type { Scalar } from '../../kernels/scalar.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { GATHER_ROWS, type Move, RUN_FIELDS } from './moves.ts';

// A read from anywhere in a large array takes about eight times as long as one from the cache. So the rows of each run
// are first dealt by the region of the source that they lie in. The source is then read a region at a time, for all
// runs, and at last each run's values are put back in order.

const ROW_BYTES = Int32Array.BYTES_PER_ELEMENT;
export const REGION_BYTES = 2 ** 19;
/** Roughly the nanoseconds of a read from anywhere: so many for each MiB of the array, up to the most. */
const READ_COST_A_MIB = 1.15;
const MOST_READ_COST = 8.5;
/** It pays if the rows are at least this share of the source's, and a run has this many in each region. */
const LEAST_SHARE = 1 / 8;
const LEAST_ROWS_A_REGION = 48;
/** Its lists take at most this share of the arena. */
const ARENA_SHARE = 1 / 8;
const SAMPLE_ROWS = 128;
const PAGE_ROWS_BITS = 9;
/** Roughly the nanoseconds that dealing takes for a row, and each later step for a value. */
const DEAL_COST = 3;
const STEP_COST = 1.6;

/** Moves of one source, with their runs as `Gathering` has them. */
export interface Scattered {
  readonly moves: readonly Move[];
  readonly runs: Float64Array;
  readonly rows: number;
  readonly sourceRows: number;
}

function regionsOf({ moves, sourceRows }: Scattered): { shift: number; regions: number } {
  const width = moves.reduce((widest, { lane }) => Math.max(widest, LANE_BYTES[lane]), 1);
  const shift = Math.log2(REGION_BYTES / width);
  return { shift, regions: (sourceRows >> shift) + 1 };
}

/** Whether reading by regions is the faster way. */
export function isScattered(gathering: Scattered, arena: Arena): boolean {
  const { moves, runs, rows, sourceRows } = gathering;
  const [{ regions }, runCount] = [regionsOf(gathering), runs.length / RUN_FIELDS];
  const savingOf = ({ lane }: Move): number =>
    Math.min(MOST_READ_COST, (READ_COST_A_MIB * sourceRows * LANE_BYTES[lane]) / 2 ** 20) - 2 * STEP_COST;
  if (moves.reduce((saved, move) => saved + savingOf(move), 0) < DEAL_COST || rows < sourceRows * LEAST_SHARE)
    return false;
  if (rows < runCount * regions * LEAST_ROWS_A_REGION || 2 * rows * ROW_BYTES > arena.capacityBytes * ARENA_SHARE)
    return false;
  if (runs.some((field, at) => at % RUN_FIELDS === 0 && field === 0)) return false;
  const middle = RUN_FIELDS * (runCount >> 1);
  const sample = arena.view(Int32Array, runs[middle], Math.min(SAMPLE_ROWS, runs[middle + 2]));
  return new Set(sample.map((row) => row >> PAGE_ROWS_BITS)).size > SAMPLE_ROWS / 2;
}

const DEAL_PARAMS = { rows: 'i32', count: 'i32', shift: 'i32', cursors: 'i32' } as const;

/** Row -1 counts in the first region. */
function cursorOf({ cursors, shift }: Record<keyof typeof DEAL_PARAMS, Scalar>, row: Scalar): ArenaArray {
  return arrayAt('i32', arrayAt('i32', cursors).addressOf(row.plus(1).shiftRight(shift)));
}

export const countRegions = routine({
  name: 'count regions',
  params: DEAL_PARAMS,
  write(params) {
    forEach(params.count, (at) => {
      const cursor = cursorOf(params, arrayAt('i32', params.rows).get(at));
      cursor.set(0, cursor.get().plus(1));
    });
  },
});

/** Puts each row at its region's cursor in `dealt`, and that place in `places`, which may be `rows`. */
export const dealToRegions = routine({
  name: 'deal to regions',
  params: { ...DEAL_PARAMS, dealt: 'i32', places: 'i32' },
  write(params) {
    forEach(params.count, (at) => {
      const row = arrayAt('i32', params.rows).get(at);
      const cursor = cursorOf(params, row);
      const place = cursor.get();
      cursor.set(0, place.plus(1));
      arrayAt('i32', params.dealt).set(place, row);
      arrayAt('i32', params.places).set(at, place);
    });
  },
});

interface Dealing {
  readonly runs: Float64Array;
  readonly shift: number;
  readonly regions: number;
  /** Each run's rows by region, and the place among those of each. */
  readonly dealt: Address;
  readonly places: Address;
  /** Takes the part of each run in each region, region by region. */
  readonly parts: Float64Array;
}

export const DEAL_TO_REGIONS: Task<Dealing, void> = {
  name: 'dealToRegions',
  run({ runs, shift, regions, dealt: allDealt, places: allPlaces, parts }, { arena, scratch, units }) {
    const cursors = scratch.array(Int32Array, regions);
    for (const run of units()) {
      const [rows, , count, before] = runs.subarray(run * RUN_FIELDS);
      const [dealt, places] = [allDealt + before * ROW_BYTES, allPlaces + before * ROW_BYTES];
      const params = { rows, count, shift, cursors: cursors.fill(0).byteOffset, dealt, places };
      countRegions(arena)(params);
      for (let region = 0, start = 0; region < regions; region++) {
        const [at, length] = [region * runs.length + run * RUN_FIELDS, cursors[region]];
        parts[at] = dealt + start * ROW_BYTES;
        parts[at + 2] = length;
        parts[at + 3] = before + start;
        cursors[region] = start;
        start += length;
      }
      dealToRegions(arena)(params);
    }
  },
};

export const RESTORE_ORDER: Task<Pick<Scattered, 'moves' | 'runs'> & { places: Address }, void> = {
  name: 'restoreOrder',
  run({ moves, runs, places }, { arena, scratch, units }) {
    for (const run of units()) {
      const [, , count, before] = runs.subarray(run * RUN_FIELDS);
      const copy = scratch.allocate(count * LANE_BYTES.i64);
      for (const { to: array, lane } of moves) {
        const to = array + before * LANE_BYTES[lane];
        moveBytes(arena)({ to: copy, from: to, count: count * LANE_BYTES[lane] });
        gatherValues(arena, lane)({ from: copy, rows: places + before * ROW_BYTES, count, to });
      }
      scratch.free(copy);
    }
  },
};

export function* gatherByRegions(gathering: Scattered, outer: Scope): Work<void> {
  const { moves, runs, rows } = gathering;
  const { shift, regions } = regionsOf(gathering);
  const scope = outer.child();
  const [dealt, places] = [scope.allocate(rows * ROW_BYTES), scope.allocate(rows * ROW_BYTES)];
  const parts = scope.array(Float64Array, regions * runs.length);
  const [units, cost] = [runs.length / RUN_FIELDS, rows * moves.length * STEP_COST];
  const dealing = { runs, shift, regions, dealt, places, parts };
  yield* perform({ task: DEAL_TO_REGIONS, input: dealing, units, cost: rows * DEAL_COST, scope });

  const shares: number[] = [];
  for (const move of moves.keys()) {
    for (let region = 0; region < regions; region++) shares.push(move, region * units, (region + 1) * units);
  }
  const input = { moves, runs: parts, shares: Int32Array.from(shares) };
  yield* perform({ task: GATHER_ROWS, input, units: moves.length * regions, cost, scope });
  yield* perform({ task: RESTORE_ORDER, input: { moves, runs, places }, units, cost, scope });
  scope.release();
}
