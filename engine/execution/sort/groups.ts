import type { Address } from '../../columns/arena.ts';
import { firstWhere } from '../../columns/binary-search.ts';
import { startsGroup, Tie } from '../../columns/ordered-rows.ts';
import type { Scope } from '../../columns/scope.ts';
import { forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { variable } from '../../kernels/scalar.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import type { RowOrder } from './order-rows.ts';
import { WORD_BYTES } from './words.ts';

/** A segment's rows, group by group. The arrays lie in the arena. */
export interface Groups {
  /** Row numbers; undefined if the rows are in order as they are. */
  readonly order: Int32Array | undefined;
  /** Where each group starts in the order, and where the last ends. */
  readonly starts: Int32Array;
}

const STRETCH_ROWS = 65_536;

/** Gives their count. It may write one more. */
const listStarts = routine({
  name: 'listStarts',
  params: { ties: 'i32', from: 'i32', to: 'i32', starts: 'i32' },
  result: 'i32',
  write({ ties, from, to, starts }) {
    const count = variable(0);
    forRange(from, to, 16, (first, { next }) => {
      next(arrayAt('u8', ties).getVector(first).apply('eq', Tie.none).anyTrue().isZero());
      forRange(first, first.plus(16).min(to), 1, (place) => {
        arrayAt('i32', starts).set(count, place);
        count.advance(startsGroup(ties, place));
      });
    });
    return count;
  },
});

/** Lists the starts in each stretch of places, at the start of its own part of `listed`, and counts them. */
export const FIND_STARTS: Task<{ ties: Address; listed: Int32Array; counts: Int32Array }, void> = {
  name: 'findStarts',
  run({ ties, listed, counts }, { arena, units }) {
    for (const unit of units()) {
      const [from, to] = [unit * STRETCH_ROWS, Math.min(listed.length, (unit + 1) * STRETCH_ROWS)];
      counts[unit] = listStarts(arena)({ ties, from, to, starts: listed.byteOffset + from * WORD_BYTES });
    }
  },
};

/** The groups of an order that has `ties`. */
export function* groupsOf({ order, inOrder, ties }: RowOrder, scope: Scope): Work<Groups> {
  const rows = order.length;
  const listed = scope.array(Int32Array, rows);
  const counts = scope.array(Int32Array, Math.ceil(rows / STRETCH_ROWS));
  yield* perform({ task: FIND_STARTS, input: { ties, listed, counts }, units: counts.length, cost: rows / 2, scope });
  const starts = scope.array(Int32Array, counts.reduce((sum, count) => sum + count) + 1);
  let groups = 0;
  for (const [unit, count] of counts.entries()) {
    starts.set(listed.subarray(unit * STRETCH_ROWS, unit * STRETCH_ROWS + count), groups);
    groups += count;
  }
  starts[groups] = rows;
  scope.free(listed.byteOffset);
  return { order: inOrder ? undefined : order, starts };
}

/** Consecutive groups, which one thread takes together. */
export interface Stretch {
  readonly firstGroup: number;
  readonly endGroup: number;
}

function stretchesOf({ starts }: Pick<Groups, 'starts'>): Stretch[] {
  const stretches: Stretch[] = [];
  const groups = starts.length - 1;
  for (let firstGroup = 0; firstGroup < groups; ) {
    const end = starts[firstGroup] + STRETCH_ROWS;
    const endGroup = firstWhere(firstGroup + 1, groups, (group) => starts[group] >= end);
    stretches.push({ firstGroup, endGroup });
    firstGroup = endGroup;
  }
  return stretches;
}

const labelGroups = routine({
  name: 'labelGroups',
  params: { order: 'i32', starts: 'i32', firstGroup: 'i32', endGroup: 'i32', labels: 'i32' },
  variants: [[false], [true]],
  write({ order, starts, firstGroup, endGroup, labels }, inOrder) {
    const bounds = arrayAt('i32', starts);
    const group = variable(firstGroup);
    forRange(bounds.get(firstGroup), bounds.get(endGroup), 1, (place) => {
      group.advance(place.equals(bounds.get(group, 1)));
      arrayAt('i32', labels).set(inOrder ? place : arrayAt('i32', order).get(place), group);
    });
  },
});

export const LABEL_ROWS: Task<Groups & { stretches: readonly Stretch[]; labels: Address }, void> = {
  name: 'labelRows',
  run({ order, starts, stretches, labels }, { arena, units }) {
    const arrays = { order: order?.byteOffset ?? 0, starts: starts.byteOffset, labels };
    for (const unit of units()) labelGroups(arena, !order)({ ...arrays, ...stretches[unit] });
  },
};

/** For each row, the number of its group. */
export function* labelRows(groups: Groups, scope: Scope): Work<Int32Array> {
  const labels = scope.array(Int32Array, groups.starts[groups.starts.length - 1]);
  const stretches = stretchesOf(groups);
  const input = { ...groups, stretches, labels: labels.byteOffset };
  yield* perform({ task: LABEL_ROWS, input, units: stretches.length, cost: labels.length * 3, scope });
  return labels;
}
