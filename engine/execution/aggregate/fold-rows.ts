import type { Address } from '../../columns/arena.ts';
import type { Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { STRIDE_ROWS } from '../../kernels/wat.ts';
import { itemTask, type Task, type TaskContext } from '../../scheduling/task.ts';
import { type Block, blocksOf, type Scan } from '../scan/scan.ts';
import { WordTable } from '../word-table.ts';
import { clearSlots, mergeSlots, slotBytes } from './cells.ts';
import { type Direct, type Hashed, SLOTS, type SlotPlan } from './plan.ts';
import { readSlots } from './results.ts';

export interface FoldInput {
  readonly scan: Scan;
  /** By program. */
  readonly plans: readonly SlotPlan[];
  /** Float64s, by program and then seat: the address of that seat's direct slots, or 0 until it has some. */
  readonly states: Address;
  readonly seats: number;
}

/** Folds blocks into slots. Direct slots stay for `FINISH_SLOTS`; the results of hashed ones are given. */
export const FOLD_ROWS: Task<FoldInput, Segment[]> = {
  name: 'foldRows',
  run({ scan, plans, states, seats }, context) {
    const addresses = context.arena.view(Float64Array, states, plans.length * seats);
    const tables = new Map<number, HashedSlots>();
    for (const block of blocksOf(scan, context)) {
      const plan = plans[block.program];
      if (plan.addressing.kind === 'hashed') {
        if (!tables.has(block.program)) tables.set(block.program, new HashedSlots(plan, plan.addressing, context));
        tables.get(block.program)?.fold(block);
        continue;
      }
      const state = block.program * seats + context.seat;
      addresses[state] ||= newSlots(plan, plan.addressing, context);
      block.runner.ports[SLOTS] = addresses[state];
      block.runner.run(block);
    }
    return Array.from(tables.values(), (table) => table.finish(context));
  },
};

function newSlots({ cells }: SlotPlan, { slots, copies }: Direct, { arena, scope }: TaskContext): Address {
  const address = scope.allocate(slots * copies * slotBytes(cells));
  clearSlots(arena, cells, address, slots * copies);
  return address;
}

/** Merges the direct slots of all seats, and reads their results. */
export const FINISH_SLOTS = itemTask<{ plan: SlotPlan; states: readonly Address[] }, Segment>(
  'finishSlots',
  ({ plan, states }, context) => {
    const { slots, copies } = plan.addressing as Direct;
    const bytes = slots * slotBytes(plan.cells);
    const [first, ...others] = states.flatMap((state) =>
      Array.from({ length: copies }, (_, copy) => state + copy * bytes),
    );
    for (const other of others) mergeSlots(context.arena, plan.cells, first, other, slots);
    return readSlots(plan, first, slots, context);
  },
);

/** Slots that are given out as keys appear. */
class HashedSlots {
  readonly #plan: SlotPlan;
  readonly #operands: Hashed;
  readonly #scope: Scope;
  readonly #table: WordTable;
  #address: Address = 0;
  #capacity = 0;

  constructor(plan: SlotPlan, operands: Hashed, context: TaskContext) {
    this.#plan = plan;
    this.#operands = operands;
    this.#scope = context.scratch;
    this.#table = new WordTable(context, context.scratch);
  }

  fold(block: Block): void {
    const { runner, rows } = block;
    // The rest of the last stride is not selected, so it keeps slot 0.
    const strideRows = Math.ceil(rows / STRIDE_ROWS) * STRIDE_ROWS;
    runner.run(block, () => {
      const words = this.#operands.words.map((word) => runner.array(Int32Array, word));
      this.#table.add(words, runner.array(Int32Array, this.#operands.slots).subarray(0, strideRows));
      this.#reserve(this.#table.entries.keys + 1);
      runner.ports[SLOTS] = this.#address;
    });
  }

  finish(context: TaskContext): Segment {
    return readSlots(this.#plan, this.#address, this.#table.entries.keys + 1, context);
  }

  #reserve(slots: number): void {
    if (slots <= this.#capacity) return;
    const { arena } = this.#scope;
    const { cells } = this.#plan;
    const grown = this.#scope.array(Float64Array, 2 * slots * cells.length);
    const kept = arena.view(Float64Array, this.#address, this.#capacity * cells.length);
    grown.set(kept);
    clearSlots(arena, cells, grown.byteOffset + kept.byteLength, 2 * slots - this.#capacity);
    if (this.#address) this.#scope.free(this.#address);
    [this.#address, this.#capacity] = [grown.byteOffset, 2 * slots];
  }
}
