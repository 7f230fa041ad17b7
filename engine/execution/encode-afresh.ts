import { columnFromCodes, columnFromNumbers, type IntegerArray } from '../columns/build.ts';
import { type Column, dataOf, type Segment, validityOf } from '../columns/column.ts';
import { entriesOf } from '../columns/dictionary.ts';
import { readFloats } from '../columns/read.ts';
import type { Scope } from '../columns/scope.ts';
import { itemTask, performEach, type Work } from '../scheduling/task.ts';
import type { DataType } from '../types/data-type.ts';

/** Roughly the nanoseconds that encoding a row takes. */
const ENCODING_COST = 20;

export const ENCODE_AFRESH = itemTask<{ type: DataType; column: Column; rows: number }, Column>(
  'encodeAfresh',
  ({ type, column, rows }, { arena, scope }) => {
    const [data, validity] = [dataOf(arena, column, rows), validityOf(arena, column, rows)];
    if (column.dictionary) {
      return columnFromCodes(scope, entriesOf(arena, column.dictionary), data as IntegerArray, validity);
    }
    return columnFromNumbers(scope, type, type.kind === 'float' ? readFloats(arena, column, rows) : data, validity);
  },
);

/**
 * A copy whose dictionaries, bounds and zones tell of its own rows alone, and not of those that they were taken from.
 */
export function* encodeAfresh(types: readonly DataType[], { rows, columns }: Segment, scope: Scope): Work<Segment> {
  const items = columns.map((column, index) => ({ type: types[index], column, rows }));
  const cost = rows * items.length * ENCODING_COST;
  return { rows, columns: yield* performEach(ENCODE_AFRESH, items, { cost, scope }) };
}
