import type { FunctionFamily } from './definition.ts';

export const WINDOW: FunctionFamily = { title: 'Window', functions: [] };
