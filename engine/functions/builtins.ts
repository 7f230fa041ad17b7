import { ACROSS_ARGUMENTS } from './across.ts';
import { AGGREGATES } from './aggregates.ts';
import { COMPARISON } from './comparison.ts';
import type { FunctionFamily } from './definition.ts';
import { LISTS } from './lists.ts';
import { LOGIC } from './logic.ts';
import { ARITHMETIC } from './numbers/arithmetic.ts';
import { BINS } from './numbers/bins.ts';
import { MATH } from './numbers/math.ts';
import { PARSING } from './parsing.ts';
import { type RegisteredFunction, registeredFamily } from './registered.ts';
import { Registry } from './registry.ts';
import { PATTERNS } from './text/patterns.ts';
import { TEXT } from './text/text.ts';
import { TIME_PARTS } from './time/parts.ts';
import { TIMES } from './time/time.ts';
import { WINDOW } from './window/window.ts';

export type { RegisteredFunction };

const BUILT_IN: readonly FunctionFamily[] = [
  ARITHMETIC,
  COMPARISON,
  LOGIC,
  MATH,
  ACROSS_ARGUMENTS,
  BINS,
  TEXT,
  PATTERNS,
  PARSING,
  TIME_PARTS,
  TIMES,
  LISTS,
  AGGREGATES,
  WINDOW,
];

/** The built-in functions, and those of the host program, which may not take their names. */
export function createRegistry(registered: Readonly<Record<string, RegisteredFunction>> = {}): Registry {
  const hosted = registeredFamily(registered);
  return new Registry(hosted.functions.length > 0 ? [...BUILT_IN, hosted] : BUILT_IN);
}
