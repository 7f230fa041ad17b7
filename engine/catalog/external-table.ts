import type { Column, Encoding } from '../columns/column.ts';
import type { SegmentSource, TableSource } from '../columns/table-source.ts';
import { openTable } from '../formats/read.ts';
import type { TextOptions } from '../formats/text/index.ts';
import type { Field } from '../types/data-type.ts';
import type { ColumnCache } from './column-cache.ts';
import { digestOf } from './digest.ts';
import { type ExternalFile, type FileState, SourceChangedError } from './external-file.ts';
import { columnBytes } from './segment-image.ts';
import type { Session } from './session.ts';

/** What is remembered of one state of a file. It is plain data, so requests can share it. */
interface Outline {
  readonly stamp: string;
  /** A digest of the stamp, which may be shown. */
  readonly revision: string;
  /** Its columns' group in the cache. */
  readonly group: string;
  readonly fields: readonly Field[];
  readonly segments: readonly SegmentOutline[];
}

interface SegmentOutline {
  readonly rows: number;
  readonly encodings: readonly (Encoding | undefined)[];
  readonly sizes: readonly number[];
}

/** A table whose rows stay in a file. Each query asks whether the file changed, and opens it only for a cache miss. */
export class ExternalTable {
  readonly file: ExternalFile;
  readonly #text: TextOptions;
  readonly #cache: ColumnCache;
  #outline: Outline | undefined;

  constructor(file: ExternalFile, text: TextOptions, cache: ColumnCache) {
    this.file = file;
    this.#text = text;
    this.#cache = cache;
  }

  /** The table as the file is now, for as long as the session lasts. */
  async open(session: Session): Promise<{ revision: string; table: TableSource }> {
    const state = await this.file.inspect(session);
    let opening: Promise<TableSource> | undefined;
    let outline = this.#outline;
    if (outline?.stamp !== state.stamp) {
      const group = crypto.randomUUID();
      this.forget();
      opening = this.#read(state, group, session);
      outline = outlineOf(await opening, state.stamp, await digestOf(state.stamp), group, session);
      this.forget();
      this.#outline = outline;
    }
    const known = outline;
    const { group, fields, revision } = known;
    const segments = outline.segments.map(({ rows, encodings, sizes }, position): SegmentSource => {
      const firstSlot = position * fields.length;
      return {
        id: `${group}/${position}`,
        rows,
        encoding: (index) => encodings[index],
        byteLength: (indexes) => indexes.reduce((bytes, index) => bytes + sizes[index], 0),
        resident: (indexes, scope) => this.#cache.takeAll(group, firstSlot, indexes, scope),
        load: async (indexes, scope) => {
          const cached = await this.#cache.takeEach(group, firstSlot, indexes, scope);
          const missing = indexes.filter((_, at) => !cached[at]);
          if (missing.length === 0) return { columns: cached as Column[], bytesLoaded: 0 };
          opening ??= this.#read(state, group, session, known);
          const { columns, bytesLoaded } = await (await opening).segments[position].load(missing, scope);
          for (const [at, index] of missing.entries()) this.#cache.add(group, firstSlot + index, columns[at], rows);
          return { columns: indexes.map((index, at) => cached[at] ?? columns[missing.indexOf(index)]), bytesLoaded };
        },
      };
    });
    return { revision, table: { fields, segments, lineage: group } };
  }

  forget(): void {
    if (!this.#outline) return;
    this.#cache.forget(this.#outline.group);
    this.#cache.forgetLineage(this.#outline.group);
    this.#outline = undefined;
  }

  /** Text is parsed whole when it is opened, so all its columns are cached then. */
  async #read(state: FileState, group: string, session: Session, known?: Outline): Promise<TableSource> {
    const options = session.readOptions({ contentType: state.contentType, text: this.#text });
    const table = await openTable(await state.open(), options, session.execution);
    // A stamp may miss a change, and text is cut otherwise when memory is short. Kernels trust the known sizes.
    if (known && shapeOf(table) !== shapeOf(known)) {
      if (this.#outline === known) this.forget();
      throw new SourceChangedError(this.file.location);
    }
    for (const [position, segment] of table.segments.entries()) {
      for (const [index, column] of residentColumns(table, segment, session).entries()) {
        this.#cache.add(group, position * table.fields.length + index, column, segment.rows);
      }
    }
    return table;
  }
}

function shapeOf({ fields, segments }: Outline | TableSource): string {
  return JSON.stringify([fields, segments.map(({ rows }) => rows)]);
}

function residentColumns(table: TableSource, segment: SegmentSource, session: Session): readonly Column[] {
  return segment.resident([...table.fields.keys()], session.execution.scope) ?? [];
}

function outlineOf(table: TableSource, stamp: string, revision: string, group: string, session: Session): Outline {
  const segments = table.segments.map((segment) => {
    const resident = residentColumns(table, segment, session);
    return {
      rows: segment.rows,
      encodings: table.fields.map((_, index) => segment.encoding(index)),
      sizes: table.fields.map((_, index) =>
        resident[index] ? columnBytes(resident[index], segment.rows) : segment.byteLength([index]),
      ),
    };
  });
  return { stamp, revision, group, fields: table.fields, segments };
}
