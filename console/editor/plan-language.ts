import type { Completion, CompletionContext, CompletionResult } from '@codemirror/autocomplete';
import { jsonLanguage } from '@codemirror/lang-json';
import type { Extension } from '@codemirror/state';
import { getLocation, type JSONPath, parse } from 'jsonc-parser';
import type { Column, Plan } from '../../client/index.ts';
import { bodkin } from '../session.ts';
import { sources } from '../state/catalog.ts';
import { columnCompletion, functionCompletions } from './completions.ts';
import { formulaName, inJsonString } from './names.ts';
import { type PlanGrammar, planGrammar, type Schema, stepCompletion } from './plan-grammar.ts';

/** What has been typed so far of a plan, a source or a step. */
type Unfinished = Readonly<Record<string, unknown>>;

/** Where the cursor is, in a plan that may be half typed. */
interface Spot {
  readonly path: JSONPath;
  readonly isKey: boolean;
  readonly isInString: boolean;
  /** The value at the first `depth` segments of the path. */
  valueAt(depth: number): Unfinished;
}

const STEPS_OF_BARE_NAMES = ['drop', 'distinct', 'rename', 'fillGaps', 'mergeSorted', 'unpivot'];

export const planLanguage: Extension = [jsonLanguage, jsonLanguage.data.of({ autocomplete: complete })];

async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const word = context.matchBefore(/[\p{L}\d_]*/u);
  const spot = spotOf(context.state.doc.toString(), context.pos);
  const hasOpenedString = spot.isInString && context.matchBefore(/"/);
  const grammar = await planGrammar();
  if (!word || !grammar || !(word.text || hasOpenedString || context.explicit)) return null;
  return { from: word.from, options: await optionsAt(spot, grammar), validFor: /^[\p{L}\d_]*$/u };
}

function spotOf(text: string, offset: number): Spot {
  const { path, isAtPropertyKey, previousNode: node } = getLocation(text, offset);
  const root = parse(text);
  return {
    path,
    isKey: isAtPropertyKey,
    isInString: !!node && text[node.offset] === '"' && offset > node.offset && offset < node.offset + node.length,
    valueAt: (depth) => path.slice(0, depth).reduce((value, key) => value?.[key], root) ?? {},
  };
}

async function optionsAt(spot: Spot, grammar: PlanGrammar): Promise<Completion[]> {
  const { path, isKey, isInString } = spot;
  const steps = path.lastIndexOf('steps');
  const inStep = steps < 0 ? [] : path.slice(steps + 2);
  const step = spot.valueAt(steps + 2);
  const schema = grammar.steps.get(String(step.op));
  const field = path.findLast((key, at) => typeof key === 'string' && !(isKey && at === path.length - 1));
  const word = (label: string, info?: string): Completion => ({
    label,
    info,
    apply: isInString ? inJsonString(label) : JSON.stringify(label) + (isKey ? ': ' : ''),
  });
  const keysOf = (schemas: readonly Schema[]): Completion[] =>
    schemas
      .flatMap(({ properties = {} }) => Object.entries(properties))
      .filter(([key]) => !(key in spot.valueAt(path.length - 1)))
      .map(([key, { description }]) => word(key, description));

  if (field === undefined) return isKey ? keysOf([grammar.plan]) : [];
  if (field === 'from' || field === 'with' || field === 'table') {
    return isKey ? keysOf([grammar.plan, ...grammar.sources]) : Array.from(sources.value.keys(), (name) => word(name));
  }
  if (field === 'steps' && isKey) return schema ? keysOf([schema]) : [word('op')];
  if (field === 'steps') return isInString ? [] : Array.from(grammar.steps, ([op, each]) => stepCompletion(op, each));
  if (inStep[0] === 'op') return Array.from(grammar.steps, ([op, { description }]) => word(op, description));
  const choices = schema?.properties?.[field]?.enum;
  if (choices) return choices.map((choice) => word(choice));
  if (inStep.length === 0 || !isInString) return [];

  const columns = await columnsBefore(spot, steps);
  if (STEPS_OF_BARE_NAMES.includes(String(step.op)) || isKey) {
    return columns.map((column) => columnCompletion(column, inJsonString(column.name)));
  }
  const joined = typeof step.with === 'string' ? (sources.value.get(step.with) ?? []) : [];
  const { params = {}, functions = {} } = spot.valueAt(0) as Partial<Plan>;
  return [
    ...[...columns, ...joined].map((column) => columnCompletion(column, inJsonString(formulaName(column.name)))),
    ...Object.keys({ ...params }).map((label) => ({ label, detail: 'param', type: 'variable' })),
    ...Object.keys({ ...functions }).map((label) => ({ label, type: 'function' })),
    ...((await functionCompletions()) ?? []),
  ];
}

/** The server says what the steps before this one give. If they have a fault, the source's columns must do. */
async function columnsBefore({ path, valueAt }: Spot, stepsDepth: number): Promise<readonly Column[]> {
  const plan = valueAt(stepsDepth) as unknown as Plan;
  const { params, functions } = valueAt(0) as Partial<Plan>;
  try {
    const before = { ...plan, steps: plan.steps?.slice(0, Number(path[stepsDepth + 1])) };
    return (await bodkin.query({ from: before, params, functions }).explain()).columns;
  } catch {
    return sources.value.get(String(plan.from)) ?? [];
  }
}
