import {
  ArenaFullError,
  collectPlan,
  type Field,
  isRepeatable,
  type OpenParams,
  ownersOf,
  type Plans,
  type Prepared,
  type Segment,
  type Session,
  SourceChangedError,
  shortDigest,
  sliceSegment,
  streamPlan,
  type TableSource,
} from '../engine/index.ts';
import { bindSources, pinsOf, visibleTables } from './bind-question.ts';
import { encodeCursor, type Page } from './cursor.ts';
import { openSources, type Sources } from './open-sources.ts';
import type { Question } from './question.ts';
import type { Asker } from './visible-rows.ts';

/** One result takes at most this share of their cache. */
const RESULT_SHARE = 1 / 4;

export interface Rows {
  readonly fields: readonly Field[];
  readonly batches: AsyncIterable<readonly Segment[]> | readonly (readonly Segment[])[];
  /** The cursor of the next page, while rows remain. */
  readonly next?: string;
  /** They came from the result cache. */
  readonly cached?: true;
  /** When the clock may next change them; Infinity if they do not depend on it. */
  readonly changesAt: number;
}

/** Tries once more after a fault that a second try may be spared. */
export async function withSecondTry<Result>({ catalog }: Asker, attempt: () => Promise<Result>): Promise<Result> {
  try {
    return await attempt();
  } catch (error) {
    if (error instanceof ArenaFullError && catalog.cache.usedBytes > 0) catalog.cache.clear();
    else if (!(error instanceof SourceChangedError)) throw error;
    return attempt();
  }
}

/** A question, with the versions of its tables settled. Nothing is planned or scanned until `rows` is called. */
export class Answer {
  readonly sources: Sources;
  /**
   * The same for the same rows, on any replica, unless they depend on the clock. Undefined if a source has no version.
   */
  readonly digest: string | undefined;
  readonly #question: Question;
  readonly #page: Page | undefined;
  readonly #asker: Asker;
  readonly #session: Session;
  /** Names the caller, and the question but for the values of its open params. */
  readonly #key: string;
  readonly #valuesKey: string = '';
  readonly #plans: Plans | undefined;

  static async open(question: Question, page: Page | undefined, asker: Asker, session: Session): Promise<Answer> {
    return new Answer(await openSources(question, page, asker, session), question, page, asker, session);
  }

  private constructor(sources: Sources, question: Question, page: Page | undefined, asker: Asker, session: Session) {
    const { revision, opened, values } = sources;
    this.sources = sources;
    this.#question = question;
    this.#page = page;
    this.#asker = asker;
    this.#session = session;
    this.#key = `${asker.caller.key}\n${page?.offset} ${page?.limit}\n${sources.form}`;
    if (revision === undefined) return;
    this.#plans = asker.catalog.plans.plansFor(this.#key, { revision, opened });
    this.#valuesKey = values.map(keyOfValue).join();
    this.digest = digestWith(this.#plans.digest, this.#valuesKey, sources);
  }

  /** Undefined for a merge of nothing but nulls. With `fresh`, the result cache is neither read nor filled. */
  async rows({ fresh }: { fresh: boolean }): Promise<Rows | undefined> {
    const { results } = this.#asker.catalog.cache;
    const { execution } = this.#session;
    const inputs = fresh ? undefined : this.#plans;
    const key = `${this.#valuesKey}\n${this.#key}`;
    const cached = inputs && results.take(key, execution.scope);
    if (cached && cached.revision === inputs.revision) {
      return { fields: cached.fields, cached: true, changesAt: Infinity, ...this.#paged(cached.segments) };
    }

    const prepared = this.#prepare(await visibleTables(this.sources, this.#asker, this.#session));
    if (!prepared) return undefined;
    const { plan, fields, changesAt } = prepared;
    const store =
      inputs && isRepeatable(prepared)
        ? (segments: readonly Segment[]) =>
            results.add(key, { revision: inputs.revision, lineages: inputs.lineages, fields, segments })
        : undefined;
    if (!this.#page) {
      const batches = streamPlan(plan, execution);
      return { fields, batches: store ? this.#copying(batches, store) : batches, changesAt };
    }
    const segments = await execution.run(collectPlan(plan, execution));
    if (store && results.sizeOf(segments) <= results.budget * RESULT_SHARE) store(segments);
    return { fields, ...this.#paged(segments), changesAt };
  }

  /** A known plan is given this request's tables, so it never reads those that a filter left to another. */
  #prepare(tables: readonly TableSource[]): Prepared | undefined {
    const { plans: cache } = this.#asker.catalog;
    const plans = this.#plans;
    const known = plans && cache.fill(plans, this.sources.values, tables);
    if (known) return known;
    const template = bindSources(this.#question, this.sources, tables, this.#page, this.#asker);
    const prepared = template.latest;
    if (plans && prepared && isRepeatable(prepared)) cache.add(this.#key, plans, template, tables);
    return prepared;
  }

  /** Passes batches on, and stores them if all have come and they are small. */
  async *#copying(batches: AsyncIterable<Segment[]>, store: (all: Segment[]) => void): AsyncGenerator<Segment[]> {
    const { results } = this.#asker.catalog.cache;
    const scope = this.#session.execution.scope.child();
    const all: Segment[][] = [];
    let room = results.budget * RESULT_SHARE;
    for await (const batch of batches) {
      if (room >= 0) room -= results.sizeOf(batch);
      if (room >= 0) {
        scope.hold(ownersOf(batch));
        all.push(batch);
      } else scope.release();
      yield batch;
    }
    if (room >= 0) store(all.flat());
    scope.release();
  }

  #paged(all: readonly Segment[]): Pick<Rows, 'batches' | 'next'> {
    const page = this.#page;
    if (!page) return { batches: [all] };
    const segments: Segment[] = [];
    let rows = 0;
    for (const segment of all) {
      if (rows < page.limit) segments.push(sliceSegment(segment, 0, Math.min(segment.rows, page.limit - rows)));
      rows += segment.rows;
    }
    if (rows <= page.limit) return { batches: [segments] };
    const next = encodeCursor({ ...page, offset: page.offset + page.limit, tables: pinsOf(this.sources) });
    return { batches: [segments], next };
  }
}

/** A few numbers that the caller sent stand for themselves, which spares hashing. A view's params may be its secret. */
function digestWith(digest: string, valuesKey: string, { opened }: Sources): string {
  const readsViews = opened.some(({ view }) => view);
  const isShown = valuesKey === '' || (!readsViews && /^[\d.,-]{1,32}$/.test(valuesKey));
  return isShown ? digest + valuesKey.replaceAll(',', '_') : shortDigest(digest + valuesKey);
}

function keyOfValue({ value, digits }: OpenParams['values'][number]): string {
  return typeof value === 'string' ? JSON.stringify(value) : (digits ?? (Object.is(value, -0) ? '-0' : String(value)));
}
