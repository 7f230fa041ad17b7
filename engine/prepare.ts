import { Binding } from './binder/binding.ts';
import { bindQuery, type TableResolver } from './binder/query-binder.ts';
import { delegate } from './cluster/delegate.ts';
import type { Query, Source, TableRef } from './frontends/query.ts';
import { checkLimit } from './limits.ts';
import { optimize } from './optimizer/optimize.ts';
import type { BoundPlan } from './plan/node.ts';
import type { Runtime } from './scheduling/runtime.ts';
import type { Field } from './types/data-type.ts';

export type { TableRef } from './frontends/query.ts';
export { explainPlan } from './optimizer/explain.ts';

export interface Prepared {
  readonly plan: BoundPlan;
  readonly fields: Field[];
  /** The result depends on the time, and not only on the tables. */
  readonly readsClock: boolean;
  /** When the clock may next change the result, in milliseconds since 1970. */
  readonly changesAt: number;
  /** It calls a registered function, which need not give the same result twice. */
  readonly callsHost: boolean;
  /** Roughly how many objects the plan is made of. */
  readonly size: number;
}

/** Whether it gives the same result whenever its tables are the same. */
export function isRepeatable({ readsClock, callsHost }: Prepared): boolean {
  return !readsClock && !callsHost;
}

export interface PrepareOptions {
  /** The time at which the query runs, in milliseconds since 1970. */
  readonly now?: number;
  /** The result is read a page at a time, so its rows must come in the same order each time. */
  readonly isPaged?: boolean;
}

/** Each mention of a named table, to look up before `prepare`, whose `resolve` is given these same objects. */
export function tablesOf(query: Query): TableRef[] {
  const sources: Source[] = [{ kind: 'query', query, place: {} }];
  for (const source of sources) {
    for (const part of partsOf(source)) sources.push(part);
    checkLimit('steps', sources.length, source.place);
  }
  return sources.filter((source) => source.kind === 'table');
}

function partsOf(source: Source): readonly Source[] {
  if (source.kind !== 'query') return 'sources' in source ? source.sources : [];
  return [source.query.from, ...source.query.steps.flatMap((step) => ('with' in step ? step.with : []))];
}

/** Binds and optimizes a query. Gives undefined for a merge of nothing but nulls, which has no columns to give. */
export function prepare(
  query: Query,
  runtime: Runtime,
  resolve: TableResolver,
  { now = Date.now(), isPaged = false }: PrepareOptions = {},
): Prepared | undefined {
  const binding = new Binding(runtime, now);
  const relation = bindQuery(query, binding, resolve);
  if (!relation) return undefined;
  const { node, columns } = relation;
  const best = runtime.tuning.optimize ? optimize(node, runtime, (name, type) => binding.column(name, type)) : node;
  const root = delegate(best, runtime, isPaged);
  const fields = Array.from(columns, ([name, { type }]) => ({ name, type }));
  const { clockReads, changesAt, callsHost } = binding;
  const size = binding.spent('terms') + binding.spent('columns');
  return { plan: { root, names: [...columns.keys()] }, fields, readsClock: clockReads > 0, changesAt, callsHost, size };
}
