import type { Address } from '../../columns/arena.ts';
import { columnOf, type Segment } from '../../columns/column.ts';
import { bitsLane, type IntLane, LANE_BYTES } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { gatherValues, scatterValues } from '../../kernels/arrays.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { WORD_BYTES } from './words.ts';

// A row's slot is its place once rows are dealt into buckets. Moving a column to its slots or back follows a few
// hundred streams, and reading it there in sorted order stays within a bucket. Both are several times faster than
// jumping about the whole column.

const UNIT_ROWS = 262_144;
/** Roughly the nanoseconds that a value takes. */
const MOVE_COST = 2;

interface Move {
  readonly from: Address;
  readonly to: Address;
  readonly lane: IntLane;
}

type Way = 'toSlots' | 'fromSlots';

export const MOVE_BY_SLOTS: Task<{ moves: readonly Move[]; slots: Int32Array; way: Way }, void> = {
  name: 'moveBySlots',
  run({ moves, slots, way }, { arena, units }) {
    const unitsEach = Math.ceil(slots.length / UNIT_ROWS);
    for (const unit of units()) {
      const { from, to, lane } = moves[Math.floor(unit / unitsEach)];
      const first = (unit % unitsEach) * UNIT_ROWS;
      const [rows, count] = [slots.byteOffset + first * WORD_BYTES, Math.min(UNIT_ROWS, slots.length - first)];
      const skipped = first * LANE_BYTES[lane];
      if (way === 'toSlots') scatterValues(arena, lane)({ from: from + skipped, rows, count, to });
      else gatherValues(arena, lane)({ from, rows, count, to: to + skipped });
    }
  },
};

export function* moveArrays(moves: readonly Move[], slots: Int32Array, way: Way, scope: Scope): Work<void> {
  const [units, cost] = [moves.length * Math.ceil(slots.length / UNIT_ROWS), moves.length * slots.length * MOVE_COST];
  yield* perform({ task: MOVE_BY_SLOTS, input: { moves, slots, way }, units, cost, scope });
}

/**
 * A segment with each row put in its slot, or taken from there. Without slots it stays as it is. `scope` does not hold
 * its dictionaries.
 */
export function* moved(segment: Segment, slots: Int32Array | undefined, way: Way, scope: Scope): Work<Segment> {
  if (!slots) return segment;
  const moves = new Map<Address, Move>();
  const move = (from: Address, lane: IntLane): Address => {
    if (!moves.has(from)) moves.set(from, { from, to: scope.allocate(segment.rows * LANE_BYTES[lane]), lane });
    return (moves.get(from) as Move).to;
  };
  const columns = segment.columns.map(({ encoding, data, validity, dictionary }) =>
    columnOf({
      encoding,
      data: move(data, bitsLane(encoding.lane)),
      validity: validity && move(validity, 'i8'),
      zones: 0,
      dictionary,
    }),
  );
  yield* moveArrays([...moves.values()], slots, way, scope);
  return { rows: segment.rows, columns };
}
