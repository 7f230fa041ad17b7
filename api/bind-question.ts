import {
  BodkinError,
  located,
  ownersOf,
  type Prepared,
  prepare,
  type Query,
  readTable,
  residentTable,
  type Segment,
  type Session,
  type Snapshot,
  SourceChangedError,
  type TableRef,
  type TableSource,
  tablesOf,
} from '../engine/index.ts';
import type { Page } from './cursor.ts';
import type { Question } from './question.ts';
import { type Asker, visibleRows } from './visible-rows.ts';

export interface Bound {
  /** Undefined for a merge of nothing but nulls. */
  readonly prepared: Prepared | undefined;
  /** What a cursor needs to read the same tables again. */
  readonly tables: Page['tables'];
}

/** Opens a question's tables and binds it. A page is asked for with one row more, which tells if any remain. */
export async function bindQuestion(
  question: Question,
  page: Page | undefined,
  asker: Asker,
  session: Session,
): Promise<Bound> {
  const refs = new Map(tablesOf(question.query).map((ref) => [keyOf(ref), ref]));
  const opening = [...refs.values()].map((ref, at) => open(ref, page?.tables[at], question, asker, session));
  // Nothing may still be reading when a failure closes the session.
  if (opening.length > 1) await Promise.allSettled(opening);
  const snapshots = await Promise.all(opening);
  const tables = new Map([...refs.keys()].map((key, at) => [key, snapshots[at].table]));
  const resolve = (ref: TableRef): TableSource => tables.get(keyOf(ref)) as TableSource;
  return {
    prepared: prepare(page ? paged(question.query, page) : question.query, asker.catalog.runtime, resolve, {
      now: page?.now,
    }),
    tables: snapshots.map(({ version, file }) => [version, file?.revision ?? '']),
  };
}

function keyOf({ name, version }: TableRef): string {
  return `${version}/${name}`;
}

function paged(query: Query, { offset, limit }: Page): Query {
  return { ...query, steps: [...query.steps, { op: 'head', n: limit + 1, offset, place: {} }] };
}

async function open(
  ref: TableRef,
  pinned: Page['tables'][number] | undefined,
  question: Question,
  asker: Asker,
  session: Session,
): Promise<Snapshot> {
  try {
    if (ref.params?.size) throw new BodkinError('invalid_request', `The table "${ref.name}" takes no params.`);
    const upload = ref.version === undefined && question.uploads?.get(ref.name);
    if (upload) {
      const reader = await readTable(upload.content.stream(), session.readOptions(upload), session.execution);
      const segments: Segment[] = [];
      for await (const segment of reader.segments) {
        session.execution.scope.hold(ownersOf([segment]));
        segments.push(segment);
      }
      return { version: 0, table: residentTable(reader.fields, segments) };
    }
    asker.caller.require('read', ref.name);
    const snapshot = await asker.catalog.open(ref.name, ref.version ?? pinned?.[0], session);
    if (pinned && snapshot.file && snapshot.file.revision !== pinned[1]) {
      throw new SourceChangedError(snapshot.file.location);
    }
    return await visibleRows(asker, ref.name, snapshot, session);
  } catch (error) {
    // Wrapping would lose the class that a retry or a status depends on.
    throw error instanceof BodkinError && error.constructor === BodkinError ? located(error, ref.place) : error;
  }
}
