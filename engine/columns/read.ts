import type { DataType, Value } from '../types/data-type.ts';
import type { Arena } from './arena.ts';
import { type Codec, codecOf } from './codec.ts';
import { type Column, type Dictionary, dataOf, validityOf } from './column.ts';
import { entriesOf } from './dictionary.ts';
import { type Entries, entryAt } from './entries.ts';
import { int64sToFloats } from './packing.ts';

export type ValueReader = (row: number) => Value;

/** Reads a dictionary's values by code, about `reads` times. */
export function dictionaryReader(arena: Arena, type: DataType, dictionary: Dictionary, reads: number): ValueReader {
  const entries = entriesOf(arena, dictionary);
  const { decode } = codecOf(type);
  const read: ValueReader =
    type.kind === 'string' ? textReader(entries, decode) : (code) => decode(entryAt(entries, code));
  return keepingValues(read, dictionary.size, reads);
}

/** Reads each of `size` codes once, if `reads` makes that worth the memory. */
export function keepingValues(read: ValueReader, size: number, reads: number): ValueReader {
  if (reads * 4 < size) return read;
  const decoded = new Array<Value | undefined>(size);
  return (code) => {
    decoded[code] ??= read(code);
    return decoded[code];
  };
}

const PAGE_BITS = 6;
const LONGEST_PAGE = 8192;
/** A few scattered reads of a large dictionary would otherwise decode most of it. */
const READS_BEFORE_PAGE = 3;

/** A call of the decoder costs far more than a short text does, so runs of ASCII entries are decoded together. */
function textReader(entries: Entries, decode: Codec['decode']): ValueReader {
  const { offsets, bytes } = entries;
  const pages = new Array<string | null | undefined>((offsets.length >> PAGE_BITS) + 1);
  const reads = new Uint8Array(pages.length);
  const decodePage = (first: number): string | null => {
    const span = bytes.subarray(offsets[first], offsets[Math.min(first + (1 << PAGE_BITS), offsets.length - 1)]);
    const text = span.length <= LONGEST_PAGE ? (decode(span) as string) : null;
    return text?.length === span.length ? text : null;
  };
  return (code) => {
    const page = code >> PAGE_BITS;
    const start = offsets[page << PAGE_BITS];
    if (pages[page] === undefined && ++reads[page] > READS_BEFORE_PAGE) pages[page] = decodePage(page << PAGE_BITS);
    return pages[page]?.slice(offsets[code] - start, offsets[code + 1] - start) ?? decode(entryAt(entries, code));
  };
}

export function valueReader(arena: Arena, type: DataType, column: Column, rows: number): ValueReader {
  const read = presentReader(arena, type, column, rows);
  const validity = validityOf(arena, column, rows);
  return validity ? (row) => (validity[row] ? read(row) : null) : read;
}

function presentReader(arena: Arena, type: DataType, column: Column, rows: number): ValueReader {
  const { encoding, dictionary } = column;
  const data = dataOf(arena, column, rows);
  if (dictionary) {
    const read = dictionaryReader(arena, type, dictionary, rows);
    return (row) => read(data[row] as number);
  }
  if (type.kind === 'bool') return (row) => Boolean(data[row]);
  if (encoding.form !== 'whole') return (row) => data[row];
  const power = 10 ** encoding.scale;
  return type.kind === 'float' ? (row) => Number(data[row]) / power : (row) => BigInt(data[row]);
}

export function readValues(arena: Arena, type: DataType, column: Column, rows: number): Value[] {
  const read = valueReader(arena, type, column, rows);
  const values = new Array<Value>(rows);
  for (let row = 0; row < rows; row++) values[row] = read(row);
  return values;
}

/** The stored numbers as floats in memory of their own, with packed floats unpacked, and NaN where a row is null. */
export function readFloats(arena: Arena, column: Column, rows: number): Float64Array {
  const data = dataOf(arena, column, rows);
  const floats = data instanceof BigInt64Array ? int64sToFloats(data) : new Float64Array(data);
  if (column.encoding.form === 'whole' && column.encoding.scale > 0) {
    const power = 10 ** column.encoding.scale;
    for (let row = 0; row < rows; row++) floats[row] /= power;
  }
  const validity = validityOf(arena, column, rows);
  if (validity) for (let row = 0; row < rows; row++) if (validity[row] === 0) floats[row] = NaN;
  return floats;
}
