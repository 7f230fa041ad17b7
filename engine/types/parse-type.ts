import { BodkinError } from '../errors.ts';
import { UNIT_DIGITS } from './clock.ts';
import {
  BOOL,
  DATE,
  type DataType,
  decimal,
  type Field,
  MAX_PRECISION,
  NULL,
  STRING,
  TIMESTAMP,
  type TimeUnit,
  typeName,
} from './data-type.ts';
import { quoted } from './quoted.ts';
import { zoneName } from './zone.ts';

const DEEPEST_TYPE = 32;

const PLAIN_TYPES: readonly DataType[] = [
  NULL,
  BOOL,
  STRING,
  DATE,
  { kind: 'binary' },
  ...([8, 16, 32, 64] as const).flatMap((bits) =>
    [true, false].map((signed) => ({ kind: 'int' as const, bits, signed })),
  ),
  ...([16, 32, 64] as const).map((bits) => ({ kind: 'float' as const, bits })),
];

const BY_NAME = new Map<string, DataType>([
  ...PLAIN_TYPES.map((type) => [typeName(type), type] as const),
  ['time', { kind: 'time', unit: 'us' }],
  ['duration', { kind: 'duration', unit: 'us' }],
  ['timestamp', TIMESTAMP],
]);

const ALL_TYPES =
  'The types are bool, int8 to int64, uint8 to uint64, float32, float64, decimal(p,s), string, binary, date, ' +
  'time(unit), duration(unit), timestamp(unit), timestamp(unit,zone), list<T> and struct<name: T, …>.';

function notAType(text: string, advice: string): BodkinError {
  return new BodkinError('invalid_value', `${quoted(text)} is not a type. ${advice}`);
}

/** Reads a type as `typeName` writes it. */
export function parseType(text: string): DataType {
  return typeAtDepth(text.trim(), 0);
}

function typeAtDepth(text: string, depth: number): DataType {
  if (depth > DEEPEST_TYPE) throw new BodkinError('limit_exceeded', `A type may nest ${DEEPEST_TYPE} deep.`);
  const plain = BY_NAME.get(text.toLowerCase());
  if (plain) return plain;
  const [, name = '', opening, inner = '', closing] = /^([a-z]+) ?([(<])(.*)([)>])$/is.exec(text) ?? [];
  const args = (): string[] => inner.split(',').map((arg) => arg.trim());
  switch (`${name.toLowerCase()}${opening}${closing}`) {
    case 'decimal()':
      return decimalOf(text, args());
    case 'time()':
      return { kind: 'time', unit: unitOf(text, inner.trim()) };
    case 'duration()':
      return { kind: 'duration', unit: unitOf(text, inner.trim()) };
    case 'timestamp()':
      return timestampOf(text, args());
    case 'list<>':
      return { kind: 'list', item: typeAtDepth(inner.trim(), depth + 1) };
    case 'struct<>':
      return { kind: 'struct', fields: fieldsOf(text, inner, depth + 1) };
    default:
      throw notAType(text, ALL_TYPES);
  }
}

function decimalOf(text: string, args: readonly string[]): DataType {
  const [precision, scale = 0] = args.map((arg) => (/^\d+$/.test(arg) ? Number(arg) : Number.NaN));
  if (args.length <= 2 && precision >= 1 && precision <= MAX_PRECISION && scale <= precision) {
    return decimal(precision, scale);
  }
  throw notAType(text, `decimal(p,s) has 1 to ${MAX_PRECISION} digits in all, of which s come after the point.`);
}

function unitOf(text: string, unit: string): TimeUnit {
  if (Object.hasOwn(UNIT_DIGITS, unit)) return unit as TimeUnit;
  throw notAType(text, 'The units are s, ms, us and ns.');
}

function timestampOf(text: string, args: readonly string[]): DataType {
  if (args.length > 2) throw notAType(text, 'A timestamp takes a unit and a zone.');
  const unit = unitOf(text, args[0]);
  return args.length === 1 ? { kind: 'timestamp', unit } : { kind: 'timestamp', unit, zone: zoneName(args[1]) };
}

function fieldsOf(text: string, inner: string, depth: number): Field[] {
  const fields = splitOutsideBrackets(inner).map((part) => {
    const colon = part.indexOf(':');
    if (colon < 0) throw notAType(text, 'Each field of a struct is written name: type.');
    return { name: part.slice(0, colon).trim(), type: typeAtDepth(part.slice(colon + 1).trim(), depth) };
  });
  if (new Set(fields.map((field) => field.name)).size < fields.length)
    throw notAType(text, 'Two fields have one name.');
  return fields;
}

function splitOutsideBrackets(text: string): string[] {
  const parts: string[] = [];
  let start = 0;
  let open = 0;
  for (const { 0: mark, index } of text.matchAll(/[(<,>)]/g)) {
    if (mark !== ',') open += '(<'.includes(mark) ? 1 : -1;
    else if (open === 0) {
      parts.push(text.slice(start, index));
      start = index + 1;
    }
  }
  return text.trim() ? [...parts, text.slice(start)] : [];
}
