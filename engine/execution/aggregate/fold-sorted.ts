import type { Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { labelRuns, listAll } from '../../kernels/slots.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { clearSlots, foldSummaries, slotBytes } from './cells.ts';
import type { Regrouping } from './grouping.ts';
import { lowerGrouping } from './lower.ts';
import { SLOTS, type Sorted } from './plan.ts';
import { type Draft, draftOf, segmentOf, writeRows } from './results.ts';
import { blocksBetween, runnerOf, type SortedScan, scanOf, sortRows } from './sorted-rows.ts';

// Many groups that no array can index are found by sorting, since the result must be in key order anyway.

interface SortedInput {
  readonly sorted: SortedScan;
  readonly draft: Draft;
  /** The place of the segment's first row among all. */
  readonly first: number;
}

/** Folds each stretch of groups in slots of its own, and writes their results while those are in the cache. */
export const FOLD_SORTED: Task<SortedInput, void> = {
  name: 'foldSorted',
  run({ sorted, draft, first }, context) {
    const { arena, scratch } = context;
    const { plan } = draft;
    const runner = runnerOf(sorted, context);
    const labels = runner.array(Int32Array, (plan.addressing as Sorted).slots).byteOffset;
    const most = sorted.stretches.reduce(
      (count, { firstGroup, endGroup }) => Math.max(count, endGroup - firstGroup),
      0,
    );
    const address = scratch.allocate((most + 2) * slotBytes(plan.cells));
    const list = scratch.array(Int32Array, most).byteOffset;
    listAll(arena)({ first: 1, end: most + 1, list });
    runner.ports[SLOTS] = address;
    for (const unit of context.units()) {
      const { firstGroup, endGroup } = sorted.stretches[unit];
      const starts = sorted.starts.subarray(firstGroup, endGroup + 1);
      const rows = endGroup - firstGroup;
      clearSlots(arena, plan.cells, address, rows + 1);
      let group = 0;
      for (const block of blocksBetween(sorted, starts[0], starts[rows], runner)) {
        const { place } = block;
        group = labelRuns(arena)({ starts: starts.byteOffset, group, from: place, to: place + block.rows, labels });
        runner.run(block);
        foldSummaries(plan, runner, block.rows, first + place, scratch);
      }
      writeRows(draft, { address, list, rows }, firstGroup, context);
    }
  },
};

/** Roughly the nanoseconds that reading a row's value out of order and folding it take. */
const CELL_COST = 4;

/** A row for each group of a segment that has rows, in key order. `first` is the place of its first row among all. */
export function* foldSorted(
  segment: Segment,
  { columns, grouping }: Regrouping,
  first: number,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const { seats } = execution.runtime;
  const working = scope.child();
  const { sorted, lowering } = yield* sortRows(segment, columns, grouping.keys, execution, working);
  const plan = lowerGrouping(lowering, grouping, 'sorted');
  const scan = scanOf(sorted, lowering.builder, working);
  const draft = draftOf(plan, sorted.starts.length - 1, seats, scope);
  yield* perform({
    task: FOLD_SORTED,
    input: { sorted: scan, draft, first },
    units: sorted.stretches.length,
    cost: segment.rows * plan.cells.length * CELL_COST,
    scope: working,
    local: scan.program.local,
  });
  working.release();
  return yield* segmentOf(draft, seats, scope);
}
