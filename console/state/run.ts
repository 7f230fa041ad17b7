import { signal } from '@preact/signals';
import type { Result } from '../../client/index.ts';
import { bodkin, connect } from '../session.ts';
import { isUnauthorized, refreshCatalog } from './catalog.ts';
import { type Draft, draft, statementOf } from './draft.ts';

/** A page has at most about this many cells, so that a wide result comes as quickly as a narrow one. */
const PAGE_CELLS = 100_000;
const PAGE_ROWS = [10_000, 5000, 2000, 1000, 500, 200, 100];
const FEWEST_PAGE_ROWS = 50;

export interface Answered {
  readonly kind: 'answered';
  readonly query: Draft;
  /** The pages that have been read so far. */
  readonly result: Result;
  readonly plan: string;
  readonly millis: number;
  readonly serverMillis: number | undefined;
}

export interface Failed {
  readonly kind: 'failed';
  readonly query: Draft;
  readonly error: unknown;
}

export const outcome = signal<Answered | Failed | undefined>(undefined);
/** Stops the query that is running. */
export const running = signal<AbortController | undefined>(undefined);

export async function run(): Promise<void> {
  const query = draft.peek();
  if (!query.text.trim()) return;
  stop();
  const controller = new AbortController();
  running.value = controller;
  const ended = await answer(query, controller.signal).catch((error): Failed => ({ kind: 'failed', query, error }));
  if (controller.signal.aborted) return;
  running.value = undefined;
  outcome.value = ended;
  if (ended.kind === 'failed' && isUnauthorized(ended.error)) await refreshCatalog();
}

export function stop(): void {
  running.peek()?.abort();
  running.value = undefined;
}

/** Adds the next page to an answer, unless another has taken its place by then. */
export async function readMore(answered: Answered): Promise<void> {
  const { query, result } = answered;
  const { rows, next } = await statementOf(query, bodkin).json({ cursor: result.next });
  if (outcome.peek() !== answered) return;
  outcome.value = { ...answered, result: { ...result, rows: result.rows.concat(rows), next } };
}

async function answer(query: Draft, signal: AbortSignal): Promise<Answered> {
  let timing: string | undefined;
  const timed = connect(async (url, init) => {
    const response = await fetch(url, init);
    timing = /\btotal;dur=([\d.]+)/.exec(response.headers.get('server-timing') ?? '')?.[1];
    return response;
  });
  const statement = statementOf(query, timed);
  const { columns, plan } = await statement.explain({ signal });
  const limit = PAGE_ROWS.find((rows) => rows * columns.length <= PAGE_CELLS) ?? FEWEST_PAGE_ROWS;
  const start = performance.now();
  // A cached result would show a time that says nothing of the query.
  const result = await statement.json({ limit, fresh: true, signal });
  const millis = performance.now() - start;
  return { kind: 'answered', query, result, plan, millis, serverMillis: timing ? Number(timing) : undefined };
}
