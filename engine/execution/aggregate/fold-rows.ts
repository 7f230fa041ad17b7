import type { Address } from '../../columns/arena.ts';
import type { Segment } from '../../columns/column.ts';
import { zeroBytes } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { times } from '../../kernels/wat.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { performEach, type Task, type TaskContext, type Work } from '../../scheduling/task.ts';
import { type Block, blocksOf, type Scan } from '../scan/scan.ts';
import { clearSlots, copyBytesOf } from './cells.ts';
import { summarizer } from './fold-summaries.ts';
import { HashedSlots, WRITE_HASHED } from './hashed-slots.ts';
import { type Direct, SLOTS, type SlotPlan, SPARE_SLOTS } from './plan.ts';
import { readSlots, type SlotTable } from './read-slots.ts';
import { segmentsOf } from './results.ts';

export interface FoldInput {
  readonly scan: Scan;
  /** By program. */
  readonly programs: readonly { readonly plan: SlotPlan; readonly rows: number }[];
  /** By piece: the place of its first row among all. */
  readonly places: readonly number[];
  /** By program and then seat, `STATE_LENGTH` numbers that start as 0; and then one that is set if hashing gave up. */
  readonly states: Float64Array;
  readonly seats: number;
  /** Twice this many groups fit the cache. From so many on, hashing looks ahead, and gives up if it expects more. */
  readonly fewGroups: number;
}

// A seat's state lasts from one run to the next: its slots, and if they are hashed, their table and how it has grown.
const [ADDRESS, GROUPS, ROWS, FIRST_RATE] = [0, 1, 5, 6];
export const STATE_LENGTH = 7;

/** The first of up to so many blocks tells enough of the rest to give up on. */
const FEW_BLOCKS = 16;

/** Folds blocks into the slots of the seats that take them. */
export const FOLD_ROWS: Task<FoldInput, void> = {
  name: 'foldRows',
  run(input, context) {
    let current: { program: number; fold: (block: Block) => void } | undefined;
    for (const block of blocksOf(input.scan, context)) {
      if (tooManyGroups(input)) continue;
      if (current?.program !== block.program)
        current = { program: block.program, fold: folderOf(input, block, context) };
      current.fold(block);
    }
  },
};

/** Folds the blocks of one block's program. */
function folderOf(input: FoldInput, { program, runner }: Block, context: TaskContext): (block: Block) => void {
  const { programs, places, states, seats } = input;
  const { plan } = programs[program];
  const state = states.subarray((program * seats + context.seat) * STATE_LENGTH);
  const summarize = summarizer(plan, runner, context.scratch);
  if (plan.addressing.kind === 'direct') {
    state[ADDRESS] ||= newSlots(plan, plan.addressing, context);
    runner.ports[SLOTS] = state[ADDRESS];
    return (block) => {
      runner.run(block);
      summarize(block.rows, places[block.piece] + block.start);
    };
  }
  const slots = new HashedSlots(plan, context, context.scope);
  slots.state = state.subarray(0, ROWS);
  return (block) => {
    const selected = slots.fold(runner, block);
    summarize(block.rows, places[block.piece] + block.start);
    const rate = selected && (slots.groups - state[GROUPS]) / selected;
    state.set(slots.state);
    state[ROWS] += block.rows;
    state[FIRST_RATE] ||= rate;
    const done = state[ROWS] / programs[program].rows;
    if (done * seats > 1 / 2) return;
    // Seats' groups are merged by grouping them again, which is all the work over if most rows have their own.
    const mergesMost = seats > 1 && rate > 1 / 2 && done * FEW_BLOCKS >= 1;
    if (slots.groups < input.fewGroups * (mergesMost ? 1 / 4 : 1)) return;
    // New keys come more rarely in proportion to the share of all keys that is known.
    const expected = slots.groups / Math.max(done, 1 - rate / state[FIRST_RATE]);
    if (expected > 2 * input.fewGroups) states[states.length - 1] = expected;
  };
}

/** If hashing gave up, the count of groups that it expected; and else 0. */
export function tooManyGroups({ states }: Pick<FoldInput, 'states'>): number {
  return states[states.length - 1];
}

/** Roughly the nanoseconds that sorting and writing a hashed group take. */
const GROUP_COST = 30;

/** Partial results, each in key order. The seats' direct slots are merged, and their hashed ones are not. */
export function* resultsOf(
  { programs, states, seats }: Omit<FoldInput, 'scan'>,
  execution: Execution,
  scope: Scope,
): Work<Segment[]> {
  const tables: SlotTable[] = [];
  const hashed: { plan: SlotPlan; state: number[] }[] = [];
  for (const [program, { plan }] of programs.entries()) {
    const own = times(seats, (seat) => states.subarray((program * seats + seat) * STATE_LENGTH));
    const used = own.filter((state) => state[ADDRESS] !== 0);
    if (plan.addressing.kind === 'hashed') {
      for (const state of used) if (state[GROUPS] > 0) hashed.push({ plan, state: [...state.subarray(0, ROWS)] });
    } else if (used.length > 0) {
      const { slots, copies } = plan.addressing;
      const all = used.flatMap((state) =>
        times(copies, (copy) => state[ADDRESS] + copy * copyBytesOf(plan.cells, slots)),
      );
      tables.push({ plan, copies: all, slots });
    }
  }
  const cost = hashed.reduce((sum, { state }) => sum + state[GROUPS] * GROUP_COST, 0);
  const drafts = [
    ...(yield* readSlots(tables, execution, scope)),
    ...(yield* performEach(WRITE_HASHED, hashed, { cost, scope })),
  ];
  return yield* segmentsOf(
    drafts.filter(({ rows }) => rows > 0),
    scope,
  );
}

function newSlots({ cells }: SlotPlan, { slots, copies, isPacked }: Direct, { arena, scope }: TaskContext): Address {
  // A packed front takes half the room of its slots, and starts as they do.
  const count = Math.ceil((slots * copies + SPARE_SLOTS) * (isPacked ? 1.5 : 1));
  const address = scope.allocate(copyBytesOf(cells, count));
  if (cells.length > 0) clearSlots(arena, cells, address, count);
  else zeroBytes(arena)({ to: address, count: copyBytesOf(cells, count) });
  return address;
}
