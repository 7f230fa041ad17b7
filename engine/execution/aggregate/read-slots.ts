import type { Address } from '../../columns/arena.ts';
import { rowsIn, type Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { identityOf } from '../../kernels/folds.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import { listAll, listOccupied } from '../../kernels/slots.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type TaskContext, type Work } from '../../scheduling/task.ts';
import { mergeSlots, slotBytes } from './cells.ts';
import type { SlotPlan } from './plan.ts';
import { type Draft, draftOf, segmentOf, writeRows } from './results.ts';

/** Slots that were folded. Each copy has the same group at the same place. */
export interface SlotTable {
  readonly plan: SlotPlan;
  readonly copies: readonly Address[];
  readonly slots: number;
}

/** Threads take this many slots at a time, which stay in their caches while every column is written. */
const CHUNK_SLOTS = 8192;
/** Roughly the nanoseconds that merging or writing takes for a cell. */
const CELL_COST = 1;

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
    const first = 1 + (unit - firstChunks[table]) * CHUNK_SLOTS;
    yield { unit, table, first, end: Math.min(tables[table].slots, first + CHUNK_SLOTS), list };
  }
}

/** Lists a chunk's slots that got any row, and counts them. */
function listGroups({ plan, copies }: SlotTable, { first, end, list }: Chunk, { arena }: TaskContext): number {
  const { cells, addressing } = plan;
  if (addressing.kind !== 'direct') {
    listAll(arena)({ first, end, list });
    return end - first;
  }
  const witnesses = copies[0] + addressing.witness * CELL_BYTES;
  const empty = BigInt(identityOf(cells[addressing.witness].fold, 'i64'));
  return listOccupied(arena)({ cells: witnesses, stride: slotBytes(cells), first, end, empty, list });
}

/** Merges each table's copies into its first, and counts the groups. */
export const MERGE_SLOTS: Task<Chunked, void> = {
  name: 'mergeSlots',
  run(input, context) {
    for (const chunk of chunksOf(input, context)) {
      const table = input.tables[chunk.table];
      const [into, ...others] = table.copies.map((copy) => copy + chunk.first * slotBytes(table.plan.cells));
      for (const from of others) mergeSlots(table.plan, into, from, chunk.end - chunk.first, context.scratch);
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

/** For each table with any groups, a row for each, in the order of their slots. */
export function* readSlots(tables: readonly SlotTable[], execution: Execution, scope: Scope): Work<Segment[]> {
  const { seats } = execution.runtime;
  const firstChunks = [0];
  let [merging, writing] = [0, 0];
  for (const [n, { plan, copies, slots }] of tables.entries()) {
    firstChunks.push(firstChunks[n] + Math.ceil((slots - 1) / CHUNK_SLOTS));
    merging += slots * plan.cells.length * (copies.length - 1) + slots;
    writing += slots * plan.outputs.length;
  }
  const units = firstChunks[tables.length];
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
  if (rowsIn(drafts) === 0) return [];
  yield* perform({ task: WRITE_SLOTS, input: { drafts, ...chunked }, units, cost: writing * CELL_COST, scope });
  const segments: Segment[] = [];
  for (const draft of drafts) if (draft.rows > 0) segments.push(yield* segmentOf(draft, seats, scope));
  return segments;
}
