import type { Address } from '../columns/arena.ts';
import { codedColumn, columnFromValues } from '../columns/build.ts';
import { isWide } from '../columns/codec.ts';
import { type Column, validityOf } from '../columns/column.ts';
import { copyOf } from '../columns/copy.ts';
import { type Entries, rangesOf } from '../columns/entries.ts';
import { Interner, translate } from '../columns/interner.ts';
import { readValues } from '../columns/read.ts';
import type { Scope } from '../columns/scope.ts';
import { sortedDictionary } from '../columns/sort-entries.ts';
import { forEach, returnWith, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { combinations, routine } from '../kernels/routine.ts';
import { type Scalar, variable } from '../kernels/scalar.ts';
import { spanAt } from '../kernels/spans.ts';
import { isLasting } from '../lowering/calls.ts';
import type { Pool } from '../lowering/lowered.ts';
import { itemTask, type TaskContext } from '../scheduling/task.ts';
import type { DataType } from '../types/data-type.ts';
import type { Pools, SpanReader } from './scan/pools.ts';

// A computed text column gets its dictionary in two steps. Each thread first turns the values of its own blocks into
// entries. Then the entries of all threads become one dictionary.

/** An output whose codes point into a pool, which ends with its scan. */
export interface PooledOutput {
  readonly output: number;
  readonly type: DataType;
  readonly pool: Pool;
}

/** The distinct entries that one run made for one output of one piece. */
export interface Interned {
  readonly piece: number;
  readonly output: number;
  readonly entries: Entries;
  /** The first row and the count of rows of each stretch whose codes point into them. */
  readonly stretches: readonly (readonly [number, number])[];
}

/** Visits the code of each row that is present. Those of the others become 0. */
function forEachCode(codes: Scalar, validity: Scalar, rows: Scalar, visit: (code: Scalar, row: Scalar) => void): void {
  forEach(rows, (row, { next }) => {
    when(validity, () =>
      when(arrayAt('u8', validity).get(row).isZero(), () => {
        arrayAt('i32', codes).set(row, 0);
        next();
      }),
    );
    visit(arrayAt('i32', codes).get(row), row);
  });
}

/** Replaces codes by their entries, which `known` has plus one. Gives the first row whose entry is not known. */
const replaceKnown = routine({
  name: 'replaceKnown',
  params: { codes: 'i32', validity: 'i32', rows: 'i32', known: 'i32' },
  result: 'i32',
  write({ codes, validity, rows, known }) {
    forEachCode(codes, validity, rows, (code, row) => {
      const entry = arrayAt('i32', known).get(code);
      when(entry.isZero(), () => returnWith(row));
      arrayAt('i32', codes).set(row, entry.minus(1));
    });
    return rows;
  },
});

/** Lists each code that is not known, once, in 8-byte cells. */
const listUnknown = routine({
  name: 'listUnknown',
  params: { codes: 'i32', validity: 'i32', rows: 'i32', known: 'i32', cells: 'i32' },
  result: 'i32',
  write({ codes, validity, rows, known, cells }) {
    const count = variable(0);
    forEachCode(codes, validity, rows, (code) => {
      const entry = arrayAt('i32', known).get(code);
      arrayAt('i64', cells).set(count, code.to('i64'));
      count.advance(entry.isZero());
      arrayAt('i32', known).set(code, entry.plus(entry.isZero()));
    });
    return count;
  },
});

const splitSpans = routine({
  name: 'splitSpans',
  params: { spans: 'i32', count: 'i32', starts: 'i32', ends: 'i32' },
  write({ spans, count, starts, ends }) {
    forEach(count, (index) => {
      const { start, end } = spanAt(spans, index);
      arrayAt('i32', starts).set(index, start);
      arrayAt('i32', ends).set(index, end);
    });
  },
});

const setKnown = routine({
  name: 'setKnown',
  params: { cells: 'i32', count: 'i32', entries: 'i32', known: 'i32' },
  variants: combinations(['learn', 'forget']),
  write({ cells, count, entries, known }, change) {
    forEach(count, (index) => {
      const code = arrayAt('i64', cells).get(index).to('i32');
      arrayAt('i32', known).set(code, change === 'learn' ? arrayAt('i32', entries).get(index).plus(1) : 0);
    });
  },
});

export class OutputInterner {
  readonly output: number;
  readonly #piece: number;
  readonly #scope: Scope;
  readonly #scratch: Scope;
  readonly #interner: Interner;
  readonly #readSpans: SpanReader;
  readonly #isLasting: boolean;
  /** For each code of the pool, its entry plus one, or 0. */
  readonly #known: Address;
  readonly #stretches: [number, number][] = [];

  constructor(piece: number, { output, pool }: PooledOutput, pools: Pools, { scope, scratch }: TaskContext) {
    this.output = output;
    this.#piece = piece;
    this.#scope = scope;
    this.#scratch = scratch.child();
    this.#interner = new Interner(this.#scratch);
    this.#readSpans = pools.spanReaderOf(pool);
    this.#isLasting = isLasting(pool);
    this.#known = this.#scratch.array(Uint8Array, pool.size * Int32Array.BYTES_PER_ELEMENT).fill(0).byteOffset;
  }

  /** Replaces a block's codes into the pool by positions among the entries. */
  add(data: Address, validity: Address, firstRow: number, rows: number): void {
    const { arena } = this.#scratch;
    const known = this.#known;
    this.#stretches.push([firstRow, rows]);
    const done = replaceKnown(arena)({ codes: data, validity, rows, known });
    if (done === rows) return;
    const rest = {
      codes: data + done * Int32Array.BYTES_PER_ELEMENT,
      validity: validity && validity + done,
      rows: rows - done,
      known,
    };
    this.#scratch.briefly((brief) => {
      const cells = brief.array(BigInt64Array, rest.rows).byteOffset;
      const count = listUnknown(arena)({ ...rest, cells });
      const [spans, entries] = [brief.array(BigInt64Array, count).byteOffset, brief.array(Int32Array, count)];
      const [starts, ends] = [brief.array(Uint32Array, count), brief.array(Uint32Array, count)];
      this.#readSpans(cells, count, spans);
      splitSpans(arena)({ spans, count, starts: starts.byteOffset, ends: ends.byteOffset });
      this.#interner.add({ bytes: arena.view(Uint8Array, 0, 0), starts, ends }, undefined, entries);
      const learned = { cells, count, entries: entries.byteOffset, known };
      setKnown(arena, 'learn')(learned);
      replaceKnown(arena)(rest);
      if (!this.#isLasting) setKnown(arena, 'forget')(learned);
    });
  }

  finish(): Interned {
    const { offsets, bytes } = this.#interner.finish();
    const entries = { offsets: copyOf(this.#scope, offsets), bytes: copyOf(this.#scope, bytes) };
    this.#scratch.release();
    return { piece: this.#piece, output: this.output, entries, stretches: this.#stretches };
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
  ({ type, column, rows, interned }, { arena, scope, scratch }) =>
    scratch.briefly((brief) => {
      const interner = new Interner(brief);
      const tables = interned.map(({ entries }) => {
        const table = brief.array(Int32Array, entries.offsets.length - 1);
        interner.add(rangesOf(entries), undefined, table);
        for (const array of [entries.offsets, entries.bytes]) scope.free(array.byteOffset);
        return table;
      });
      const { dictionary, ranks } = sortedDictionary(scope, brief, interner.finish());
      const codes = arena.view(Int32Array, column.data, rows);
      for (const [n, table] of tables.entries()) {
        translate(brief, table, ranks);
        for (const [first, count] of interned[n].stretches)
          translate(brief, codes.subarray(first, first + count), table);
      }
      const coded = codedColumn(scope, dictionary, codes, validityOf(arena, column, rows));
      // The numbers may all fit 64 bits after all.
      return isWide(type) ? columnFromValues(scope, type, readValues(arena, type, coded, rows)) : coded;
    }),
);
