import { readValues } from '../../engine/columns/read.ts';
import type { TableSource } from '../../engine/columns/table-source.ts';
import { BodkinError } from '../../engine/errors.ts';
import { collectPlan } from '../../engine/execution/execute.ts';
import { parseJson, readPlan } from '../../engine/frontends/plan/index.ts';
import type { Query } from '../../engine/frontends/query.ts';
import { createRegistry, type RegisteredFunction } from '../../engine/functions/builtins.ts';
import { explainPlan, type Prepared, prepare } from '../../engine/prepare.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { Runtime, type Tuning } from '../../engine/scheduling/runtime.ts';
import { typeName, type Value } from '../../engine/types/data-type.ts';
import { jsonFormatter } from '../../engine/types/format-value.ts';

export interface QueryOptions {
  /** One from `testRuntime`. By default, a shared one with the built-in functions. */
  runtime?: Runtime;
  tables?: Record<string, TableSource>;
  /** The clock, in milliseconds. */
  now?: number;
  /** Shows int64, uint64 and decimal values as text, with every digit. */
  exact?: boolean;
}

export interface QueryResult {
  names: string[];
  types: string[];
  /** Each row's cells, as a JSON result shows them. */
  rows: unknown[][];
  /** Each column's cells, as the engine holds them. */
  values: Value[][];
}

export function testRuntime(
  options: { functions?: Record<string, RegisteredFunction>; tuning?: Partial<Tuning> } = {},
) {
  return new Runtime({ memoryBytes: 512 << 20, registry: createRegistry(options.functions), tuning: options.tuning });
}

let shared: Runtime | undefined;

function runtimeOf(options: QueryOptions) {
  shared ??= testRuntime();
  return options.runtime ?? shared;
}

/** Binds and optimizes a plan, which is an object or JSON text. */
export function prepareQuery(plan: unknown, options: QueryOptions = {}) {
  return prepareRead(readPlan(typeof plan === 'string' ? parseJson(plan) : plan), options);
}

export function prepareRead(query: Query, options: QueryOptions) {
  const resolve = ({ name }: { name: string }) => {
    if (options.tables && Object.hasOwn(options.tables, name)) return options.tables[name];
    throw new BodkinError('not_found', `There is no table named "${name}".`);
  };
  const prepared = prepare(query, runtimeOf(options), resolve, { now: options.now });
  if (!prepared) throw new Error('The plan gives no table.');
  return prepared;
}

/** Runs a plan on the calling thread. */
export function query(plan: unknown, options: QueryOptions = {}): QueryResult {
  return runPrepared(prepareQuery(plan, options), options);
}

export function runPrepared({ plan: bound, fields }: Prepared, options: QueryOptions): QueryResult {
  const execution = new Execution(runtimeOf(options));
  try {
    const segments = execution.runSync(collectPlan(bound, execution));
    const values = fields.map(({ type }, n) =>
      segments.flatMap(({ columns, rows }) => readValues(execution.runtime.arena, type, columns[n], rows)),
    );
    const formats = fields.map(({ type }) => jsonFormatter(type, options.exact));
    const length = segments.reduce((count, segment) => count + segment.rows, 0);
    const rows = Array.from({ length }, (_, row) => formats.map((format, n) => JSON.parse(format(values[n][row]))));
    return { names: fields.map(({ name }) => name), types: fields.map(({ type }) => typeName(type)), rows, values };
  } finally {
    execution.close();
  }
}

/** The result as one object a row. */
export function queryRows(plan: unknown, options?: QueryOptions): Record<string, unknown>[] {
  const { names, rows } = query(plan, options);
  return rows.map((row) => Object.fromEntries(names.map((name, n) => [name, row[n]])));
}

/** The value of one formula, on one empty row. */
export function evaluate(formula: string, params?: Record<string, unknown>, options?: QueryOptions): unknown {
  return query({ from: { empty: 1 }, steps: [{ op: 'view', columns: { result: formula } }], params }, options)
    .rows[0][0];
}

export function explain(plan: unknown, options?: QueryOptions): string {
  return explainPlan(prepareQuery(plan, options).plan);
}

/** The code, message and place of the error that `run` must throw. */
export function faultOf(run: () => unknown) {
  try {
    run();
  } catch (error) {
    if (error instanceof BodkinError) return { code: error.code, message: error.message, ...error.place };
    throw error;
  }
  throw new Error('Nothing was refused.');
}
