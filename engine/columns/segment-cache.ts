import type { Arena } from './arena.ts';
import { ownersOf, type Segment } from './column.ts';
import type { Scope } from './scope.ts';
import { SizedCache } from './sized-cache.ts';

/** What an entry and each of its columns take outside the arena, roughly. */
const OVERHEAD_BYTES = 512;

interface Computed {
  readonly segments: readonly Segment[];
}

/** What a view has computed from so many consecutive rows of a table. */
export interface Kept extends Computed {
  readonly inputRows: number;
}

/** Computed rows that stay in the arena between queries. Those take their own references, so eviction harms none. */
export class SegmentCache<Entry extends Computed> extends SizedCache<Entry> {
  readonly #arena: Arena;
  readonly #onGrowth: () => void;

  constructor(arena: Arena, onGrowth: () => void) {
    super(0, ({ segments }) => arena.release(ownersOf(segments)));
    this.#arena = arena;
    this.#onGrowth = onGrowth;
  }

  /** The entry, with its segments held by `scope`. */
  take(key: string, scope: Scope): Entry | undefined {
    const entry = this.get(key);
    if (entry) scope.hold(ownersOf(entry.segments));
    return entry;
  }

  add(key: string, entry: Entry): void {
    this.#arena.retain(ownersOf(entry.segments));
    this.#arena.exempt(ownersOf(entry.segments));
    this.set(key, entry, OVERHEAD_BYTES + this.sizeOf(entry.segments));
    this.#onGrowth();
  }

  /** All that the segments keep alive: a few rows may be a slice of a long column. */
  sizeOf(segments: readonly Segment[]): number {
    let bytes = segments.reduce((sum, { columns }) => sum + columns.length * OVERHEAD_BYTES, 0);
    for (const address of new Set(ownersOf(segments))) bytes += this.#arena.sizeOf(address);
    return bytes;
  }
}
