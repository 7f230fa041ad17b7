import { BodkinError } from '../errors.ts';
import type { Cast } from '../plan/expression.ts';
import { Clock, UNIT_DIGITS } from './clock.ts';
import { type DataType, isCounted, limitsOf, type TypeOf, typeName, type Value } from './data-type.ts';
import { atScale, floorDiv, floorMod, nearestFloat, powerOfTen, readDigits, roundDiv, truncateDiv } from './exact.ts';
import { asWritten, ROUND_TO_FLOAT } from './float.ts';
import { textFormatter } from './format-value.ts';
import { textReader, unreadable } from './parse-value.ts';
import { quoted } from './quoted.ts';

type Converter = (value: Value) => Value;

/** Gives undefined for a value that the target cannot hold. */
type Attempt<Input = never> = (value: Input) => Value | undefined;

/**
 * A cast of values that are not null; undefined if there is no such cast. NaN stays NaN in floats, and is else null.
 */
export function converter(from: DataType, to: DataType, mode: Cast['mode']): Converter | undefined {
  if (from.kind === 'list' && to.kind === 'list') return listConverter(from, to, mode);
  if (from.kind === 'struct' && to.kind === 'struct') return structConverter(from, to, mode);
  const attempt = checkedAttempt(from, to, mode === 'exact');
  if (!attempt) return undefined;
  if (mode === 'try') return (value) => attempt(value) ?? null;
  return (value) => {
    const result = attempt(value);
    if (result === undefined) throw refusal(value, from, to);
    return result;
  };
}

/** The digits after the point in the bigints of a counted type: after the second, for times. */
export function scaleOf(type: DataType): number {
  return type.kind === 'decimal' ? type.scale : 'unit' in type ? UNIT_DIGITS[type.unit] : 0;
}

function refusal(value: Value, from: DataType, to: DataType): BodkinError {
  if (from.kind === 'string' && to.kind !== 'binary') return unreadable(value as string, to);
  const text = textFormatter(from)(value);
  if (from.kind === 'string' || from.kind === 'binary') {
    return new BodkinError('invalid_value', `Cannot cast ${quoted(text)} to ${typeName(to)}.`);
  }
  return checkedAttempt(from, to, false)?.(value) === undefined
    ? new BodkinError('overflow', `Overflow: ${text} is out of range for ${typeName(to)}.`)
    : new BodkinError('invalid_value', `${typeName(to)} cannot hold ${text} exactly. Cast it, if rounding is fine.`);
}

function checkedAttempt(from: DataType, to: DataType, exact: boolean): Attempt<Value> | undefined {
  const attempt = attemptOf(from, to, exact) as Attempt<Value> | undefined;
  if (!attempt || !isCounted(to)) return attempt;
  const [least, greatest] = limitsOf(to);
  return (value) => {
    const result = attempt(value);
    return typeof result === 'bigint' && (result < least || result > greatest) ? undefined : result;
  };
}

function attemptOf(from: DataType, to: DataType, exact: boolean): Attempt | undefined {
  if (from.kind === 'null') return () => null;
  if (to.kind === 'null') return undefined;
  if (to.kind === 'binary') return toBinary(from, to);
  if (from.kind === 'string') return textReader(to, !exact);
  if (to.kind === 'string') return toText(from);
  switch (from.kind) {
    case 'bool': {
      const fromBit = fromExact(0, to, exact);
      return fromBit && ((flag: boolean) => fromBit(flag ? 1n : 0n));
    }
    case 'int':
    case 'decimal':
      return fromExact(scaleOf(from), to, exact);
    case 'float':
      return fromFloat(from, to, exact);
    case 'date':
      return fromDate(to);
    case 'timestamp':
      return fromTimestamp(from, to, exact);
    case 'time':
    case 'duration':
      return to.kind === from.kind ? rescaler(scaleOf(from), scaleOf(to), exact ? undefined : truncateDiv) : undefined;
    default:
      return undefined;
  }
}

function rescaler(from: number, to: number, divide: typeof roundDiv | undefined): Attempt<bigint> {
  const factor = powerOfTen(Math.abs(to - from));
  if (to >= from) return (n) => n * factor;
  return divide ? (n) => divide(n, factor) : (n) => (n % factor === 0n ? n / factor : undefined);
}

function fromExact(scale: number, to: DataType, exact: boolean): Attempt<bigint> | undefined {
  if (to.kind === 'bool') return (n) => n !== 0n;
  if (to.kind === 'int') return rescaler(scale, 0, exact ? undefined : truncateDiv);
  if (to.kind === 'decimal') return rescaler(scale, to.scale, exact ? undefined : roundDiv);
  if (to.kind !== 'float') return undefined;
  const nearest = nearestFloat(scale);
  const round = ROUND_TO_FLOAT[to.bits];
  return (n) => {
    const x = round(nearest(n));
    if (!Number.isFinite(x)) return undefined;
    return !exact || (scale === 0 ? BigInt(x) : digitsOfFloat(x, to, scale)) === n ? x : undefined;
  };
}

/** A float is taken at the digits that it is written with, so 1.005 rounds to 1.01. */
function digitsOfFloat(x: number, type: TypeOf<'float'>, scale: number, divide?: typeof roundDiv): bigint | undefined {
  const digits = readDigits(String(asWritten(x, type.bits)));
  return digits && atScale(digits, scale, divide);
}

function fromFloat(from: TypeOf<'float'>, to: DataType, exact: boolean): Attempt<number> | undefined {
  switch (to.kind) {
    case 'float':
      return (x) => {
        const rounded = ROUND_TO_FLOAT[to.bits](x);
        if (rounded === x || Number.isNaN(x)) return x;
        return Number.isFinite(rounded) && (!exact || asWritten(rounded, to.bits) === x) ? rounded : undefined;
      };
    case 'bool':
      return unlessNaN((x) => x !== 0);
    case 'int':
      return unlessNaN((x) => ((exact ? Number.isInteger(x) : Number.isFinite(x)) ? BigInt(Math.trunc(x)) : undefined));
    case 'decimal':
      return unlessNaN((x) => digitsOfFloat(x, from, to.scale, exact ? undefined : roundDiv));
    default:
      return undefined;
  }
}

function unlessNaN(attempt: Attempt<number>): Attempt<number> {
  return (x) => (Number.isNaN(x) ? null : attempt(x));
}

function fromDate(to: DataType): Attempt<bigint> | undefined {
  if (to.kind !== 'timestamp') return to.kind === 'date' ? (day) => day : undefined;
  const clock = new Clock(to);
  return (day) => clock.startOfDay(day);
}

/** Another zone keeps the moment. A date or a time is the one in the timestamp's own zone. */
function fromTimestamp(from: TypeOf<'timestamp'>, to: DataType, exact: boolean): Attempt<bigint> | undefined {
  const rescale = rescaler(scaleOf(from), scaleOf(to), exact ? undefined : floorDiv);
  if (to.kind === 'timestamp') return rescale;
  const clock = new Clock(from);
  if (to.kind === 'time') return (ticks) => rescale(floorMod(clock.readingAt(ticks), clock.perDay));
  if (to.kind !== 'date') return undefined;
  return (ticks) => {
    const day = clock.dayAt(ticks);
    return !exact || clock.startOfDay(day) === ticks ? day : undefined;
  };
}

function toText(from: DataType): Attempt {
  if (from.kind !== 'binary') return from.kind === 'float' ? unlessNaN(textFormatter(from)) : textFormatter(from);
  const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  return (bytes: Uint8Array) => {
    try {
      return decoder.decode(bytes);
    } catch {
      return undefined;
    }
  };
}

function toBinary(from: DataType, to: TypeOf<'binary'>): Attempt | undefined {
  const fitting: Attempt<Uint8Array> = (bytes) => (bytes.length === (to.width ?? bytes.length) ? bytes : undefined);
  if (from.kind === 'binary') return fitting;
  const encoder = new TextEncoder();
  return from.kind === 'string' ? (text: string) => fitting(encoder.encode(text)) : undefined;
}

function listConverter(from: TypeOf<'list'>, to: TypeOf<'list'>, mode: Cast['mode']): Converter | undefined {
  const convert = converter(from.item, to.item, mode);
  if (!convert || (to.size !== undefined && to.size !== from.size)) return undefined;
  return (items) => (items as readonly Value[]).map((item) => (item === null ? null : convert(item)));
}

/** Fields are matched by name, and none may be lost. */
function structConverter(from: TypeOf<'struct'>, to: TypeOf<'struct'>, mode: Cast['mode']): Converter | undefined {
  const positions = new Map(from.fields.map((field, position) => [field.name, position]));
  const fields = to.fields.flatMap(({ name, type }) => {
    const position = positions.get(name);
    const convert = position !== undefined && converter(from.fields[position].type, type, mode);
    return convert ? [{ position, convert }] : [];
  });
  if (fields.length !== from.fields.length || fields.length !== to.fields.length) return undefined;
  return (struct) =>
    fields.map(({ position, convert }) => {
      const value = (struct as readonly Value[])[position];
      return value === null ? null : convert(value);
    });
}
