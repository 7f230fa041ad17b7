import { Hono } from 'hono';
import { problemResponse } from '../../api/problem.ts';
import { BodkinError, joinBytes } from '../../engine/index.ts';

/** Lambda gives back at most 6 MB, and the body takes a third more as base64. */
const MAX_BODY_BYTES = 4.4e6;

/** The app for a platform that sends only whole answers. One that is endless, too long or cut short is an error. */
export function buffered(app: Hono): Hono {
  return new Hono().all('*', async ({ req }) => {
    const response = await app.fetch(req.raw);
    try {
      return new Response(response.body && (await wholeBody(response.body, response.headers)), response);
    } catch (error) {
      const refusal = problemResponse(error);
      for (const [name, value] of response.headers) {
        if (/^(access-control-|vary$|x-request-id$)/.test(name)) refusal.headers.set(name, value);
      }
      return refusal;
    }
  });
}

async function wholeBody(body: ReadableStream<Uint8Array>, headers: Headers): Promise<Uint8Array<ArrayBuffer>> {
  if (headers.get('content-type')?.startsWith('text/event-stream')) {
    await body.cancel();
    throw new BodkinError('unsupported', 'Lambda cannot send live results. Ask again with If-None-Match instead.');
  }
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    length += chunk.length;
    if (length > MAX_BODY_BYTES) {
      throw new BodkinError('limit_exceeded', 'The result is more than Lambda can send. Page it with ?limit=.');
    }
  }
  return joinBytes(chunks) as Uint8Array<ArrayBuffer>;
}
