import type { Scope } from '../../columns/scope.ts';
import type { Work } from '../../scheduling/task.ts';
import { type FileSegment, withScratch } from '../input/file-table.ts';
import { NESTED_VALUE_BYTES } from '../input/limits.ts';
import { type Extent, type RangedFile, totalLength } from '../input/ranged-file.ts';
import { type Batch, type Piece, rowsIn } from '../input/segment-cutter.ts';
import { type ArraySlice, bytesIn } from './decode-array.ts';
import {
  type ArrowArray,
  type ArrowSchema,
  buffersOf,
  type Layout,
  VIEW_BYTES,
  type Window,
  withBuffers,
} from './layout.ts';
import type { BatchHeader } from './message.ts';
import { spanOfOffsets } from './offsets.ts';
import { columnSlices, decodeColumns, expandArrays } from './read-tasks.ts';
import { rangesOfViews } from './views.ts';

/** A record batch, in the arena and uncompressed, or still in its file. */
export type ArrowBatch = Batch & { readonly columnBytes: readonly number[] } & (
    | { readonly file?: undefined; readonly arrays: readonly ArrowArray<Window>[] }
    | { readonly file: RangedFile; readonly header: BatchHeader }
  );

/** The size of compressed buffers is not known until they are read. */
const ASSUMED_COMPRESSION = 4;

export function residentBatch(rows: number, arrays: readonly ArrowArray<Window>[]): ArrowBatch {
  return { ...sized(rows, arrays, (window) => window.to), arrays };
}

export function storedBatch(file: RangedFile, header: BatchHeader): ArrowBatch {
  return { ...sizeOfStored(header), file, header };
}

export function sizeOfStored({ rows, arrays, codec }: BatchHeader): Batch & Pick<ArrowBatch, 'columnBytes'> {
  return sized(rows, arrays, (extent) => extent.length * (codec ? ASSUMED_COMPRESSION : 1));
}

function sized<Buffer>(rows: number, arrays: readonly ArrowArray<Buffer>[], bytesOf: (buffer: Buffer) => number) {
  const weigh = (array: ArrowArray<Buffer>, valueBytes: number): number =>
    Math.max(array.length * valueBytes, sum(array.buffers.map(bytesOf))) +
    sum(array.children.map((child) => weigh(child, NESTED_VALUE_BYTES)));
  const columnBytes = arrays.map((array) => weigh(array, 2));
  return { rows, columnBytes, bytes: Math.max(rows, sum(columnBytes)) };
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

/** Brings whole arrays of one file into `scope`, uncompressed. */
export function* loadArrays(
  file: RangedFile,
  stored: readonly { readonly array: ArrowArray<Extent>; readonly codec: BatchHeader['codec'] }[],
  scope: Scope,
): Work<ArrowArray<Window>[]> {
  const extents = stored.flatMap(({ array }) => buffersOf(array));
  const addresses = yield* file.load(extents, scope);
  const windows = extents.map(({ length }, n) => ({ address: addresses[n], from: 0, to: length }));
  const arrays = withBuffers(
    stored.map(({ array }) => array),
    windows,
  );
  return yield* expandArrays(
    arrays.map((array, n) => ({ array, codec: stored[n].codec })),
    scope,
  );
}

export function arrowSegment(schema: ArrowSchema, pieces: readonly Piece<ArrowBatch>[]): FileSegment {
  const byteLength = (columns: readonly number[]): number =>
    sum(
      pieces.map(({ batch, from, to }) => (sum(columns.map((n) => batch.columnBytes[n])) * (to - from)) / batch.rows),
    );
  return {
    rows: rowsIn(pieces),
    byteLength,
    load: (columns, scope) =>
      withScratch(scope, function* (scratch) {
        const loader = new PieceLoader(schema, columns, scratch);
        const arrays = yield* loader.load(pieces);
        const slicesOf = (position: number): ArraySlice[] =>
          pieces.map(({ from, to }, n) => ({ array: arrays[n][position], from, to }));
        const items = columns.map((column, position) => columnSlices(schema, column, slicesOf(position)));
        const built = yield* decodeColumns(items, byteLength(columns), scope);
        return { columns: built, bytesLoaded: loader.bytesLoaded };
      }),
  };
}

/** Fetches what some columns need for some rows, and no more. */
class PieceLoader {
  bytesLoaded = 0;
  readonly #schema: ArrowSchema;
  readonly #columns: readonly number[];
  readonly #scope: Scope;

  constructor(schema: ArrowSchema, columns: readonly number[], scope: Scope) {
    this.#schema = schema;
    this.#columns = columns;
    this.#scope = scope;
  }

  /** For each piece, an array for each column. */
  *load(pieces: readonly Piece<ArrowBatch>[]): Work<ArrowArray<Window>[][]> {
    const loaded = pieces.map((): ArrowArray<Window>[] => []);
    const wholes = new Map<RangedFile, { array: ArrowArray<Extent>; codec: BatchHeader['codec']; piece: number }[]>();
    for (const [piece, { batch, from, to }] of pieces.entries()) {
      for (const column of this.#columns) {
        if (!batch.file) loaded[piece].push(batch.arrays[column]);
        else if (to - from < batch.rows && !batch.header.codec) {
          const [layout, array] = [this.#schema.layouts[column], batch.header.arrays[column]];
          loaded[piece].push(yield* this.#loadRows(batch.file, layout, array, from, to));
        } else {
          if (!wholes.has(batch.file)) wholes.set(batch.file, []);
          wholes.get(batch.file)?.push({ array: batch.header.arrays[column], codec: batch.header.codec, piece });
        }
      }
    }
    for (const [file, stored] of wholes) {
      this.bytesLoaded += totalLength(stored.flatMap(({ array }) => buffersOf(array)));
      const arrays = yield* loadArrays(file, stored, this.#scope);
      for (const [n, array] of arrays.entries()) loaded[stored[n].piece].push(array);
    }
    return loaded;
  }

  /** Ranges are clamped to their buffers here, and the decoder refuses what is then missing. */
  *#loadRows(
    file: RangedFile,
    layout: Layout,
    array: ArrowArray<Extent>,
    from: number,
    to: number,
  ): Work<ArrowArray<Window>> {
    const { arena } = this.#scope;
    const bits: Range = [Math.floor(from / 8), Math.ceil(to / 8)];
    const width = layout.form === 'views' ? VIEW_BYTES : 'width' in layout ? layout.width : 0;
    const hasOffsets = layout.form === 'bytes' || layout.form === 'list';
    const items: Range =
      layout.form === 'bits' ? bits : [from * width, (hasOffsets && from < to ? to + 1 : to) * width];
    const buffers = yield* this.#loadRanges(file, array.buffers.slice(0, 2), [bits, items]);

    let inner: Range = layout.form === 'fixedList' ? [from * layout.size, to * layout.size] : [from, to];
    if (hasOffsets && from < to) inner = spanOfOffsets(bytesIn(arena, buffers[1], ...items), width);
    const data = array.buffers.slice(2);
    const ranges =
      layout.form === 'views'
        ? rangesOfViews(
            bytesIn(arena, buffers[1], ...items),
            data.map((extent) => extent.length),
          )
        : [inner];
    const children: ArrowArray<Window>[] = [];
    for (const [n, child] of array.children.entries()) {
      children.push(yield* this.#loadRows(file, layout.children[n], child, ...inner));
    }
    return { ...array, buffers: buffers.concat(yield* this.#loadRanges(file, data, ranges)), children };
  }

  *#loadRanges(file: RangedFile, buffers: readonly Extent[], ranges: readonly Range[]): Work<Window[]> {
    const clamped = buffers.map(({ length }, n) => ranges[n].map((end) => Math.min(end, length)));
    const extents = clamped.map(([from, to], n) => ({ offset: buffers[n].offset + from, length: to - from }));
    this.bytesLoaded += totalLength(extents);
    const addresses = yield* file.load(extents, this.#scope);
    return clamped.map(([from, to], n) => ({ address: addresses[n], from, to }));
  }
}

type Range = [number, number];
