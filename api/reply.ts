/** A 200 whose body is all there. Its headers are still plain, since a `Headers` costs as much as a small scan. */
export class WholeBody {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly headers: Record<string, string>;

  constructor(bytes: Uint8Array, headers: Record<string, string>) {
    this.bytes = bytes as Uint8Array<ArrayBuffer>;
    this.headers = headers;
    headers['content-length'] = `${bytes.length}`;
  }
}

/** What a route answers with. */
export type Reply = Response | WholeBody;

export function responseOf(reply: Reply, added: Record<string, string> = {}): Response {
  if (reply instanceof WholeBody) return new Response(reply.bytes, { headers: Object.assign(reply.headers, added) });
  for (const [name, value] of Object.entries(added)) reply.headers.append(name, value);
  return reply;
}
