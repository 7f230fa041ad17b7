import type { Address } from '../../columns/arena.ts';
import { moveBytes } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { STRIDE_ROWS } from '../../kernels/wat.ts';
import { itemTask, type TaskContext } from '../../scheduling/task.ts';
import type { BlockInput, ProgramRunner } from '../scan/program-runner.ts';
import { orderFew } from '../sort/sort-pairs.ts';
import { WordTable } from '../word-table.ts';
import { clearSlots, slotBytes } from './cells.ts';
import { type Hashed, SLOTS, type SlotPlan } from './plan.ts';
import { type Draft, draftOf, writeRows } from './results.ts';

/** Slots that are given out as keys appear. */
export class HashedSlots {
  address: Address = 0;
  #capacity = 0;
  readonly #plan: SlotPlan;
  readonly #operands: Hashed;
  readonly #scope: Scope;
  readonly #table: WordTable;

  constructor(plan: SlotPlan, context: TaskContext, scope: Scope) {
    this.#plan = plan;
    this.#operands = plan.addressing as Hashed;
    this.#scope = scope;
    this.#table = new WordTable(context, scope);
  }

  get groups(): number {
    return this.#table.entries.keys;
  }

  /** Five numbers from which another run can go on, the slots' address and the count of groups first. */
  get state(): ArrayLike<number> {
    const { address, bits, keys } = this.#table.entries;
    return [this.address, keys, this.#capacity, address, bits];
  }

  set state(numbers: ArrayLike<number>) {
    const [slots, keys, capacity, address, bits] = Array.from(numbers);
    [this.address, this.#capacity, this.#table.entries] = [slots, capacity, { address, bits, keys }];
  }

  /** Runs the plan's program, and counts the rows that it selects. */
  fold(runner: ProgramRunner, block: BlockInput): number {
    const { words, slots } = this.#operands;
    let selected = 0;
    runner.run(block, () => {
      // The rest of the last stride is not selected, so it keeps slot 0.
      const numbers = runner.array(Int32Array, slots).subarray(0, Math.ceil(block.rows / STRIDE_ROWS) * STRIDE_ROWS);
      const arrays = words.map((word) => runner.array(Int32Array, word));
      selected = this.#table.add(arrays, numbers);
      this.#reserve(this.groups + 1);
      runner.ports[SLOTS] = this.address;
    });
    return selected;
  }

  /** Writes a row for each group to `scope`, in key order. */
  write(scope: Scope, scratch: Scope): Draft {
    const rows = this.groups;
    const words = this.#table.keyWords(this.#operands.words.length, scratch);
    const list = orderFew(words, rows, scratch);
    const draft = draftOf(this.#plan, rows, 1, scope);
    writeRows(draft, { address: this.address + slotBytes(this.#plan.cells), list, rows, words }, 0, {
      arena: scope.arena,
      seat: 0,
    });
    return draft;
  }

  /** Forgets every group, and keeps the room. */
  clear(): void {
    clearSlots(this.#scope.arena, this.#plan.cells, this.address, this.groups + 1);
    this.#table.clear(this.#operands.words.length);
  }

  #reserve(slots: number): void {
    if (slots <= this.#capacity) return;
    const { arena } = this.#scope;
    const { cells } = this.#plan;
    const [grown, kept] = [this.#scope.allocate(2 * slots * slotBytes(cells)), this.#capacity * slotBytes(cells)];
    moveBytes(arena)({ to: grown, from: this.address, count: kept });
    clearSlots(arena, cells, grown + kept, 2 * slots - this.#capacity);
    if (this.address) this.#scope.free(this.address);
    [this.address, this.#capacity] = [grown, 2 * slots];
  }
}

/** Writes the groups that another task left. */
export const WRITE_HASHED = itemTask<{ plan: SlotPlan; state: ArrayLike<number> }, Draft>(
  'writeHashed',
  ({ plan, state }, context) => {
    const slots = new HashedSlots(plan, context, context.scratch);
    slots.state = state;
    return context.scratch.briefly((scratch) => slots.write(context.scope, scratch));
  },
);
