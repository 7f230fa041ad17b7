import {
  type Prepared,
  prepare,
  type Query,
  type Session,
  type Source,
  type TableRef,
  type TableSource,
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
  const prepared = await bindSources(question, sources, page, asker, session);
  return { prepared, readsViews: sources.opened.some(({ view }) => view) };
}

/** Binds to the rows that the caller may see. A page is asked for with one row more, which tells if any remain. */
export async function bindSources(
  { query }: Question,
  { opened, byRef }: Sources,
  page: Page | undefined,
  asker: Asker,
  session: Session,
): Promise<Prepared | undefined> {
  const tables = new Map<Opened, TableSource>();
  for (const each of opened) {
    // A view passes through too, which refuses a token whose filtered table has since become one.
    tables.set(each, (each.isGiven ? each : await visibleRows(asker, each.name, each, session)).table);
  }
  const resolve = (ref: TableRef): TableSource | Source => {
    const found = byRef.get(ref) as Opened | Source;
    return 'kind' in found ? found : (tables.get(found) as TableSource);
  };
  return prepare(page ? paged(query, page) : query, asker.catalog.runtime, resolve, { now: page?.now });
}

/** What a cursor needs to read the same tables again. */
export function pinsOf({ opened }: Sources): Page['tables'] {
  return opened.map(({ version, file }) => [version, file?.revision ?? '']);
}

function paged(query: Query, { offset, limit }: Page): Query {
  return { ...query, steps: [...query.steps, { op: 'head', n: limit + 1, offset, place: {} }] };
}
