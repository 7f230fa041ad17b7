import { ownersOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { accumulate, mergePartials } from '../aggregate/accumulate.ts';
import { formulasOf, type Grouping, outlineOf } from '../aggregate/grouping.ts';
import { type Branch, inputRows, type Relation, sliceRelation } from '../relation.ts';
import { fingerprintOf, isKeepable } from './fingerprint.ts';
import { splice } from './splice.ts';

/** Splicing is quicker than merging for up to this many fresh groups, or this share of those that are kept. */
const FEW_GROUPS = 512;
const FEW_SHARE = 1 / 16;
/** Each copies all the groups. */
const MAX_SPLICES = 16;

/**
 * As `accumulate`, but each table's partial result is cached, with the number of rows that it covers. A later query
 * adds only the rows after those. One entry for all segments makes that cost the groups once, and not once a segment.
 */
export function* accumulateKept(
  input: Relation,
  grouping: Grouping,
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const working = scope.child();
  const others = input.filter((branch) => !isKeepable(branch));
  const partials = others.length > 0 ? [yield* accumulate(others, grouping, execution, working)] : [];
  for (const branch of input.filter(isKeepable)) partials.push(yield* partialOf(branch, grouping, execution, working));
  const result = yield* merge(partials, grouping, execution, scope);
  working.release();
  return result;
}

function* partialOf(branch: Branch, grouping: Grouping, execution: Execution, scope: Scope): Work<Segment> {
  const key = `${fingerprintOf(branch, formulasOf(grouping), outlineOf(grouping))} ${branch.parts[0].position}`;
  const rows = inputRows([branch]);
  const entry = execution.kept?.take(key, scope);
  // An older version of the table can neither use the entry nor improve it.
  if (entry && entry.inputRows > rows) return yield* accumulate([branch], grouping, execution, scope);

  const done = entry?.inputRows ?? 0;
  if (branch.counted) execution.stats.rowsReused = (execution.stats.rowsReused ?? 0) + done;
  if (entry && done === rows) return entry.segments[0];
  const fresh = yield* accumulate(sliceRelation([branch], done, rows), grouping, execution, scope);
  const partial = yield* merge([...(entry?.segments ?? []), fresh], grouping, execution, scope);
  execution.kept?.add(key, { inputRows: rows, segments: [partial] });
  return partial;
}

function* merge(partials: readonly Segment[], grouping: Grouping, execution: Execution, scope: Scope): Work<Segment> {
  const [kept, ...others] = partials.filter(({ rows }) => rows > 0);
  const isFew = ({ rows }: Segment): boolean => rows <= Math.max(FEW_GROUPS, kept.rows * FEW_SHARE);
  let merged: Segment | undefined = others.length <= MAX_SPLICES && others.every(isFew) ? kept : undefined;
  const working = scope.child();
  for (const fresh of others) merged &&= splice(merged, fresh, grouping, working);
  if (merged) scope.hold(ownersOf([merged]));
  working.release();
  return merged ?? (yield* mergePartials(partials, grouping, execution, scope));
}
