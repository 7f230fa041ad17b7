export const SECRET = 'a secret for tests';
/** The headers that bypass the result cache. */
export const FRESH = { 'cache-control': 'no-cache' };

type Fetch = (path: string, init: RequestInit) => Response | Promise<Response>;

export interface Reply {
  status: number;
  headers: Headers;
  text: string;
  json: ReturnType<typeof JSON.parse>;
}

/** Calls the API as a user with the secret would. */
export class Client {
  readonly fetch: Fetch;

  constructor(target: string | { request: Fetch }) {
    const send: Fetch = (path, init) =>
      typeof target === 'string' ? fetch(target + path, init) : target.request(path, init);
    this.fetch = (path, init) =>
      send(path, { ...init, headers: { authorization: `Bearer ${SECRET}`, ...init.headers } });
  }

  async call(method: string, path: string, body?: BodyInit, headers: Record<string, string> = {}): Promise<Reply> {
    const response = await this.fetch(path, { method, body, headers, duplex: 'half' } as RequestInit);
    const text = await response.text();
    // Wrangler's proxy says so when it loses a request to a connection that was just closing.
    const isLost = response.status === 503 && text.startsWith('Your worker restarted mid-request');
    if (isLost && !(body instanceof ReadableStream)) return this.call(method, path, body, headers);
    const isJson = /^application\/(problem\+)?json/.test(response.headers.get('content-type') ?? '') && text;
    return { status: response.status, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
  }

  get(path: string, headers?: Record<string, string>) {
    return this.call('GET', path, undefined, headers);
  }

  put(table: string, csv: BodyInit, headers?: Record<string, string>) {
    return this.call('PUT', `/v1/tables/${table}`, csv, { 'content-type': 'text/csv', ...headers });
  }

  append(table: string, csv: BodyInit, headers?: Record<string, string>) {
    return this.call('POST', `/v1/tables/${table}/rows`, csv, { 'content-type': 'text/csv', ...headers });
  }

  register(table: string, url: string, options = '') {
    return this.call('PUT', `/v1/tables/${table}/source${options}`, JSON.stringify({ url }));
  }

  query(plan: unknown, options = '', headers?: Record<string, string>) {
    return this.call('POST', `/v1/query${options}`, JSON.stringify(plan), headers);
  }

  async rows(from: unknown, ...steps: object[]) {
    const reply = await this.query({ from, steps });
    if (reply.status !== 200) throw new Error(reply.text);
    return reply.json.rows;
  }

  async column(from: unknown, name: string) {
    return (await this.rows(from)).map((row: Record<string, unknown>) => row[name]);
  }

  /** A plan's result as a file. */
  async export(plan: unknown, format: string): Promise<Uint8Array<ArrayBuffer>> {
    const response = await this.fetch(`/v1/query?format=${format}`, { method: 'POST', body: JSON.stringify(plan) });
    if (!response.ok) throw new Error(await response.text());
    return new Uint8Array(await response.arrayBuffer());
  }
}

/** A plan for `rows` rows with these formulas. */
export function generated(rows: number, ...columns: string[]) {
  return { from: { empty: rows }, steps: [{ op: 'select', columns }] };
}
