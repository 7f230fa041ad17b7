import type { HonoRequest } from 'hono';
import { parseAccept } from 'hono/utils/accept';
import { RESULT_FORMATS } from '../engine/index.ts';
import { type Reply, responseOf, WholeBody } from './reply.ts';

export type Gzip = (body: ReadableStream<Uint8Array>) => ReadableStream<Uint8Array>;

/** A shorter body fits in a packet as it is. */
const MIN_BYTES = 1400;
/** Arrow and Parquet are dense already, and an event must not wait for the next. */
const TEXT = /^(text\/(?!event-stream)|application\/(json|xml|javascript))/;

function isText(contentType: string): boolean {
  return TEXT.test(contentType) || RESULT_FORMATS.some((format) => format.isText && format.mediaType === contentType);
}

/** The response with its body compressed, if that pays and the client takes it. */
export function compressed(request: HonoRequest, reply: Reply, gzip: Gzip): Reply {
  if (reply instanceof WholeBody && reply.bytes.length < MIN_BYTES) return reply;
  const response = responseOf(reply);
  const { headers, status } = response;
  const isShort = Number(headers.get('content-length') ?? Infinity) < MIN_BYTES;
  if (status !== 200 || isShort || !isText(headers.get('content-type') ?? '')) return response;
  headers.append('vary', 'Accept-Encoding');
  const accepted = parseAccept(request.header('accept-encoding') ?? '').some(({ type, q }) => type === 'gzip' && q > 0);
  if (!accepted || request.method === 'HEAD' || headers.has('content-encoding')) return response;
  const changed = new Headers(headers);
  changed.delete('content-length');
  changed.set('content-encoding', 'gzip');
  return response.body ? new Response(gzip(response.body), { headers: changed }) : response;
}
