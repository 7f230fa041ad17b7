import type { Session } from '../engine/index.ts';
import { withSecondTry } from './answer.ts';
import { longBody } from './long-body.ts';
import { type Reply, WholeBody } from './reply.ts';
import type { Call } from './router.ts';

/** A body that is computed as it is read, within its session. */
export interface Chunked {
  readonly chunks: AsyncGenerator<Uint8Array>;
  readonly headers: Record<string, string>;
}

/**
 * Answers with what `produce` gives in a session, which lasts until the body ends. A fault before the first byte is
 * thrown; a later one aborts the body.
 */
export function respondInSession(
  call: Omit<Call, 'query'>,
  produce: (session: Session) => Promise<Chunked | Response>,
): Promise<Reply> {
  return withSecondTry(call, async () => {
    const session = call.catalog.begin(call.request);
    let isStreaming = false;
    try {
      const produced = await produce(session);
      if (!('chunks' in produced)) return produced;
      const { chunks, headers } = produced;
      const first = await chunks.next();
      const second = await chunks.next();
      if (second.done) return new WholeBody(first.value ?? new Uint8Array(), headers);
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
  });
}
