import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import { columnFromValues } from '../../columns/build.ts';
import { type Column, validityOf } from '../../columns/column.ts';
import { bytesOf, copyInto, inArena } from '../../columns/copy.ts';
import { LANE_BYTES } from '../../columns/lane.ts';
import { readValues } from '../../columns/read.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach, forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { variable } from '../../kernels/scalar.ts';
import { itemTask } from '../../scheduling/task.ts';
import type { DataType, Value } from '../../types/data-type.ts';
import { byteLengthOf, joinBytes } from '../bytes.ts';
import { encodeSnappy } from '../compression/snappy-encoder.ts';
import { fixedWidthValues, packBits, textValues, unevenSizes } from '../output/plain-values.ts';
import type { Handed } from '../output/result-writer.ts';
import { cutSegment } from '../output/slices.ts';
import { encodeDictionary } from './encode-dictionary.ts';
import { levelBits } from './page.ts';
import { type Leaf, leavesOf, type Shape } from './schema.ts';

/** What one leaf has of one slice: data pages, maybe after a dictionary page, each with its header. */
export interface EncodedPages<Bytes = Uint8Array> {
  readonly bytes: Bytes;
  readonly dictionaryLength: number;
  readonly levels: number;
  readonly rawLength: number;
}

interface ColumnSlice {
  readonly type: DataType;
  readonly shape: Shape;
  readonly column: Column;
  readonly rows: number;
}

interface Page {
  readonly parts: readonly Uint8Array[];
  readonly rawLength: number;
  /** Only a dictionary page has none. */
  readonly levels: number;
}

type PageHeader = Parameters<typeof writePageHeader>[1];

/** What one leaf holds of nested values. */
interface Shreds {
  readonly repetition: number[];
  readonly definition: number[];
  readonly values: Value[];
}

/** A reader holds a whole page in memory. */
const [PAGE_ROWS, PAGE_BYTES] = [2 ** 17, 2 ** 20];

/** Gives the pages of each of a column's leaves. */
export const encodeParquetPages = itemTask('encodeParquetPages', (slice: ColumnSlice, context) =>
  context.scratch.briefly((scratch) =>
    (dictionaryPages(scratch, slice) ?? plainPages(scratch, slice)).map((pages): EncodedPages<Handed> => {
      const { byteOffset: address, length } = joinedIn(
        context.scope,
        pages.flatMap(({ parts }) => parts),
      );
      return {
        bytes: { address, length },
        dictionaryLength: pages[0].levels === 0 ? byteLengthOf(pages[0].parts) : 0,
        levels: pages.reduce((sum, { levels }) => sum + levels, 0),
        rawLength: pages.reduce((sum, { rawLength }) => sum + rawLength, 0),
      };
    }),
  ),
);

function dictionaryPages(scratch: Scope, slice: ColumnSlice): Page[][] | undefined {
  const { type, shape, column, rows } = slice;
  if (shape.kind !== 'leaf' || type.kind === 'bool') return undefined;
  const coded = encodeDictionary(scratch, column, rows);
  if (!coded) return undefined;
  const dictionary = pageOf(scratch, [plainValues(scratch, type, shape, coded.values, coded.size)], {
    type: 'DICTIONARY_PAGE',
    dictionary_page_header: { num_values: coded.size, encoding: 'PLAIN' },
  });
  return [[dictionary, dataPage(scratch, rows, [flatLevels(scratch, column, rows)], 'RLE_DICTIONARY', coded.indexes)]];
}

function plainPages(scratch: Scope, { type, shape, ...whole }: ColumnSlice): Page[][] {
  const slices = cutSegment(scratch, { rows: whole.rows, columns: [whole.column] }, PAGE_ROWS, PAGE_BYTES);
  const pages = Array.from(slices, ([{ rows, columns }]) =>
    leafPages(scratch, { type, shape, column: columns[0], rows }),
  );
  return pages[0].map((_, leaf) => pages.map((ofSlice) => ofSlice[leaf]));
}

/** One page for each leaf. */
function leafPages(scratch: Scope, { type, shape, column, rows }: ColumnSlice): Page[] {
  if (shape.kind === 'leaf') {
    const values = plainValues(scratch, type, shape, column, rows);
    return [dataPage(scratch, rows, [flatLevels(scratch, column, rows)], 'PLAIN', [values])];
  }
  const leaves = leavesOf(shape);
  const shreds = leaves.map((): Shreds => ({ repetition: [], definition: [], values: [] }));
  const shred = shredder(shape, (leaf) => shreds[leaf.chunk - leaves[0].chunk]);
  for (const value of readValues(scratch.arena, type, column, rows)) shred(value, 0);
  return leafTypes(type).map((leafType, n) => {
    const { repetition, definition, values } = shreds[n];
    const leaf = leaves[n];
    const plain = plainValues(scratch, leafType, leaf, columnFromValues(scratch, leafType, values), values.length);
    const levels = [...nestedLevels(repetition, leaf.repeated), ...nestedLevels(definition, leaf.defined)];
    return dataPage(scratch, definition.length, levels, 'PLAIN', [plain]);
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
  scratch: Scope,
  type: DataType,
  { physical, width }: Leaf,
  column: Column,
  rows: number,
): Uint8Array {
  if (type.kind === 'null') return new Uint8Array();
  if (type.kind === 'string' || type.kind === 'binary') {
    const { offsets, bytes } = textValues(scratch, column, rows, 0, physical === 'BYTE_ARRAY');
    const validity = validityOf(scratch.arena, column, rows);
    for (let row = 0; row < rows && physical !== 'BYTE_ARRAY'; row++) {
      if (validity?.[row] !== 0 && offsets[row + 1] - offsets[row] !== width) throw unevenSizes(width);
    }
    return bytes;
  }
  const inSeconds = (type.kind === 'time' || type.kind === 'timestamp') && type.unit === 's';
  const bytesEach = type.kind === 'bool' ? 1 : width;
  let bytes = inArena(scratch, fixedWidthValues(scratch, type, column, rows, bytesEach, inSeconds ? 1000n : 1n));
  if (column.validity) {
    const { validity } = column;
    const length = dropNulls(
      scratch.arena,
      bytesEach % 4 === 0 ? 'i32' : 'i8',
    )({ values: bytes.byteOffset, width: bytesEach, validity, rows });
    bytes = bytes.subarray(0, length);
  }
  if (type.kind === 'bool') return packBits(scratch, bytes).bits;
  // Decimals in byte arrays are big-endian.
  if (type.kind === 'decimal' && width > 8)
    for (let at = 0; at < bytes.length; at += width) bytes.subarray(at, at + width).reverse();
  return bytes;
}

/** Moves the values that are present together, a lane at a time, and gives their length in bytes. */
const dropNulls = routine({
  name: 'dropNulls',
  params: { values: 'i32', width: 'i32', validity: 'i32', rows: 'i32' },
  result: 'i32',
  variants: combinations(['i8', 'i32']),
  write({ values, width, validity, rows }, lane) {
    const end = variable(values);
    forEach(rows, (row) => {
      const value = values.plus(row.times(width));
      forRange(0, width, LANE_BYTES[lane], (at) =>
        arrayAt(lane, end.plus(at)).set(0, arrayAt(lane, value.plus(at)).get()),
      );
      end.advance(width.times(arrayAt('u8', validity).get(row)));
    });
    return end.minus(values);
  },
});

/** A flat column's definition levels are one run: of ones, or else its validity as bits. */
function flatLevels(scratch: Scope, column: Column, rows: number): Uint8Array {
  const validity = validityOf(scratch.arena, column, rows);
  const bits = validity && packBits(scratch, validity).bits;
  const run = new ByteWriter(8);
  run.appendVarInt(bits ? 2 * bits.length + 1 : 2 * rows);
  return joinBytes([run.getBytes(), bits ?? Uint8Array.of(1)]);
}

function nestedLevels(levels: number[], greatest: number): Uint8Array[] {
  if (greatest === 0) return [];
  const runs = new ByteWriter();
  writeRleBitPackedHybrid(runs, levels, levelBits(greatest));
  return [runs.getBytes()];
}

/** `count` is that of the levels, of which each kind is encoded already. */
function dataPage(
  scratch: Scope,
  count: number,
  levels: readonly Uint8Array[],
  encoding: 'PLAIN' | 'RLE_DICTIONARY',
  values: readonly Uint8Array[],
): Page {
  const parts = [...levels.flatMap((runs) => [bytesOf(Uint32Array.of(runs.length)), runs]), ...values];
  return pageOf(scratch, parts, {
    type: 'DATA_PAGE',
    data_page_header: {
      num_values: count,
      encoding,
      definition_level_encoding: 'RLE',
      repetition_level_encoding: 'RLE',
    },
  });
}

function pageOf(scratch: Scope, parts: readonly Uint8Array[], traits: Omit<PageHeader, `${string}_size`>): Page {
  const raw = joinedIn(scratch, parts);
  const compressed = encodeSnappy(scratch, raw);
  const header = new ByteWriter(64);
  writePageHeader(header, { uncompressed_page_size: raw.length, compressed_page_size: compressed.length, ...traits });
  return {
    parts: [header.getBytes(), compressed],
    rawLength: header.offset + raw.length,
    levels: traits.data_page_header?.num_values ?? 0,
  };
}

function joinedIn(scope: Scope, parts: readonly Uint8Array[]): Uint8Array {
  const joined = scope.array(Uint8Array, byteLengthOf(parts));
  let end = 0;
  for (const part of parts) {
    copyInto(scope.arena, joined.subarray(end), part);
    end += part.length;
  }
  return joined;
}
