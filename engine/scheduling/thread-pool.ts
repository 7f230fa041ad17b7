import { ArenaFullError } from '../columns/arena.ts';
import { BodkinError, type ErrorCode, type Place } from '../errors.ts';
import { ALL_SENT, type Assignment, runAssignment, type ThreadState } from './run-job.ts';
import type { Task } from './task.ts';

export interface ThreadRequest extends Assignment {
  readonly task: string;
}

/** Errors lose their class between threads, so the expected ones travel as data. */
export type ThreadReply =
  | { readonly kind: 'output'; readonly output: unknown }
  | { readonly kind: 'fault'; readonly code: ErrorCode; readonly message: string; readonly place: Place }
  | { readonly kind: 'full' };

/** Threads that share the runtime's arena, and answer each request with `answerRequest`. */
export interface ThreadPool {
  readonly size: number;
  run(request: ThreadRequest): Promise<ThreadReply>;
  close(): Promise<void>;
}

const SENDING_MILLIS = 2;

export function answerRequest(task: Task<unknown, unknown>, request: ThreadRequest, state: ThreadState): ThreadReply {
  // A thread often wakes on the core of the one that sent it, which must first send the job's other runs.
  Atomics.wait(state.arena.view(Int32Array, request.board, ALL_SENT + 1), ALL_SENT, 0, SENDING_MILLIS);
  try {
    return { kind: 'output', output: runAssignment(task, request, state) };
  } catch (error) {
    if (error instanceof ArenaFullError) return { kind: 'full' };
    if (error instanceof BodkinError) {
      return { kind: 'fault', code: error.code, message: error.message, place: error.place };
    }
    throw error;
  }
}

export function outputOf(reply: ThreadReply): unknown {
  if (reply.kind === 'full') throw new ArenaFullError();
  if (reply.kind === 'fault') throw new BodkinError(reply.code, reply.message, reply.place);
  return reply.output;
}
