import { type IncomingMessage, type Server, ServerResponse } from 'node:http';
import { ReadableStream } from 'node:stream/web';
import { createAdaptorServer } from '@hono/node-server';
import type { Hono } from 'hono';
import { recycleChunk } from '../../engine/index.ts';
import { chunksOf } from './received-chunks.ts';

/** A body up to this long may sit in memory whole. */
const SMALL_BODY_BYTES = 65_536;
/** A connection that neither sends nor takes a byte for this long is closed, which frees its query's memory. */
const SILENCE_MILLIS = 10 * 60_000;
/** How long the rest of a refused body may take to arrive. */
const LINGER_MILLIS = 60_000;

/** The adapter writes each chunk of a body once, and with no callback of its own. */
class RecyclingResponse extends ServerResponse {
  override write(chunk: Uint8Array): boolean {
    return super.write(chunk, (error) => error || recycleChunk(chunk));
  }
}

export async function listen(app: Hono, host: string, port: number): Promise<Server> {
  const server = createAdaptorServer({
    hostname: host,
    fetch(request, bindings) {
      const incoming = bindings.incoming as IncomingMessage;
      return hasLongBody(incoming) ? answerUpload(app, request, incoming) : app.fetch(request);
    },
    autoCleanupIncoming: false,
    // An upload takes as long as it takes, and a proxy must be the one to close an idle connection.
    serverOptions: {
      ServerResponse: RecyclingResponse as typeof ServerResponse,
      requestTimeout: 0,
      headersTimeout: 60_000,
      keepAliveTimeout: 65_000,
    },
  }) as Server;
  server.setTimeout(SILENCE_MILLIS);
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, host, resolve));
  return server;
}

/** Takes no more connections, and waits until the requests under way are answered, or for `millis`. */
export function drain(server: Server, millis: number): Promise<unknown> {
  // A client that is never idle would otherwise keep its connection to the end.
  server.prependListener('request', (_, response) => response.setHeader('connection', 'close'));
  return new Promise((resolve) => {
    server.close(resolve);
    setInterval(() => server.closeIdleConnections(), 50).unref();
    setTimeout(resolve, millis).unref();
  });
}

/** Node 20's own adapter reads thousands of chunks ahead of a slow reader, so an upload would pile up in memory. */
async function answerUpload(app: Hono, request: Request, incoming: IncomingMessage): Promise<Response> {
  const { url, method, headers, signal } = request;
  const chunks = chunksOf(incoming);
  // Whoever iterates it is spared the stream's own promises for each chunk.
  const body = Object.assign(ReadableStream.from(chunks), { [Symbol.asyncIterator]: () => chunks });
  try {
    return await app.fetch(new Request(url, { method, headers, signal, body, duplex: 'half' } as RequestInit));
  } finally {
    if (!incoming.complete) setTimeout(() => incoming.complete || incoming.destroy(), LINGER_MILLIS).unref();
    // Many clients read no answer until they have sent everything, so the rest of a refused body is taken and dropped.
    const drop = (): unknown => incoming.resume();
    chunks.return(undefined).then(drop, drop);
  }
}

function hasLongBody({ method, headers }: IncomingMessage): boolean {
  const isLong = 'transfer-encoding' in headers || Number(headers['content-length']) > SMALL_BODY_BYTES;
  return isLong && method !== 'GET' && method !== 'HEAD';
}
