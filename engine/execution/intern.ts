import type { Address } from '../columns/arena.ts';
import { codedColumn, columnFromInterned, columnFromValues } from '../columns/build.ts';
import { isWide } from '../columns/codec.ts';
import { BLOCK_ROWS, type Column, type Dictionary, validityOf } from '../columns/column.ts';
import { zero } from '../columns/copy.ts';
import { entriesOf } from '../columns/dictionary.ts';
import { rangesOf } from '../columns/entries.ts';
import { Interner, translate } from '../columns/interner.ts';
import { readValues } from '../columns/read.ts';
import type { Scope } from '../columns/scope.ts';
import { copySpans, dictionaryOfSpans } from '../columns/span-dictionary.ts';
import { scatterValues } from '../kernels/arrays.ts';
import { forEach, forRange, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import { type Scalar, variable } from '../kernels/scalar.ts';
import { SPAN_BYTES } from '../kernels/spans.ts';
import { isLasting } from '../lowering/calls.ts';
import type { Pool } from '../lowering/lowered.ts';
import { itemTask, type TaskContext } from '../scheduling/task.ts';
import type { DataType } from '../types/data-type.ts';
import { listByFlag } from './scan/call-routines.ts';
import { type PoolPart, readSpans } from './scan/pools.ts';
import type { Block } from './scan/scan.ts';

// A computed text column is written as codes into a pool, and gets its dictionary when all its rows are there.

/** An output whose codes point into a pool. */
export interface PooledOutput {
  readonly output: number;
  readonly type: DataType;
  readonly pool: Pool;
}

/** What keeps the values of one output of one piece past the scan. */
export type KeptValues = { readonly piece: number; readonly output: number } & (
  | { readonly kind: 'pool'; readonly parts: readonly PoolPart[] }
  /** The value of each row of a block, laid out as a dictionary is. */
  | { readonly kind: 'block'; readonly firstRow: number; readonly values: Dictionary }
);

/** Gives a null row the code -1, and so no span. */
const codesOrNone = routine({
  name: 'codesOrNone',
  params: { data: 'i32', validity: 'i32', rows: 'i32', codes: 'i32', spans: 'i32' },
  write({ data, validity, rows, codes, spans }) {
    forEach(rows, (row) => {
      const code = variable(arrayAt('i32', data).get(row));
      when(validity, () => code.set(code.or(arrayAt('u8', validity).get(row).minus(1))));
      arrayAt('i32', codes).set(row, code);
      arrayAt('i64', spans).set(row, 0);
    });
  },
});

/** Keeps what the codes that each block of a piece writes to an output stand for. */
export function valueKeeper(
  { output, pool }: PooledOutput,
  { piece, runner }: Block,
  { arena, scope, scratch }: TaskContext,
): (block: Block, data: Address, validity: Address) => KeptValues[] {
  const parts = runner.pools.partsOf(pool);
  if (isLasting(pool)) {
    runner.memo.keep();
    const unsent: KeptValues[] = [{ kind: 'pool', piece, output, parts }];
    return () => unsent.splice(0);
  }
  return ({ rows, rowsBefore }, data, validity) =>
    scratch.briefly((brief) => {
      const [codes, spans] = [brief.array(Int32Array, rows).byteOffset, brief.allocate(rows * SPAN_BYTES)];
      codesOrNone(arena)({ data, validity, rows, codes, spans });
      readSpans(arena, parts, codes, rows, spans);
      return [{ kind: 'block', piece, output, firstRow: rowsBefore, values: copySpans(scope, spans, rows) }];
    });
}

/** A column of int32 codes, with what was kept of their values. */
export interface Unsettled {
  readonly type: DataType;
  readonly column: Column;
  readonly rows: number;
  readonly kept: readonly KeptValues[];
}

export const SETTLE_COLUMN = itemTask<Unsettled, Column>('settleColumn', ({ type, column, rows, kept }, context) =>
  context.scratch.briefly((scratch) => {
    const { arena, scope } = context;
    const [codes, validity] = [arena.view(Int32Array, column.data, rows), validityOf(arena, column, rows)];
    const coded =
      kept[0].kind === 'pool'
        ? columnFromPool(scope, scratch, kept[0].parts, codes, validity)
        : columnFromBlocks(scope, scratch, kept, codes, validity);
    // The numbers may all fit 64 bits after all.
    return isWide(type) ? columnFromValues(scope, type, readValues(arena, type, coded, rows)) : coded;
  }),
);

function columnFromBlocks(
  scope: Scope,
  scratch: Scope,
  kept: readonly KeptValues[],
  codes: Int32Array,
  validity?: Uint8Array,
): Column {
  const interner = new Interner(scratch);
  for (const { firstRow, values } of kept.filter((each) => each.kind === 'block')) {
    const end = firstRow + values.size;
    interner.add(
      rangesOf(entriesOf(scope.arena, values)),
      validity?.subarray(firstRow, end),
      codes.subarray(firstRow, end),
    );
    scope.free(values.address);
  }
  return columnFromInterned(scope, interner.finish(), codes, validity);
}

/** The code of a null row becomes 0. */
const markUsed = routine({
  name: 'markUsed',
  params: { codes: 'i32', validity: 'i32', from: 'i32', to: 'i32', used: 'i32' },
  write({ codes, validity, from, to, used }) {
    const mark = (row: Scalar): void => arrayAt('u8', used).set(arrayAt('i32', codes).get(row), 1);
    const markIfPresent = (row: Scalar): void =>
      when(
        arrayAt('u8', validity).get(row),
        () => mark(row),
        () => arrayAt('i32', codes).set(row, 0),
      );
    when(
      validity,
      () => forRange(from, to, 1, markIfPresent),
      () => forRange(from, to, 1, mark),
    );
  },
});

/** The values are read in the pool's order, which is that of memory, and often their own. */
export function columnFromPool(
  scope: Scope,
  scratch: Scope,
  parts: readonly PoolPart[],
  codes: Int32Array,
  validity?: Uint8Array,
): Column {
  const { arena } = scope;
  const size = parts.reduce((sum, part) => sum + part.size, 1);
  const used = zero(arena, scratch.array(Uint8Array, size)).byteOffset;
  for (let from = 0; from < codes.length; from += BLOCK_ROWS) {
    const to = Math.min(codes.length, from + BLOCK_ROWS);
    markUsed(arena)({ codes: codes.byteOffset, validity: validity?.byteOffset ?? 0, from, to, used });
  }
  const list = scratch.array(Int32Array, Math.min(size, codes.length)).byteOffset;
  const count = listByFlag(arena, 'set')({ flags: used, first: 0, count: size, list });
  const spans = scratch.allocate(count * SPAN_BYTES);
  readSpans(arena, parts, list, count, spans);
  const { dictionary, codes: values } = dictionaryOfSpans(scope, scratch, spans, count);
  const table = scratch.array(Int32Array, size);
  table[0] = 0;
  scatterValues(arena, 'i32')({ from: values.byteOffset, rows: list, count, to: table.byteOffset });
  translate(scratch, codes, table);
  return codedColumn(scope, dictionary, codes, validity);
}
