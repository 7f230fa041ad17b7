import { BLOCK_ROWS, blockCount, type Column, columnOf, dataOf, ownersOf, type Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { SegmentSource, TableSource } from '../columns/table-source.ts';
import { concatSegments } from '../execution/concat.ts';
import { encodeAfresh } from '../execution/encode-afresh.ts';
import { gather } from '../execution/gathering/gather.ts';
import { Recent } from '../kernels/recent.ts';
import type { Execution } from '../scheduling/execution.ts';
import { type Work, waitFor } from '../scheduling/task.ts';
import type { Field } from '../types/data-type.ts';
import type { ColumnCache } from './column-cache.ts';
import type { RowFilter } from './row-filter.ts';

const MAX_SEGMENT_ROWS = 16 * BLOCK_ROWS;
/** A small arena gets a row in a segment for so many of its bytes. */
const ARENA_BYTES_PER_ROW = 1024;
const REMEMBERED_SEGMENTS = 16_384;
/** Dictionaries up to this size are shared between segments, which one kernel can then scan. */
const SHARED_DICTIONARY_BYTES = 4096;

/** What is remembered of the rows that pass one filter in one segment. */
interface Selection {
  /** Also their positions' group in the cache. */
  readonly id: string;
  rows?: number;
}

/** Some of a selection's rows. */
interface Share {
  readonly source: SegmentSource;
  readonly selection: Selection;
  readonly from: number;
  readonly rows: number;
}

/**
 * Makes tables of the rows that pass a filter. These are copies, cut into segments and encoded as if there were no
 * other rows, so nothing that a query does or reports can depend on the rest. The column cache keeps them.
 */
export class FilteredTables {
  readonly #cache: ColumnCache;
  readonly #selections = new Recent<string, Selection>(REMEMBERED_SEGMENTS);

  constructor(cache: ColumnCache) {
    this.#cache = cache;
  }

  /** The table can be read while `execution` lasts. */
  async open(
    { fields, segments, lineage, remote }: TableSource,
    filter: RowFilter,
    execution: Execution,
  ): Promise<TableSource> {
    if (remote) return { fields, segments, remote: { ...remote, filter } };
    const reader = new FilteredReader(fields, filter, this.#cache, execution);
    const size = execution.runtime.arena.capacityBytes / ARENA_BYTES_PER_ROW;
    const segmentRows = Math.min(MAX_SEGMENT_ROWS, blockCount(size) * BLOCK_ROWS);
    const groups: Share[][] = [];
    let room = 0;
    for (const source of segments) {
      const select = (): Selection => ({ id: crypto.randomUUID() });
      const selection = source.id ? this.#selections.get(`${source.id} ${filter.key}`, select) : select();
      selection.rows ??= await reader.count(source, selection);
      for (let from = 0; from < selection.rows; ) {
        if (room === 0) groups.push([]);
        room ||= segmentRows;
        const rows = Math.min(room, selection.rows - from);
        groups.at(-1)?.push({ source, selection, from, rows });
        [from, room] = [from + rows, room - rows];
      }
    }
    return {
      fields,
      segments: groups.map((shares) => reader.segmentOf(shares)),
      lineage: lineage && `${lineage} ${filter.key}`,
    };
  }
}

/** One request's reading of a filtered table. */
class FilteredReader {
  readonly #fields: readonly Field[];
  readonly #filter: RowFilter;
  readonly #cache: ColumnCache;
  readonly #execution: Execution;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(fields: readonly Field[], filter: RowFilter, cache: ColumnCache, execution: Execution) {
    this.#fields = fields;
    this.#filter = filter;
    this.#cache = cache;
    this.#execution = execution;
  }

  async count(source: SegmentSource, selection: Selection): Promise<number> {
    return (await this.#inTurn((execution) => this.#positions(source, selection, execution))).rows;
  }

  segmentOf(shares: readonly Share[]): SegmentSource {
    const id = shares.map(({ selection, from, rows }) => `${selection.id}:${from}+${rows}`).join();
    return {
      id,
      rows: shares.reduce((sum, { rows }) => sum + rows, 0),
      encoding: () => undefined,
      byteLength: (indexes) =>
        shares.reduce((sum, { source, rows }) => sum + (source.byteLength(indexes) * rows) / source.rows, 0),
      resident: (indexes, scope) => this.#cache.takeAll(id, 0, indexes, scope),
      load: async (indexes, scope) => ({
        columns: await this.#inTurn((execution) => this.#load(id, shares, indexes, execution, scope)),
        // What was fetched would tell the size of the whole table.
        bytesLoaded: 0,
      }),
    };
  }

  /** One piece of work at a time, so that one unfiltered segment is in memory. None counts in the query's stats. */
  #inTurn<Result>(work: (execution: Execution) => Work<Result>): Promise<Result> {
    const result = this.#turn.then(async () => {
      const execution = this.#execution.aside();
      try {
        return await execution.run(work(execution));
      } finally {
        execution.close();
      }
    });
    this.#turn = result.catch(() => {});
    return result;
  }

  *#positions(
    source: SegmentSource,
    selection: Selection,
    execution: Execution,
    scope = execution.scope,
  ): Work<{ rows: number; column: Column }> {
    const [cached] = this.#cache.takeAll(selection.id, 0, [0], scope) ?? [];
    if (cached && selection.rows) return { rows: selection.rows, column: cached };
    const selected = yield* this.#filter.select(this.#fields, source, execution, scope);
    if (selected.rows > 0) this.#cache.add(selection.id, 0, selected.column, selected.rows);
    return selected;
  }

  *#load(
    id: string,
    shares: readonly Share[],
    indexes: readonly number[],
    execution: Execution,
    scope: Scope,
  ): Work<Column[]> {
    const cached = yield* waitFor(this.#cache.takeEach(id, 0, indexes, scope));
    const missing = indexes.filter((_, at) => !cached[at]);
    if (missing.length === 0) return cached as Column[];
    const types = missing.map((index) => this.#fields[index].type);
    const parts: Segment[] = [];
    for (const share of shares) {
      const working = execution.scope.child();
      parts.push(yield* encodeAfresh(types, yield* this.#gather(share, missing, execution, working), execution.scope));
      working.release();
    }
    const { rows, columns } =
      parts.length > 1
        ? yield* encodeAfresh(types, yield* concatSegments(types, parts, execution), execution.scope)
        : parts[0];
    const kept = columns.map((column, at) => this.#keep(id, missing[at], column, rows, execution.scope));
    scope.hold(ownersOf([{ rows, columns: kept }]));
    return indexes.map((index, at) => cached[at] ?? kept[missing.indexOf(index)]);
  }

  *#gather(share: Share, indexes: readonly number[], execution: Execution, scope: Scope): Work<Segment> {
    const { source, selection, from, rows } = share;
    const { column } = yield* this.#positions(source, selection, execution, scope);
    const positions = scope.array(Int32Array, rows);
    positions.set((dataOf(scope.arena, column, from + rows) as Int32Array).subarray(from));
    const columns = source.resident(indexes, scope) ?? (yield* waitFor(source.load(indexes, scope))).columns;
    return yield* gather({ rows: source.rows, columns }, positions, scope);
  }

  #keep(id: string, index: number, built: Column, rows: number, scope: Scope): Column {
    const own = built.dictionary;
    const isSmall = own && own.byteLength <= SHARED_DICTIONARY_BYTES;
    const digest = isSmall ? `${own.size} ${scope.arena.view(Uint8Array, own.address, own.byteLength)}` : undefined;
    const dictionary = digest && this.#cache.takeDictionary(digest, scope);
    const column = dictionary ? columnOf({ ...built, dictionary }) : built;
    this.#cache.add(id, index, column, rows, digest);
    return column;
  }
}
