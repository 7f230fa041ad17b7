import { inferType, type JsonRow, valuesByKey } from '../frontends/plan/infer-type.ts';
import { checkJsonDepth } from '../frontends/plan/json.ts';
import { type DataType, FLOAT64, INT64 } from '../types/data-type.ts';

const TYPED_ARRAYS = new Map<string, DataType>([
  ['Int8Array', { kind: 'int', bits: 8, signed: true }],
  ['Int16Array', { kind: 'int', bits: 16, signed: true }],
  ['Int32Array', { kind: 'int', bits: 32, signed: true }],
  ['BigInt64Array', INT64],
  ['Uint8Array', { kind: 'int', bits: 8, signed: false }],
  ['Uint8ClampedArray', { kind: 'int', bits: 8, signed: false }],
  ['Uint16Array', { kind: 'int', bits: 16, signed: false }],
  ['Uint32Array', { kind: 'int', bits: 32, signed: false }],
  ['BigUint64Array', { kind: 'int', bits: 64, signed: false }],
  ['Float32Array', { kind: 'float', bits: 32 }],
  ['Float64Array', FLOAT64],
]);

/** The type of a typed array's items; undefined for anything else. */
export function typeOfTypedArray(values: unknown): DataType | undefined {
  return ArrayBuffer.isView(values) ? TYPED_ARRAYS.get((values as Uint8Array)[Symbol.toStringTag]) : undefined;
}

/**
 * The type of a column, by the rule for a plan's inline values. NaN is missing, so it does not make integers floats.
 */
export function typeOfColumn(values: ArrayLike<unknown>): DataType {
  const typed = typeOfTypedArray(values);
  if (typed) return typed;
  const array = values as readonly unknown[];
  const present = array.filter((value) => !isMissing(value));
  checkJsonDepth(present);
  return present.length === 0 && array.includes(NaN) ? FLOAT64 : inferType(present);
}

export function isMissing(value: unknown): boolean {
  return value === null || value === undefined || Number.isNaN(value);
}

export function isRecord(value: unknown): value is JsonRow {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** A column for each key that any record has, in order of first appearance. */
export function columnsOfRecords(records: readonly JsonRow[]): Map<string, unknown[]> {
  const columns = valuesByKey(records);
  for (const [name, values] of columns) {
    if (values.length === records.length) continue;
    columns.set(
      name,
      records.map((record) => (Object.hasOwn(record, name) ? record[name] : null)),
    );
  }
  return columns;
}
