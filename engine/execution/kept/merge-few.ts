import { columnFromValues } from '../../columns/build.ts';
import type { Segment } from '../../columns/column.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { comparerOf } from '../../types/compare.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { type Grouping, type Measure, typesOfGrouping } from '../aggregate/grouping.ts';

/** Up to this many cells, merging value by value takes less time than planning kernels to do it. */
export const FEW_CELLS = 1024;

/** As `mergePartials`, for a few groups. */
export function mergeFew(partials: readonly Segment[], grouping: Grouping, scope: Scope): Segment {
  const types = typesOfGrouping(grouping);
  const keyCount = grouping.keys.length;
  const comparers = types.slice(0, keyCount).map(comparerOf);
  const combiners = grouping.measures.map((measure, n) => combinerOf(measure, types[keyCount + n]));
  const byKeys = (a: Value[], b: Value[]): number =>
    comparers.reduce((order, compare, key) => order || compare(a[key], b[key]), 0);
  const rows = partials.flatMap((partial) => {
    const columns = types.map((type, n) => readValues(scope.arena, type, partial.columns[n], partial.rows));
    return Array.from({ length: partial.rows }, (_, row) => columns.map((values) => values[row]));
  });

  const groups: Value[][] = [];
  for (const row of rows.sort(byKeys)) {
    const group = groups.at(-1);
    if (!group || byKeys(group, row) !== 0) {
      groups.push(row);
      continue;
    }
    for (const [n, combine] of combiners.entries()) {
      const [a, b] = [group[keyCount + n], row[keyCount + n]];
      group[keyCount + n] = a === null || b === null ? (a ?? b) : combine(a, b);
    }
  }
  const valuesOf = (n: number): Value[] => groups.map((group) => group[n]);
  return { rows: groups.length, columns: types.map((type, n) => columnFromValues(scope, type, valuesOf(n))) };
}

function combinerOf({ accumulator }: Measure, type: DataType): (a: Value, b: Value) => Value {
  if (accumulator === 'count' || accumulator === 'sum') return (a, b) => (a as number) + (b as number);
  const compare = comparerOf(type);
  const sign = accumulator === 'min' ? 1 : -1;
  return (a, b) => (sign * compare(a, b) <= 0 ? a : b);
}
