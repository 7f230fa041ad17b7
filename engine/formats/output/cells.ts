import type { Column, WholeEncoding } from '../../columns/column.ts';
import { copyOf } from '../../columns/copy.ts';
import type { Entries } from '../../columns/entries.ts';
import { dictionaryReader, type ValueReader, valueReader } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { unpacked } from '../../columns/unpack.ts';
import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import { type DataType, TICKS_PER_SECOND, type Value } from '../../types/data-type.ts';
import { asWritten } from '../../types/float.ts';
import { jsonFormatter, textFormatter } from '../../types/format-value.ts';
import { FRACTION_DIGITS, MAX_NUMBER_BYTES, scaleParams, writeBoolCells, writeScaledCells } from './digits.ts';
import { AROUND_TEXT_BYTES, type Escape, measureEntryCells, writeEntryCells } from './escape.ts';
import { type Picks, pickedLength, picksOf } from './picks.ts';
import { type Cells, textEntries } from './rows.ts';
import { writeFloatCells } from './shortest.ts';
import { FIRST_DAY, LAST_DAY, MAX_TIME_BYTES, writeDateCells, writeTimestampCells } from './time-cells.ts';

export interface Dialect {
  readonly format: 'json' | 'ndjson' | 'csv';
  /** Between the cells of CSV, in place of a comma. */
  readonly separator?: '\t';
  readonly numbersAsStrings: boolean;
  readonly isOData?: boolean;
}

/** Routines write the usual types. The general formatter spells the others, which are then copied like text. */
export function cellsOf(scratch: Scope, type: DataType, column: Column, rows: number, dialect: Dialect): Cells {
  const isJson = dialect.format !== 'csv';
  if (type.kind === 'string') return entryCells(scratch, picksOf(scratch, column, rows), isJson ? 'json' : 'csvText');
  const direct = column.dictionary ? undefined : numberCells(scratch, type, column, rows, dialect);
  if (direct) return direct;
  const picks = spelled(scratch, type, column, rows, formatterOf(type, dialect));
  return entryCells(scratch, picks, isJson ? 'verbatim' : type.kind === 'binary' ? 'csvText' : 'csvValue');
}

/** One row, which is this text. */
export function csvTextCell(scratch: Scope, text: string): Cells {
  const entries = textEntries(1, () => text);
  return entryCells(scratch, inOrder(scratch, entries, 0), 'csvText');
}

function numberCells(
  scratch: Scope,
  type: DataType,
  column: Column,
  rows: number,
  dialect: Dialect,
): Cells | undefined {
  const { arena } = scratch;
  const { encoding, validity } = column;
  const isJson = dialect.format !== 'csv';
  const cells = (write: Cells['write'], quoted = false, bytes = MAX_NUMBER_BYTES): Cells => ({
    validity,
    quoted,
    bytes,
    write,
  });
  const scaled = (form: 'fixed' | 'trimmed', scale: number): Cells['write'] => {
    const numbers = unpacked(scratch, column, rows, 'i64');
    return (params) =>
      writeScaledCells(arena, scale > 0 ? form : 'whole')({ numbers, ...scaleParams(scale), ...params });
  };

  if (type.kind === 'float') {
    // Packed floats have at most ten digits, so those are their shortest.
    if (encoding.form === 'whole' && type.bits === 64) return cells(scaled('trimmed', encoding.scale));
    const floats = arena.view(Float64Array, unpacked(scratch, column, rows, 'f64'), rows);
    if (type.bits < 64) for (let row = 0; row < rows; row++) floats[row] = asWritten(floats[row], type.bits);
    const format = formatterOf({ kind: 'float', bits: 64 }, dialect);
    return cells((params) => writeFloatCells(scratch, params, floats.byteOffset, format));
  }
  if (encoding.form !== 'whole') return undefined;
  switch (type.kind) {
    case 'bool': {
      const flags = unpacked(scratch, column, rows, 'i8');
      return cells((params) => writeBoolCells(arena)({ flags, ...params }));
    }
    case 'int':
      return cells(scaled('fixed', 0), isJson && dialect.numbersAsStrings && type.bits === 64);
    case 'decimal':
      if (type.scale < 0 || type.scale > FRACTION_DIGITS) return undefined;
      return cells(scaled('fixed', type.scale), isJson && dialect.numbersAsStrings);
    case 'date': {
      if (!within(encoding, FIRST_DAY, LAST_DAY)) return undefined;
      const days = unpacked(scratch, column, rows, 'i32');
      return cells((params) => writeDateCells(arena)({ days, ...params }), isJson);
    }
    case 'timestamp': {
      const perDay = TICKS_PER_SECOND[type.unit] * BigInt(SECONDS_PER_DAY);
      if (!within(encoding, FIRST_DAY * perDay, LAST_DAY * perDay)) return undefined;
      const ticks = unpacked(scratch, column, rows, 'i64');
      return cells((params) => writeTimestampCells(scratch, params, ticks, type), isJson, MAX_TIME_BYTES);
    }
    default:
      return undefined;
  }
}

function entryCells({ arena }: Scope, picks: Picks, form: Escape): Cells {
  return {
    validity: picks.validity,
    bytes: AROUND_TEXT_BYTES,
    measure: (sizes) => measureEntryCells(arena)({ sizes, ...picks }),
    write: (params) => writeEntryCells(arena, form)({ ...params, ...picks }),
  };
}

function spelled(
  scratch: Scope,
  type: DataType,
  column: Column,
  rows: number,
  format: (value: Value) => string,
): Picks {
  const { arena } = scratch;
  const { dictionary, validity } = column;
  const picks = dictionary && dictionary.size * 2 <= rows ? picksOf(scratch, column, rows) : undefined;
  // Entries that the rows repeat are formatted once.
  if (picks && dictionary && dictionary.byteLength <= pickedLength(arena)(picks)) {
    const texts = formatted(dictionary.size, dictionaryReader(arena, type, dictionary, 0), format);
    return { ...picks, ...placed(scratch, texts) };
  }
  return inOrder(scratch, formatted(rows, valueReader(arena, type, column, rows), format), validity);
}

/** Each row is the entry at its own position. */
function inOrder(scratch: Scope, entries: Entries, validity: number): Picks {
  const rows = entries.offsets.length - 1;
  const codes = scratch.array(Int32Array, rows);
  for (let row = 0; row < rows; row++) codes[row] = row;
  return { rows, validity, codes: codes.byteOffset, ...placed(scratch, entries) };
}

function placed(scratch: Scope, { offsets, bytes }: Entries): Pick<Picks, 'offsets' | 'bytes'> {
  return { offsets: copyOf(scratch, offsets).byteOffset, bytes: copyOf(scratch, bytes).byteOffset };
}

function formatted(count: number, read: ValueReader, format: (value: Value) => string): Entries {
  return textEntries(count, (n) => {
    const value = read(n);
    return value === null ? '' : format(value);
  });
}

/** OData spells infinity its own way, and takes base64's alphabet for URLs. */
function formatterOf(type: DataType, { format: name, numbersAsStrings, isOData }: Dialect): (value: Value) => string {
  if (name === 'csv') return textFormatter(type);
  const format = jsonFormatter(type, numbersAsStrings);
  if (isOData && type.kind === 'float') return (value) => format(value).replace('Infinity', 'INF');
  if (isOData && type.kind === 'binary') return (value) => format(value).replaceAll('+', '-').replaceAll('/', '_');
  return format;
}

function within({ low, high }: WholeEncoding, least: bigint, greatest: bigint): boolean {
  return low >= least && high <= greatest;
}
