import type { Arena } from '../columns/arena.ts';
import { type Column, type Dictionary, ownersOf, type Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { type Kept, SegmentCache } from '../columns/segment-cache.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { Field } from '../types/data-type.ts';
import { Annex, type Cached } from './annex.ts';
import { columnBytes, rowBytes } from './segment-image.ts';

/** The rest of the arena is for running queries. */
const DEFAULT_SHARE = 0.6;
/** The most of the cache that goes to what views keep, and to results. */
const KEPT_SHARE = 1 / 2;
const RESULT_SHARE = 1 / 16;
const MAX_RESULT_BYTES = 64 * 2 ** 20;
/** What the allocator spends on a column's parts, beyond their bytes. */
export const OVERHEAD_BYTES = 512;
const MAX_ABSENT_GROUPS = 4096;

export interface CachedResult {
  /** Names the versions that it was computed from. */
  readonly revision: string;
  readonly lineages: readonly (string | undefined)[];
  readonly fields: readonly Field[];
  readonly segments: readonly Segment[];
}

interface Entry extends Cached {
  readonly bytes: number;
  readonly shared: SharedDictionary | undefined;
}

interface SharedDictionary {
  readonly digest: string;
  readonly dictionary: Dictionary;
  users: number;
}

/**
 * Loaded columns, of which the least recently used leave first. A group is what is forgotten together, such as a
 * stored segment, and a slot numbers a column in it. Queries take their own references, so eviction never harms one.
 *
 * A column that comes back to a full cache is let in only if its last use was later than that of the oldest one here.
 * So a repeated scan of more than fits keeps a part of itself, where it would otherwise push out what it needs next.
 */
export class ColumnCache {
  /** These take their room from the loaded columns. */
  readonly kept: SegmentCache<Kept>;
  readonly results: SegmentCache<CachedResult>;
  readonly #arena: Arena;
  readonly #annex: Annex;
  readonly #groups = new Map<string, Map<number, Entry>>();
  readonly #oldestFirst = new Set<Entry>();
  readonly #dictionaries = new Map<string, SharedDictionary>();
  /** When the columns that did not fit were last used, by group and slot. */
  readonly #absent = new Map<string, Map<number, number>>();
  readonly #arenaShare: number;
  #uses = 0;
  /** The previous use of the column that last came back. What is older sat out a whole round of the queries. */
  #idleBefore = 0;
  #budget = 0;
  #bytes = 0;

  constructor(runtime: Runtime, arenaShare = DEFAULT_SHARE) {
    const { arena } = runtime;
    this.#annex = new Annex(runtime);
    this.#arena = arena;
    this.#arenaShare = arenaShare;
    this.kept = new SegmentCache(arena, () => this.#trim());
    this.results = new SegmentCache(arena, () => this.#trim());
    this.leaveFree(0);
    arena.reclaim = () => this.#giveWay();
  }

  get usedBytes(): number {
    return this.#bytes + this.kept.usedBytes + this.results.usedBytes;
  }

  /** What it holds beyond the arena. */
  get annexedBytes(): number {
    return this.#annex.usedBytes;
  }

  hasRoomFor(bytes: number): boolean {
    return this.#fits(bytes) || bytes <= this.#annex.freeBytes;
  }

  /** The columns at `firstSlot` plus each index, held by `scope`, if all are here. */
  takeAll(group: string, firstSlot: number, indexes: readonly number[], scope: Scope): Column[] | undefined {
    const slots = this.#groups.get(group);
    const columns: Column[] = [];
    for (const index of indexes) {
      const entry = slots?.get(firstSlot + index);
      if (!entry) return undefined;
      entry.usedAt = ++this.#uses;
      this.#oldestFirst.delete(entry);
      this.#oldestFirst.add(entry);
      columns.push(entry.column);
    }
    scope.hold(ownersOf([{ rows: 0, columns }]));
    return columns;
  }

  /** Each of those columns that is in memory, held by `scope`. Those beyond the arena are copied in. */
  async takeEach(
    group: string,
    firstSlot: number,
    indexes: readonly number[],
    scope: Scope,
  ): Promise<(Column | undefined)[]> {
    const columns = indexes.map((index) => this.takeAll(group, firstSlot, [index], scope)?.[0]);
    const annexed = indexes.flatMap((index, at) =>
      columns[at] ? [] : (this.#annex.find(group, firstSlot + index) ?? []),
    );
    if (annexed.length === 0) return columns;
    const known = (digest?: string): Dictionary | undefined =>
      digest ? this.takeDictionary(digest, scope) : undefined;
    const dictionaries = annexed.map(({ digest }) => known(digest));
    const copies = await this.#annex.copyIn(annexed, dictionaries, scope);
    for (const [at, { slot, rows, digest }] of annexed.entries()) {
      columns[indexes.indexOf(slot - firstSlot)] = copies[at];
      this.add(group, slot, copies[at], rows, digest);
    }
    return indexes.map((index) => columns[indexes.indexOf(index)]);
  }

  /** The dictionary with this digest, held by `scope`. Columns that share one are planned once. */
  takeDictionary(digest: string, scope: Scope): Dictionary | undefined {
    const dictionary = this.#dictionaries.get(digest)?.dictionary;
    if (dictionary) scope.hold([dictionary.address]);
    return dictionary;
  }

  /** `digest` offers the column's dictionary to others. It must then be an allocation of its own. */
  add(group: string, slot: number, column: Column, rows: number, digest?: string): void {
    if (this.#groups.get(group)?.has(slot)) return;
    const [oldest] = this.#oldestFirst;
    const usedAt = this.#absent.get(group)?.get(slot) ?? Infinity;
    if (usedAt < Infinity) this.#idleBefore = usedAt;
    if (oldest && usedAt < oldest.usedAt && !this.#fits(OVERHEAD_BYTES + columnBytes(column, rows))) {
      this.#noteAbsent(group, slot, ++this.#uses);
      this.#annex.add({ group, slot, column, rows, digest, usedAt: this.#uses }, usedAt);
      return;
    }
    this.#annex.remove(this.#annex.find(group, slot));
    const shared = digest && column.dictionary ? this.#share(digest, column.dictionary) : undefined;
    const bytes = OVERHEAD_BYTES + (shared ? rowBytes : columnBytes)(column, rows);
    const entry = { group, slot, column, rows, digest, bytes, shared, usedAt: ++this.#uses };
    this.#arena.retain(column.owners);
    this.#arena.exempt(column.owners);
    this.#groups.set(group, (this.#groups.get(group) ?? new Map()).set(slot, entry));
    this.#oldestFirst.add(entry);
    this.#bytes += bytes;
    this.#trim();
  }

  /** Keeps out of this much of the arena, until it is told another amount. */
  leaveFree(bytes: number): void {
    const { capacityBytes } = this.#arena;
    this.#budget = Math.min(capacityBytes * this.#arenaShare, capacityBytes - bytes);
    this.kept.resize(this.#budget * KEPT_SHARE);
    this.results.resize(Math.min(MAX_RESULT_BYTES, this.#budget * RESULT_SHARE));
    this.#trim();
  }

  forget(group: string): void {
    this.#absent.delete(group);
    this.#annex.forget(group);
    for (const entry of this.#groups.get(group)?.values() ?? []) this.#remove(entry);
  }

  /** Drops what was computed from rows that are gone. */
  forgetLineage(lineage: string): void {
    this.kept.clear((_, key) => key.startsWith(lineage));
    this.results.clear(({ lineages }) => lineages.includes(lineage));
  }

  /** Empties the arena's part. */
  clear(): void {
    this.kept.clear();
    this.results.clear();
    this.#absent.clear();
    for (const entry of this.#oldestFirst) this.#remove(entry);
  }

  #fits(bytes: number): boolean {
    return this.usedBytes + bytes <= this.#budget;
  }

  #trim(): void {
    for (const oldest of this.#oldestFirst) {
      if (this.usedBytes <= this.#budget) break;
      this.#annex.add(oldest, oldest.usedAt);
      this.#evict(oldest);
    }
  }

  /**
   * After idle columns, the newest go first, since the scan that is short of memory is done with those, and may yet
   * need the others.
   */
  *#giveWay(): Iterator<void> {
    for (const idle of [...this.#oldestFirst].filter(({ usedAt }) => usedAt < this.#idleBefore))
      yield this.#evict(idle);
    for (const newest of [...this.#oldestFirst].reverse()) yield this.#evict(newest);
    yield this.clear();
  }

  #evict(entry: Entry): void {
    this.#remove(entry);
    this.#noteAbsent(entry.group, entry.slot, entry.usedAt);
  }

  #noteAbsent(group: string, slot: number, usedAt: number): void {
    if (this.#absent.size >= MAX_ABSENT_GROUPS) this.#absent.clear();
    this.#absent.set(group, (this.#absent.get(group) ?? new Map()).set(slot, usedAt));
  }

  #share(digest: string, dictionary: Dictionary): SharedDictionary | undefined {
    const shared = this.#dictionaries.get(digest) ?? { digest, dictionary, users: 0 };
    if (shared.dictionary.address !== dictionary.address) return undefined;
    if (shared.users++ === 0) this.#bytes += dictionary.byteLength;
    this.#dictionaries.set(digest, shared);
    return shared;
  }

  #remove(entry: Entry): void {
    const slots = this.#groups.get(entry.group);
    slots?.delete(entry.slot);
    if (!slots?.size) this.#groups.delete(entry.group);
    this.#oldestFirst.delete(entry);
    this.#arena.release(entry.column.owners);
    this.#bytes -= entry.bytes;
    if (entry.shared && --entry.shared.users === 0) {
      this.#dictionaries.delete(entry.shared.digest);
      this.#bytes -= entry.shared.dictionary.byteLength;
    }
  }
}
