import type { Task } from '../scheduling/task.ts';

export const FORMAT_TASKS: readonly Task<never, unknown>[] = [];
