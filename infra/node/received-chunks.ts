import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream';

const received = new WeakSet<Uint8Array>();

/** Node 20 has no `ArrayBuffer.transfer`, but it frees a buffer that is sent through a closed port. */
const { port1: closedPort } = new MessageChannel();
closedPort.close();

/** The socket is paused while so many chunks wait. */
const MOST_WAITING = 16;

/**
 * A request's chunks, which `releaseChunk` may free. Node's own iterator pauses the socket after each, which costs a
 * sixth of the time. Leaving this one early does not end the connection.
 */
export async function* chunksOf(incoming: IncomingMessage): AsyncGenerator<Uint8Array> {
  const waiting: Uint8Array[] = [];
  let outcome: { error: Error | null | undefined } | undefined;
  let wake = (): void => {};
  const take = (chunk: Uint8Array): void => {
    if (chunk.length === chunk.buffer.byteLength) received.add(chunk);
    if (waiting.push(chunk) === MOST_WAITING) incoming.pause();
    wake();
  };
  const unwatch = finished(incoming.on('data', take), (error) => {
    outcome = { error };
    wake();
  });
  try {
    while (waiting.length > 0 || !outcome) {
      const chunk = waiting.shift();
      if (chunk) yield chunk;
      else {
        incoming.resume();
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    }
    if (outcome.error) throw outcome.error;
  } finally {
    unwatch();
    incoming.off('data', take);
  }
}

/** The next chunk then takes memory that is still in the cache, and the collector is spared. It ignores other bytes. */
export function releaseChunk(chunk: Uint8Array): void {
  if (received.delete(chunk)) closedPort.postMessage(undefined, [chunk.buffer as ArrayBuffer]);
}
