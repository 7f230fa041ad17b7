import type { Address } from '../../columns/arena.ts';
import type { Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, perform, performEach, type Task, type Work } from '../../scheduling/task.ts';
import { type Direction, orderRows } from './order-rows.ts';

/** A segment's rows, group by group. The arrays lie in the arena. */
export interface Groups {
  /** Row numbers; undefined if the rows are in order as they are. */
  readonly order: Int32Array | undefined;
  /** Where each group starts in the order, and where the last ends. */
  readonly starts: Int32Array;
}

export const FIND_STARTS = itemTask<{ continues: Address; rows: number }, Int32Array>(
  'findStarts',
  ({ continues, rows }, { arena, scope }) => {
    const ties = arena.view(Uint8Array, continues, rows);
    let groups = 0;
    for (let at = 0; at < rows; at++) groups += 1 - ties[at];
    const starts = scope.array(Int32Array, groups + 1);
    for (let at = 0, group = 0; at < rows; at++) if (ties[at] === 0) starts[group++] = at;
    starts[groups] = rows;
    return starts;
  },
);

/** Sorts rows by a segment's first columns, and groups them by the first `groupKeys` of those. It has rows. */
export function* groupRows(
  segment: Segment,
  directions: readonly Direction[],
  groupKeys: number,
  execution: Execution,
  scope: Scope,
): Work<Groups> {
  const { rows } = segment;
  const sorted =
    directions.length > 0 ? yield* orderRows(segment, directions, { groupKeys }, execution, scope) : undefined;
  if (!sorted?.continues) {
    const starts = scope.array(Int32Array, 2);
    starts.set([0, rows]);
    return { order: sorted?.order, starts };
  }
  const [starts] = yield* performEach(FIND_STARTS, [{ continues: sorted.continues, rows }], { cost: rows, scope });
  return { order: sorted.order, starts };
}

/** Consecutive groups, which one thread takes together. */
export interface Stretch {
  readonly firstGroup: number;
  readonly endGroup: number;
}

const STRETCH_ROWS = 65_536;

export function stretchesOf({ starts }: Groups): Stretch[] {
  const stretches: Stretch[] = [];
  const groups = starts.length - 1;
  for (let firstGroup = 0; firstGroup < groups; ) {
    let [low, high] = [firstGroup + 1, groups];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (starts[middle] - starts[firstGroup] < STRETCH_ROWS) low = middle + 1;
      else high = middle;
    }
    stretches.push({ firstGroup, endGroup: low });
    firstGroup = low;
  }
  return stretches;
}

interface Labelling extends Groups {
  readonly stretches: readonly Stretch[];
  readonly labels: Int32Array;
  readonly label: 'group' | 'place';
}

export const LABEL_ROWS: Task<Labelling, void> = {
  name: 'labelRows',
  run({ order, starts, stretches, labels, label }, { units }) {
    const byGroup = label === 'group';
    for (const unit of units()) {
      for (let group = stretches[unit].firstGroup; group < stretches[unit].endGroup; group++) {
        for (let at = starts[group]; at < starts[group + 1]; at++)
          labels[order ? order[at] : at] = byGroup ? group : at;
      }
    }
  },
};

/** For each row, the number of its group or its place in the order. */
export function* labelRows(groups: Groups, label: Labelling['label'], scope: Scope): Work<Int32Array> {
  const labels = scope.array(Int32Array, groups.starts[groups.starts.length - 1]);
  const stretches = stretchesOf(groups);
  const input = { ...groups, stretches, labels, label };
  yield* perform({ task: LABEL_ROWS, input, units: stretches.length, cost: labels.length * 3, scope });
  return labels;
}
