import { BodkinError, digestOf, joinBytes, sleep } from '../../engine/index.ts';
import { Answer, withSecondTry } from '../answer.ts';
import { pageOf } from '../cursor.ts';
import type { Opened } from '../open-sources.ts';
import { problemResponse } from '../problem.ts';
import type { Question } from '../question.ts';
import { encodeRows, type ResultCall } from '../result.ts';

/** How often a subscriber looks at what this process knows, and so the least time between two of its results. */
const LOOK_MILLIS = 100;
/** How often the store is asked about other replicas' writes, and a file whether it changed. */
const STORE_MILLIS = 500;
const FILE_MILLIS = 2000;
/** Proxies close a silent connection, and some platforms learn that a caller left only by writing. */
const HEARTBEAT_MILLIS = 15_000;
const MAX_EVENT_BYTES = 16 * 2 ** 20;

/** One result, and what would make it out of date. */
interface Refresh {
  /** Emptied once it is sent, since a subscriber may stay for days. */
  json: string;
  /** Of the rows, without the `stats`. */
  readonly digest: string;
  readonly watched: readonly Pick<Opened, 'name' | 'commit'>[];
  readonly changesAt: number;
}

/**
 * Sends a question's result now and after each change. The next is computed only once the last has been taken, so a
 * slow subscriber misses results and builds no backlog. Between results it holds no memory of the arena. It waits on
 * timers of its own, since requests on Cloudflare may not wait for each other.
 */
export async function respondLive(call: ResultCall, question: Question): Promise<Response> {
  if (call.query.cursor !== undefined || (call.query.format ?? 'json') !== 'json') {
    throw new BodkinError('invalid_request', 'Live results are JSON, and take no cursor.');
  }
  const headers = { 'content-type': 'text/event-stream', 'cache-control': 'no-store', 'x-accel-buffering': 'no' };
  const { signal, method } = call.request;
  const leave = call.catalog.admission.subscribe();
  const first = await refresh(call, question).catch((error) => {
    leave();
    throw error;
  });
  signal.addEventListener('abort', leave);
  if (method === 'HEAD' || signal.aborted) leave();
  if (method === 'HEAD') return new Response(null, { headers });
  let isCancelled = false;
  const isOver = (): boolean => isCancelled || signal.aborted;
  const events = eventsOf(call, question, first, isOver);
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { done, value } = await events.next();
        if (done) leave();
        if (isCancelled) return;
        if (done) controller.close();
        else controller.enqueue(encoder.encode(value));
      },
      cancel() {
        isCancelled = true;
        leave();
      },
    },
    { highWaterMark: 0 },
  );
  return new Response(body, { headers });
}

async function* eventsOf(
  call: ResultCall,
  question: Question,
  first: Refresh,
  isOver: () => boolean,
): AsyncGenerator<string> {
  let last = first;
  yield resultOf(last);
  for (let sentAt = Date.now(); ; ) {
    await sleep(LOOK_MILLIS);
    if (isOver()) return;
    const sent = last.digest;
    try {
      if (await isOutOfDate(call, last)) last = await refresh(call, question);
    } catch (error) {
      if (isOver()) return;
      if (error instanceof BodkinError && error.code === 'overloaded') continue;
      call.report(error);
      return yield event('error', await problemResponse(error).text());
    }
    // A write that leaves the rows as they were, such as another tenant's, must not show.
    if (last.digest === sent) last.json = '';
    if (last.digest === sent && Date.now() - sentAt < HEARTBEAT_MILLIS) continue;
    yield last.digest === sent ? ':\n\n' : resultOf(last);
    sentAt = Date.now();
  }
}

async function isOutOfDate({ catalog }: ResultCall, { watched, changesAt }: Refresh): Promise<boolean> {
  if (Date.now() >= changesAt) return true;
  const commits = await Promise.all(watched.map(({ name }) => catalog.recentCommit(name, STORE_MILLIS)));
  return watched.some(({ commit }, at) => commit !== commits[at]);
}

function refresh(call: ResultCall, question: Question): Promise<Refresh> {
  const { catalog, query, request } = call;
  const maxBytes = Math.min(MAX_EVENT_BYTES, catalog.runtime.arena.capacityBytes / 16);
  return withSecondTry(call, () =>
    catalog.within(request.signal, async (session) => {
      const page = await pageOf(query, question.identity, call);
      const answer = await Answer.open(question, page, call, session);
      const rows = (await answer.rows({ fresh: false })) ?? { fields: [], batches: [], changesAt: Infinity };
      const chunks: Uint8Array[] = [];
      let bytes = 0;
      for await (const chunk of encodeRows(rows, 'json', query, session.execution)) {
        bytes += chunk.length;
        if (bytes > maxBytes) throw tooLarge(maxBytes);
        chunks.push(chunk);
      }
      const json = new TextDecoder().decode(joinBytes(chunks));
      const { opened } = answer.sources;
      return {
        json,
        digest: await digestOf(json.slice(0, json.lastIndexOf('"stats"'))),
        watched: opened.filter(({ isNewest, file }) => isNewest && !file).map(({ name, commit }) => ({ name, commit })),
        changesAt: Math.min(rows.changesAt, opened.some(({ file }) => file) ? Date.now() + FILE_MILLIS : Infinity),
      };
    }),
  );
}

function resultOf(refreshed: Refresh): string {
  const { json } = refreshed;
  refreshed.json = '';
  return event('result', json);
}

function event(name: string, data: string): string {
  return `event: ${name}\ndata: ${data.trimEnd().replaceAll('\n', '\ndata: ')}\n\n`;
}

function tooLarge(maxBytes: number): BodkinError {
  const most = maxBytes.toLocaleString('en');
  return new BodkinError('limit_exceeded', `A live result has at most ${most} bytes. Aggregate, or add a tail step.`);
}
