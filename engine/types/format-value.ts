import type { DataType, Value } from './data-type.ts';
import { writeDigits } from './exact.ts';
import { asWritten } from './float.ts';
import { durationFormatter, formatDate, timeFormatter, timestampFormatter } from './format-time.ts';

type Formatter = (value: Value) => string;

/** Writes a value that is not null, as `textParser` reads it. Binary is base64, and lists and structs are JSON. */
export function textFormatter(type: DataType): Formatter {
  return formatterOf(type) as Formatter;
}

function formatterOf(type: DataType): (value: never) => string {
  switch (type.kind) {
    case 'float':
      return (x: number) => (Object.is(x, -0) ? '-0' : String(asWritten(x, type.bits)));
    case 'decimal':
      return (unscaled: bigint) => writeDigits(unscaled, type.scale);
    case 'binary':
      return toBase64;
    case 'date':
      return (days: bigint) => formatDate(Number(days));
    case 'time':
      return timeFormatter(type.unit);
    case 'duration':
      return durationFormatter(type.unit);
    case 'timestamp':
      return timestampFormatter(type);
    case 'list':
    case 'struct':
      return jsonFormatter(type);
    default:
      return String;
  }
}

function toBase64(bytes: Uint8Array): string {
  let binary = '';
  for (const byte of bytes) binary += String.fromCharCode(byte);
  return btoa(binary);
}

/** Writes any value as JSON, with exact digits. `numbersAsStrings` quotes the types that a float64 cannot hold. */
export function jsonFormatter(type: DataType, numbersAsStrings = false): Formatter {
  const format = presentJsonFormatter(type, numbersAsStrings) as Formatter;
  return (value) => (value === null ? 'null' : format(value));
}

function presentJsonFormatter(type: DataType, numbersAsStrings: boolean): (value: never) => string {
  if (type.kind === 'string') return (text: string) => JSON.stringify(text);
  if (type.kind === 'list') {
    const item = jsonFormatter(type.item, numbersAsStrings);
    return (items: readonly Value[]) => `[${items.map(item).join(',')}]`;
  }
  if (type.kind === 'struct') {
    const keys = type.fields.map((field) => `${JSON.stringify(field.name)}:`);
    const fields = type.fields.map((field) => jsonFormatter(field.type, numbersAsStrings));
    return (values: readonly Value[]) => `{${values.map((value, n) => keys[n] + fields[n](value)).join(',')}}`;
  }
  const text = textFormatter(type);
  if (type.kind === 'float') return (x: number) => (Number.isFinite(x) ? text(x) : Number.isNaN(x) ? 'null' : `"${x}"`);
  const wide = type.kind === 'decimal' || (type.kind === 'int' && type.bits === 64);
  const bare = wide ? !numbersAsStrings : type.kind === 'int' || type.kind === 'bool';
  return bare ? text : (value: Value) => `"${text(value)}"`;
}
