export { type TextOptions, textOptionsSchema } from './options.ts';
