import type { Arena } from '../../columns/arena.ts';
import { type Column, type Dictionary, dataOf, type WholeEncoding } from '../../columns/column.ts';
import { entriesOf } from '../../columns/dictionary.ts';
import { type Entries, EntriesBuilder } from '../../columns/entries.ts';
import { int64sToFloats } from '../../columns/packing.ts';
import { dictionaryReader, readFloats, valueReader } from '../../columns/read.ts';
import { civilFromDays, daysFromCivil, SECONDS_PER_DAY } from '../../types/calendar.ts';
import { UNIT_DIGITS } from '../../types/clock.ts';
import { type DataType, TICKS_PER_SECOND, type TypeOf, type Value } from '../../types/data-type.ts';
import { asWritten } from '../../types/float.ts';
import { jsonFormatter, textFormatter } from '../../types/format-value.ts';
import { zoneNamed } from '../../types/zone.ts';
import { viewOf } from '../bytes.ts';
import { ASCII } from '../text/ascii.ts';
import {
  MAX_NUMBER_BYTES,
  writeAscii,
  writeLong,
  writePadded,
  writePair,
  writeScaled,
  writeShortest,
} from './digits.ts';
import {
  type CellTable,
  copyCell,
  csvText,
  csvValue,
  escapedBound,
  escapeEntries,
  jsonString,
  verbatim,
} from './escape.ts';
import { pickedLength, presentCodes, textValues } from './plain-values.ts';

export interface Dialect {
  readonly format: 'json' | 'ndjson' | 'csv';
  readonly numbersAsStrings: boolean;
  readonly isOData?: boolean;
}

/** Writes one column's values as `jsonFormatter` or `textFormatter` would, but straight to bytes. */
export interface Cells {
  /** At least what all rows take. */
  readonly bytes: number;
  /** Whether the caller puts quotes around each cell. */
  readonly quoted: boolean;
  /** For a row that is not null. Gives the position after the cell. */
  write(out: DataView, at: number, row: number): number;
}

const MAX_TIMESTAMP_BYTES = 35;
const MAX_FAST_SCALE = 9;
const { PLUS, MINUS, POINT, COLON } = ASCII;
const LETTER_T = 0x54;
const LETTER_Z = 0x5a;

/** The days whose year has four digits in every zone. */
const FIRST_DAY = BigInt(daysFromCivil(0, 1, 3));
const LAST_DAY = BigInt(daysFromCivil(9999, 12, 29));

export function cellsOf(arena: Arena, type: DataType, column: Column, rows: number, dialect: Dialect): Cells {
  const { encoding, dictionary } = column;
  const isJson = dialect.format !== 'csv';
  const format = (): ((value: Value) => string) => (isJson ? jsonCellFormatter(type, dialect) : textFormatter(type));
  if (dictionary) return dictionaryCells(arena, type, column, dictionary, rows, isJson, format);

  const numbers = (write: Cells['write'], quoted = false): Cells => ({ bytes: rows * MAX_NUMBER_BYTES, quoted, write });
  const whole = encoding.form === 'whole' ? encoding : undefined;
  if (type.kind === 'bool') {
    const flags = readFloats(arena, column, rows);
    return numbers((out, at, row) => writeAscii(out, at, flags[row] ? 'true' : 'false'));
  }
  if (type.kind === 'float' && whole && type.bits === 64)
    return numbers(scaledWriter(arena, column, rows, whole.scale, true));
  if (type.kind === 'float') return numbers(floatWriter(readFloats(arena, column, rows), type.bits, format()));
  if (whole && (type.kind === 'int' || type.kind === 'decimal')) {
    const scale = type.kind === 'decimal' ? type.scale : 0;
    const quoted = isJson && dialect.numbersAsStrings && (type.kind === 'decimal' || type.bits === 64);
    if (within(whole, -(2n ** 53n), 2n ** 53n) && scale >= 0 && scale <= MAX_FAST_SCALE) {
      return numbers(scaledWriter(arena, column, rows, scale, false), quoted);
    }
    if (scale === 0) {
      const { quotients, rests } = divided(arena, column, rows, 1e9);
      return numbers((out, at, row) => writeLong(out, at, quotients[row], rests[row]), quoted);
    }
  }
  if (whole && type.kind === 'date' && within(whole, FIRST_DAY, LAST_DAY)) {
    const days = readFloats(arena, column, rows);
    return numbers((out, at, row) => writeDate(out, at, days[row] | 0), isJson);
  }
  if (whole && type.kind === 'timestamp') {
    const perDay = TICKS_PER_SECOND[type.unit] * BigInt(SECONDS_PER_DAY);
    if (within(whole, FIRST_DAY * perDay, LAST_DAY * perDay)) {
      return { bytes: rows * MAX_TIMESTAMP_BYTES, quoted: isJson, write: timestampWriter(arena, type, column, rows) };
    }
  }
  const texts = formatted(rows, valueReader(arena, type, column, rows), format());
  return tableCells(escapeEntries(texts, verbatim), undefined);
}

/** OData spells infinity its own way, and takes base64's alphabet for URLs. */
function jsonCellFormatter(type: DataType, { numbersAsStrings, isOData }: Dialect): (value: Value) => string {
  const format = jsonFormatter(type, numbersAsStrings);
  if (isOData && type.kind === 'float') return (value) => format(value).replace('Infinity', 'INF');
  if (isOData && type.kind === 'binary') return (value) => format(value).replaceAll('+', '-').replaceAll('/', '_');
  return format;
}

function within({ low, high }: WholeEncoding, least: bigint, greatest: bigint): boolean {
  return low >= least && high <= greatest;
}

function dictionaryCells(
  arena: Arena,
  type: DataType,
  column: Column,
  dictionary: Dictionary,
  rows: number,
  isJson: boolean,
  format: () => (value: Value) => string,
): Cells {
  const codes = presentCodes(arena, column, rows);
  const entries = entriesOf(arena, dictionary);
  const bytes = pickedLength(entries.offsets, codes);
  if (type.kind === 'string') {
    const write = isJson ? jsonString : csvText;
    // A large dictionary misses the cache, and only a tight loop waits for several misses at once.
    const gathered = dictionary.size > rows;
    const { offsets, bytes: texts } = gathered ? textValues(arena, column, rows) : entries;
    if (gathered) for (let row = 0; row < rows; row++) codes[row] = row;
    const source = viewOf(texts);
    return {
      bytes: escapedBound(bytes) + rows * escapedBound(0),
      quoted: false,
      write: (out, at, row) => write(source, offsets[codes[row]], offsets[codes[row] + 1], out, at),
    };
  }
  // Entries that the rows repeat are formatted once.
  const repeats = dictionary.size * 2 <= rows && entries.bytes.length <= bytes;
  const read = dictionaryReader(arena, type, dictionary, 0);
  const texts = repeats
    ? formatted(dictionary.size, read, format())
    : formatted(rows, (row) => (codes[row] < 0 ? null : read(codes[row])), format());
  const write = isJson ? verbatim : type.kind === 'binary' ? csvText : csvValue;
  return tableCells(escapeEntries(texts, write), repeats ? codes : undefined);
}

function formatted(count: number, read: (n: number) => Value, format: (value: Value) => string): Entries {
  const texts = new EntriesBuilder();
  for (let n = 0; n < count; n++) {
    const value = read(n);
    if (value !== null) texts.writeText(format(value));
    texts.endEntry();
  }
  return texts.finish();
}

/** Each row is the cell of the table that `picks` names, or the one at its own position. */
function tableCells(table: CellTable, picks: Int32Array | undefined): Cells {
  const { offsets } = table;
  if (!picks)
    return {
      bytes: offsets[offsets.length - 1],
      quoted: false,
      write: (out, at, row) => copyCell(table, row, out, at),
    };
  const bytes = pickedLength(offsets, picks);
  return { bytes, quoted: false, write: (out, at, row) => copyCell(table, picks[row], out, at) };
}

/** Packed floats have at most ten digits, so those are their shortest. */
function scaledWriter(arena: Arena, column: Column, rows: number, scale: number, trim: boolean): Cells['write'] {
  const stored = storedFloats(arena, column, rows);
  return (out, at, row) => writeScaled(out, at, stored[row], scale, trim);
}

function storedFloats(arena: Arena, column: Column, rows: number): Float64Array {
  const data = dataOf(arena, column, rows);
  return data instanceof BigInt64Array ? int64sToFloats(data) : new Float64Array(data);
}

function floatWriter(floats: Float64Array, bits: 16 | 32 | 64, format: (value: Value) => string): Cells['write'] {
  return (out, at, row) => {
    const float = floats[row];
    const end = writeShortest(out, at, bits === 64 ? float : asWritten(float, bits));
    return end >= 0 ? end : writeAscii(out, at, format(float));
  };
}

/** Each stored integer, rounded down to a multiple of `divisor`, and what is left. The quotients must be below 2^50. */
function divided(
  arena: Arena,
  column: Column,
  rows: number,
  divisor: number,
): { quotients: Float64Array; rests: Int32Array } {
  const data = dataOf(arena, column, rows);
  const words = data instanceof BigInt64Array ? new Int32Array(data.buffer, data.byteOffset, rows * 2) : undefined;
  const quotients = storedFloats(arena, column, rows);
  const rests = new Int32Array(rows);
  for (let row = 0; row < rows; row++) {
    // The float may be rounded, so the quotient may be off by one. The lowest 32 bits give the exact rest.
    const guess = Math.floor(quotients[row] / divisor);
    const rest = ((words ? words[2 * row] : quotients[row]) - Math.imul(guess, divisor)) | 0;
    const carry = rest < 0 ? -1 : rest >= divisor ? 1 : 0;
    quotients[row] = guess + carry;
    rests[row] = rest - carry * divisor;
  }
  return { quotients, rests };
}

/** The days that were written last, as `YYYYMMDD`. A column's dates are few, and the calendar is slow. */
const KNOWN_DAYS = 4096;
const knownDays = new Int32Array(KNOWN_DAYS).fill(-(2 ** 31));
const knownDates = new Int32Array(KNOWN_DAYS);

function writeDate(out: DataView, at: number, days: number): number {
  const slot = days & (KNOWN_DAYS - 1);
  if (knownDays[slot] !== days) {
    const { year, month, day } = civilFromDays(days);
    knownDays[slot] = days;
    knownDates[slot] = year * 10_000 + month * 100 + day;
  }
  const date = knownDates[slot];
  out.setUint8(writePadded(out, at, (date / 10_000) | 0, 4), MINUS);
  out.setUint8(writePair(out, at + 5, ((date / 100) | 0) % 100), MINUS);
  return writePair(out, at + 8, date % 100);
}

function writeHoursAndMinutes(out: DataView, at: number, minutes: number): number {
  out.setUint8(writePair(out, at, (minutes / 60) | 0), COLON);
  return writePair(out, at + 3, minutes % 60);
}

function timestampWriter(arena: Arena, type: TypeOf<'timestamp'>, column: Column, rows: number): Cells['write'] {
  const { quotients: seconds, rests } = divided(arena, column, rows, Number(TICKS_PER_SECOND[type.unit]));
  const zone = zoneNamed(type.zone);
  const digits = UNIT_DIGITS[type.unit];
  return (out, start, row) => {
    const offset = zone.fixed === 0 ? 0 : Math.round(zone.offsetAt(seconds[row]) / 60) | 0;
    const local = seconds[row] + offset * 60;
    const day = Math.floor(local / SECONDS_PER_DAY) | 0;
    const second = (local - day * SECONDS_PER_DAY) | 0;
    out.setUint8(writeDate(out, start, day), LETTER_T);
    out.setUint8(writeHoursAndMinutes(out, start + 11, (second / 60) | 0), COLON);
    let at = writePair(out, start + 17, second % 60);
    out.setUint8(at, POINT);
    if (digits > 0) at = writePadded(out, at + 1, rests[row], digits);
    if (type.zone === undefined) return at;
    out.setUint8(at, offset === 0 ? LETTER_Z : offset < 0 ? MINUS : PLUS);
    return offset === 0 ? at + 1 : writeHoursAndMinutes(out, at + 1, Math.abs(offset));
  };
}
