import type { Address, Arena } from '../columns/arena.ts';
import { Scope } from '../columns/scope.ts';
import type { Registry } from '../functions/registry.ts';
import type { KernelInstances } from '../kernels/instances.ts';
import type { Task } from './task.ts';

/** What each thread keeps between tasks. */
export interface ThreadState {
  readonly arena: Arena;
  readonly registry: Registry;
  readonly kernels: KernelInstances;
}

/** One thread's share in a job. */
export interface Assignment<Input = unknown> {
  readonly input: Input;
  readonly units: number;
  readonly seat: number;
  readonly scope: Address;
  /** Words that the job's runs share with the calling thread. */
  readonly board: Address;
  /** An int32 that is set when the query is cancelled. */
  readonly cancelled: Address;
  /** After this long the run takes no more units, so that other work gets its turn. */
  readonly sliceMillis: number;
  readonly sliceUnits: number;
}

/** A slice that is hurried still gets this long. */
const HURRIED_MILLIS = 3;

// A board has the counter from which all runs draw their units, a word that is set once all of them were sent, and two
// words for each seat.
export const NEXT_UNIT = 0;
export const ALL_SENT = 1;
export const hurryOf = (seat: number): number => 2 + 2 * seat;
export const scratchOf = (seat: number): number => 3 + 2 * seat;
export const boardLength = (seats: number): number => 2 + 2 * seats;

export function runAssignment<Input, Output>(
  task: Task<Input, Output>,
  assignment: Assignment<Input>,
  { arena, registry, kernels }: ThreadState,
): Output {
  const { seat } = assignment;
  const scratch = new Scope(arena, arena.createOwnerWithin(assignment.scope));
  const board = arena.view(Uint32Array, assignment.board, boardLength(seat + 1));
  const cancelled = arena.view(Int32Array, assignment.cancelled, 1);
  const start = assignment.sliceMillis < Infinity ? Date.now() : 0;
  const units = (): Iterable<number> => unitsOf(assignment, board, cancelled, start);
  board[scratchOf(seat)] = scratch.address;
  try {
    const scope = new Scope(arena, assignment.scope);
    return task.run(assignment.input, { arena, scope, scratch, registry, kernels, seat, units });
  } catch (error) {
    Atomics.store(board, NEXT_UNIT, assignment.units);
    throw error;
  } finally {
    board[scratchOf(seat)] = 0;
    scratch.release();
  }
}

function* unitsOf(
  { units, seat, sliceMillis, sliceUnits }: Assignment,
  board: Uint32Array,
  cancelled: Int32Array,
  start: number,
): Iterable<number> {
  for (let taken = 0; taken < sliceUnits; taken++) {
    const millis = Atomics.load(board, hurryOf(seat)) ? HURRIED_MILLIS : sliceMillis;
    if (taken > 0 && start > 0 && Date.now() - start >= millis) return;
    const unit = Atomics.add(board, NEXT_UNIT, 1);
    if (unit >= units || Atomics.load(cancelled, 0)) return;
    yield unit;
  }
}
