import type { Address } from '../columns/arena.ts';
import { type Column, columnOf, type Dictionary, type Encoding } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { SegmentSource } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import type { ColumnCache } from './column-cache.ts';
import { damaged, restoreEncoding, type StoredSegment } from './manifest.ts';
import { cut, isSound, partRange, ROW_PARTS, rowBytes, rowsWithin } from './segment-image.ts';
import type { ByteRange, Store } from './store.ts';

/** Neighbouring ranges are fetched as one, up to this length. */
const MAX_READ_BYTES = 4 * 2 ** 20;

/** Reads from a segment's object; undefined if that is gone. */
export interface RangeReader {
  (range: ByteRange): Promise<Uint8Array | undefined>;
  readonly release?: Store['release'];
}

/** A stored segment as queries read it. One that a larger machine wrote comes in several slices of about `maxBytes`. */
export function slicesOf(
  segment: StoredSegment,
  read: RangeReader,
  cache: ColumnCache,
  maxBytes: number,
): SegmentSource[] {
  const step = rowsWithin(segment, maxBytes);
  return Array.from({ length: Math.ceil(segment.rows / step) }, (_, position) => {
    const from = position * step;
    const place = { from, rows: Math.min(step, segment.rows - from), firstSlot: position * segment.columns.length };
    return new StoredSlice(segment, place, read, cache);
  });
}

class StoredSlice implements SegmentSource {
  readonly id: string;
  readonly rows: number;
  readonly #from: number;
  readonly #firstSlot: number;
  readonly #segment: StoredSegment;
  readonly #read: RangeReader;
  readonly #cache: ColumnCache;
  readonly #encodings: Encoding[] = [];

  constructor(
    segment: StoredSegment,
    place: { from: number; rows: number; firstSlot: number },
    read: RangeReader,
    cache: ColumnCache,
  ) {
    this.id = `${segment.id}/${place.from}`;
    this.rows = place.rows;
    this.#from = place.from;
    this.#firstSlot = place.firstSlot;
    this.#segment = segment;
    this.#read = read;
    this.#cache = cache;
  }

  encoding(index: number): Encoding {
    this.#encodings[index] ??= restoreEncoding(this.#segment.columns[index].encoding);
    return this.#encodings[index];
  }

  byteLength(indexes: readonly number[]): number {
    return indexes.reduce((bytes, index) => {
      const column = this.#segment.columns[index];
      return bytes + rowBytes(column, this.rows) + (column.dictionary?.range[1] ?? 0);
    }, 0);
  }

  resident(indexes: readonly number[], scope: Scope): Column[] | undefined {
    return this.#cache.takeAll(this.#segment.id, this.#firstSlot, indexes, scope);
  }

  async load(indexes: readonly number[], scope: Scope): Promise<{ columns: Column[]; bytesLoaded: number }> {
    if (!isSound(this.#segment)) throw damaged(this.#segment.id);
    const cached = await this.#cache.takeEach(this.#segment.id, this.#firstSlot, indexes, scope);
    const wanted = indexes.map((index, at) => (cached[at] ? undefined : this.#partsToRead(index, scope)));
    const ranges = wanted.flatMap((parts) => parts?.ranges ?? []).filter((range) => range !== undefined);
    const fetched = await this.#fetch(ranges);
    const columns = indexes.map((index, at) => {
      const parts = wanted[at]?.ranges.map((range) => range && fetched.get(range)) ?? [];
      return cached[at] ?? this.#place(index, parts, wanted[at]?.dictionary, scope);
    });
    for (const bytes of fetched.values()) this.#read.release?.(bytes);
    return { columns, bytesLoaded: ranges.reduce((bytes, [, length]) => bytes + length, 0) };
  }

  /** The ranges of the row parts and then of the dictionary, unless an equal one is cached. */
  #partsToRead(index: number, scope: Scope): { ranges: (ByteRange | undefined)[]; dictionary?: Dictionary } {
    const column = this.#segment.columns[index];
    const dictionary = column.dictionary && this.#cache.takeDictionary(column.dictionary.digest, scope);
    const ranges = ROW_PARTS.map((part) => partRange(part, column, this.#from, this.rows));
    return { ranges: [...ranges, dictionary ? undefined : column.dictionary?.range], dictionary };
  }

  async #fetch(ranges: readonly ByteRange[]): Promise<Map<ByteRange, Uint8Array>> {
    const runs: { offset: number; length: number; ranges: ByteRange[] }[] = [];
    for (const range of ranges.toSorted((a, b) => a[0] - b[0])) {
      const run = runs.at(-1);
      if (run && run.offset + run.length === range[0] && run.length < MAX_READ_BYTES) {
        run.length += range[1];
        run.ranges.push(range);
      } else runs.push({ offset: range[0], length: range[1], ranges: [range] });
    }
    const fetched = new Map<ByteRange, Uint8Array>();
    await Promise.all(
      runs.map(async (run) => {
        const bytes = await this.#read([run.offset, run.length]);
        if (!bytes) throw new BodkinError('not_found', 'This version of the table is no longer kept.');
        if (bytes.length !== run.length) throw damaged(this.#segment.id);
        for (const range of run.ranges) fetched.set(range, cut(bytes, [range[0] - run.offset, range[1]]));
      }),
    );
    return fetched;
  }

  #place(index: number, parts: (Uint8Array | undefined)[], known: Dictionary | undefined, scope: Scope): Column {
    const stored = this.#segment.columns[index].dictionary;
    const [data, validity, zones] = ROW_PARTS.map((_, part) => this.#copy(parts[part], scope));
    // Another load may have brought the same dictionary while this one waited.
    let dictionary = known ?? (stored && this.#cache.takeDictionary(stored.digest, scope));
    dictionary ??= stored && {
      address: this.#copy(parts.at(-1), scope),
      size: stored.size,
      byteLength: stored.range[1],
    };
    const column = columnOf({ encoding: this.encoding(index), data, validity, zones, dictionary });
    this.#cache.add(this.#segment.id, this.#firstSlot + index, column, this.rows, stored?.digest);
    return column;
  }

  #copy(bytes: Uint8Array | undefined, scope: Scope): Address {
    if (!bytes) return 0;
    const target = scope.array(Uint8Array, bytes.length);
    target.set(bytes);
    return target.byteOffset;
  }
}
