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
import { isReserved } from './reserved-names.ts';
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

/** The built-in functions, and those of the host program, which may take any name that is not reserved. */
export function createRegistry(registered: Readonly<Record<string, RegisteredFunction>> = {}): Registry {
  const hosted = registeredFamily(registered);
  if (hosted.functions.length === 0) return new Registry(BUILT_IN);
  const taken = new Set(hosted.functions.flatMap(({ name }) => (isReserved(name) ? [] : name.toLowerCase())));
  return new Registry([...BUILT_IN.map((family) => without(taken, family)), hosted]);
}

function without(taken: ReadonlySet<string>, { title, functions }: FunctionFamily): FunctionFamily {
  const isFree = (name: string): boolean => !taken.has(name.toLowerCase());
  const left = functions.filter(({ name }) => isFree(name));
  return { title, functions: left.map((each) => ({ ...each, aliases: each.aliases?.filter(isFree) })) };
}
