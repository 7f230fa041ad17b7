import type { Address } from '../../columns/arena.ts';
import { STRIDE_ROWS, times } from '../../kernels/wat.ts';
import type { Task, TaskContext } from '../../scheduling/task.ts';
import { type Block, blocksOf, type Scan } from '../scan/scan.ts';
import { WordTable } from '../word-table.ts';
import { clearSlots, foldSummaries, slotBytes } from './cells.ts';
import { type Direct, type Hashed, SLOTS, type SlotPlan } from './plan.ts';
import type { SlotTable } from './read-slots.ts';

export interface FoldInput {
  readonly scan: Scan;
  /** By program. */
  readonly programs: readonly { readonly plan: SlotPlan; readonly rows: number }[];
  /** By piece: the place of its first row among all. */
  readonly places: readonly number[];
  /** By program and then seat, `STATE_LENGTH` numbers that start as 0; and then one that is set if hashing gave up. */
  readonly states: Float64Array;
  readonly seats: number;
  /** Hashing goes on at least until it has this many groups. */
  readonly fewGroups: number;
}

// A seat's state lasts from one run to the next: its slots, and if they are hashed, their table and how it has grown.
const [ADDRESS, CAPACITY, ENTRIES, BITS, KEYS, ROWS, SELECTED, FIRST_RATE] = times(8, Number);
export const STATE_LENGTH = 8;

/** With more groups than this for each selected row, sorting the rows beats hashing them and sorting the groups. */
const MAX_HASHED_SHARE = 1 / 12;

/** Folds blocks into the slots of the seats that take them. */
export const FOLD_ROWS: Task<FoldInput, void> = {
  name: 'foldRows',
  run(input, context) {
    const { scan, programs, places, states, seats } = input;
    for (const block of blocksOf(scan, context)) {
      if (hasGivenUp(input)) continue;
      const { plan } = programs[block.program];
      const state = states.subarray((block.program * seats + context.seat) * STATE_LENGTH);
      if (plan.addressing.kind === 'hashed') {
        if (!foldHashed(input, state, block, context)) states[states.length - 1] = 1;
      } else {
        state[ADDRESS] ||= newSlots(plan, plan.addressing as Direct, context);
        block.runner.ports[SLOTS] = state[ADDRESS];
        block.runner.run(block);
      }
      foldSummaries(plan, block.runner, block.rows, places[block.piece] + block.start, context.scratch);
    }
  },
};

export function hasGivenUp({ states }: Pick<FoldInput, 'states'>): boolean {
  return states[states.length - 1] !== 0;
}

/** The seats' direct slots are copies of one table, and their hashed ones a table each. */
export function tablesOf({ programs, states, seats }: Omit<FoldInput, 'scan'>): SlotTable[] {
  return programs.flatMap(({ plan }, program): SlotTable[] => {
    const own = times(seats, (seat) => states.subarray((program * seats + seat) * STATE_LENGTH));
    const used = own.filter((state) => state[ADDRESS] !== 0);
    if (plan.addressing.kind !== 'direct')
      return used.map((state) => ({ plan, copies: [state[ADDRESS]], slots: state[KEYS] + 1 }));
    const { slots, copies } = plan.addressing;
    const bytes = slots * slotBytes(plan.cells);
    const all = used.flatMap((state) => times(copies, (copy) => state[ADDRESS] + copy * bytes));
    return all.length > 0 ? [{ plan, copies: all, slots }] : [];
  });
}

function newSlots({ cells }: SlotPlan, { slots, copies }: Direct, { arena, scope }: TaskContext): Address {
  const address = scope.allocate(slots * copies * slotBytes(cells));
  clearSlots(arena, cells, address, slots * copies);
  return address;
}

/** Gives out slots as keys appear, and answers whether that is worth going on with. */
function foldHashed(input: FoldInput, state: Float64Array, block: Block, context: TaskContext): boolean {
  const { plan, rows: allRows } = input.programs[block.program];
  const { words, slots } = plan.addressing as Hashed;
  const { runner, rows } = block;
  const known = state[KEYS];
  let selected = 0;
  runner.run(block, () => {
    const table = new WordTable(context, context.scope);
    table.entries = { address: state[ENTRIES], bits: state[BITS], keys: known };
    // The rest of the last stride is not selected, so it keeps slot 0.
    const numbers = runner.array(Int32Array, slots).subarray(0, Math.ceil(rows / STRIDE_ROWS) * STRIDE_ROWS);
    selected = table.add(
      words.map((word) => runner.array(Int32Array, word)),
      numbers,
    );
    ({ address: state[ENTRIES], bits: state[BITS], keys: state[KEYS] } = table.entries);
    reserveSlots(plan, state, context);
    runner.ports[SLOTS] = state[ADDRESS];
  });
  state[ROWS] += rows;
  state[SELECTED] += selected;
  if (selected === 0) return true;
  const rate = (state[KEYS] - known) / selected;
  state[FIRST_RATE] ||= rate;
  const done = state[ROWS] / allRows;
  if (state[KEYS] < input.fewGroups || done * input.seats > 1 / 3) return true;
  // New keys come more rarely in proportion to the share of all keys that is known.
  const expected = state[KEYS] / Math.max(done, 1 - rate / state[FIRST_RATE]);
  return expected <= (state[SELECTED] / done) * MAX_HASHED_SHARE;
}

function reserveSlots({ cells }: SlotPlan, state: Float64Array, { arena, scope }: TaskContext): void {
  const slots = state[KEYS] + 1;
  if (slots <= state[CAPACITY]) return;
  const grown = scope.array(Float64Array, 2 * slots * cells.length);
  const kept = arena.view(Float64Array, state[ADDRESS], state[CAPACITY] * cells.length);
  grown.set(kept);
  clearSlots(arena, cells, grown.byteOffset + kept.byteLength, 2 * slots - state[CAPACITY]);
  if (state[ADDRESS]) scope.free(state[ADDRESS]);
  [state[ADDRESS], state[CAPACITY]] = [grown.byteOffset, 2 * slots];
}
