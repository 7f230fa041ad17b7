import type { Segment } from '../columns/column.ts';
import type { SegmentSource } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import { concatSegments } from '../execution/concat.ts';
import type { ReadOptions } from '../formats/read.ts';
import { Execution } from '../scheduling/execution.ts';
import type { Field } from '../types/data-type.ts';
import { backOff } from './guarded-store.ts';
import type { Content, Manifest, StoredSegment } from './manifest.ts';
import type { SegmentImage } from './segment-image.ts';
import { SegmentWrites } from './segment-writes.ts';
import type { StoredTable } from './stored-table.ts';
import { UNCOMMITTED_MILLIS } from './sweep.ts';

const MAX_ATTEMPTS = 40;

/** Gives the next version's content, or undefined to commit nothing. It is asked again after each lost race. */
export type Change = (newest: Manifest | undefined, attempt: number) => Promise<Content | undefined>;

/** A write under way: segments that no version lists yet. `end` deletes those that none came to list. */
export class Draft {
  readonly #table: StoredTable;
  readonly #execution: Execution;
  readonly #began = Date.now();
  readonly #writes: SegmentWrites;
  readonly #prepared = new Set<string>();
  /** The segments that a version may list. */
  readonly #listed = new Set<string>();

  constructor(table: StoredTable, execution: Execution) {
    this.#table = table;
    this.#execution = execution;
    this.#writes = new SegmentWrites(table, execution.scope);
  }

  /** For a reader whose segments are all prepared and written as they are. */
  readonly storeEarly: ReadOptions['onSegment'] = (rows, columnCount) => this.#writes.begin(rows, columnCount);

  async prepare(segment: Segment): Promise<SegmentImage> {
    const image = await this.#writes.prepare(segment);
    this.#prepared.add(image.segment.id);
    return image;
  }

  /** Starts to store a prepared segment. Reading the next goes on meanwhile. */
  async write(image: SegmentImage): Promise<StoredSegment> {
    await this.#writes.write(image);
    return image.segment;
  }

  stored(): Promise<void> {
    return this.#writes.stored();
  }

  /** Writes these rows as one segment. */
  async merge(sources: readonly SegmentSource[], fields: readonly Field[]): Promise<StoredSegment> {
    const types = fields.map(({ type }) => type);
    const image = await this.#load(sources, fields.length, async (segments) => {
      const execution = new Execution(this.#execution.runtime);
      try {
        return await this.prepare(await execution.run(concatSegments(types, segments, execution)));
      } finally {
        execution.close();
      }
    });
    return this.write(image);
  }

  /** Gives the version that holds the change; or the newest, if `change` declined. */
  async commit(change: Change): Promise<Manifest | undefined> {
    const { log } = this.#table;
    for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      const newest = await log.newest();
      const content = await change(newest, attempt);
      if (!content) return newest;
      await this.stored();
      if (Date.now() - this.#began > UNCOMMITTED_MILLIS / 2) {
        throw new BodkinError('limit_exceeded', 'A write may take at most 12 hours. Send the rows in parts.');
      }
      // Until the outcome is known, these may be part of the table.
      for (const { id } of content.segments) this.#listed.add(id);
      const manifest = await log.commit(newest, content);
      if (manifest) return manifest;
      this.#listed.clear();
      await backOff(attempt - 1);
    }
    throw new BodkinError('overloaded', 'Too many writers are changing this table at once. Nothing was changed.');
  }

  /** Never fails: a sweep removes what could not be deleted. */
  async end(): Promise<void> {
    const { store, cache } = this.#table.storage;
    await this.#writes.end();
    for (const id of this.#prepared) if (!this.#listed.has(id)) cache.forget(id);
    const written = [...this.#writes.started].filter((id) => !this.#listed.has(id));
    await Promise.allSettled(written.map((id) => store.delete(this.#table.log.keys.segments + id)));
  }

  async #load<Result>(
    sources: readonly SegmentSource[],
    columnCount: number,
    use: (segments: Segment[]) => Promise<Result>,
  ): Promise<Result> {
    const scope = this.#execution.scope.child();
    const indexes = Array.from({ length: columnCount }, (_, index) => index);
    try {
      const load = async (source: SegmentSource): Promise<Segment> => ({
        rows: source.rows,
        columns: (await source.load(indexes, scope)).columns,
      });
      return await use(await Promise.all(sources.map(load)));
    } finally {
      scope.release();
    }
  }
}
