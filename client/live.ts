import { EventSourceParserStream } from 'eventsource-parser/stream';
import { ApiError, type Call, type Connection } from './connection.ts';
import type { Result } from './contract.ts';
import { parseResult } from './json.ts';

const FIRST_PAUSE_MILLIS = 250;
const LONGEST_PAUSE_MILLIS = 10_000;
/** A replica is restarting or busy. */
const PASSING_STATUSES = [502, 503, 504];

/** A view's results, over as many connections as it takes. A failure before the first result is always thrown. */
export async function* liveResults<Shape>(connection: Connection, call: Call): AsyncGenerator<Result<Shape>> {
  const { signal } = call;
  let pauseMillis: number | undefined;
  while (!signal?.aborted) {
    try {
      for await (const json of resultEvents(connection, call)) {
        pauseMillis = FIRST_PAUSE_MILLIS;
        yield parseResult(json);
      }
    } catch (error) {
      if (signal?.aborted) return;
      // `fetch` reports every failure of the network as a TypeError.
      const mayPass = error instanceof ApiError ? PASSING_STATUSES.includes(error.status) : error instanceof TypeError;
      if (!mayPass || pauseMillis === undefined) throw error;
    }
    if (pauseMillis === undefined) throw new Error('The server sent no live result. Check the address, and any proxy.');
    // Subscribers that lost one replica together should not all return at once.
    await pause(pauseMillis * (0.5 + Math.random()), signal);
    pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
  }
}

/** `EventSource` cannot send a token in a header, and Node 20 has none. */
async function* resultEvents(connection: Connection, call: Call): AsyncGenerator<string> {
  const query = { ...call.query, numbers: 'string' };
  const { body } = await connection.send({ ...call, query, headers: { accept: 'text/event-stream' } });
  if (!body) return;
  const events = body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
  try {
    for (let next = await events.read(); !next.done; next = await events.read()) {
      const { event, data } = next.value;
      if (event === 'error') throw new ApiError(JSON.parse(data));
      if (event === 'result') yield data;
    }
  } finally {
    await events.cancel().catch(() => {});
  }
}

function pause(millis: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const resume = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', resume);
      resolve();
    };
    const timer = setTimeout(resume, millis);
    signal?.addEventListener('abort', resume);
  });
}
