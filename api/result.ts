import type { z } from 'zod';
import {
  ArenaFullError,
  collectPlan,
  type Segment,
  SourceChangedError,
  sliceSegment,
  streamPlan,
  writeResult,
} from '../engine/index.ts';
import type { resultOptions } from '../openapi/schemas.ts';
import { bindQuestion } from './bind-question.ts';
import { encodeCursor, type Page, pageOf } from './cursor.ts';
import { longBody } from './long-body.ts';
import { chooseFormat, contentTypeFor } from './negotiation.ts';
import type { Question } from './question.ts';
import type { Call } from './router.ts';

type ResultCall = Omit<Call, 'query'> & { readonly query: z.output<typeof resultOptions> };

/** Runs a question and answers with its rows. A fault before the first byte is thrown; a later one aborts the body. */
export async function respondWithRows(call: ResultCall, question: Question): Promise<Response> {
  const page = await pageOf(call.query, question.identity + call.caller.key);
  try {
    return await attempt(call, question, page);
  } catch (error) {
    if (error instanceof ArenaFullError && call.catalog.cache.usedBytes > 0) call.catalog.cache.clear();
    else if (!(error instanceof SourceChangedError)) throw error;
    return attempt(call, question, page);
  }
}

async function attempt(call: ResultCall, question: Question, page: Page | undefined): Promise<Response> {
  const format = chooseFormat(call.context, call.query.format);
  const headers: Record<string, string> = { 'content-type': contentTypeFor(format), vary: 'Accept' };
  const session = call.catalog.begin(call.request.signal);
  const { execution } = session;
  let isStreaming = false;
  try {
    const { prepared, tables } = await bindQuestion(question, page, call, session);
    if (!prepared) return new Response(null, { status: 204 });

    let batches: AsyncIterable<readonly Segment[]> | Segment[][];
    let next: string | undefined;
    if (page) {
      const { segments, hasMore } = firstRows(await execution.run(collectPlan(prepared.plan, execution)), page.limit);
      batches = [segments];
      next = hasMore ? encodeCursor({ ...page, offset: page.offset + page.limit, tables }) : undefined;
      if (next) headers.link = linkTo(call.request, next);
    } else batches = streamPlan(prepared.plan, execution);

    const options = {
      numbersAsStrings: call.query.numbers === 'string',
      trailer: () => ({ stats: execution.stats, next }),
    };
    const chunks = writeResult(format.name, { fields: prepared.fields, batches }, options, execution);
    const first = await chunks.next();
    const second = await chunks.next();
    if (second.done) return new Response(first.value ?? '', { headers });
    if (call.request.method === 'HEAD') {
      await chunks.return(undefined);
      return new Response(null, { headers });
    }
    const body = await longBody([first.value, second.value], chunks, session, call);
    isStreaming = true;
    return new Response(body, { headers });
  } finally {
    if (!isStreaming) await session.close();
  }
}

function firstRows(all: readonly Segment[], limit: number): { segments: Segment[]; hasMore: boolean } {
  const segments: Segment[] = [];
  let rows = 0;
  for (const segment of all) {
    if (rows < limit) segments.push(sliceSegment(segment, 0, Math.min(segment.rows, limit - rows)));
    rows += segment.rows;
  }
  return { segments, hasMore: rows > limit };
}

/** With no scheme or host, which a proxy may have changed. */
function linkTo(request: Request, cursor: string): string {
  const url = new URL(request.url);
  url.searchParams.set('cursor', cursor);
  return `<${url.pathname}${url.search}>; rel="next"`;
}
