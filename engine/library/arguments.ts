import { readSteps } from '../frontends/plan/index.ts';
import type { StepJson } from '../frontends/plan/schema.ts';
import type { Step } from '../frontends/query.ts';
import { isRecord } from './infer.ts';

/** Values for the names in a formula that are not columns: numbers, bigints, text, booleans, Dates, and arrays. */
export type Params = Readonly<Record<string, unknown>>;

/** A list of `"Name = formula"` and bare names, or an object from name to formula. */
export type Formulas = readonly string[] | Readonly<Record<string, string>>;

/** Texts one by one or in an array, and then perhaps params. */
export type TextArguments = string[] | [...string[], Params] | [readonly string[], Params?];

/** As `TextArguments`, or an object of formulas and then perhaps params. */
export type FormulaArguments = TextArguments | [Formulas, Params?];

type StepOptions<Op, Given extends string> = Omit<Extract<StepJson, { op: Op }>, 'op' | Given>;

export type JoinOptions = StepOptions<'join', 'with' | 'on'> & { on?: string | readonly string[] };
export type WindowOptions = StepOptions<'window', never>;
export type FillGapsOptions = StepOptions<'fillGaps', never>;
export type UnpivotOptions = StepOptions<'unpivot', never>;

export function splitArguments(args: FormulaArguments): { given: Formulas; params?: Params } {
  const [first, second] = args;
  if (typeof first === 'object') return { given: first as Formulas, params: second as Params | undefined };
  const last = args.at(-1);
  if (last !== undefined && !isRecord(last)) return { given: args as string[] };
  return { given: args.slice(0, -1) as string[], params: last as Params | undefined };
}

/** Reads a step as a plan writes it, so that both are checked in the same way. */
export function stepsOf(json: object, params?: Params): Step[] {
  return readSteps([json], { params });
}

export function listOf<Item>(items: Item | readonly Item[]): Item[] {
  return [items].flat() as Item[];
}
