import type { Address } from '../../columns/arena.ts';
import { moveBytes } from '../../columns/copy.ts';
import { type IntLane, LANE_BYTES } from '../../columns/lane.ts';
import { gatherValues } from '../../kernels/arrays.ts';
import { forEachUnrolled } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { narrowed, splat } from '../../kernels/vector.ts';
import { STRIDE_ROWS, times } from '../../kernels/wat.ts';
import type { Task } from '../../scheduling/task.ts';

/** One array to gather. If `padded`, it is a validity, whose `from` may be 0. */
export interface Move {
  readonly from: Address;
  readonly to: Address;
  readonly lane: IntLane;
  readonly padded: boolean;
}

/** A run's `rows`, `first` and `count`, and the row of the result at which it starts. */
export const RUN_FIELDS = 4;

export interface Gathering {
  readonly moves: readonly Move[];
  readonly runs: Float64Array;
  /** For each unit: its move, its first run, and the run after its last. */
  readonly shares: Int32Array;
}

/** The validity of padded rows. If `nullable`, that of their source was gathered to `to` already. */
const markPresent = routine({
  name: 'mark present',
  params: { rows: 'i32', count: 'i32', to: 'i32' },
  variants: combinations([false, true]),
  write({ rows, count, to }, nullable) {
    const [named, target, ones] = [arrayAt('i32', rows), arrayAt('u8', to), splat('i8', 1)];
    forEachUnrolled(count, STRIDE_ROWS, (at, steps) => {
      if (steps.length === 1) {
        const isPresent = named.get(at).atLeast(0);
        return target.set(at, nullable ? isPresent.and(target.get(at)) : isPresent);
      }
      const isAbsent = narrowed(times(4, (n) => named.getVector(at, 4 * n))).shift('shr_s', 7);
      target.setVector(at, (nullable ? target.getVector(at) : ones).bitwise('andnot', isAbsent));
    });
  },
});

export const GATHER_ROWS: Task<Gathering, void> = {
  name: 'gatherRows',
  run({ moves, runs, shares }, { arena, units }) {
    for (const unit of units()) {
      const { from, to, lane, padded } = moves[shares[3 * unit]];
      const [width, copy] = [LANE_BYTES[lane], gatherValues(arena, lane)];
      for (let run = RUN_FIELDS * shares[3 * unit + 1]; run < RUN_FIELDS * shares[3 * unit + 2]; run += RUN_FIELDS) {
        const [rows, count, target] = [runs[run], runs[run + 2], to + runs[run + 3] * width];
        if (!rows) moveBytes(arena)({ to: target, from: from + runs[run + 1] * width, count: count * width });
        else if (from) copy({ from, rows, count, to: target });
        if (padded) markPresent(arena, from !== 0)({ rows, count, to: target });
      }
    }
  },
};
