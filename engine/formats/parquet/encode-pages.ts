import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import type { Arena } from '../../columns/arena.ts';
import { columnFromValues } from '../../columns/build.ts';
import { type Column, type Segment, validityOf } from '../../columns/column.ts';
import { readFloats, readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { itemTask } from '../../scheduling/task.ts';
import type { DataType, Field, Value } from '../../types/data-type.ts';
import { joinBytes } from '../bytes.ts';
import { fixedWidthValues, packBits, textValues, unevenSizes } from '../output/plain-values.ts';
import { levelBits } from './page.ts';
import { type Leaf, leavesOf, type Shape } from './schema.ts';

/** A data page with its header. */
export interface EncodedPage {
  readonly bytes: Uint8Array;
  readonly levels: number;
  readonly rawLength: number;
}

export interface EncodedSlice {
  readonly rows: number;
  /** One for each leaf. */
  readonly pages: readonly EncodedPage[];
}

interface ParquetSlice {
  readonly fields: readonly Field[];
  readonly shapes: readonly Shape[];
  readonly slice: Segment;
}

/** What one leaf holds of nested values. */
interface Shreds {
  readonly repetition: number[];
  readonly definition: number[];
  readonly values: Value[];
}

export const encodeParquetPages = itemTask(
  'encodeParquetPages',
  ({ fields, shapes, slice: { rows, columns } }: ParquetSlice, { scratch }): EncodedSlice => ({
    rows,
    pages: columns.flatMap((column, n) => columnPages(scratch, fields[n].type, shapes[n], column, rows)),
  }),
);

function columnPages(scratch: Scope, type: DataType, shape: Shape, column: Column, rows: number): EncodedPage[] {
  const { arena } = scratch;
  if (shape.kind === 'leaf') {
    const definition = validityOf(arena, column, rows) ?? new Uint8Array(rows).fill(1);
    return [pageOf(shape, [], definition, plainValues(arena, type, shape, column, rows))];
  }
  const leaves = leavesOf(shape);
  const shreds = leaves.map((): Shreds => ({ repetition: [], definition: [], values: [] }));
  const shred = shredder(shape, (leaf) => shreds[leaf.chunk - leaves[0].chunk]);
  for (const value of readValues(arena, type, column, rows)) shred(value, 0);
  return leafTypes(type).map((leafType, n) => {
    const { repetition, definition, values } = shreds[n];
    const scope = scratch.child();
    const plain = plainValues(arena, leafType, leaves[n], columnFromValues(scope, leafType, values), values.length);
    scope.release();
    return pageOf(leaves[n], repetition, definition, plain);
  });
}

function leafTypes(type: DataType): DataType[] {
  if (type.kind === 'list') return leafTypes(type.item);
  return type.kind === 'struct' ? type.fields.flatMap((field) => leafTypes(field.type)) : [type];
}

/** Spreads a value over the leaves under `shape`, starting at a repetition level. */
function shredder(shape: Shape, shredsOf: (leaf: Leaf) => Shreds): (value: Value, repetition: number) => void {
  const own = leavesOf(shape).map(shredsOf);
  const mark = (repetition: number, definition: number): void => {
    for (const shreds of own) {
      shreds.repetition.push(repetition);
      shreds.definition.push(definition);
    }
  };
  const parts =
    shape.kind === 'leaf'
      ? []
      : (shape.kind === 'list' ? [shape.item] : shape.members).map((part) => shredder(part, shredsOf));
  return (value, repetition) => {
    const items = value as readonly Value[];
    if (value === null) mark(repetition, shape.defined - 1);
    else if (shape.kind === 'struct') for (const [n, shred] of parts.entries()) shred(items[n], repetition);
    else if (shape.kind === 'list' && items.length > 0) {
      for (let n = 0; n < items.length; n++) parts[0](items[n], n === 0 ? repetition : shape.repeated);
    } else {
      mark(repetition, shape.defined);
      if (shape.kind === 'leaf') own[0].values.push(value);
    }
  };
}

/** The values that are present, in the PLAIN encoding. */
function plainValues(
  arena: Arena,
  type: DataType,
  { physical, width }: Leaf,
  column: Column,
  rows: number,
): Uint8Array {
  if (type.kind === 'null') return new Uint8Array();
  if (type.kind === 'bool') return packBits(readFloats(arena, column, rows).filter((flag) => !Number.isNaN(flag)));
  if (type.kind === 'string' || type.kind === 'binary') {
    const { offsets, bytes } = textValues(arena, column, rows, 0, physical === 'BYTE_ARRAY' ? 4 : 0);
    const view = new DataView(bytes.buffer);
    const validity = validityOf(arena, column, rows);
    for (let row = 0; row < rows; row++) {
      if (validity?.[row] === 0) continue;
      const length = offsets[row + 1] - offsets[row];
      if (physical === 'BYTE_ARRAY') view.setUint32(offsets[row], length - 4, true);
      else if (length !== width) throw unevenSizes(width);
    }
    return bytes;
  }
  const inSeconds = (type.kind === 'time' || type.kind === 'timestamp') && type.unit === 's';
  const all = fixedWidthValues(arena, type, column, rows, width, inSeconds ? 1000n : 1n);
  const bytes = withoutNulls(all, width, validityOf(arena, column, rows));
  // Decimals in byte arrays are big-endian.
  if (type.kind === 'decimal' && width > 8)
    for (let at = 0; at < bytes.length; at += width) bytes.subarray(at, at + width).reverse();
  return bytes;
}

function withoutNulls(bytes: Uint8Array, width: number, validity: Uint8Array | undefined): Uint8Array {
  if (!validity) return bytes;
  let to = 0;
  for (let row = 0; row < validity.length; row++) {
    if (validity[row] !== 0) for (let from = row * width; from < (row + 1) * width; from++) bytes[to++] = bytes[from];
  }
  return bytes.subarray(0, to);
}

function pageOf(leaf: Leaf, repetition: number[], definition: number[] | Uint8Array, values: Uint8Array): EncodedPage {
  const levels = new ByteWriter();
  for (const [greatest, numbers] of [
    [leaf.repeated, repetition],
    [leaf.defined, definition],
  ] as const) {
    if (greatest === 0) continue;
    const start = levels.offset;
    levels.appendUint32(0);
    const length = writeRleBitPackedHybrid(levels, numbers, levelBits(greatest));
    levels.view.setUint32(start, length, true);
  }
  const raw = joinBytes([levels.getBytes(), values]);
  const compressed = snappyCompress(raw);
  const header = new ByteWriter(64);
  writePageHeader(header, {
    type: 'DATA_PAGE',
    uncompressed_page_size: raw.length,
    compressed_page_size: compressed.length,
    data_page_header: {
      num_values: definition.length,
      encoding: 'PLAIN',
      definition_level_encoding: 'RLE',
      repetition_level_encoding: 'RLE',
    },
  });
  return {
    bytes: joinBytes([header.getBytes(), compressed]),
    levels: definition.length,
    rawLength: header.offset + raw.length,
  };
}
