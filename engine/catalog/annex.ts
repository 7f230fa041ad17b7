import { type Address, Arena, ArenaFullError } from '../columns/arena.ts';
import { type Column, columnOf, type Dictionary } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { Execution } from '../scheduling/execution.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import { itemTask, performEach } from '../scheduling/task.ts';
import { columnBytes, partBytes, ROW_PARTS } from './segment-image.ts';

/** A column, with its place in the cache. */
export interface Cached {
  readonly group: string;
  readonly slot: number;
  readonly column: Column;
  readonly rows: number;
  /** Names its dictionary, if that may be shared. */
  readonly digest: string | undefined;
  /** When it was last used, by the cache's count of uses. */
  usedAt: number;
}

/** Its column's addresses are those of `arena`. */
export interface Annexed extends Cached {
  readonly arena: Arena;
}

interface Copy {
  readonly source: Uint8Array;
  readonly target: Address;
}

export const COPY_IN = itemTask<Copy, void>('copyIn', ({ source, target }, { arena }) =>
  arena.view(Uint8Array, target, source.length).set(source),
);

/** Roughly the nanoseconds that copying a byte takes. */
const BYTE_COST = 0.1;
/** Shared memory is copied a word at a time only where both sides are aligned. */
const PART_ALIGNMENT = 8;
const PART_PADDING = ROW_PARTS.length * PART_ALIGNMENT;

/**
 * The memory that a runtime may use beyond its own arena, which ends at 4 GiB. Columns that leave the cache stay here, in
 * further arenas, and threads copy them back for as long as a query reads them.
 */
export class Annex {
  readonly #runtime: Runtime;
  /** Each is created when the ones before it are full, with the owner of its allocations. */
  readonly #owners = new Map<Arena, Address>();
  readonly #groups = new Map<string, Map<number, Annexed>>();
  readonly #oldestFirst = new Set<Annexed>();
  #unclaimedBytes: number;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#unclaimedBytes = runtime.spareBytes;
  }

  get usedBytes(): number {
    return [...this.#owners.keys()].reduce((bytes, arena) => bytes + arena.usedBytes, 0);
  }

  get freeBytes(): number {
    return this.#runtime.spareBytes - this.usedBytes;
  }

  find(group: string, slot: number): Annexed | undefined {
    return this.#groups.get(group)?.get(slot);
  }

  /** Keeps a copy of a column of the runtime's arena, in place of those that were last used before `lastUse`. */
  add(cached: Cached, lastUse: number): void {
    if (this.#runtime.spareBytes === 0) return;
    const known = this.find(cached.group, cached.slot);
    if (known) this.#oldestFirst.delete(known);
    const entry = known ?? this.#copyOf(cached, lastUse);
    if (!entry) return;
    entry.usedAt = cached.usedAt;
    this.#groups.set(entry.group, (this.#groups.get(entry.group) ?? new Map()).set(entry.slot, entry));
    this.#oldestFirst.add(entry);
  }

  /** Copies columns into `scope`, but for the dictionaries that are known there. */
  async copyIn(
    entries: readonly Annexed[],
    dictionaries: readonly (Dictionary | undefined)[],
    scope: Scope,
  ): Promise<Column[]> {
    const copies: Copy[] = [];
    const columns = entries.map((entry, at) =>
      moved(entry, entry.arena, dictionaries[at], (source) => {
        const target = scope.allocate(source.length);
        copies.push({ source, target });
        return target;
      }),
    );
    const cost = BYTE_COST * copies.reduce((bytes, { source }) => bytes + source.length, 0);
    const execution = new Execution(this.#runtime, undefined, undefined, scope.child());
    for (const { arena, column } of entries) arena.retain([column.data]);
    try {
      await execution.run(performEach(COPY_IN, copies, { cost, scope }));
      return columns;
    } finally {
      for (const { arena, column } of entries) arena.release([column.data]);
      execution.close();
    }
  }

  remove(entry: Annexed | undefined): void {
    if (!entry) return;
    const slots = this.#groups.get(entry.group);
    slots?.delete(entry.slot);
    if (!slots?.size) this.#groups.delete(entry.group);
    this.#oldestFirst.delete(entry);
    entry.arena.disown(entry.column.data);
  }

  forget(group: string): void {
    for (const entry of this.#groups.get(group)?.values() ?? []) this.remove(entry);
  }

  /** Its parts share one allocation, which starts with its data. */
  #copyOf(cached: Cached, lastUse: number): Annexed | undefined {
    const place = this.#allocate(columnBytes(cached.column, cached.rows) + PART_PADDING, lastUse);
    if (!place) return undefined;
    const [arena, start] = place;
    let end = start;
    const column = moved(cached, this.#runtime.arena, undefined, (source) => {
      const target = end;
      arena.view(Uint8Array, target, source.length).set(source);
      end += Math.ceil(source.length / PART_ALIGNMENT) * PART_ALIGNMENT;
      return target;
    });
    const { group, slot, rows, digest, usedAt } = cached;
    return { group, slot, column, rows, digest, usedAt, arena };
  }

  #allocate(bytes: number, lastUse: number): [Arena, Address] | undefined {
    for (;;) {
      for (const [arena, owner] of this.#owners) {
        try {
          return [arena, arena.allocate(bytes, owner)];
        } catch (error) {
          if (!(error instanceof ArenaFullError)) throw error;
        }
      }
      const [oldest] = this.#oldestFirst;
      if (this.#unclaimedBytes > bytes) this.#grow();
      else if (oldest && oldest.usedAt < lastUse) this.remove(oldest);
      else return undefined;
    }
  }

  #grow(): void {
    const arena = Arena.create(Math.min(this.#unclaimedBytes, this.#runtime.arena.capacityBytes));
    this.#owners.set(arena, arena.createOwner());
    this.#unclaimedBytes -= arena.capacityBytes;
  }
}

/** The column whose parts are those of one in `from`, each at the address that `place` gives for its bytes. */
function moved(
  { column, rows }: Cached,
  from: Arena,
  known: Dictionary | undefined,
  place: (source: Uint8Array) => Address,
): Column {
  const move = (address: Address, length: number): Address => address && place(from.view(Uint8Array, address, length));
  const [data, validity, zones] = ROW_PARTS.map((part) => move(column[part], partBytes(part, column, rows)));
  const own = column.dictionary;
  const dictionary = known ?? (own && { ...own, address: move(own.address, own.byteLength) });
  return columnOf({ encoding: column.encoding, data, validity, zones, dictionary });
}
