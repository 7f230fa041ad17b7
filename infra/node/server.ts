import type { IncomingMessage, Server } from 'node:http';
import { ReadableStream } from 'node:stream/web';
import { createAdaptorServer } from '@hono/node-server';
import type { Hono } from 'hono';

/** A body up to this long may sit in memory whole. */
const SMALL_BODY_BYTES = 65_536;
/** A connection that neither sends nor takes a byte for this long is closed, which frees its query's memory. */
const SILENCE_MILLIS = 10 * 60_000;

export async function listen(app: Hono, host: string, port: number): Promise<Server> {
  const server = createAdaptorServer({
    hostname: host,
    fetch: (request, bindings) => app.fetch(paced(request, bindings.incoming as IncomingMessage)),
    // An upload takes as long as it takes, and a proxy must be the one to close an idle connection.
    serverOptions: { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 65_000 },
  }) as Server;
  server.setTimeout(SILENCE_MILLIS);
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(port, host, resolve));
  return server;
}

/** Node 20's own adapter reads thousands of chunks ahead of a slow reader, so an upload would pile up in memory. */
function paced(request: Request, incoming: IncomingMessage): Request {
  const { 'content-length': length = 0, 'transfer-encoding': chunked } = incoming.headers;
  const { url, method } = request;
  if ((!chunked && Number(length) <= SMALL_BODY_BYTES) || method === 'GET' || method === 'HEAD') return request;
  const body = ReadableStream.from(incoming.iterator({ destroyOnReturn: false }));
  return new Request(url, {
    method,
    headers: request.headers,
    signal: request.signal,
    body,
    duplex: 'half',
  } as RequestInit);
}
