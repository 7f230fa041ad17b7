import {
  type Prepared,
  prepare,
  type Query,
  type Session,
  type Source,
  type TableRef,
  type TableSource,
  Template,
} from '../engine/index.ts';
import type { Page } from './cursor.ts';
import { type Opened, openSources, type Sources } from './open-sources.ts';
import type { Question } from './question.ts';
import { type Asker, visibleRows } from './visible-rows.ts';

export interface Bound {
  /** Undefined for a merge of nothing but nulls. */
  readonly prepared: Prepared | undefined;
  readonly readsViews: boolean;
}

/** Opens a question's tables and views, and binds it. */
export async function bindQuestion(
  question: Question,
  page: Page | undefined,
  asker: Asker,
  session: Session,
): Promise<Bound> {
  const sources = await openSources(question, page, asker, session);
  const prepared = bindSources(question, sources, await visibleTables(sources, asker, session), page, asker).latest;
  return { prepared, readsViews: sources.opened.some(({ view }) => view) };
}

/** For each of the sources that were opened, the rows that the caller may see. */
export async function visibleTables({ opened }: Sources, asker: Asker, session: Session): Promise<TableSource[]> {
  const tables: TableSource[] = [];
  for (const each of opened) {
    // A view passes through too, which refuses a token whose filtered table has since become one.
    const isWhole = each.isGiven || asker.caller.filters.size === 0;
    tables.push((isWhole ? each : await visibleRows(asker, each.name, each, session)).table);
  }
  return tables;
}

/** Binds to `visibleTables`. A page is asked for with one row more, which tells if any remain. */
export function bindSources(
  { query }: Question,
  { opened, byRef, standIns, values }: Sources,
  tables: readonly TableSource[],
  page: Page | undefined,
  { catalog }: Asker,
): Template<Prepared | undefined> {
  const byOpened = new Map(opened.map((each, n) => [each, tables[n]]));
  const resolve = (ref: TableRef): TableSource | Source => {
    const found = byRef.get(ref) as Opened | Source;
    return 'kind' in found ? found : (byOpened.get(found) as TableSource);
  };
  const bind = (): Prepared | undefined =>
    prepare(page ? paged(query, page) : query, catalog.runtime, resolve, {
      now: page?.now,
      isPaged: page !== undefined,
    });
  return new Template(standIns, values, bind, tables);
}

/** What a cursor needs to read the same tables again. */
export function pinsOf({ opened }: Sources): Page['tables'] {
  return opened.map(({ version, file }) => [version, file?.revision ?? '']);
}

function paged(query: Query, { offset, limit }: Page): Query {
  return { ...query, steps: [...query.steps, { op: 'head', n: limit + 1, offset, place: {} }] };
}
