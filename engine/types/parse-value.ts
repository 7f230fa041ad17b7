import { isLosslessNumber, parse as parseJson } from 'lossless-json';
import { BodkinError } from '../errors.ts';
import { SECONDS_PER_DAY } from './calendar.ts';
import { UNIT_DIGITS } from './clock.ts';
import { type DataType, isCounted, limitsOf, type TypeOf, typeName, type Value } from './data-type.ts';
import { atScale, type Digits, floorDiv, readDigits, roundDiv, truncateDiv } from './exact.ts';
import { ROUND_TO_FLOAT } from './float.ts';
import { momentOf, readDuration, readTimeOfDay, readWrittenTime } from './parse-time.ts';
import { quoted } from './quoted.ts';
import { zoneNamed } from './zone.ts';

/** Gives undefined for text that does not spell a value of the type. */
type Reader = (text: string) => Value | undefined;

/** Reads text as a type. It refuses text with more digits than the type keeps, unless it `rounds` as a cast does. */
export function textParser(type: DataType, rounds = false): (text: string) => Value {
  const read = textReader(type, rounds);
  return (text) => {
    const value = read(text);
    if (value === undefined) throw unreadable(text, type);
    return value;
  };
}

/** As `textParser`, but it gives undefined for bad text, which is far cheaper than an error. */
export function textReader(type: DataType, rounds = false): Reader {
  if (type.kind === 'string') return (text) => text;
  const read = readerOf(type, rounds);
  if (!isCounted(type)) return (text) => read(text.trim());
  const [least, greatest] = limitsOf(type);
  return (text) => {
    const value = read(text.trim());
    return typeof value === 'bigint' && value >= least && value <= greatest ? value : undefined;
  };
}

const SPELLINGS: Partial<Record<DataType['kind'], string>> = {
  bool: 'true or false',
  binary: 'base64',
  date: "a date such as '2024-03-01'",
  time: "a time such as '09:30:00'",
  duration: "a duration such as 'PT15M', 'P1D', '00:15:00' or '15m'; months and years have no fixed length",
  timestamp: "ISO 8601, such as '2024-03-01T09:30:00Z' or '2024-03-01T09:30 Europe/Berlin'",
  list: 'a JSON array',
  struct: 'a JSON object',
};

export function unreadable(text: string, type: DataType): BodkinError {
  const start = `Cannot read ${quoted(text)} as ${typeName(type)}`;
  if (textReader(type, true)(text) !== undefined) {
    return new BodkinError('invalid_value', `${start}: it is more precise than that type.`);
  }
  if (isCounted(type) && readerOf(type, true)(text.trim()) !== undefined) {
    return new BodkinError('invalid_value', `${start}: it is out of that type's range.`);
  }
  const spelling = SPELLINGS[type.kind];
  return new BodkinError('invalid_value', spelling ? `${start}. Write ${spelling}.` : `${start}.`);
}

const BOOLEANS = new Map<string, boolean>([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, true] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, false] as const),
]);

const PLAIN_INTEGER = /^-?\d{1,20}$/;

function readerOf(type: DataType, rounds: boolean): Reader {
  const scaled = (read: (text: string) => Digits | undefined, scale: number, divide?: typeof roundDiv): Reader => {
    return (text) => {
      const digits = read(text);
      return digits && atScale(digits, scale, rounds ? divide : undefined);
    };
  };
  switch (type.kind) {
    case 'bool':
      return (text) => BOOLEANS.get(text.toLowerCase());
    case 'int': {
      const whole = scaled(readDigits, 0);
      return (text) => (PLAIN_INTEGER.test(text) ? BigInt(text) : whole(text));
    }
    case 'float':
      return (text) => readFloat(text, type);
    case 'decimal':
      return scaled(readDigits, type.scale, roundDiv);
    case 'binary':
      return (text) => readBase64(text, type);
    case 'date':
      return (text) => readDate(text, rounds);
    case 'time':
      return scaled(readTimeOfDay, UNIT_DIGITS[type.unit], floorDiv);
    case 'duration':
      return scaled(readDuration, UNIT_DIGITS[type.unit], truncateDiv);
    case 'timestamp':
      return scaled(momentReader(type), UNIT_DIGITS[type.unit], floorDiv);
    case 'list':
    case 'struct': {
      const read = jsonReader(type, rounds);
      return (text) => attempt(() => read(parseJson(text)));
    }
    default:
      return () => undefined;
  }
}

function attempt<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const FINITE = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

function readFloat(text: string, type: TypeOf<'float'>): number | undefined {
  if (FINITE.test(text)) {
    const x = ROUND_TO_FLOAT[type.bits](Number(text));
    return Number.isFinite(x) ? x : undefined;
  }
  if (/^[+-]?inf(inity)?$/i.test(text)) return text[0] === '-' ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  return /^[+-]?nan$/i.test(text) ? Number.NaN : undefined;
}

function readBase64(text: string, type: TypeOf<'binary'>): Uint8Array | undefined {
  const bytes = attempt(() => Uint8Array.from(atob(text), (character) => character.charCodeAt(0)));
  return type.width === undefined || bytes?.length === type.width ? bytes : undefined;
}

function readDate(text: string, dropsTime: boolean): bigint | undefined {
  const written = readWrittenTime(text);
  if (!written || (!dropsTime && (written.secondOfDay || written.nanos))) return undefined;
  if (written.zone !== undefined && !attempt(() => zoneNamed(written.zone))) return undefined;
  return BigInt(written.days + (written.secondOfDay === SECONDS_PER_DAY ? 1 : 0));
}

function momentReader(type: TypeOf<'timestamp'>): (text: string) => Digits | undefined {
  const zone = zoneNamed(type.zone);
  return (text) => {
    const written = readWrittenTime(text);
    return written && attempt(() => momentOf(written, zone));
  };
}

function jsonReader(type: DataType, rounds: boolean): (json: unknown) => Value | undefined {
  const complete = (values: (Value | undefined)[]): Value | undefined =>
    values.includes(undefined) ? undefined : (values as Value[]);
  if (type.kind === 'list') {
    const item = jsonReader(type.item, rounds);
    const fits = (json: unknown): json is unknown[] =>
      Array.isArray(json) && json.length === (type.size ?? json.length);
    return (json) => (json === null ? null : fits(json) ? complete(json.map(item)) : undefined);
  }
  if (type.kind === 'struct') {
    const fields = new Map(type.fields.map((field) => [field.name, jsonReader(field.type, rounds)]));
    return (json) => {
      if (json === null) return null;
      if (typeof json !== 'object' || Array.isArray(json)) return undefined;
      const given = new Map(Object.entries(json));
      if ([...given.keys()].some((name) => !fields.has(name))) return undefined;
      return complete([...fields].map(([name, read]) => read(given.get(name) ?? null)));
    };
  }
  const read = textReader(type, rounds);
  return (json) =>
    json === null ? null : typeof json !== 'object' || isLosslessNumber(json) ? read(String(json)) : undefined;
}
