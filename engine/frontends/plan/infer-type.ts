import { BodkinError } from '../../errors.ts';
import { BOOL, type DataType, decimal, FLOAT64, INT64, MAX_PRECISION, NULL, STRING } from '../../types/data-type.ts';
import { atScale, magnitude, readDigits } from '../../types/exact.ts';
import { numberLiteral, wholeTypeFor } from '../numbers.ts';
import { entriesOf, JsonNumber } from './json.ts';

export type JsonRow = Readonly<Record<string, unknown>>;

type Numeric = number | bigint | JsonNumber;

/** What a JSON or JavaScript value is, in the words of a message. */
export function sortOf(json: unknown): string {
  if (typeof json === 'bigint' || json instanceof JsonNumber) return 'number';
  if (typeof json !== 'object') return typeof json;
  return Array.isArray(json) ? 'list' : json instanceof Date ? 'Date' : json instanceof Uint8Array ? 'bytes' : 'object';
}

/** The type that holds all of these values, with no digit lost. */
export function inferType(values: readonly unknown[]): DataType {
  const present = values.filter((value) => value !== null && value !== undefined);
  if (present.length === 0) return NULL;
  const sort = sortOf(present[0]);
  const odd = present.find((value) => sortOf(value) !== sort);
  if (odd !== undefined) {
    const message = `These values mix a ${sort} with a ${sortOf(odd)}. Use one kind, or for a column give its type in "types".`;
    throw new BodkinError('invalid_value', message);
  }
  switch (sort) {
    case 'number':
      return numberType(present as Numeric[]);
    case 'string':
      return STRING;
    case 'boolean':
      return BOOL;
    case 'Date':
      return { kind: 'timestamp', unit: 'ms', zone: 'UTC' };
    case 'bytes':
      return { kind: 'binary' };
    case 'list':
      return { kind: 'list', item: inferType(present.flat()) };
    case 'object':
      return structType(present as JsonRow[]);
    default:
      throw new BodkinError('invalid_value', `A ${sort} cannot be a value.`);
  }
}

/** Each key of some objects, in order of appearance, with the values that it has in those that have it. */
export function valuesByKey(objects: readonly JsonRow[]): Map<string, unknown[]> {
  const byKey = new Map<string, unknown[]>();
  for (const object of objects) {
    for (const [key, value] of entriesOf(object)) {
      const values = byKey.get(key);
      if (values) values.push(value);
      else byKey.set(key, [value]);
    }
  }
  return byKey;
}

export function digitsOf(number: Numeric): string {
  return number instanceof JsonNumber ? number.digits : Object.is(number, -0) ? '-0' : String(number);
}

function structType(objects: readonly JsonRow[]): DataType {
  const fields = Array.from(valuesByKey(objects), ([name, values]) => ({ name, type: inferType(values) }));
  return { kind: 'struct', fields };
}

function numberType(numbers: readonly Numeric[]): DataType {
  if (numbers.every(Number.isSafeInteger)) return INT64;
  return wholeType(numbers) ?? (numbers.every(isHeldByFloat) ? undefined : decimalType(numbers)) ?? FLOAT64;
}

function wholeType(numbers: readonly Numeric[]): DataType | undefined {
  let [least, greatest] = [0n, 0n];
  for (const number of numbers) {
    if (typeof number === 'number' && !Number.isSafeInteger(number)) return undefined;
    const { value } = numberLiteral(digitsOf(number));
    if (typeof value !== 'bigint') return undefined;
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  return wholeTypeFor(least, greatest);
}

/** Whether some float64, printed to as many digits, gives this number. */
function isHeldByFloat(number: Numeric): boolean {
  const written = typeof number === 'number' ? undefined : readDigits(digitsOf(number));
  if (!written) return true;
  const significant = String(magnitude(written.unscaled)).replace(/0+$/, '').length;
  if (significant > MAX_PRECISION) return false;
  const printed = readDigits(Number(number).toExponential(Math.max(significant - 1, 0)));
  return printed !== undefined && atScale(printed, written.scale) === written.unscaled;
}

function decimalType(numbers: readonly Numeric[]): DataType | undefined {
  let [whole, scale] = [0, 0];
  for (const number of numbers) {
    const digits = readDigits(digitsOf(number));
    if (!digits) return undefined;
    whole = Math.max(whole, String(magnitude(digits.unscaled)).length - digits.scale);
    scale = Math.max(scale, digits.scale);
  }
  return whole + scale <= MAX_PRECISION ? decimal(whole + scale, scale) : undefined;
}
