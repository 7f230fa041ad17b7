import { type Column, columnOf, columnsOf, ownersOf, type Segment, sideBySide } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Expr } from '../../plan/expression.ts';
import type { WindowNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { BOOL, type DataType } from '../../types/data-type.ts';
import { varyingArguments } from '../aggregate/aggregate.ts';
import { collect } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import { extended, type Relation, relationOver } from '../relation.ts';
import { columnsTyped } from '../scan/layouts.ts';
import { markLeaders } from '../sort/leaders.ts';
import { ascending, directionOf, orderRows, type RowOrder } from '../sort/order-rows.ts';
import { moved } from '../sort/slots.ts';
import { type Direction, writeWords } from '../sort/words.ts';
import { overFrames, type WindowCall } from './frames.ts';
import { overGroups } from './group-totals.ts';

/** The input's rows in their own order, with a column for each call. */
export function* window(input: Relation, node: WindowNode, execution: Execution): Work<Relation> {
  const defined = new Set(node.calls.map(({ column }) => column.id));
  const kept = node.output.filter(({ id }) => !defined.has(id));
  const keys = [...node.partition, ...node.order.map(({ formula }) => formula)];
  const read = [...keys, ...node.calls.flatMap(({ formula }) => varyingArguments(formula, execution))];

  const working = execution.scope.child();
  const together = (segments: readonly Segment[]): Work<Segment> =>
    concatSegments(
      typesOf(read),
      segments.map((segment) => columnsOf(segment, kept.length)),
      execution,
      working,
    );
  let segments = yield* collect(input, [...kept, ...read], execution, working);
  if (segments.length === 0) return [];
  let rows = yield* together(segments);
  const marks = yield* leadersOf(rows, node, execution, working);
  if (marks) {
    segments = yield* markedRows(typesOf([...kept, ...read]), segments, marks, execution, working);
    rows = yield* together(segments);
  }

  const computed = yield* computeCalls(rows, node, execution, working);
  const results = sideBySide(
    segments.map((segment) => columnsOf(segment, 0, kept.length)),
    [computed],
  );
  execution.scope.hold(ownersOf(results));
  working.release();
  return relationOver([...kept, ...node.calls.map(({ column }) => column)], results);
}

function typesOf(formulas: readonly Expr[]): DataType[] {
  return formulas.map(({ type }) => type);
}

function directionsOf({ partition, order }: WindowNode): Direction[] {
  return [...typesOf(partition).map(ascending), ...order.map(directionOf)];
}

/** A column of bools for the rows that may rank within the node's limit, if it has one that pays. */
function* leadersOf(rows: Segment, node: WindowNode, execution: Execution, scope: Scope): Work<Segment | undefined> {
  if (node.limit === undefined) return undefined;
  const working = scope.child();
  const words = yield* writeWords(rows, directionsOf(node), node.partition.length, execution, working);
  const data = yield* markLeaders(words, node.limit, execution, scope);
  working.release();
  if (!data) return undefined;
  const encoding = { form: 'whole', lane: 'i8', low: 0n, high: 1n, scale: 0 } as const;
  return { rows: rows.rows, columns: [columnOf({ encoding, data, validity: 0, zones: 0 })] };
}

function markedRows(
  types: readonly DataType[],
  segments: readonly Segment[],
  marks: Segment,
  execution: Execution,
  scope: Scope,
): Work<Segment[]> {
  const columns = columnsTyped([...types, BOOL]);
  const [branch] = relationOver(columns, sideBySide(segments, [marks]));
  return collect([extended(branch, { filters: columns.slice(-1) })], columns.slice(0, -1), execution, scope);
}

/** `rows` has the keys, and then each call's varying arguments. */
function* computeCalls(rows: Segment, node: WindowNode, execution: Execution, scope: Scope): Work<Segment> {
  const [directions, groupKeys] = [directionsOf(node), node.partition.length];
  const { registry } = execution.runtime;
  const overloads = node.calls.map(({ formula }) => registry.overloadOf(formula));
  const functions = overloads.filter((overload) => overload.kind === 'window');
  // `first` and its kin follow the window's order.
  const picksInOrder = node.order.length > 0 && overloads.some((overload) => 'pick' in overload);
  const options = { groupKeys, findsPeers: functions.some(({ readsPeers }) => readsPeers), usesSlots: true };
  const sorted =
    functions.length > 0 || picksInOrder ? yield* orderRows(rows, directions, options, execution, scope) : undefined;

  const keyColumns = functions.some(({ readsKey }) => readsKey)
    ? rows.columns.slice(groupKeys, directions.length).slice(0, 1)
    : [];
  const read = { rows: rows.rows, columns: [...keyColumns, ...rows.columns.slice(directions.length)] };
  const args = yield* moved(read, sorted?.slots, 'toSlots', scope);
  const firstKey = keyColumns.length > 0 ? { column: args.columns[0], ...directions[groupKeys] } : undefined;
  let end = keyColumns.length;
  const calls = node.calls.map(({ formula: call }): WindowCall => {
    const start = end;
    end += varyingArguments(call, execution).length;
    return { call, args: columnsOf(args, start, end), firstKey };
  });

  const aggregates = calls.filter((_, n) => overloads[n].kind === 'aggregate');
  const grouping = { keys: rows, directions: directions.slice(0, groupKeys), sorted, picksInOrder };
  const totals = aggregates.length > 0 ? yield* overGroups(aggregates, grouping, execution, scope) : [];
  const columns: Column[] = [];
  for (const call of calls)
    columns.push(totals[aggregates.indexOf(call)] ?? (yield* overFrames(call, sorted as RowOrder, execution, scope)));
  return yield* moved({ rows: rows.rows, columns }, sorted?.slots, 'fromSlots', scope);
}
