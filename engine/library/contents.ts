import type { Query, Source, Step } from '../frontends/query.ts';
import { nameAmong } from '../frontends/table-names.ts';
import type { Field } from '../types/data-type.ts';
import type { Storage } from './storage.ts';

/** What a table is: stored columns, and steps that run over them at each read. */
export interface Contents {
  readonly storage: Storage;
  /** Only steps that work row by row: filters, views, drops and renames. */
  readonly pending: readonly Step[];
  /** The columns after the pending steps. */
  readonly fields: readonly Field[];
}

/** The tables that a query's sources name. */
export type NamedContents = ReadonlyMap<string, Contents>;

export function storedContents(storage: Storage): Contents {
  return { storage, pending: [], fields: storage.fields };
}

export function queryOver({ storage, pending }: Omit<Contents, 'fields'>, steps: readonly Step[] = []): Query {
  return { from: { kind: 'given', name: 'table', table: storage.source, place: {} }, steps: [...pending, ...steps] };
}

export function isFiltered({ pending }: Contents): boolean {
  return pending.some((step) => step.op === 'filter');
}

/** Whether reading the table evaluates formulas other than its filters. */
export function hasPendingFormulas({ pending }: Contents): boolean {
  return pending.some((step) => {
    const selects = step.op === 'view' || step.op === 'updateView' || step.op === 'lazyUpdate';
    return selects && step.columns.some(({ formula }) => formula.kind !== 'column');
  });
}

/** Puts each table's own query where a source names it. */
export function withTables(query: Query, tables: NamedContents): Query {
  const inSource = (source: Source): Source => {
    if (source.kind === 'query') return { ...source, query: withTables(source.query, tables) };
    if ('sources' in source) return { ...source, sources: source.sources.map(inSource) };
    const contents = source.kind === 'table' && tables.get(nameAmong(source, tables.keys()));
    return contents ? { kind: 'query', query: queryOver(contents), place: source.place } : source;
  };
  const inStep = (step: Step): Step => {
    if (step.op === 'join') return { ...step, with: inSource(step.with) };
    return step.op === 'merge' ? { ...step, with: step.with.map(inSource) } : step;
  };
  return { ...query, from: inSource(query.from), steps: query.steps.map(inStep) };
}
