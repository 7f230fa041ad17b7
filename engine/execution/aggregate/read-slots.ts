import type { Address } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { identityOf } from '../../kernels/folds.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import { listBits, listOccupied, mergeBits, mergeCells, unpackSlots } from '../../kernels/slots.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type TaskContext, type Work } from '../../scheduling/task.ts';
import { slotBytes } from './cells.ts';
import { mergeSummaries } from './fold-summaries.ts';
import { type Direct, type SlotPlan, SPARE_SLOTS } from './plan.ts';
import { type Draft, draftOf, writeRows } from './results.ts';

/** Direct slots that were folded. Each copy has the same group at the same place. */
export interface SlotTable {
  readonly plan: SlotPlan;
  readonly copies: readonly Address[];
  readonly slots: number;
}

/** Threads take this many slots at a time, which stay in their caches while every column is written. */
const CHUNK_SLOTS = 8192;
/** Roughly the nanoseconds that merging or writing takes for a cell. */
const CELL_COST = 1.5;

interface Chunked {
  readonly tables: readonly SlotTable[];
  /** For each table, the number of its first chunk. */
  readonly firstChunks: readonly number[];
  /** For each chunk, its count of groups; and later the row of its first one. */
  readonly tallies: Int32Array;
}

interface Chunk {
  readonly unit: number;
  readonly table: number;
  readonly first: number;
  readonly end: number;
  /** Room for its slots' numbers. */
  readonly list: Address;
}

function* chunksOf({ tables, firstChunks }: Chunked, { units, scratch }: TaskContext): Iterable<Chunk> {
  const most = tables.reduce((greatest, { slots }) => Math.max(greatest, slots), 0);
  const list = scratch.array(Int32Array, Math.min(most, CHUNK_SLOTS)).byteOffset;
  for (const unit of units()) {
    const table = firstChunks.findLastIndex((chunk) => chunk <= unit);
    const first = (unit - firstChunks[table]) * CHUNK_SLOTS;
    yield { unit, table, first: Math.max(1, first), end: Math.min(tables[table].slots, first + CHUNK_SLOTS), list };
  }
}

/** Lists a chunk's slots that got any row, and counts them. */
function listGroups({ plan, copies }: SlotTable, { first, end, list }: Chunk, { arena }: TaskContext): number {
  const { cells, witness } = plan;
  if (witness === undefined) return listBits(arena)({ bits: copies[0], first, end, list });
  const empty = BigInt(identityOf(cells[witness].fold, 'i64'));
  return listOccupied(arena)({
    cells: copies[0] + witness * CELL_BYTES,
    stride: slotBytes(cells),
    first,
    end,
    empty,
    list,
  });
}

function mergeCopies({ plan, copies, slots }: SlotTable, { first, end }: Chunk, { arena, scratch }: TaskContext): void {
  const bytes = slotBytes(plan.cells);
  if ((plan.addressing as Direct).isPacked)
    for (const copy of copies)
      unpackSlots(arena)({ slots: copy, front: copy + (slots + SPARE_SLOTS) * bytes, first, end });
  const [into, ...others] = copies.map((copy) => copy + (bytes > 0 ? first * bytes : Math.floor(first / 8)));
  for (const from of others) {
    for (const [cell, { fold, lane }] of plan.cells.slice(0, plan.summaries[0]?.firstCell).entries()) {
      const offset = cell * CELL_BYTES;
      mergeCells(arena, fold, lane)({ into: into + offset, from: from + offset, stride: bytes, slots: end - first });
    }
    if (plan.summaries.length > 0) scratch.briefly((own) => mergeSummaries(plan, into, from, end - first, own));
    if (bytes === 0) mergeBits(arena)({ into, from, bytes: Math.ceil(end / 8) - Math.floor(first / 8) });
  }
}

/** Merges each table's copies into its first, and counts the groups. */
export const MERGE_SLOTS: Task<Chunked, void> = {
  name: 'mergeSlots',
  run(input, context) {
    for (const chunk of chunksOf(input, context)) {
      const table = input.tables[chunk.table];
      mergeCopies(table, chunk, context);
      input.tallies[chunk.unit] = listGroups(table, chunk, context);
    }
  },
};

export const WRITE_SLOTS: Task<Chunked & { drafts: readonly Draft[] }, void> = {
  name: 'writeSlots',
  run(input, context) {
    for (const chunk of chunksOf(input, context)) {
      const table = input.tables[chunk.table];
      const listed = { address: table.copies[0], list: chunk.list, rows: listGroups(table, chunk, context) };
      writeRows(input.drafts[chunk.table], listed, input.tallies[chunk.unit], context);
    }
  },
};

/** For each table, a row for each group, in key order. */
export function* readSlots(tables: readonly SlotTable[], execution: Execution, scope: Scope): Work<Draft[]> {
  const { seats } = execution.runtime;
  const firstChunks = [0];
  let merging = 0;
  for (const [n, { plan, copies, slots }] of tables.entries()) {
    firstChunks.push(firstChunks[n] + Math.ceil(slots / CHUNK_SLOTS));
    merging += slots * plan.cells.length * (copies.length - 1) + slots;
  }
  const units = firstChunks[tables.length];
  if (units === 0) return [];
  const chunked = { tables, firstChunks, tallies: scope.array(Int32Array, units) };
  yield* perform({ task: MERGE_SLOTS, input: chunked, units, cost: merging * CELL_COST, scope });

  const drafts = tables.map(({ plan }, n) => {
    let rows = 0;
    for (let unit = firstChunks[n]; unit < firstChunks[n + 1]; unit++) {
      const groups = chunked.tallies[unit];
      chunked.tallies[unit] = rows;
      rows += groups;
    }
    return draftOf(plan, rows, seats, scope);
  });
  const cost = drafts.reduce(
    (sum, { plan, rows }, n) => sum + tables[n].slots + rows * plan.outputs.length * CELL_COST,
    0,
  );
  yield* perform({ task: WRITE_SLOTS, input: { drafts, ...chunked }, units, cost, scope });
  return drafts;
}
