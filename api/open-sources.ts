import {
  BodkinError,
  inView,
  located,
  nameAmong,
  type OpenParams,
  type OpenQuery,
  ownersOf,
  type Param,
  paramsFor,
  type Query,
  queryOf,
  readTable,
  residentTable,
  type Segment,
  type Session,
  type Snapshot,
  type Source,
  SourceChangedError,
  shortDigest,
  type TableRef,
  tablesOf,
  type ViewDefinition,
  wrongKind,
} from '../engine/index.ts';
import type { Page } from './cursor.ts';
import { informationSchema, isInformationSchema } from './information-schema.ts';
import type { GivenTable, Question } from './question.ts';
import { type Asker, openFor } from './visible-rows.ts';

const MAX_VIEW_DEPTH = 32;
const MAX_VIEW_MENTIONS = 1000;
/** A view's form holds its list params, and a query may mention it many times. */
const MAX_FORM_LENGTH = 4096;

/** A table or view at one version. Every mention of it in a query reads the same one. */
export interface Opened extends Snapshot {
  readonly name: string;
  /** It is read as it is now, and not at a given version. */
  readonly isNewest: boolean;
  /** It came with the request, so no row filter is meant for it. */
  readonly isGiven?: boolean;
}

/** What a question reads, through any views. No row has been read yet. */
export interface Sources extends OpenParams {
  /** That of the question and its views together. So are the params. */
  readonly form: string;
  readonly opened: readonly Opened[];
  readonly byRef: ReadonlyMap<TableRef, Opened | Source>;
  /** Names all their versions. Undefined if one has none, as a file. */
  readonly revision: string | undefined;
}

/** One use of a view, within which refs are looked up. */
interface Within {
  readonly name: string;
  readonly params: ReadonlyMap<string, Param>;
  /** Absent for a view that is being checked, whose faults keep their places. */
  readonly mention?: Mention;
}

interface Mention {
  readonly ref: TableRef;
  readonly within: Within | undefined;
}

/** Names are tried as they are written. The catalog is listed only if that fails, and some may be in another case. */
export async function openSources(
  question: Question,
  page: Page | undefined,
  asker: Asker,
  session: Session,
): Promise<Sources> {
  let anyCase = false;
  try {
    return await openNamed(question, page, asker, session, ({ ref }) => {
      anyCase ||= ref.anyCase === true;
      return ref.name;
    });
  } catch (error) {
    if (!anyCase || !(error instanceof BodkinError) || !['not_found', 'forbidden'].includes(error.code)) throw error;
    const all = [...(await asker.catalog.list()).keys()];
    const readable = all.filter((name) => asker.caller.may('read', name));
    return openNamed(question, page, asker, session, ({ ref, within }) => nameAmong(ref, within ? all : readable));
  }
}

/** Opens a level of views at a time, so that the order of `opened`, by which a cursor pins them, is always the same. */
async function openNamed(
  question: Question,
  page: Page | undefined,
  asker: Asker,
  session: Session,
  nameOf: (mention: Mention) => string,
): Promise<Sources> {
  const opening = new Map<string, Promise<Opened>>();
  const opened = new Set<Opened>();
  const byRef = new Map<TableRef, Opened | Source>();
  const openOnce = (mention: Mention): Promise<Opened> => {
    const { within } = mention;
    const ref = { ...mention.ref, name: nameOf(mention) };
    const isListing = isInformationSchema(ref.name);
    const upload = !within && ref.version === undefined && question.uploads?.get(ref.name);
    if (!upload && !within && !isListing) asker.caller.require('read', ref.name);
    if (within) checkPath(ref.name, within);
    const key = `${upload ? 'given' : ref.version}/${ref.name}`;
    const found =
      opening.get(key) ??
      (isListing ? openListing(ref, asker, session) : undefined) ??
      (upload ? openUpload(ref, upload, session) : openStored(ref, page?.tables[opening.size], asker, session));
    opening.set(key, found);
    return found;
  };

  const views: OpenQuery[] = [];
  for (let level = mentionsIn(question.query, question.view); level.length > 0; ) {
    // Nothing may still be reading when a failure closes the session.
    const outcomes = await Promise.allSettled(level.map(async (mention) => openOnce(mention)));
    const next: Mention[] = [];
    for (const [at, mention] of level.entries()) {
      const { ref } = mention;
      try {
        const outcome = outcomes[at];
        if (outcome.status === 'rejected') throw outcome.reason;
        const found = outcome.value;
        opened.add(found);
        if (found.view) {
          // An earlier definition may show what was since taken out.
          if (ref.version !== undefined && !mention.within) asker.caller.requireAdmin();
          if (views.length >= MAX_VIEW_MENTIONS) throw tooMany(`read views at most ${MAX_VIEW_MENTIONS} times`);
          const { source, within, read } = await enter(found, views.length, mention, asker, session);
          views.push(read);
          byRef.set(ref, source);
          for (const inner of mentionsIn(source.query, within)) next.push(inner);
        } else if (ref.isView) {
          throw wrongKind(ref.name, 'table', 'not_found');
        } else if (ref.params?.size) {
          throw new BodkinError('invalid_request', `The table "${ref.name}" takes no params.`);
        } else byRef.set(ref, found);
      } catch (error) {
        throw placed(error, mention);
      }
    }
    level = next;
  }
  const commits = [...opened].map(({ commit }) => commit);
  let { form = question.identity, standIns = [], values = [] } = question;
  for (const view of views) {
    const part = view.form.length > MAX_FORM_LENGTH ? shortDigest(view.form) : view.form;
    form = `${part.length} ${part}${form}`;
    [standIns, values] = [standIns.concat(view.standIns), values.concat(view.values)];
  }
  const revision = commits.includes(undefined) ? undefined : commits.join();
  return { opened: [...opened], byRef, revision, form, standIns, values };
}

const TABLES = new WeakMap<Query, TableRef[]>();

function mentionsIn(query: Query, within: Within | undefined): Mention[] {
  if (!TABLES.has(query)) TABLES.set(query, tablesOf(query));
  return (TABLES.get(query) as TableRef[]).map((ref) => ({ ref, within }));
}

async function openStored(
  { name, version }: TableRef,
  pinned: Page['tables'][number] | undefined,
  asker: Asker,
  session: Session,
): Promise<Opened> {
  const snapshot = await openFor(asker, name, version ?? pinned?.[0], session);
  if (pinned && snapshot.file && snapshot.file.revision !== pinned[1]) {
    throw new SourceChangedError(snapshot.file.location);
  }
  return { name, isNewest: version === undefined && !pinned, ...snapshot };
}

async function openListing({ name }: TableRef, asker: Asker, session: Session): Promise<Opened> {
  return { name, version: 0, table: await informationSchema(name, asker, session), isNewest: false, isGiven: true };
}

async function openUpload({ name }: TableRef, upload: GivenTable, session: Session): Promise<Opened> {
  const reader = await readTable(upload.content.stream(), session.readOptions(upload), session.execution);
  const segments: Segment[] = [];
  for await (const segment of reader.segments) {
    session.execution.scope.hold(ownersOf([segment]));
    segments.push(segment);
  }
  return { name, version: 0, table: residentTable(reader.fields, segments), isNewest: false, isGiven: true };
}

/** A view's query for one mention of it. Of the caller, only the params that are given or pinned reach it. */
async function enter(
  { name, commit, view: definition }: Opened,
  ordinal: number,
  mention: Mention,
  { catalog: { plans }, caller }: Asker,
  session: Session,
): Promise<{ source: Source & { kind: 'view' }; within: Within; read: OpenQuery }> {
  const view = definition as ViewDefinition;
  const params = paramsFor(view, passedOn(mention), caller.params);
  // Each mention has its own values, and so needs its own stand-ins.
  const key = `view ${commit} ${params.size > 0 ? ordinal : ''}`;
  const read = await plans.queries.get(key, params, (open) => queryOf(view, open), view.length);
  const remembered = plans.remembered(commit + caller.key);
  session.onClose(() => plans.remember(commit + caller.key, remembered));
  return {
    source: { kind: 'view', name, query: read.query, remembered, place: mention.ref.place },
    within: { name, params, mention },
    read,
  };
}

/** It comes before the lookup, since a view that is being saved may name itself. */
function checkPath(name: string, within: Within): void {
  const path = [name];
  for (let outer: Within | undefined = within; outer; outer = outer.mention?.within) path.unshift(outer.name);
  if (path.indexOf(name) < path.length - 1) {
    const cycle = path.slice(path.indexOf(name)).map((each) => `"${each}"`);
    throw new BodkinError('invalid_formula', `Views may not read each other in a cycle: ${cycle.join(' reads ')}.`);
  }
  if (path.length > MAX_VIEW_DEPTH + 1) throw tooMany(`have at most ${MAX_VIEW_DEPTH} levels of views`);
}

/** Inside a view, `{"param": NAME}` stands for that view's own param. */
function passedOn({ ref, within }: Mention): TableRef['params'] {
  if (!within || !ref.params) return ref.params;
  const resolved = (param: Param): Param => {
    const { type, value } = param.value;
    if (type.kind !== 'struct' || type.fields.map(({ name }) => name).join() !== 'param') return param;
    const own = within.params.get(String(value));
    if (own) return own;
    throw new BodkinError('unknown_name', `The view has no param "${value}" to pass on.`);
  };
  return new Map(Array.from(ref.params, ([name, param]) => [name, resolved(param)]));
}

function placed(error: unknown, { ref, within }: Mention): unknown {
  // Wrapping would lose the class that a retry or a status depends on.
  if (!(error instanceof BodkinError) || error.constructor !== BodkinError) return error;
  return within?.mention ? placed(inView(error, within.name, {}), within.mention) : located(error, ref.place);
}

function tooMany(rule: string): BodkinError {
  return new BodkinError('limit_exceeded', `A query may ${rule}.`);
}
