import type { Address, Arena } from '../columns/arena.ts';
import { type Column, columnOf, type Dictionary, type Encoding } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { SegmentSource } from '../columns/table-source.ts';
import { type ColumnCache, OVERHEAD_BYTES } from './column-cache.ts';
import { damaged, restoreEncoding, type StoredSegment } from './manifest.ts';
import { type PartRead, readParts, type StoredBytes } from './read-parts.ts';
import {
  columnBytes,
  isSound,
  partRange,
  ROW_PARTS,
  rowBytes,
  rowsWithin,
  type SegmentImage,
} from './segment-image.ts';
import type { ByteRange } from './store.ts';

/** Caches the columns that a segment was written from, but none that would keep a larger allocation alive. */
export function cacheColumns({ segment, resident }: SegmentImage, cache: ColumnCache, scope: Scope): void {
  for (const [index, column] of resident.columns.entries()) {
    if (!isCompact(scope.arena, column, segment.rows)) continue;
    const digest = segment.columns[index].dictionary?.digest;
    const dictionary = (digest && cache.takeDictionary(digest, scope)) || column.dictionary;
    cache.add(segment.id, index, columnOf({ ...column, dictionary }), segment.rows, digest);
  }
}

function isCompact(arena: Arena, column: Column, rows: number): boolean {
  const parts = columnOf(column).owners;
  const size = column.owners.reduce((bytes, owner) => bytes + arena.sizeOf(owner), 0);
  return parts.every((part) => column.owners.includes(part)) && size <= columnBytes(column, rows) + 2 * OVERHEAD_BYTES;
}

/** A stored segment as queries read it. One that a larger machine wrote comes in several slices of about `maxBytes`. */
export function slicesOf(
  segment: StoredSegment,
  stored: StoredBytes,
  cache: ColumnCache,
  maxBytes: number,
): SegmentSource[] {
  const step = rowsWithin(segment, maxBytes);
  return Array.from({ length: Math.ceil(segment.rows / step) }, (_, position) => {
    const from = position * step;
    const place = { from, rows: Math.min(step, segment.rows - from), firstSlot: position * segment.columns.length };
    return new StoredSlice(segment, place, stored, cache);
  });
}

class StoredSlice implements SegmentSource {
  readonly id: string;
  readonly rows: number;
  readonly #from: number;
  readonly #firstSlot: number;
  readonly #segment: StoredSegment;
  readonly #stored: StoredBytes;
  readonly #cache: ColumnCache;
  readonly #encodings: Encoding[] = [];

  constructor(
    segment: StoredSegment,
    place: { from: number; rows: number; firstSlot: number },
    stored: StoredBytes,
    cache: ColumnCache,
  ) {
    this.id = `${segment.id}/${place.from}`;
    this.rows = place.rows;
    this.#from = place.from;
    this.#firstSlot = place.firstSlot;
    this.#segment = segment;
    this.#stored = stored;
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
    const reads: PartRead[] = [];
    const fetch = (range: ByteRange | undefined): Address => {
      if (!range) return 0;
      const bytes = scope.array(Uint8Array, range[1]);
      // It is for the cache, and a wave's loads are all under way at once.
      scope.arena.exempt([bytes.byteOffset]);
      reads.push({ offset: range[0], bytes });
      return bytes.byteOffset;
    };
    const fetched = indexes.map((index, at) => cached[at] ?? this.#columnToFetch(index, fetch, scope));
    await readParts(this.#stored, reads, scope.arena);
    const columns = indexes.map((index, at) => cached[at] ?? this.#keep(index, fetched[at], scope));
    return { columns, bytesLoaded: reads.reduce((total, { bytes }) => total + bytes.length, 0) };
  }

  /** Its dictionary is not fetched if an equal one is cached. */
  #columnToFetch(index: number, fetch: (range: ByteRange | undefined) => Address, scope: Scope): Column {
    const column = this.#segment.columns[index];
    const [data, validity, zones] = ROW_PARTS.map((part) => fetch(partRange(part, column, this.#from, this.rows)));
    const stored = column.dictionary;
    let dictionary: Dictionary | undefined = stored && this.#cache.takeDictionary(stored.digest, scope);
    dictionary ??= stored && { address: fetch(stored.range), size: stored.size, byteLength: stored.range[1] };
    return columnOf({ encoding: this.encoding(index), data, validity, zones, dictionary });
  }

  #keep(index: number, fetched: Column, scope: Scope): Column {
    const digest = this.#segment.columns[index].dictionary?.digest;
    // Another load may have brought the same dictionary while this one waited.
    const dictionary = (digest && this.#cache.takeDictionary(digest, scope)) || fetched.dictionary;
    const column = columnOf({ ...fetched, dictionary });
    // It fails if the query has ended meanwhile, and so its memory.
    scope.hold(column.owners);
    this.#cache.add(this.#segment.id, this.#firstSlot + index, column, this.rows, digest);
    return column;
  }
}
