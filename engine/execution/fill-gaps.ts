import { columnFromValues } from '../columns/build.ts';
import { columnsOf, ownersOf, type Segment } from '../columns/column.ts';
import { readValues } from '../columns/read.ts';
import type { Scope } from '../columns/scope.ts';
import { Series } from '../columns/series.ts';
import { checkLimit } from '../limits.ts';
import type { ColumnRef } from '../plan/expression.ts';
import type { FillGapsNode } from '../plan/node.ts';
import type { Execution } from '../scheduling/execution.ts';
import { itemTask, performEach, type Work } from '../scheduling/task.ts';
import type { DataType } from '../types/data-type.ts';
import { accumulate } from './aggregate/accumulate.ts';
import { ROW_COST } from './aggregate/whole-groups.ts';
import { collectTogether } from './collect.ts';
import { concatSegments } from './concat.ts';
import { gather } from './gather.ts';
import { type Relation, relationOver } from './relation.ts';
import { type Groups, groupRows } from './sort/groups.ts';
import { ascending } from './sort/order-rows.ts';

interface Placing extends Groups {
  readonly type: DataType;
  /** The input's values of the column, then the buckets. */
  readonly values: Segment;
  readonly inputRows: number;
}

/** For each row of the result, its row among the `values`, and an input row of its group. */
interface Placed {
  readonly rows: Int32Array;
  readonly groupRows: Int32Array;
}

/** Merges each group's rows, which are in order, with the buckets that it lacks. */
export const PLACE_BUCKETS = itemTask<Placing, Placed>(
  'placeBuckets',
  ({ order, starts, type, values, inputRows }, { arena, scope }) => {
    const series = new Series(arena, type, values.columns[0], values.rows);
    const most = inputRows + (starts.length - 1) * (values.rows - inputRows);
    const [rows, groupRows] = [scope.array(Int32Array, most), scope.array(Int32Array, most)];
    let count = 0;
    for (let group = 0; group < starts.length - 1; group++) {
      const first = count;
      let bucket = inputRows;
      for (let at = starts[group]; order && at < starts[group + 1]; at++) {
        const row = order[at];
        while (bucket < values.rows && (!series.isPresent(row) || series.isLess(bucket, row))) rows[count++] = bucket++;
        if (bucket < values.rows && series.isSame(bucket, row)) bucket++;
        rows[count++] = row;
      }
      while (bucket < values.rows) rows[count++] = bucket++;
      groupRows.fill(order?.[starts[group]] ?? 0, first, count);
    }
    return { rows: rows.subarray(0, count), groupRows: groupRows.subarray(0, count) };
  },
);

export function* fillGaps(input: Relation, node: FillGapsNode, execution: Execution): Work<Relation> {
  const { column, by } = node;
  const keys = new Set([column, ...by].map(({ id }) => id));
  const filled = [column, ...node.output.filter(({ id }) => !keys.has(id))];
  const working = execution.scope.child();
  const all = yield* collectTogether(input, [...by, ...filled], execution, working);
  if (all.rows === 0 && by.length > 0) return [];

  const given = columnsOf(all, by.length);
  const buckets = node.buckets(...(yield* rangeOf(column, given, execution, working)));
  const groups =
    all.rows > 0
      ? yield* groupRows(
          all,
          [...by, column].map(({ type }) => ascending(type)),
          by.length,
          execution,
          working,
        )
      : { order: undefined, starts: Int32Array.of(0, 0) };
  const addedRows = (groups.starts.length - 1) * buckets.length;
  checkLimit('generatedRows', addedRows, node.place);

  const fills = new Map(node.fill.map((fill) => [fill.column.id, fill.formula.value]));
  const added = filled.map(({ id, type }) =>
    columnFromValues(working, type, id === column.id ? buckets : buckets.map(() => fills.get(id) ?? null)),
  );
  const types = filled.map(({ type }) => type);
  const source = yield* concatSegments(types, [given, { rows: buckets.length, columns: added }], execution, working);
  const placing = { ...groups, type: column.type, values: columnsOf(source, 0, 1), inputRows: all.rows };
  const [placed] = yield* performEach(PLACE_BUCKETS, [placing], {
    cost: (all.rows + addedRows) * ROW_COST,
    scope: working,
  });

  const groupColumns = yield* gather(columnsOf(all, 0, by.length), placed.groupRows, execution, working);
  const { rows, columns } = yield* gather(source, placed.rows, execution, working);
  const result = { rows, columns: [...groupColumns.columns, ...columns] };
  execution.scope.hold(ownersOf([result]));
  working.release();
  return relationOver([...by, ...filled], [result]);
}

/** The least and greatest value of a segment's first column. */
function* rangeOf(
  column: ColumnRef,
  segment: Segment,
  execution: Execution,
  scope: Scope,
): Work<[bigint | null, bigint | null]> {
  const measures = (['min', 'max'] as const).map((accumulator) => ({ accumulator, argument: column }));
  const { rows, columns } = yield* accumulate(
    relationOver([column], [segment]),
    { keys: [], measures },
    execution,
    scope,
  );
  const [least = null, greatest = null] = columns.flatMap(
    (bound) => readValues(scope.arena, column.type, bound, rows) as (bigint | null)[],
  );
  return [least, greatest];
}
