import type { PlanNode } from '../plan/node.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import { foldConstants } from './fold-constants.ts';
import { limitRanks } from './limit-ranks.ts';
import { mergeComputes } from './merge-computes.ts';
import { planSifting } from './plan-sifting.ts';
import { pruneColumns } from './prune-columns.ts';
import { pushFilters } from './push-filters.ts';
import { pushLimits } from './push-limits.ts';
import { shareAggregates } from './share-aggregates.ts';
import { type ColumnMaker, shareRepeats } from './share-repeats.ts';

/**
 * Applies the rules in a fixed order. The result has the same output and rows, and raises no error that the input would
 * not.
 */
export function optimize(root: PlanNode, runtime: Runtime, makeColumn: ColumnMaker): PlanNode {
  // Idle nodes go first, since they would stop filters and limits.
  const folded = foldConstants(mergeComputes(pruneColumns(root)), runtime);
  // A filter that has moved may meet constants, such as the label that each input of a merge was given.
  const moved = pushLimits(foldConstants(pushFilters(folded, runtime.registry), runtime));
  const pruned = limitRanks(mergeComputes(pruneColumns(moved)), runtime.registry);
  const shared = shareRepeats(pruned, runtime.registry, makeColumn);
  const final = shared === pruned ? pruned : mergeComputes(pruneColumns(shared));
  return planSifting(shareAggregates(final, runtime.registry));
}
