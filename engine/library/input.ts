import { columnFromNumbers, columnFromValues, type NumberArray } from '../columns/build.ts';
import type { Column, Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { BodkinError } from '../errors.ts';
import { MAX_SEGMENT_ROWS } from '../formats/read.ts';
import { suggestion } from '../suggestions.ts';
import { type DataType, type Field, FLOAT64, INT64, sameType, type Value } from '../types/data-type.ts';
import { parseType } from '../types/parse-type.ts';
import { fromPlain } from '../types/plain.ts';
import { columnsOfRecords, isMissing, isRecord, typeOfColumn, typeOfTypedArray } from './infer.ts';
import type { Rows } from './storage.ts';

export type ColumnData = readonly unknown[] | NumberArray;

/** An object of columns, or an array of rows. */
export type TableData = Readonly<Record<string, ColumnData>> | readonly object[];

/** Copies JavaScript values into the arena. `types` names the types that are not to be inferred. */
export function rowsFromData(data: TableData, types: Readonly<Record<string, string>>, scope: Scope): Rows {
  const columns = columnsOfData(data);
  const declared = new Map(Object.entries(types));
  for (const name of declared.keys()) {
    if (columns.has(name)) continue;
    if (!Array.isArray(data) || data.length > 0) {
      const hint = suggestion(name, [...columns.keys()]);
      throw new BodkinError('unknown_name', `\`types\` names "${name}", which is not a column.${hint}`);
    }
    columns.set(name, []);
  }
  const length = Array.isArray(data) ? data.length : sharedLength(columns);
  const typed = [...columns].map(([name, values]): Field & { values: ColumnData } => {
    const written = declared.get(name);
    const type = inColumn(name, () => (written ? parseType(written) : typeOfColumn(values)));
    return { name, type, values };
  });

  const segments: Segment[] = [];
  for (let from = 0; from < length; from += MAX_SEGMENT_ROWS) {
    const to = Math.min(length, from + MAX_SEGMENT_ROWS);
    const built = typed.map(({ name, type, values }) =>
      inColumn(name, () => columnOfData(scope, type, values.slice(from, to))),
    );
    segments.push({ rows: to - from, columns: built });
  }
  return { fields: typed.map(({ name, type }) => ({ name, type })), segments };
}

function columnsOfData(data: TableData): Map<string, ColumnData> {
  if (Array.isArray(data) && Array.from(data).every(isRecord)) return columnsOfRecords(data);
  if (!isRecord(data)) {
    throw new BodkinError('invalid_request', 'A table is made from an object of columns, or an array of row objects.');
  }
  const columns = new Map<string, ColumnData>(Object.entries(data));
  for (const [name, values] of columns) {
    if (Array.isArray(values) || typeOfTypedArray(values)) continue;
    throw new BodkinError('invalid_request', `Column "${name}" must be an array or a typed array.`, { column: name });
  }
  return columns;
}

function sharedLength(columns: ReadonlyMap<string, ColumnData>): number {
  const [[first, { length }] = ['', []]] = columns;
  for (const [name, values] of columns) {
    if (values.length === length) continue;
    const message = `Column "${name}" has ${values.length} values, but "${first}" has ${length}.`;
    throw new BodkinError('schema_mismatch', message, { column: name });
  }
  return length;
}

function columnOfData(scope: Scope, type: DataType, values: ColumnData): Column {
  const native = typeOfTypedArray(values);
  const isNative = native !== undefined && sameType(native, type);
  if (isNative && type.kind === 'int') return columnFromNumbers(scope, type, values as NumberArray);

  const validity = new Uint8Array(values.length);
  for (let row = 0; row < values.length; row++) validity[row] = isMissing(values[row]) ? 0 : 1;
  const numbers = isNative ? (values as NumberArray) : asNumbers(type, values, validity);
  if (numbers) return columnFromNumbers(scope, type, numbers, validity);

  const take = fromPlain(type);
  const taken = new Array<Value>(values.length);
  for (let row = 0; row < values.length; row++) taken[row] = validity[row] ? take(values[row]) : null;
  return columnFromValues(scope, type, taken);
}

/** The usual columns, whole numbers, floats and Dates, need no bigint for each value. */
function asNumbers(type: DataType, values: ColumnData, validity: Uint8Array): Float64Array | undefined {
  const isFloat = sameType(type, FLOAT64);
  const inMillis = type.kind === 'timestamp' && type.unit === 'ms';
  if (!isFloat && !inMillis && !sameType(type, INT64)) return undefined;
  const numbers = new Float64Array(values.length);
  for (let row = 0; row < values.length; row++) {
    if (!validity[row]) continue;
    const value = inMillis && values[row] instanceof Date ? Number(values[row]) : values[row];
    if (typeof value !== 'number' || !(isFloat || Number.isSafeInteger(value))) return undefined;
    numbers[row] = value;
  }
  return numbers;
}

function inColumn<Result>(name: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof BodkinError) || error.code === 'limit_exceeded') throw error;
    throw new BodkinError(error.code, `Column "${name}": ${error.message}`, { column: name });
  }
}
