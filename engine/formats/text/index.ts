export type { TextKind } from './layout.ts';
export { type TextOptions, textOptionsSchema } from './options.ts';
export { readText } from './read-text.ts';
export { TEXT_TASKS } from './tasks.ts';
