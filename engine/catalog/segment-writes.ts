import { type Column, ownersOf, type Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { joinBytes } from '../formats/bytes.ts';
import { imageOf, partsOf, type SegmentImage } from './segment-image.ts';
import type { StoredTable } from './stored-table.ts';

/** A segment whose write began before it was whole. */
interface Begun {
  readonly id: string;
  readonly writing: Promise<unknown>;
  /** For each column that is still to come, what hands its parts to the store. */
  readonly awaited: ((parts: Uint8Array[] | undefined) => void)[];
  first?: Column;
}

/** Takes one write's segments from the arena to the store, and holds each for as long as the store reads it. */
export class SegmentWrites {
  /** The ids of the segments that may be in the store. */
  readonly started = new Set<string>();
  readonly #table: StoredTable;
  readonly #scope: Scope;
  /** By id, what holds each prepared segment until it is written. */
  readonly #holds = new Map<string, Scope>();
  readonly #begun: Begun[] = [];
  /** Only of whole segments: waiting for another would hold up the columns that it needs. */
  readonly #writes: Promise<unknown>[] = [];
  #writingBytes = 0;

  constructor(table: StoredTable, scope: Scope) {
    this.#table = table;
    this.#scope = scope;
  }

  /** Stores a segment a column at a time, if the store can. It must then be prepared and written as it is. */
  begin(rows: number, columnCount: number): ((column: Column) => void) | undefined {
    const { direct } = this.#table.storage.store;
    if (!direct) return undefined;
    const [id, hold] = [crypto.randomUUID(), this.#scope.child()];
    const awaited: Begun['awaited'] = [];
    const sections = Array.from(
      { length: columnCount },
      () => new Promise<Uint8Array[] | undefined>((resolve) => awaited.push(resolve)),
    );
    const begun: Begun = { id, awaited, writing: this.#start(id, (key) => direct.createFrom(key, sections)) };
    this.#begun.push(begun);
    // A write that fails ends early, and columns go on coming.
    void Promise.allSettled([begun.writing, ...sections]).then(() => hold.release());
    return (column) => {
      begun.first ??= column;
      hold.hold(column.owners);
      awaited.shift()?.(partsOf(hold.arena, column, rows));
    };
  }

  /** Holds a segment until it is written, and caches its columns if there is room. */
  async prepare(segment: Segment): Promise<SegmentImage> {
    const hold = this.#scope.child();
    hold.hold(ownersOf([segment]));
    const image = await imageOf(
      hold.arena,
      segment,
      this.#begun.find(({ first }) => first && first === segment.columns[0])?.id,
    );
    this.#holds.set(image.segment.id, hold);
    this.#table.cacheWritten(image, hold);
    return image;
  }

  /** Starts to store a prepared segment, once, when those before leave room for it. */
  async write({ segment: { id, byteLength }, parts }: SegmentImage): Promise<void> {
    const { store, segmentBytes } = this.#table.storage;
    const hold = this.#holds.get(id);
    if (!hold) return;
    if (this.#writingBytes + byteLength > segmentBytes / 2) await this.stored();
    this.#holds.delete(id);
    this.#writingBytes += byteLength;
    const create = (key: string): Promise<boolean> => {
      if (store.direct) return store.direct.createFrom(key, [parts]).finally(() => hold.release());
      const bytes = joinBytes(parts);
      hold.release();
      return store.create(key, bytes);
    };
    const begun = this.#begun.find((other) => other.id === id);
    if (begun) hold.release();
    this.#writes.push(begun?.writing ?? this.#start(id, create));
  }

  /** Waits until all that was written is in the store. */
  async stored(): Promise<void> {
    await Promise.all(this.#writes);
    this.#writingBytes = 0;
  }

  /** Gives up the segments that never became whole, and waits for every write to end, whether well or not. */
  async end(): Promise<void> {
    for (const { awaited } of this.#begun) for (const resolve of awaited) resolve(undefined);
    await Promise.allSettled([...this.#writes, ...this.#begun.map(({ writing }) => writing)]);
  }

  #start(id: string, create: (key: string) => Promise<boolean>): Promise<boolean> {
    this.started.add(id);
    const writing = create(this.#table.log.keys.segments + id);
    // Its failure is raised by whatever waits for it next.
    writing.catch(() => {});
    return writing;
  }
}
