import { type Column, ownersOf, type Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { SegmentSource } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import { concatSegments } from '../execution/concat.ts';
import { joinBytes } from '../formats/bytes.ts';
import type { ReadOptions } from '../formats/read.ts';
import { Execution } from '../scheduling/execution.ts';
import type { Field } from '../types/data-type.ts';
import { backOff } from './guarded-store.ts';
import type { Content, Manifest, StoredSegment } from './manifest.ts';
import { imageOf, partsOf, type SegmentImage } from './segment-image.ts';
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
  readonly #unlisted = new Set<string>();
  readonly #written = new Set<string>();
  /** By id, what keeps the columns of a prepared segment until it is stored. */
  readonly #holds = new Map<string, Scope>();
  /** By their first columns, the ids of segments that began to be stored before they were whole. */
  readonly #begun = new Map<Column, string>();
  /** Resolvers of columns that such segments wait for. */
  readonly #awaited: ((parts: Uint8Array[] | undefined) => void)[][] = [];
  readonly #writes: Promise<unknown>[] = [];
  /** Apart, since a write that waited for one of these would hold up the columns that it waits for. */
  readonly #earlyWrites: Promise<unknown>[] = [];
  #writingBytes = 0;

  constructor(table: StoredTable, execution: Execution) {
    this.#table = table;
    this.#execution = execution;
  }

  /** Holds a segment until it is written, and caches its columns if there is room. */
  async prepare(segment: Segment): Promise<SegmentImage> {
    const hold = this.#execution.scope.child();
    hold.hold(ownersOf([segment]));
    const image = await imageOf(hold.arena, segment, this.#begun.get(segment.columns[0]));
    this.#holds.set(image.segment.id, hold);
    this.#unlisted.add(image.segment.id);
    this.#table.cacheWritten(image, hold);
    return image;
  }

  /** Stores a segment a column at a time, if the store can. It must then be prepared and written as it is. */
  readonly storeEarly: ReadOptions['onSegment'] = (rows, columnCount) => {
    const { direct } = this.#table.storage.store;
    if (!direct) return undefined;
    const [id, hold] = [crypto.randomUUID(), this.#execution.scope.child()];
    const resolvers: ((parts: Uint8Array[] | undefined) => void)[] = [];
    const sections = Array.from(
      { length: columnCount },
      () => new Promise<Uint8Array[] | undefined>((resolve) => resolvers.push(resolve)),
    );
    this.#awaited.push(resolvers);
    this.#unlisted.add(id);
    const writing = this.#start(id, (key) => direct.createFrom(key, sections));
    this.#earlyWrites.push(writing);
    // A write that fails ends early, and columns go on coming.
    void Promise.allSettled([writing, ...sections]).then(() => hold.release());
    return (column) => {
      if (resolvers.length === columnCount) this.#begun.set(column, id);
      hold.hold(column.owners);
      resolvers.shift()?.(partsOf(hold.arena, column, rows));
    };
  };

  /** Starts to store a prepared segment, once those before leave room for it. Reading the next goes on meanwhile. */
  async write({ segment, parts }: SegmentImage): Promise<StoredSegment> {
    const { store, segmentBytes } = this.#table.storage;
    const { id, byteLength } = segment;
    const release = (): void => this.#holds.get(id)?.release();
    if (this.#written.has(id)) {
      if ([...this.#begun.values()].includes(id)) release();
      return segment;
    }
    if (this.#writingBytes + byteLength > segmentBytes / 2) await this.#stored(this.#writes);
    this.#writingBytes += byteLength;
    const { direct } = store;
    const writing = this.#start(id, (key) =>
      direct ? direct.createFrom(key, [parts]).finally(release) : store.create(key, joinBytes(parts)),
    );
    this.#writes.push(writing);
    if (!direct) release();
    return segment;
  }

  #start(id: string, create: (key: string) => Promise<boolean>): Promise<boolean> {
    this.#written.add(id);
    const writing = create(this.#table.log.keys.segments + id);
    // Its failure is raised by whatever waits for it next.
    writing.catch(() => {});
    return writing;
  }

  /** Waits until all that was written is in the store. */
  stored(): Promise<void> {
    return this.#stored([...this.#writes, ...this.#earlyWrites]);
  }

  async #stored(writes: readonly Promise<unknown>[]): Promise<void> {
    await Promise.all(writes);
    this.#writingBytes = 0;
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
      const offered = content.segments.filter(({ id }) => this.#unlisted.delete(id));
      const manifest = await log.commit(newest, content);
      if (manifest) return manifest;
      for (const { id } of offered) this.#unlisted.add(id);
      await backOff(attempt - 1);
    }
    throw new BodkinError('overloaded', 'Too many writers are changing this table at once. Nothing was changed.');
  }

  /** Never fails: a sweep removes what could not be deleted. */
  async end(): Promise<void> {
    const { store, cache } = this.#table.storage;
    for (const resolve of this.#awaited.flat()) resolve(undefined);
    await Promise.allSettled([...this.#writes, ...this.#earlyWrites]);
    const ids = [...this.#unlisted];
    for (const id of ids) cache.forget(id);
    const written = ids.filter((id) => this.#written.has(id));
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
