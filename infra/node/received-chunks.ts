import type { IncomingMessage } from 'node:http';

const received = new WeakSet<Uint8Array>();

/** Node 20 has no `ArrayBuffer.transfer`, but it frees a buffer that is sent through a closed port. */
const { port1: closedPort } = new MessageChannel();
closedPort.close();

/** A request's chunks, which `releaseChunk` may free. Leaving it early does not end the connection. */
export function chunksOf(incoming: IncomingMessage): AsyncIterableIterator<Uint8Array> {
  const source = incoming.iterator({ destroyOnReturn: false });
  const note = (step: IteratorResult<Uint8Array>): IteratorResult<Uint8Array> => {
    if (!step.done && step.value.length === step.value.buffer.byteLength) received.add(step.value);
    return step;
  };
  return {
    next: () => source.next().then(note),
    return: source.return?.bind(source),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

/** The next chunk then takes memory that is still in the cache, and the collector is spared. It ignores other bytes. */
export function releaseChunk(chunk: Uint8Array): void {
  if (received.delete(chunk)) closedPort.postMessage(undefined, [chunk.buffer as ArrayBuffer]);
}
