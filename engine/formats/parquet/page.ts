import type { Encoding, PageHeader } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import type { Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { type Codec, decompress } from '../compression/codecs.ts';
import { damaged } from '../input/faults.ts';
import type { Budget } from '../input/limits.ts';
import { countEqual } from '../input/row-loops.ts';
import { takePrefixed } from './encodings.ts';
import { decodeLevels } from './runs.ts';
import type { Leaf } from './schema.ts';
import { type Cursor, checkThrift, cursorOver, takeBytes } from './thrift.ts';

/** A page, opened as far as its values. A leaf that cannot be null or repeat has no such levels. */
export interface OpenPage {
  readonly repetition: Uint8Array | undefined;
  readonly definition: Uint8Array | undefined;
  readonly encoding: Encoding;
  readonly values: Cursor;
}

/** However few its values, a decoded page takes memory to describe. */
const PAGE_OVERHEAD_BYTES = 1024;

export function readPageHeader(cursor: Cursor): PageHeader {
  checkThrift(cursor);
  const header = parquetHeader(cursor);
  const sizes = [header.compressed_page_size, header.uncompressed_page_size, countOf(header)];
  if (!sizes.every((size) => Number.isInteger(size) && size >= 0)) throw damaged('a page declares an impossible size');
  return header;
}

/** How many levels a data page has, or entries a dictionary page. */
export function countOf(header: PageHeader): number {
  if (header.type === 'INDEX_PAGE') return 0;
  if (header.type === 'DICTIONARY_PAGE') return header.dictionary_page_header?.num_values ?? -1;
  if (header.type === 'DATA_PAGE') return header.data_page_header?.num_values ?? -1;
  return (header.type === 'DATA_PAGE_V2' ? header.data_page_header_v2?.num_values : undefined) ?? -1;
}

export function levelBits(greatest: number): number {
  return 32 - Math.clz32(greatest);
}

/** `stored` is in the arena, and so is what it gives. */
export function openPage(
  leaf: Leaf,
  codec: Codec | undefined,
  header: PageHeader,
  stored: Uint8Array,
  budget: Budget,
  scratch: Scope,
): OpenPage {
  const count = countOf(header);
  budget.spend(
    PAGE_OVERHEAD_BYTES + header.uncompressed_page_size + count * (Math.max(4, Math.min(leaf.width, 32)) + 2),
  );
  const expand = (bytes: Uint8Array, length: number): Cursor => {
    if (!codec) return cursorOver(bytes);
    if (length < 0) throw damaged('a page declares an impossible size');
    const expanded = scratch.array(Uint8Array, length);
    decompress(codec, bytes, expanded, scratch);
    return cursorOver(expanded);
  };

  const second = header.type === 'DATA_PAGE_V2' && header.data_page_header_v2;
  if (second) {
    const cursor = cursorOver(stored);
    const repetition = levelsIn(scratch, takeBytes(cursor, second.repetition_levels_byte_length), leaf.repeated, count);
    const definition = levelsIn(scratch, takeBytes(cursor, second.definition_levels_byte_length), leaf.defined, count);
    const rest = stored.subarray(cursor.offset);
    const values = second.is_compressed
      ? expand(rest, header.uncompressed_page_size - cursor.offset)
      : cursorOver(rest);
    return { repetition, definition, encoding: second.encoding, values };
  }

  const values = expand(stored, header.uncompressed_page_size);
  const first = header.type === 'DATA_PAGE' && header.data_page_header;
  if (!first) return { repetition: undefined, definition: undefined, encoding: 'PLAIN', values };
  const takeLevels = (greatest: number, encoding: Encoding): Uint8Array | undefined => {
    if (greatest === 0) return undefined;
    if (encoding === 'RLE') return levelsIn(scratch, takePrefixed(values), greatest, count);
    throw new BodkinError('unsupported', `Parquet levels in the ${encoding} encoding cannot be read.`);
  };
  const repetition = takeLevels(leaf.repeated, first.repetition_level_encoding);
  return {
    repetition,
    definition: takeLevels(leaf.defined, first.definition_level_encoding),
    encoding: first.encoding,
    values,
  };
}

function levelsIn(scratch: Scope, bytes: Uint8Array, greatest: number, count: number): Uint8Array | undefined {
  if (greatest === 0) return undefined;
  const bits = levelBits(greatest);
  const levels = decodeLevels(scratch, bytes, bits, count);
  if (greatest < 2 ** bits - 1 && levels.some((level) => level > greatest)) {
    throw damaged('a page has a level that its type does not allow');
  }
  return levels;
}

/** How many of the levels from `from` up to `to` equal `level`. With no levels, all do. */
export function countLevel(
  arena: Arena,
  levels: Uint8Array | undefined,
  level: number,
  from: number,
  to: number,
): number {
  return levels ? countEqual(arena, levels.subarray(from, to), level) : to - from;
}
