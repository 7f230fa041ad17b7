import { BodkinError, type ByteSource, type Session } from '../engine/index.ts';
import type { Call } from './router.ts';

const READ_BYTES = 4 * 2 ** 20;

type BodyCall = Pick<Call, 'request' | 'report' | 'withLength'>;

/** A body that a client can tell from a cut one. It closes the session when it ends, fails or is abandoned. */
export async function longBody(
  ready: readonly Uint8Array[],
  rest: AsyncGenerator<Uint8Array>,
  session: Session,
  call: BodyCall,
): Promise<ReadableStream<Uint8Array>> {
  if (!call.withLength) return streamOf(ready, rest, session, call);
  const whole = await session.spool(joined(ready, rest)).finally(() => rest.return(undefined));
  return call.withLength(streamOf([], chunksOf(whole), session, call), whole.size);
}

async function* joined(ready: readonly Uint8Array[], rest: AsyncGenerator<Uint8Array>): AsyncGenerator<Uint8Array> {
  yield* ready;
  yield* rest;
}

async function* chunksOf({ size, read }: ByteSource): AsyncGenerator<Uint8Array> {
  for (let offset = 0; offset < size; offset += READ_BYTES) yield read(offset, Math.min(READ_BYTES, size - offset));
}

function streamOf(
  ready: readonly Uint8Array[],
  rest: AsyncGenerator<Uint8Array>,
  session: Session,
  { request, report }: BodyCall,
): ReadableStream<Uint8Array> {
  let isOver = false;
  let abort: () => void;
  const end = async (): Promise<void> => {
    isOver = true;
    request.signal.removeEventListener('abort', abort);
    await rest.return(undefined).catch(report);
    await session.close();
  };
  return new ReadableStream({
    start(controller) {
      abort = () => {
        controller.error(request.signal.reason);
        void end();
      };
      for (const chunk of ready) controller.enqueue(chunk);
      if (request.signal.aborted) abort();
      else request.signal.addEventListener('abort', abort);
    },
    async pull(controller) {
      try {
        const { done, value } = await rest.next();
        if (isOver) return;
        if (!done) return controller.enqueue(value);
        controller.close();
      } catch (error) {
        report(error);
        // The server prints this, and the fault itself may quote a row.
        controller.error(
          new Error(`A result was cut short: ${error instanceof BodkinError ? error.code : 'internal'}.`),
        );
      }
      await end();
    },
    cancel: end,
  });
}
