import { BodkinError } from '../errors.ts';
import { SECONDS_PER_DAY } from './calendar.ts';
import { UNIT_DIGITS } from './clock.ts';
import { converter } from './convert.ts';
import {
  BOOL,
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  isNumeric,
  TICKS_PER_SECOND,
  typeName,
  type Value,
} from './data-type.ts';
import { floorDiv, nearestFloat, writeDigits } from './exact.ts';
import { textFormatter } from './format-value.ts';
import { textParser } from './parse-value.ts';
import { quoted } from './quoted.ts';

/** Values as the library and registered functions see them. Durations are milliseconds, and times of day are text. */

const MILLIS_PER_DAY = SECONDS_PER_DAY * 1000;

/** A float64 gives back any 15 digits. */
const ALWAYS_SURVIVES = 1e15;

/**
 * A missing number is NaN. An integer past 2^53 is a bigint, and a decimal whose digits a number would change is text.
 * A `Date` ends at the millisecond.
 */
export function toPlain(type: DataType): (value: Value) => unknown {
  return withMissing(type, isNumeric(type) ? Number.NaN : null);
}

function withMissing(type: DataType, missing: unknown): (value: Value) => unknown {
  const present = presentToPlain(type) as (value: Value) => unknown;
  return (value) => (value === null ? missing : present(value));
}

function presentToPlain(type: DataType): (value: never) => unknown {
  switch (type.kind) {
    case 'int':
      return (n: bigint) => (Number.isSafeInteger(Number(n)) ? Number(n) : n);
    case 'decimal': {
      const nearest = nearestFloat(type.scale);
      const back = converter(FLOAT64, type, 'try');
      const survives = (n: bigint): boolean => Math.abs(Number(n)) < ALWAYS_SURVIVES || back?.(nearest(n)) === n;
      return (n: bigint) => (survives(n) ? nearest(n) : writeDigits(n, type.scale));
    }
    case 'date':
      return (days: bigint) => new Date(Number(days) * MILLIS_PER_DAY);
    case 'timestamp': {
      const perSecond = TICKS_PER_SECOND[type.unit];
      return (ticks: bigint) => new Date(Number(floorDiv(ticks * 1000n, perSecond)));
    }
    case 'duration':
      return nearestFloat(UNIT_DIGITS[type.unit] - UNIT_DIGITS.ms);
    case 'time':
      return textFormatter(type);
    case 'list': {
      const item = withMissing(type.item, null);
      return (items: readonly Value[]) => items.map(item);
    }
    case 'struct': {
      const fields = type.fields.map((field) => withMissing(field.type, null));
      return (values: readonly Value[]) =>
        Object.fromEntries(values.map((value, n) => [type.fields[n].name, fields[n](value)]));
    }
    default:
      return (value: Value) => value;
  }
}

/** Gives undefined for a value of the wrong kind. */
type Taker<Plain> = (plain: Plain) => Value | undefined;

/** The reverse of `toPlain`. Text may stand for any value, and a number of milliseconds for a date or timestamp. */
export function fromPlain(type: DataType): (plain: unknown) => Value {
  const fromText = textParser(type);
  const fromNumber = numberTaker(type);
  const fromBigint = isNumeric(type) ? converter(INT64, type, 'exact') : undefined;
  const fromBoolean = type.kind === 'bool' || isNumeric(type) ? converter(BOOL, type, 'exact') : undefined;
  const fromObject = objectTaker(type);
  const take: Taker<unknown> = (plain) => {
    switch (typeof plain) {
      case 'undefined':
        return null;
      case 'string':
        return fromText(plain);
      case 'number':
        return Number.isNaN(plain) && type.kind !== 'float' ? null : fromNumber?.(plain);
      case 'bigint':
        return fromBigint?.(plain);
      case 'boolean':
        return fromBoolean?.(plain);
      case 'object':
        return plain === null ? null : fromObject?.(plain);
      default:
        return undefined;
    }
  };
  return (plain) => {
    const value = take(plain);
    if (value !== undefined) return value;
    throw new BodkinError('invalid_value', `Cannot take ${describePlain(plain)} as ${typeName(type)}.`);
  };
}

export function describePlain(plain: unknown): string {
  if (typeof plain === 'string') return `the text ${quoted(plain)}`;
  if (typeof plain === 'function') return 'a function';
  if (typeof plain !== 'object' || plain === null) return `the ${typeof plain} ${String(plain)}`;
  if (plain instanceof Date) return 'a Date';
  return Array.isArray(plain) ? 'an array' : plain instanceof Promise ? 'a Promise' : 'an object';
}

function numberTaker(type: DataType): Taker<number> | undefined {
  if (isNumeric(type)) return converter(FLOAT64, type, type.kind === 'int' ? 'exact' : 'strict');
  if (type.kind !== 'date' && type.kind !== 'timestamp' && type.kind !== 'duration') return undefined;
  const toNanos = converter(FLOAT64, decimal(38, UNIT_DIGITS.ns - UNIT_DIGITS.ms), 'strict');
  const fromNanos = converter({ kind: type.kind === 'date' ? 'timestamp' : type.kind, unit: 'ns' }, type, 'strict');
  return toNanos && fromNanos && ((ms) => fromNanos(Number.isInteger(ms) ? BigInt(ms) * 1_000_000n : toNanos(ms)));
}

function objectTaker(type: DataType): Taker<object> | undefined {
  switch (type.kind) {
    case 'date':
    case 'timestamp': {
      const fromMillis = numberTaker(type);
      const fromDate = (date: Date): Value | undefined => (Number.isNaN(+date) ? null : fromMillis?.(+date));
      return (plain) => (plain instanceof Date ? fromDate(plain) : undefined);
    }
    case 'binary':
      return (plain) => (plain instanceof Uint8Array ? plain : undefined);
    case 'list': {
      const item = fromPlain(type.item);
      const isList = (plain: object): plain is unknown[] => Array.isArray(plain) || ArrayBuffer.isView(plain);
      return (plain) => (isList(plain) ? Array.from(plain, (each) => item(each)) : undefined);
    }
    case 'struct': {
      const fields = type.fields.map((field) => fromPlain(field.type));
      return (plain) => {
        if (Symbol.iterator in plain || plain instanceof Date || plain instanceof Promise) return undefined;
        const given = new Map(Object.entries(plain));
        return type.fields.map((field, n) => fields[n](given.get(field.name)));
      };
    }
    default:
      return undefined;
  }
}
