import { type Address, ArenaFullError } from '../columns/arena.ts';
import { columnFromCodes, columnFromValues } from '../columns/build.ts';
import { type Codec, codecOf, isWide } from '../columns/codec.ts';
import { type Column, validityOf } from '../columns/column.ts';
import { type Entries, EntriesBuilder, entryAt, joinEntries } from '../columns/entries.ts';
import type { ValueReader } from '../columns/read.ts';
import type { Scope } from '../columns/scope.ts';
import { isLasting } from '../lowering/calls.ts';
import type { Pool } from '../lowering/lowered.ts';
import { itemTask } from '../scheduling/task.ts';
import type { DataType } from '../types/data-type.ts';
import type { Pools } from './scan/pools.ts';

// A computed text column gets its dictionary in two steps. Each thread first turns the values of its own blocks into
// entries. Then the entries of all threads become one dictionary.

/** An output whose codes point into a pool, which only the thread that computed them has. */
export interface PooledOutput {
  readonly output: number;
  readonly type: DataType;
  readonly pool: Pool;
}

/** The entries that one run made for one output of one piece. */
export interface Interned {
  readonly piece: number;
  readonly output: number;
  readonly entries: Entries;
  /** The first row and the count of rows of each stretch whose codes point into them. */
  readonly stretches: readonly (readonly [number, number])[];
}

export class Interner {
  readonly output: number;
  readonly #piece: number;
  readonly #scope: Scope;
  readonly #codec: Codec;
  readonly #read: ValueReader;
  /** For a pool that lasts, each code's entry plus one. */
  readonly #known: Int32Array | undefined;
  readonly #entries = new EntriesBuilder();
  readonly #stretches: [number, number][] = [];

  constructor(piece: number, { output, type, pool }: PooledOutput, pools: Pools, scope: Scope) {
    this.output = output;
    this.#piece = piece;
    this.#scope = scope;
    this.#codec = codecOf(type);
    this.#known = isLasting(pool) ? new Int32Array(pool.size) : undefined;
    this.#read = pools.readerOf(pool, this.#known !== undefined);
  }

  /** Replaces a block's codes into the pool by positions among the entries. */
  add(data: Address, validity: Address, firstRow: number, rows: number): void {
    const codes = this.#scope.arena.view(Int32Array, data, rows);
    const present = validity ? this.#scope.arena.view(Uint8Array, validity, rows) : undefined;
    const known = this.#known;
    for (let row = 0; row < rows; row++) {
      if (present !== undefined && present[row] === 0) continue;
      const code = codes[row];
      if (known !== undefined && known[code] === 0) known[code] = this.#intern(code) + 1;
      codes[row] = known === undefined ? this.#intern(code) : known[code] - 1;
    }
    if (this.#entries.byteLength > this.#scope.arena.capacityBytes - this.#scope.arena.usedBytes)
      throw new ArenaFullError();
    this.#stretches.push([firstRow, rows]);
  }

  /** The entries move to the arena, so that they pass between threads without being copied. */
  finish(): Interned {
    const own = this.#entries.finish();
    const offsets = this.#scope.array(Int32Array, own.offsets.length);
    const bytes = this.#scope.array(Uint8Array, own.bytes.length);
    offsets.set(own.offsets);
    bytes.set(own.bytes);
    return { piece: this.#piece, output: this.output, entries: { offsets, bytes }, stretches: this.#stretches };
  }

  #intern(code: number): number {
    this.#codec.write(this.#read(code), this.#entries);
    return this.#entries.endEntry();
  }
}

/** A column whose int32 codes point into the entries of several runs. */
export interface Unsettled {
  readonly type: DataType;
  readonly column: Column;
  readonly rows: number;
  readonly interned: readonly Interned[];
}

export const SETTLE_COLUMN = itemTask<Unsettled, Column>(
  'settleColumn',
  ({ type, column, rows, interned }, { arena, scope }) => {
    const codes = arena.view(Int32Array, column.data, rows);
    let first = 0;
    for (const { entries, stretches } of interned) {
      if (first > 0)
        for (const [start, count] of stretches) for (let row = start; row < start + count; row++) codes[row] += first;
      first += entries.offsets.length - 1;
    }
    const entries = joinEntries(interned.map((part) => part.entries));
    const validity = validityOf(arena, column, rows);
    if (!isWide(type)) return columnFromCodes(scope, entries, codes, validity);
    // The numbers may all fit 64 bits after all.
    const { decode } = codecOf(type);
    const values = Array.from(codes, (code, row) => (validity?.[row] === 0 ? null : decode(entryAt(entries, code))));
    return columnFromValues(scope, type, values);
  },
);
