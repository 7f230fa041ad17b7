import { columnFromInterned, columnFromNumbers, columnFromValues } from '../../columns/build.ts';
import type { Column } from '../../columns/column.ts';
import { entriesOf } from '../../columns/dictionary.ts';
import type { Entries } from '../../columns/entries.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { type DataType, isCounted, limitsOf, TICKS_PER_SECOND, typeName, type Value } from '../../types/data-type.ts';
import { damaged } from './faults.ts';
import { Budget, NESTED_VALUE_BYTES } from './limits.ts';
import { decodeUtf8, type Vector, valuesOf } from './vector.ts';

/** Builds a column, and checks that every value in it is one that its type can hold. Text comes from a `Collector`. */
export function columnFromVector(scope: Scope, type: DataType, vector: Vector): Column {
  if (vector.form === 'text' && vector.distinct && vector.codes) {
    const column = columnFromInterned(scope, vector.distinct, vector.codes, vector.validity);
    // The dictionary holds each text once, so this is far less work than checking the rows.
    if (type.kind === 'string' && column.dictionary) checkUtf8(entriesOf(scope.arena, column.dictionary));
    return column;
  }
  const check = valueChecker(type, new Budget(scope.arena));
  if (vector.form !== 'numbers') {
    const values = valuesOf(type, vector);
    values.forEach(check);
    return columnFromValues(scope, type, values);
  }
  const column = columnFromNumbers(scope, type, vector.numbers, vector.validity);
  if (isCounted(type) && column.encoding.form === 'whole') {
    const [low, high] = rangeOf(type);
    const proven = column.encoding.low >= low && column.encoding.high <= high;
    if (!proven) readValues(scope.arena, type, column, vector.numbers.length).forEach(check);
  }
  return column;
}

const UTF8_STRIDE = 1 << 20;

/** Entries are valid if their bytes are as a whole, and none starts inside a character. */
function checkUtf8({ offsets, bytes }: Entries): void {
  let checked = 0;
  for (let entry = 0; entry < offsets.length; entry++) {
    const start = offsets[entry];
    const last = entry === offsets.length - 1;
    if (last || start - checked >= UTF8_STRIDE || (bytes[start] & 0xc0) === 0x80) {
      decodeUtf8(bytes.subarray(checked, start));
      checked = start;
    }
  }
}

/** 24:00:00 is a time of day to PostgreSQL and DuckDB, but not to Arrow. */
function rangeOf(type: DataType): readonly [bigint, bigint] {
  return type.kind === 'time' ? [0n, 86_400n * TICKS_PER_SECOND[type.unit] - 1n] : limitsOf(type);
}

/** It also weighs nested values, which a dictionary lets a small file repeat without end. */
function valueChecker(type: DataType, budget: Budget): (value: Value) => void {
  const check = presentChecker(type, budget);
  return (value) => {
    if (value !== null) check(value as never);
  };
}

function presentChecker(type: DataType, budget: Budget): (value: never) => void {
  switch (type.kind) {
    case 'string':
    case 'binary':
      return (value: string | Uint8Array) => budget.spend(value.length);
    case 'list': {
      const checkItem = valueChecker(type.item, budget);
      return (items: Value[]) => {
        budget.spend(items.length * NESTED_VALUE_BYTES);
        if (type.map && items.some((pair) => pair === null || (pair as Value[])[0] === null)) {
          throw damaged('a map has a null key');
        }
        if ((type.size ?? items.length) !== items.length)
          throw damaged(`a list does not have its fixed size of ${type.size}`);
        items.forEach(checkItem);
      };
    }
    case 'struct': {
      const checks = type.fields.map((field) => valueChecker(field.type, budget));
      return (values: Value[]) => {
        budget.spend(values.length * NESTED_VALUE_BYTES);
        for (let n = 0; n < checks.length; n++) checks[n](values[n]);
      };
    }
    default: {
      if (!isCounted(type)) return () => {};
      const [low, high] = rangeOf(type);
      return (value: bigint) => {
        if (value < low || value > high)
          throw damaged(`the stored number ${value} is out of range for ${typeName(type)}`);
      };
    }
  }
}
