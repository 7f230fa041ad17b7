/** A timer fires at once if it is set for much longer. */
const MAX_TIMER_MILLIS = 2 ** 31 - 1;

/** An endless response, cut off cleanly between two chunks: at `deadline`, or when the server drains. */
export function endingAt(response: Response, deadline: number, draining: AbortSignal | undefined): Response {
  const { status, headers } = response;
  const reader = response.body?.getReader();
  if (!reader) return response;
  // A read that is waiting then reports the end.
  const end = (): Promise<void> => {
    clearTimeout(timer);
    draining?.removeEventListener('abort', end);
    return reader.cancel().catch(() => {});
  };
  const timer = setTimeout(end, draining?.aborted ? 0 : Math.min(MAX_TIMER_MILLIS, deadline - Date.now()));
  draining?.addEventListener('abort', end);
  reader.closed.then(end, end);
  const body = new ReadableStream(
    {
      async pull(controller) {
        const { done, value } = await reader.read();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: end,
    },
    { highWaterMark: 0 },
  );
  return new Response(body, { status, headers });
}
