import { BodkinError } from '../../errors.ts';
import { parseGroupKey, parseJoinCondition, parseNamedFormula, parseOrdering } from '../formula/clauses.ts';
import { parseFormula } from '../formula/parser.ts';
import type { Environment, Formula, Name, NamedFormula, Query, Source, Step } from '../query.ts';
import { checkJsonDepth, entriesOf, pointerTo } from './json.ts';
import { functionSchema, type Plan, planSchema, type SourceJson, type StepJson } from './schema.ts';
import { validate } from './validate.ts';
import { readInlineTable, readLiteral, readParams } from './values.ts';

const NO_NAMES: Environment = { params: new Map(), functions: new Map() };

/**
 * Validates a JSON plan and parses its formulas. Params and inline values may also hold Dates and bigints. `own` stands
 * for the plan's "params", if the caller has read those.
 */
export function readPlan(json: unknown, params = NO_NAMES.params, pointer = '', own?: Environment['params']): Query {
  checkJsonDepth(json);
  validate(planSchema, json, pointer);
  const pinned = new Map([...params].filter(([, { dollarOnly }]) => dollarOnly));
  return readQuery(json, pointer, { params, pinned, functions: NO_NAMES.functions }, own);
}

/** Steps as a JSON plan writes them, to add to another query. They keep these params and functions to themselves. */
export function readSteps(steps: readonly unknown[], names: Pick<Plan, 'params' | 'functions'> = {}): Step[] {
  const { steps: read, environment } = readPlan({ from: [], steps, ...names });
  return read.map((step) => ({ ...step, environment }));
}

function readQuery(plan: Plan, pointer: string, outer: Environment, own?: Environment['params']): Query {
  const environment = readEnvironment(plan, pointer, outer, own);
  const from = readSource(plan.from, `${pointer}/from`, environment);
  const steps = each(plan.steps, `${pointer}/steps`, (step, at) => readStep(step, at, environment)).flat();
  return { from, steps, environment };
}

/** A nested plan sees the params and functions around it, and may hide them with its own. */
function readEnvironment(plan: Plan, pointer: string, outer: Environment, given?: Environment['params']): Environment {
  if (!plan.params && !plan.functions) return outer;
  const functions = new Map(outer.functions);
  for (const [name, json] of entriesOf(plan.functions ?? {})) {
    const place = { pointer: pointerTo(`${pointer}/functions`, name) };
    // The plan's schema passes over one named __proto__.
    validate(functionSchema, json, place.pointer);
    const { args = [], body } = json;
    const key = name.toLowerCase();
    if (functions.get(key) !== outer.functions.get(key)) {
      throw new BodkinError('invalid_formula', `Function names ignore case, so "${name}" is defined twice.`, place);
    }
    if (new Set(args).size < args.length) {
      throw new BodkinError('invalid_formula', `Each argument of "${name}" needs a name of its own.`, place);
    }
    functions.set(key, { name, args, body: parseFormula(body, `${place.pointer}/body`), place });
  }
  const own = given ? new Map(given) : readParams(plan.params ?? {}, `${pointer}/params`);
  const { pinned } = outer;
  for (const [name, param] of pinned ?? []) if (own.has(name)) own.set(name, { ...param, dollarOnly: false });
  return { params: outer.params.size === 0 ? own : new Map([...outer.params, ...own]), pinned, functions };
}

function readSource(json: SourceJson, pointer: string, environment: Environment): Source {
  const place = { pointer };
  if (typeof json === 'string') return { kind: 'table', name: json, place };
  if (Array.isArray(json)) return { kind: 'merge', sources: readSources(json, pointer, environment), place };
  if ('from' in json) return { kind: 'query', query: readQuery(json, pointer, environment), place };
  if ('values' in json) return { kind: 'values', ...readInlineTable(json.values, json.types ?? {}, pointer), place };
  if ('empty' in json) return { kind: 'values', rows: Number(json.empty), fields: [], values: [], place };
  if ('timeTable' in json) return { kind: 'timeTable', ...json.timeTable, place: { pointer: `${pointer}/timeTable` } };
  const version = json.version === undefined ? undefined : Number(json.version);
  const params = json.params && readParams(json.params, `${pointer}/params`);
  return { kind: 'table', name: json.table, version, params, place };
}

function readSources(json: readonly (SourceJson | null)[], pointer: string, environment: Environment): Source[] {
  return each(json, pointer, (source, at) => (source === null ? [] : readSource(source, at, environment))).flat();
}

function readStep(json: StepJson, pointer: string, environment: Environment): Step | Step[] {
  const place = { pointer };
  const { op } = json;
  const columns = `${pointer}/columns`;
  const by = `${pointer}/by`;
  switch (op) {
    case 'filter':
      return { op, where: parseFormula(json.where, `${pointer}/where`, { filter: true }), place };
    case 'agg':
      return { op, by: readFormulas(json.by, by), columns: readFormulas(json.columns, columns), place };
    case 'merge':
      return { op, with: readSources(json.with, `${pointer}/with`, environment), place };
    case 'mergeSorted':
      return [
        { op: 'merge', with: readSources(json.with, `${pointer}/with`, environment), place },
        { op: 'sort', by: [parseOrdering(json.by, by)], place },
      ];
    case 'sort':
      return { op, by: each(json.by, by, parseOrdering), place };
    case 'head':
      return { op, n: Number(json.n), offset: Number(json.offset ?? 0), place };
    case 'tail':
      return { op, n: Number(json.n), place };
    case 'drop':
    case 'distinct':
      return { op, columns: each(json.columns, columns, nameAt), place };
    case 'rename':
      return { op, columns: eachEntry(json.columns, columns, (to, at) => ({ to: text(to, at) })), place };
    case 'join': {
      const { how = 'inner', suffix } = json;
      const on = each(json.on, `${pointer}/on`, parseJoinCondition);
      return { op, with: readSource(json.with, `${pointer}/with`, environment), how, on, suffix, place };
    }
    case 'window': {
      const orderBy = each(json.orderBy, `${pointer}/orderBy`, parseOrdering);
      return { op, columns: readFormulas(json.columns, columns), by: each(json.by, by, parseGroupKey), orderBy, place };
    }
    case 'fillGaps':
      return {
        op,
        column: nameAt(json.column, `${pointer}/column`),
        every: readSetting(json.every, `${pointer}/every`),
        by: each(json.by, by, nameAt),
        start: json.start === undefined ? undefined : readSetting(json.start, `${pointer}/start`),
        end: json.end === undefined ? undefined : readSetting(json.end, `${pointer}/end`),
        zone: json.zone,
        fill: eachEntry(json.fill ?? {}, `${pointer}/fill`, (value, at) => ({ value: readLiteral(value, at) })),
        place,
      };
    case 'unpivot':
      return {
        op,
        columns: json.columns && each(json.columns, columns, nameAt),
        keep: json.keep && each(json.keep, `${pointer}/keep`, nameAt),
        name: json.name ? nameAt(json.name, `${pointer}/name`) : { name: 'name', place },
        value: json.value ? nameAt(json.value, `${pointer}/value`) : { name: 'value', place },
        place,
      };
    default:
      return { op, columns: readFormulas(json.columns, columns), place };
  }
}

function readFormulas(json: string[] | Record<string, string> | undefined, pointer: string): NamedFormula[] {
  if (json === undefined || Array.isArray(json)) return each(json, pointer, parseNamedFormula);
  return eachEntry(json, pointer, (formula, at) => ({ formula: parseFormula(text(formula, at), at) }));
}

function readSetting(json: unknown, pointer: string): Formula {
  const { formula } = json as { formula?: string };
  if (formula !== undefined) return parseFormula(formula, `${pointer}/formula`);
  return { kind: 'constant', value: readLiteral(json, pointer), place: { pointer } };
}

function nameAt(name: string, pointer: string): Name {
  return { name, place: { pointer } };
}

/** The schema passes over a key named `__proto__`, so its value is checked here. */
function text(json: unknown, pointer: string): string {
  if (typeof json !== 'string') throw new BodkinError('invalid_request', `Expected text, at ${pointer}.`, { pointer });
  return json;
}

function each<Item, Read>(
  items: readonly Item[] | undefined,
  pointer: string,
  read: (item: Item, pointer: string) => Read,
): Read[] {
  return items?.map((item, index) => read(item, `${pointer}/${index}`)) ?? [];
}

function eachEntry<Read>(
  object: Readonly<Record<string, unknown>>,
  pointer: string,
  read: (json: unknown, pointer: string) => Read,
): (Name & Read)[] {
  return entriesOf(object).map(([name, json]) => {
    const at = pointerTo(pointer, name);
    return { name, place: { pointer: at }, ...read(json, at) };
  });
}
