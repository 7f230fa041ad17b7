import { columnsOf, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import type { DataType } from '../../types/data-type.ts';
import { ascending, orderRows } from '../sort/order-rows.ts';
import { type Entries, WordTable } from '../word-table.ts';
import { type KeyArrays, type KeyCoding, writeKeys } from './keys.ts';

/** The right side's rows by key. The arrays lie in the arena. */
export interface RowIndex {
  /** For hashed keys, the entries of the table that numbers them. */
  readonly entries: Entries | undefined;
  /** The rows with key number `n` are `rows` from `starts[n]` up to `starts[n + 1]`. Number 0 has none. */
  readonly starts: Int32Array;
  readonly rows: Int32Array;
  /** Each key's first row, or -1. */
  readonly firsts: Int32Array;
  /** No key has two rows. */
  readonly unique: boolean;
}

interface Indexing extends KeyArrays {
  readonly directSize: number | undefined;
  /** The order that each key's rows are to have, if it is not their own. */
  readonly order: Int32Array | undefined;
}

export const INDEX_ROWS = itemTask<Indexing, RowIndex>(
  'indexRows',
  ({ numbers, words, directSize, order }, context) => {
    const { scope } = context;
    const table = directSize === undefined ? new WordTable(context, scope) : undefined;
    table?.add(words, numbers);
    const starts = scope.array(Int32Array, (table?.entries.keys ?? directSize ?? 0) + 2).fill(0);
    const rows = scope.array(Int32Array, numbers.length);
    countKeys(numbers, starts);
    const unique = sumToEnds(starts) <= 1;
    dealRows(numbers, order, starts, rows);
    return { entries: table?.entries, starts, rows, firsts: firstRows(starts, rows, scope), unique };
  },
);

function countKeys(numbers: Int32Array, counts: Int32Array): void {
  for (let row = 0; row < numbers.length; row++) if (numbers[row] !== 0) counts[numbers[row]]++;
}

/** Turns counts into the places where each key's rows end, and gives the greatest count. */
function sumToEnds(counts: Int32Array): number {
  let most = 0;
  for (let key = 1; key < counts.length; key++) {
    most = Math.max(most, counts[key]);
    counts[key] += counts[key - 1];
  }
  return most;
}

/** Dealing backwards keeps the order, and leaves each end at its key's start. */
function dealRows(numbers: Int32Array, order: Int32Array | undefined, ends: Int32Array, rows: Int32Array): void {
  for (let place = numbers.length - 1; place >= 0; place--) {
    const row = order ? order[place] : place;
    if (numbers[row] !== 0) rows[--ends[numbers[row]]] = row;
  }
}

function firstRows(starts: Int32Array, rows: Int32Array, scope: Scope): Int32Array {
  const firsts = scope.array(Int32Array, starts.length - 1);
  for (let key = 0; key < firsts.length; key++) firsts[key] = starts[key] < starts[key + 1] ? rows[starts[key]] : -1;
  return firsts;
}

/** Roughly the nanoseconds that indexing takes for a row. */
const INDEX_COST = 10;

/** The types of a side's first columns: its keys, then for an as-of join the value that is matched to the nearest. */
export interface KeyColumns {
  readonly types: readonly DataType[];
  readonly keyCount: number;
}

/** Indexes the right side, which has rows. For an as-of join, each key's rows are in order of their value. */
export function* indexRows(
  right: Segment,
  columns: KeyColumns,
  execution: Execution,
  scope: Scope,
): Work<{ index: RowIndex; coding: KeyCoding }> {
  const working = scope.child();
  const { arrays, coding } = yield* writeKeys([right], columns, undefined, execution, working);
  const directions = columns.types.slice(columns.keyCount).map(ascending);
  const sorted =
    directions.length > 0
      ? yield* orderRows(columnsOf(right, columns.keyCount), directions, {}, execution, working)
      : undefined;
  const item = { ...arrays[0], directSize: coding.directSize, order: sorted?.order };
  const [index] = yield* performEach(INDEX_ROWS, [item], { cost: right.rows * INDEX_COST, scope });
  working.release();
  return { index, coding };
}
