import type { Address } from '../columns/arena.ts';
import { columnFromValues } from '../columns/build.ts';
import { columnsOf, ownersOf, type Segment } from '../columns/column.ts';
import { INT_LANES, type IntLane } from '../columns/lane.ts';
import { startsGroup } from '../columns/ordered-rows.ts';
import { readValues } from '../columns/read.ts';
import type { Scope } from '../columns/scope.ts';
import { forEach, loopWhile, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { combinations, routine } from '../kernels/routine.ts';
import { type Amount, type Scalar, variable } from '../kernels/scalar.ts';
import { checkLimit } from '../limits.ts';
import type { ColumnRef } from '../plan/expression.ts';
import type { FillGapsNode } from '../plan/node.ts';
import type { Execution } from '../scheduling/execution.ts';
import { itemTask, performEach, type Work } from '../scheduling/task.ts';
import { accumulate } from './aggregate/accumulate.ts';
import { collectTogether } from './collect.ts';
import { concatSegments } from './concat.ts';
import { gather } from './gathering/gather.ts';
import { type Relation, relationOver } from './relation.ts';
import { groupsOf } from './sort/groups.ts';
import { ascending, orderRows, type RowOrder } from './sort/order-rows.ts';

/** Roughly the nanoseconds that a row of the result takes. */
const PLACING_COST = 3;

/** Merges each group's rows, which are in order, with the buckets that it lacks. Gives the count of all. */
const placeBuckets = routine({
  name: 'placeBuckets',
  params: {
    order: 'i32',
    ties: 'i32',
    data: 'i32',
    validity: 'i32',
    given: 'i32',
    all: 'i32',
    rows: 'i32',
    groupRows: 'i32',
  },
  result: 'i32',
  variants: combinations(INT_LANES),
  write({ order, ties, data, validity, given, all, rows, groupRows }, lane) {
    const values = arrayAt(lane, data);
    const [count, bucket, groupRow] = [variable(0), variable(given), variable(0)];
    const add = (row: Scalar): void => {
      arrayAt('i32', rows).set(count, row);
      arrayAt('i32', groupRows).set(count, groupRow);
      count.advance();
    };
    const addBuckets = (comesFirst: () => Amount = () => 1): void =>
      loopWhile(
        () => bucket.below(all).and(comesFirst()),
        () => {
          add(bucket);
          bucket.advance();
        },
      );
    forEach(given, (place) => {
      when(startsGroup(ties, place).and(place.above(0)), () => {
        addBuckets();
        bucket.set(given);
      });
      const [row, isNull] = [arrayAt('i32', order).get(place), variable(0)];
      when(validity, () => isNull.set(arrayAt('u8', validity).get(row).isZero()));
      groupRow.set(row);
      addBuckets(() => isNull.or(values.get(bucket).below(values.get(row))));
      bucket.advance(bucket.below(all).and(values.get(bucket).equals(values.get(row))));
      add(row);
    });
    addBuckets();
    return count;
  },
});

interface Placing extends Pick<RowOrder, 'order' | 'ties'> {
  /** The input's values of the column, then the buckets. */
  readonly values: Segment;
  /** For each row of the result, they take its row among the `values`, and an input row of its group. */
  readonly rows: Address;
  readonly groupRows: Address;
}

export const PLACE_BUCKETS = itemTask<Placing, number>('placeBuckets', ({ order, values, ...arrays }, { arena }) => {
  const [{ encoding, data, validity }] = values.columns;
  const sizes = { given: order.length, all: values.rows };
  return placeBuckets(
    arena,
    encoding.lane as IntLane,
  )({ order: order.byteOffset, data, validity, ...sizes, ...arrays });
});

export function* fillGaps(input: Relation, node: FillGapsNode, execution: Execution): Work<Relation> {
  const { column, by } = node;
  const keys = new Set([column, ...by].map(({ id }) => id));
  const filled = [column, ...node.output.filter(({ id }) => !keys.has(id))];
  const working = execution.scope.child();
  const all = yield* collectTogether(input, [...by, ...filled], execution, working);
  if (all.rows === 0 && by.length > 0) return [];

  const given = columnsOf(all, by.length);
  const buckets = node.buckets(...(yield* rangeOf(column, given, execution, working)));
  const directions = [...by, column].map(({ type }) => ascending(type));
  const sorted =
    all.rows > 0
      ? yield* orderRows(all, directions, { groupKeys: by.length }, execution, working)
      : { order: working.array(Int32Array, 0), ties: 0, inOrder: true };
  const groups = by.length > 0 ? (yield* groupsOf(sorted, working)).starts.length - 1 : 1;
  const addedRows = groups * buckets.length;
  checkLimit('generatedRows', addedRows, node.place);

  const fills = new Map(node.fill.map((fill) => [fill.column.id, fill.formula.value]));
  const added = filled.map(({ id, type }) =>
    columnFromValues(working, type, id === column.id ? buckets : buckets.map(() => fills.get(id) ?? null)),
  );
  const types = filled.map(({ type }) => type);
  const source = yield* concatSegments(types, [given, { rows: buckets.length, columns: added }], execution, working);
  const [picked, groupRows] = [0, 1].map(() => working.array(Int32Array, all.rows + addedRows));
  const placing = {
    values: columnsOf(source, 0, 1),
    rows: picked.byteOffset,
    groupRows: groupRows.byteOffset,
    ...sorted,
  };
  const [count] = yield* performEach(PLACE_BUCKETS, [placing], { cost: picked.length * PLACING_COST, scope: working });

  const groupColumns = yield* gather(columnsOf(all, 0, by.length), groupRows.subarray(0, count), working);
  const { rows, columns } = yield* gather(source, picked.subarray(0, count), working);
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
