import { type Column, columnsOf, ownersOf, sliceSegment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { Call } from '../plan/expression.ts';
import type { WindowNode } from '../plan/node.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Work } from '../scheduling/task.ts';
import { INT32 } from '../types/data-type.ts';
import { aggregate } from './aggregate/aggregate.ts';
import { type GroupedCall, groupedCalls, varyingArguments } from './aggregate/whole-groups.ts';
import { collect } from './collect.ts';
import { concatSegments } from './concat.ts';
import { overFrames } from './frames.ts';
import { columnOfRows, gather } from './gather.ts';
import { type Relation, relationOver } from './relation.ts';
import { columnsTyped } from './scan/layouts.ts';
import { type Groups, groupRows, labelRows } from './sort/groups.ts';
import { ascending, directionOf } from './sort/order-rows.ts';

/** The input's rows in their own order, with a column for each call. Rows are sorted into groups to compute those. */
export function* window(input: Relation, node: WindowNode, execution: Execution): Work<Relation> {
  const defined = new Set(node.calls.map(({ column }) => column.id));
  const kept = node.output.filter(({ id }) => !defined.has(id));
  const calls = node.calls.map(({ formula }) => formula);
  const keys = [...node.partition, ...node.order.map(({ formula }) => formula)];
  const read = [...keys, ...calls.flatMap((call) => varyingArguments(call, execution))];

  const working = execution.scope.child();
  const segments = yield* collect(input, [...kept, ...read], execution, working);
  if (segments.length === 0) return [];
  const parts = segments.map((segment) => columnsOf(segment, kept.length));
  const rows = yield* concatSegments(
    read.map(({ type }) => type),
    parts,
    execution,
    working,
  );
  const directions = [...node.partition.map(({ type }) => ascending(type)), ...node.order.map(directionOf)];
  const groups = yield* groupRows(rows, directions, node.partition.length, execution, working);

  const all = groupedCalls(calls, columnsOf(rows, keys.length), execution);
  const isAggregate = ({ call }: GroupedCall): boolean =>
    execution.runtime.registry.overloadOf(call).kind === 'aggregate';
  const [aggregates, framed] = [all.filter(isAggregate), all.filter((call) => !isAggregate(call))];
  const order = {
    types: node.order.map(({ formula }) => formula),
    keys: columnsOf(rows, node.partition.length, keys.length),
  };
  const columns = [
    ...(yield* overGroups(aggregates, groups, execution, working)),
    ...(yield* overFrames(framed, groups, order, execution, working)),
  ];
  const computed = { rows: rows.rows, columns: all.map((call) => columns[[...aggregates, ...framed].indexOf(call)]) };

  let end = 0;
  const results = segments.map((segment) => {
    end += segment.rows;
    const own = sliceSegment(computed, end - segment.rows, end);
    return { rows: segment.rows, columns: [...segment.columns.slice(0, kept.length), ...own.columns] };
  });
  execution.scope.hold(ownersOf(results));
  working.release();
  return relationOver([...kept, ...node.calls.map(({ column }) => column)], results);
}

/** Aggregates each group, and gives every row its group's results. */
function* overGroups(
  calls: readonly GroupedCall[],
  groups: Groups,
  execution: Execution,
  scope: Scope,
): Work<readonly Column[]> {
  if (calls.length === 0) return [];
  const labels = yield* labelRows(groups, 'group', scope);
  const formulas = calls.flatMap(({ call }) => varyingArguments(call, execution));
  const [group, ...args] = columnsTyped([INT32, ...formulas.map(({ type }) => type)]);
  const overArgs = calls.map(
    ({ call }): Call => ({ ...call, args: call.args.map((arg) => args[formulas.indexOf(arg)] ?? arg) }),
  );
  const unordered = {
    rows: labels.length,
    columns: [columnOfRows(labels, groups.starts.length - 2), ...calls.flatMap((call) => call.args.columns)],
  };
  // `first` and its kin follow the window's order.
  const ordered = groups.order && calls.some(({ call }) => 'pick' in execution.runtime.registry.overloadOf(call));
  const rows = ordered ? yield* gather(unordered, groups.order as Int32Array, execution, scope) : unordered;
  const results = yield* aggregate(relationOver([group, ...args], [rows]), [group], overArgs, execution, scope);
  return (yield* gather(columnsOf(results, 1), labels, execution, scope)).columns;
}
