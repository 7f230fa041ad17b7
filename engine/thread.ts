import { Arena } from './columns/arena.ts';
import { createRegistry } from './functions/builtins.ts';
import { KernelInstances } from './kernels/instances.ts';
import { answerRequest, type ThreadReply, type ThreadRequest } from './scheduling/thread-pool.ts';
import { TASKS } from './tasks.ts';

/** What a pool's thread runs: it joins the arena in `memory`, and answers requests. */
export function joinRuntime(memory: WebAssembly.Memory): (request: ThreadRequest) => ThreadReply {
  const arena = new Arena(memory);
  const state = { arena, registry: createRegistry(), kernels: new KernelInstances(arena) };
  return (request) => {
    const task = TASKS.get(request.task);
    if (!task) throw new Error(`The task ${request.task} is not listed in TASKS.`);
    return answerRequest(task, request, state);
  };
}
