import type { Scope } from '../../columns/scope.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import type { Codec } from '../compression/codecs.ts';
import { damaged, decodingColumn } from '../input/faults.ts';
import { withScratch } from '../input/file-table.ts';
import { Budget } from '../input/limits.ts';
import type { Extent, RangedFile } from '../input/ranged-file.ts';
import { countLevel, countOf, openPage, readPageHeader } from './page.ts';
import type { Leaf } from './schema.ts';
import { cursorOver, takeBytes } from './thrift.ts';

/** One leaf of one row group. */
export interface Chunk extends Extent {
  readonly leaf: Leaf;
  readonly codec: Codec | undefined;
  readonly levels: number;
  readonly rows: number;
  /** Roughly the size of its raw data. */
  readonly bytes: number;
  /** Found when a part of the chunk is first needed. */
  pages?: readonly Page[];
}

/** A page with its header. `rows` counts those that start in it. */
export interface Page extends Extent {
  readonly isDictionary: boolean;
  readonly levels: number;
  readonly rows: number;
}

/** Some of a chunk's pages, and where the wanted rows lie among the rows that start in them. */
export interface PageChoice {
  readonly extents: readonly Extent[];
  readonly levels: number;
  readonly rows: number;
  readonly from: number;
  readonly to: number;
}

const WINDOW_BYTES = 4 * 2 ** 20;

/** A header is not read this close to the end of a window, which might cut it. */
const HEADER_ROOM_BYTES = 256 * 2 ** 10;

interface Window extends Extent {
  readonly address: number;
  readonly chunk: Chunk;
  readonly levelsLeft: number;
}

/** Lists the pages that lie wholly in a window. Those of a list are opened, since only their levels show the rows. */
export const listParquetPages = itemTask(
  'listParquetPages',
  ({ address, offset, length, chunk, levelsLeft }: Window, { arena, scratch }) =>
    decodingColumn(chunk.leaf.path[0], () => {
      const cursor = cursorOver(arena.view(Uint8Array, address, length));
      const isLast = offset + length === chunk.offset + chunk.length;
      const pages: Page[] = [];
      for (let left = levelsLeft; left > 0 && (isLast || cursor.offset + HEADER_ROOM_BYTES < length); ) {
        const start = cursor.offset;
        const header = readPageHeader(cursor);
        if (!isLast && cursor.offset + header.compressed_page_size > length) break;
        const stored = takeBytes(cursor, header.compressed_page_size);
        const isDictionary = header.type === 'DICTIONARY_PAGE';
        const levels = isDictionary ? 0 : countOf(header);
        const rows = scratch.briefly((brief) => {
          const isList = chunk.leaf.repeated > 0 && levels > 0;
          const page = isList ? openPage(chunk.leaf, chunk.codec, header, stored, new Budget(arena), brief) : undefined;
          return countLevel(arena, page?.repetition, 0, 0, levels);
        });
        pages.push({ offset: offset + start, length: cursor.offset - start, isDictionary, levels, rows });
        left -= levels;
      }
      return pages;
    }),
);

function* listPages(file: RangedFile, chunk: Chunk, scope: Scope): Work<Page[]> {
  const pages: Page[] = [];
  let [offset, levelsLeft, size] = [chunk.offset, chunk.levels, WINDOW_BYTES];
  while (levelsLeft > 0) {
    const length = Math.min(size, chunk.offset + chunk.length - offset);
    const [found] = yield* withScratch(scope, function* (scratch) {
      const [address] = yield* file.load([{ offset, length }], scratch);
      const cost = chunk.leaf.repeated > 0 ? length * 8 : 0;
      return yield* performEach(listParquetPages, [{ address, offset, length, chunk, levelsLeft }], { cost, scope });
    });
    if (found.length === 0) size *= 2;
    for (const page of found) {
      pages.push(page);
      offset += page.length;
      levelsLeft -= page.levels;
    }
  }
  if (levelsLeft < 0 || total(pages, 'rows') !== chunk.rows)
    throw damaged('a column chunk does not hold the rows that it declares');
  return pages;
}

/** The pages that hold a chunk's rows from `from` up to `to`. */
export function* choosePages(file: RangedFile, chunk: Chunk, from: number, to: number, scope: Scope): Work<PageChoice> {
  if (to - from === chunk.rows) return { extents: [chunk], levels: chunk.levels, rows: chunk.rows, from, to };
  const pages = chunk.pages ?? (yield* listPages(file, chunk, scope));
  chunk.pages = pages;
  // A list may go on in the page where the next row starts.
  const lastRow = chunk.leaf.repeated > 0 ? to : to - 1;
  const chosen: Page[] = [];
  let [skipped, seen] = [0, 0];
  for (const page of pages) {
    if (seen > lastRow) break;
    seen += page.rows;
    if (page.isDictionary || seen > from) chosen.push(page);
    else skipped = seen;
  }
  return {
    extents: chosen,
    levels: total(chosen, 'levels'),
    rows: total(chosen, 'rows'),
    from: from - skipped,
    to: to - skipped,
  };
}

function total(pages: readonly Page[], count: 'levels' | 'rows'): number {
  return pages.reduce((sum, page) => sum + page[count], 0);
}
