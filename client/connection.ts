import type { Problem } from './contract.ts';

export interface ClientOptions {
  /** A function is called for each request, so that it can renew the token. */
  readonly token?: string | (() => string | undefined | Promise<string | undefined>);
  /** In place of the global one. */
  readonly fetch?: (url: URL, init: RequestInit) => Response | Promise<Response>;
}

export interface Abortable {
  readonly signal?: AbortSignal;
}

/** A request. Undefined options and headers are left out. */
export interface Call extends Abortable {
  readonly method?: string;
  readonly path: string;
  readonly query?: Readonly<Record<string, unknown>>;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: RequestInit['body'];
}

/** The server, or a proxy before it, refused a request. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;
  readonly code: Problem['code'];
  /** With the fault's place: `pointer`, `position`, `line` and `column`. */
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.status = problem.status;
    this.code = problem.code;
    this.problem = problem;
  }
}

export class Connection {
  readonly #root: URL;
  readonly #options: ClientOptions;

  constructor(url: string | URL, options: ClientOptions) {
    this.#root = new URL(url, globalThis.location?.href);
    if (!this.#root.pathname.endsWith('/')) this.#root.pathname += '/';
    this.#options = options;
  }

  /** Throws an `ApiError` unless the request succeeds. */
  async send({ method = 'GET', path, query = {}, headers, body, signal }: Call): Promise<Response> {
    const { token: given, fetch = globalThis.fetch } = this.#options;
    const token = typeof given === 'function' ? await given() : given;
    const url = new URL(path, this.#root);
    for (const [name, value] of defined(query)) url.searchParams.set(name, String(value));
    const sent = defined({ ...headers, authorization: token ? `Bearer ${token}` : undefined });
    const response = await fetch(url, { method, headers: sent, body, signal, duplex: 'half' } as RequestInit);
    if (!response.ok) throw new ApiError(await problemOf(response));
    return response;
  }

  async json<Body>(call: Call): Promise<Body> {
    return (await this.send(call)).json() as Promise<Body>;
  }
}

/** The path of a table or a view. */
export function pathOf(collection: 'tables' | 'views', name: string): string {
  // A URL would resolve these to another route, however they were escaped.
  if (/^\.{0,2}$/.test(name)) throw new TypeError(`"${name}" cannot be the name of a table or view.`);
  return `v1/${collection}/${encodeURIComponent(name)}`;
}

function defined<Value>(members: Readonly<Record<string, Value | undefined>>): [string, Value][] {
  return Object.entries(members).filter((entry): entry is [string, Value] => entry[1] !== undefined);
}

async function problemOf(response: Response): Promise<Problem> {
  const { status, statusText, headers } = response;
  if (headers.get('content-type')?.startsWith('application/problem+json')) return response.json() as Promise<Problem>;
  await response.body?.cancel();
  const detail = `The answer was HTTP ${status}, and not Bodkin's own. Check the address, and any proxy.`;
  return { title: statusText, status, code: 'internal', detail };
}
