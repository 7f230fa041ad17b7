export function jsonResponse(value: unknown, headers?: Record<string, string>): Response {
  return textResponse(JSON.stringify(value), { 'content-type': 'application/json', ...headers });
}

/** It declares its length, by which a short one is spared compression. */
export function textResponse(text: string, headers: Record<string, string>): Response {
  const body = new TextEncoder().encode(text);
  return new Response(body, { headers: { 'content-length': `${body.length}`, ...headers } });
}
