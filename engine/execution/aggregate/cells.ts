import type { Address, Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { identityOf } from '../../kernels/folds.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import { listAll, mergeCells, repeatBytes } from '../../kernels/slots.ts';
import { foldMoments, foldPicks, mergeMoments, mergePicks, momentCells, PICK_CELLS } from '../../kernels/summaries.ts';
import { times } from '../../kernels/wat.ts';
import type { ProgramRunner } from '../scan/program-runner.ts';
import { type Cell, SLOTS, type SlotPlan, type SummaryPlan } from './plan.ts';

export function slotBytes(cells: readonly Cell[]): number {
  return cells.length * CELL_BYTES;
}

/** So many slots are cleared one by one, and the rest are copies. */
const PATTERN_SLOTS = 16;

/** It may clear one cell more. */
export function clearSlots(arena: Arena, cells: readonly Cell[], address: Address, slots: number): void {
  const length = Math.min(slots, PATTERN_SLOTS) * cells.length;
  const views = { i64: arena.view(BigInt64Array, address, length), f64: arena.view(Float64Array, address, length) };
  views.f64.fill(0);
  for (const [index, { fold, lane }] of cells.entries()) {
    if (fold === 'sum') continue;
    const identity = identityOf(fold, lane);
    for (let at = index; at < length; at += cells.length) views[lane][at] = identity;
  }
  if (slots > PATTERN_SLOTS)
    repeatBytes(arena)({ start: address, period: length * CELL_BYTES, end: address + slots * slotBytes(cells) });
}

/** Folds every slot at `from` into the one at the same place of `into`. */
export function mergeSlots(plan: SlotPlan, into: Address, from: Address, slots: number, scratch: Scope): void {
  const { arena } = scratch;
  const stride = slotBytes(plan.cells);
  for (const [index, { fold, lane }] of plan.cells.slice(0, plan.summaries[0]?.firstCell).entries()) {
    const offset = index * CELL_BYTES;
    mergeCells(arena, fold, lane)({ into: into + offset, from: from + offset, stride, slots });
  }
  if (plan.summaries.length === 0) return;
  const list = scratch.allocate(slots * Int32Array.BYTES_PER_ELEMENT);
  listAll(arena)({ first: 0, end: slots, list });
  for (const summary of plan.summaries) {
    const routine = { ...summary.routine, merges: true };
    const cells = routine.kind === 'moments' ? momentCells(routine.variables) : PICK_CELLS;
    const inputs = times(cells, (cell) => from + (summary.firstCell + cell) * CELL_BYTES);
    const rows = { slots: list, rows: slots, inputs, step: stride, first: 0 };
    summarize({ ...summary, routine }, rows, { address: into, stride, copyBytes: 0 }, scratch);
  }
  scratch.free(list);
}

/** Folds what a program stored for its summaries into the slots at its port. `first` is the first row's place. */
export function foldSummaries(
  plan: SlotPlan,
  runner: ProgramRunner,
  rows: number,
  first: number,
  scratch: Scope,
): void {
  const { addressing } = plan;
  const stride = slotBytes(plan.cells);
  const copyBytes = addressing.kind === 'direct' && addressing.copies > 1 ? addressing.slots * stride : 0;
  for (const summary of plan.summaries) {
    const [slots, ...inputs] = summary.arrays.map((array) => runner.array(Uint8Array, array).byteOffset);
    const target = { address: runner.ports[SLOTS], stride, copyBytes };
    summarize(summary, { slots, rows, inputs, step: CELL_BYTES, first }, target, scratch);
  }
}

/** The precedence of the row at place 0. */
const FIRST_PRECEDENCE = 2 ** 52;

function summarize(
  { routine, firstCell }: SummaryPlan,
  { inputs, first, ...rows }: { slots: Address; rows: number; inputs: Address[]; step: number; first: number },
  { address, ...target }: { address: Address; stride: number; copyBytes: number },
  scratch: Scope,
): void {
  const { arena } = scratch;
  const listed = scratch.array(Uint32Array, inputs.length);
  listed.set(inputs);
  const params = { inputs: listed.byteOffset, cells: address + firstCell * CELL_BYTES, ...rows, ...target };
  if (routine.kind === 'moments') (routine.merges ? mergeMoments : foldMoments)(arena, routine.variables)(params);
  else if (routine.merges) mergePicks(arena, routine.fold, routine.by === 'f64' ? 'f64' : 'i64')(params);
  else foldPicks(arena, routine.fold, routine.by)({ first: BigInt(FIRST_PRECEDENCE - first), ...params });
  scratch.free(listed.byteOffset);
}
