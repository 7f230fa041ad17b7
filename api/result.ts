import type { z } from 'zod';
import { type Execution, type ResultFormat, type Session, writeResult } from '../engine/index.ts';
import type { resultOptions } from '../openapi/schemas.ts';
import { Answer, type Rows } from './answer.ts';
import { type Chunked, respondInSession } from './chunked-response.ts';
import { type Page, pageOf } from './cursor.ts';
import { chooseFormat, contentTypeFor } from './negotiation.ts';
import type { Question } from './question.ts';
import type { Reply } from './reply.ts';
import type { Call } from './router.ts';

export type ResultCall = Omit<Call, 'query'> & { readonly query: z.output<typeof resultOptions> };

/** Runs a question and answers with its rows. A fault before the first byte is thrown; a later one aborts the body. */
export async function respondWithRows(call: ResultCall, question: Question): Promise<Reply> {
  const page = await pageOf(call.query, question.identity, call);
  return respondInSession(call, (session) => produce(call, question, page, session));
}

export function encodeRows(
  rows: Rows,
  format: ResultFormat,
  { numbers }: ResultCall['query'],
  execution: Execution,
): AsyncGenerator<Uint8Array> {
  const { cached, next } = rows;
  const trailer = (): object => ({ stats: cached ? { cached, ...execution.stats } : execution.stats, next });
  return writeResult(format, rows, { numbersAsStrings: numbers === 'string', trailer }, execution);
}

async function produce(
  call: ResultCall,
  question: Question,
  page: Page | undefined,
  session: Session,
): Promise<Chunked | Response> {
  const { request, query } = call;
  const format = chooseFormat(call.context, query.format);
  const headers: Record<string, string> = { vary: 'Accept', 'cache-control': 'private, no-cache' };
  const answer = await Answer.open(question, page, call, session);
  // It is weak, since the same rows may come with other `stats`.
  const tag = answer.digest && `"${answer.digest}-${format.name}${query.numbers === 'string' ? '-text' : ''}"`;
  if (tag && request.headers.get('if-none-match')?.includes(tag)) {
    return new Response(null, { status: 304, headers: { ...headers, etag: `W/${tag}` } });
  }
  const rows = await answer.rows({ fresh: wantsFresh(request) });
  if (!rows) return new Response(null, { status: 204 });
  headers['content-type'] = contentTypeFor(format);
  if (tag && rows.changesAt === Infinity) headers.etag = `W/${tag}`;
  if (rows.next) headers.link = linkTo(request, rows.next);
  return { chunks: encodeRows(rows, format.name, query, session.execution), headers };
}

export function wantsFresh(request: Request): boolean {
  return /no-cache|no-store/i.test(request.headers.get('cache-control') ?? '');
}

/** With no scheme or host, which a proxy may have changed. */
function linkTo(request: Request, cursor: string): string {
  const url = new URL(request.url);
  url.searchParams.set('cursor', cursor);
  return `<${url.pathname}${url.search}>; rel="next"`;
}
