import { COPY_IN } from './catalog/annex.ts';
import { EXECUTION_TASKS } from './execution/tasks.ts';
import { FORMAT_TASKS } from './formats/tasks.ts';
import type { Task } from './scheduling/task.ts';

/** Everything that a thread can be asked to do, by name. */
export const TASKS: ReadonlyMap<string, Task<unknown, unknown>> = new Map(
  [...EXECUTION_TASKS, ...FORMAT_TASKS, COPY_IN].map((task) => [task.name, task]),
);
