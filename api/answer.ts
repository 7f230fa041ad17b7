import {
  ArenaFullError,
  type CachedPlan,
  collectPlan,
  type Field,
  ownersOf,
  type Prepared,
  type Segment,
  type Session,
  SourceChangedError,
  shortDigest,
  sliceSegment,
  streamPlan,
} from '../engine/index.ts';
import { bindSources, pinsOf } from './bind-question.ts';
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
  readonly #key: string;
  readonly #plan: CachedPlan | undefined;

  static async open(question: Question, page: Page | undefined, asker: Asker, session: Session): Promise<Answer> {
    return new Answer(await openSources(question, page, asker, session), question, page, asker, session);
  }

  private constructor(sources: Sources, question: Question, page: Page | undefined, asker: Asker, session: Session) {
    const { revision } = sources;
    this.sources = sources;
    this.#question = question;
    this.#page = page;
    this.#asker = asker;
    this.#session = session;
    this.#key = `${asker.caller.key}\n${page?.offset} ${page?.limit}\n${question.identity}`;
    if (revision === undefined) return;
    this.#plan = asker.catalog.plans.plan(this.#key, revision);
    this.digest = this.#plan?.digest ?? shortDigest(`${revision}\n${this.#key}`);
  }

  /** Undefined for a merge of nothing but nulls. With `fresh`, the result cache is neither read nor filled. */
  async rows({ fresh }: { fresh: boolean }): Promise<Rows | undefined> {
    const { results } = this.#asker.catalog.cache;
    const { execution } = this.#session;
    const { revision } = this.sources;
    const cached = fresh || revision === undefined ? undefined : results.take(this.#key, execution.scope);
    if (cached && cached.revision === revision) {
      return { fields: cached.fields, ...this.#paged(cached.segments), cached: true, changesAt: Infinity };
    }

    const prepared = this.#plan?.prepared ?? (await this.#prepare());
    if (!prepared) return undefined;
    const { plan, fields, changesAt } = prepared;
    const store =
      fresh || revision === undefined || !isRepeatable(prepared)
        ? undefined
        : (segments: readonly Segment[]) => results.add(this.#key, { revision, fields, segments });
    if (!this.#page) {
      const batches = streamPlan(plan, execution);
      return { fields, batches: store ? this.#copying(batches, store) : batches, changesAt };
    }
    const segments = await execution.run(collectPlan(plan, execution));
    if (store && results.sizeOf(segments) <= results.budget * RESULT_SHARE) store(segments);
    return { fields, ...this.#paged(segments), changesAt };
  }

  async #prepare(): Promise<Prepared | undefined> {
    const { sources, digest } = this;
    const { catalog, caller } = this.#asker;
    const prepared =
      (digest && catalog.plans.planAfterAppends(this.#key, sources.opened)) ||
      (await bindSources(this.#question, sources, this.#page, this.#asker, this.#session));
    // A filtered table can be read only by the request that opened it.
    const isFiltered = sources.opened.some(({ name }) => caller.filters.has(name));
    if (prepared && digest && sources.revision !== undefined && isRepeatable(prepared) && !isFiltered) {
      catalog.plans.addPlan(this.#key, { revision: sources.revision, digest, prepared, inputs: sources.opened });
    }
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

function isRepeatable({ readsClock, callsHost }: Prepared): boolean {
  return !readsClock && !callsHost;
}
