import type { Address } from '../../columns/arena.ts';
import { moveBytes } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { groupFloats, selectQuantiles } from '../../kernels/selection.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import type { ProgramRunner } from '../scan/program-runner.ts';
import { slotBytes } from './cells.ts';
import type { QuantilePlan, SlotPlan } from './plan.ts';

const SLOT_NUMBER_BYTES = Int32Array.BYTES_PER_ELEMENT;

/** A quantile needs all of a group's values at once, so a bucket's are kept, with their slots, until it ends. */
export class KeptValues {
  readonly #plan: QuantilePlan;
  readonly #scope: Scope;
  readonly #slots: Address;
  readonly #floats: Address;
  #rows = 0;

  constructor(plan: QuantilePlan, rows: number, scope: Scope) {
    this.#plan = plan;
    this.#scope = scope;
    this.#slots = scope.allocate(rows * SLOT_NUMBER_BYTES);
    this.#floats = scope.allocate(rows * CELL_BYTES);
  }

  /** Takes what the program stored for a block. */
  add(runner: ProgramRunner, rows: number): void {
    const move = moveBytes(this.#scope.arena);
    const [slots, floats] = this.#plan.arrays.map((array) => runner.array(Uint8Array, array).byteOffset);
    move({ to: this.#slots + this.#rows * SLOT_NUMBER_BYTES, from: slots, count: rows * SLOT_NUMBER_BYTES });
    move({ to: this.#floats + this.#rows * CELL_BYTES, from: floats, count: rows * CELL_BYTES });
    this.#rows += rows;
  }

  /** Writes the quantiles to their cells in each of `count` slots. */
  select({ cells }: SlotPlan, address: Address, count: number): void {
    const { arena } = this.#scope;
    const ends = this.#scope.array(Int32Array, count).fill(0).byteOffset;
    const grouped = this.#scope.allocate(this.#rows * CELL_BYTES);
    groupFloats(arena)({ slots: this.#slots, floats: this.#floats, rows: this.#rows, ends, count, grouped });
    for (const [n, p] of this.#plan.fractions.entries()) {
      const first = address + (this.#plan.firstCell + 2 * n) * CELL_BYTES;
      const seed = Math.random() * 2 ** 32;
      selectQuantiles(arena)({ grouped, ends, count, p, cells: first, stride: slotBytes(cells), seed });
    }
  }
}
