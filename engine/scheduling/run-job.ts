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
  /** An int32 from which all runs of the job draw their units. */
  readonly counter: Address;
  /** An int32 that is set when the query is cancelled. */
  readonly cancelled: Address;
  /** After this long the run takes no more units, so that other work gets its turn. */
  readonly sliceMillis: number;
}

export function runAssignment<Input, Output>(
  task: Task<Input, Output>,
  assignment: Assignment<Input>,
  { arena, registry, kernels }: ThreadState,
): Output {
  const scratch = new Scope(arena);
  const counter = arena.view(Int32Array, assignment.counter, 1);
  const cancelled = arena.view(Int32Array, assignment.cancelled, 1);
  const deadline = Date.now() + assignment.sliceMillis;

  function* units(): Iterable<number> {
    do {
      const unit = Atomics.add(counter, 0, 1);
      if (unit >= assignment.units || Atomics.load(cancelled, 0)) return;
      yield unit;
    } while (Date.now() < deadline);
  }

  try {
    const scope = new Scope(arena, assignment.scope);
    return task.run(assignment.input, { arena, scope, scratch, registry, kernels, seat: assignment.seat, units });
  } catch (error) {
    Atomics.store(counter, 0, assignment.units);
    throw error;
  } finally {
    scratch.release();
  }
}
