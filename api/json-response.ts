/** It declares its length, by which a short one is spared compression. */
export function jsonResponse(value: unknown, headers?: Record<string, string>): Response {
  const body = new TextEncoder().encode(JSON.stringify(value));
  return new Response(body, {
    headers: { 'content-type': 'application/json', 'content-length': `${body.length}`, ...headers },
  });
}
