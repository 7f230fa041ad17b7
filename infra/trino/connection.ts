import { encodeBase64 } from 'hono/utils/encode';
import { isLoopback } from '../../api/auth.ts';
import { BodkinError, ClusterTimeoutError, sleep } from '../../engine/index.ts';
import type { TrinoOptions } from './settings.ts';

const RETRIED_STATUSES = [429, 502, 503, 504];
const FIRST_PAUSE_MILLIS = 50;
const LONGEST_PAUSE_MILLIS = 1000;
/** A kept-alive connection may have been closed meanwhile. More failures than this mean that the cluster is down. */
const CONNECTION_TRIES = 3;
const CANCEL_MILLIS = 2000;

/** HTTP to one origin, which is the only one that ever sees the credentials. Its faults name no address. */
export class Connection {
  readonly #base: URL;
  readonly #headers: Headers;
  readonly #patienceMillis: number;

  constructor(options: TrinoOptions) {
    if (!/^https?:\/\//i.test(options.url) || !URL.canParse(options.url)) {
      throw badSetting('--trino-url takes an http or https URL, such as https://trino.example.com:8443.');
    }
    const url = new URL(options.url);
    this.#base = new URL(url.origin + url.pathname.replace(/\/?$/, '/'));
    this.#headers = headersFor(url, options);
    this.#patienceMillis = options.patienceMillis ?? 15_000;
  }

  post(sql: string, signal: AbortSignal | undefined): Promise<string> {
    return this.#send(new URL('v1/statement', this.#base), { method: 'POST', body: sql }, signal);
  }

  get(nextUri: string, signal: AbortSignal | undefined): Promise<string> {
    return this.#send(this.#onOwnOrigin(nextUri), { method: 'GET' }, signal);
  }

  /** Never fails: Trino also ends a query that nobody has asked about for some minutes. */
  async cancel(nextUri: string): Promise<void> {
    const init = { method: 'DELETE', signal: AbortSignal.timeout(CANCEL_MILLIS) };
    await this.#fetch(this.#onOwnOrigin(nextUri), init).catch(() => {});
  }

  /** Behind a proxy, Trino may name itself by an inner address, without the proxy's path. No other origin is ever asked. */
  #onOwnOrigin(nextUri: string): URL {
    const { pathname, search } = new URL(nextUri);
    const prefix = this.#base.pathname;
    const path = pathname.startsWith(prefix) ? pathname : prefix + pathname.slice(1);
    return Object.assign(new URL(this.#base), { pathname: path, search });
  }

  async #fetch(url: URL, init: RequestInit): Promise<{ response: Response; text: string }> {
    const response = await fetch(url, { ...init, headers: this.#headers, redirect: 'manual' });
    return { response, text: await response.text() };
  }

  async #send(url: URL, init: RequestInit, signal: AbortSignal | undefined): Promise<string> {
    const deadline = Date.now() + this.#patienceMillis;
    for (let attempt = 0, failures = 0; ; attempt++) {
      let pause = Math.min(LONGEST_PAUSE_MILLIS, FIRST_PAUSE_MILLIS * 2 ** attempt) * (1 + Math.random());
      const answer = await this.#attempt(url, init, signal);
      if (answer) {
        const { status, headers } = answer.response;
        if (status === 200) return answer.text;
        pause = Math.max(pause, retryAfterMillis(headers.get('retry-after')));
        if (!RETRIED_STATUSES.includes(status) || Date.now() + pause > deadline) throw faultOfStatus(status);
      } else if (++failures === CONNECTION_TRIES) {
        throw new BodkinError('source_unavailable', 'The Trino cluster cannot be reached.');
      }
      await sleep(pause);
    }
  }

  /** Undefined if the connection failed. */
  async #attempt(
    url: URL,
    init: RequestInit,
    signal: AbortSignal | undefined,
  ): Promise<{ response: Response; text: string } | undefined> {
    signal?.throwIfAborted();
    const ending = new AbortController();
    const end = (): void => ending.abort();
    const timer = setTimeout(end, this.#patienceMillis);
    signal?.addEventListener('abort', end);
    try {
      return await this.#fetch(url, { ...init, signal: ending.signal });
    } catch {
      signal?.throwIfAborted();
      if (!ending.signal.aborted) return undefined;
      throw new ClusterTimeoutError(`The Trino cluster did not answer within ${this.#patienceMillis / 1000} s.`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
    }
  }
}

function headersFor(url: URL, options: TrinoOptions): Headers {
  const { token } = options;
  const user = options.user || decoded(url.username) || (token ? undefined : 'bodkin');
  const password = options.password || decoded(url.password);
  if (password && token) throw badSetting('Give Trino a password or a token, not both.');
  if ((password || token) && url.protocol !== 'https:' && !isLoopback(url.hostname)) {
    throw badSetting('A password or token for Trino needs an https URL.');
  }
  // A header that is refused later would be quoted in the error.
  if (/[^ -~]/.test(`${user}${token}`)) throw badSetting("Trino's user and token must be printable ASCII.");
  const basic = password && encodeBase64(new TextEncoder().encode(`${user}:${password}`).buffer);
  return new Headers({
    'x-trino-source': 'bodkin',
    'x-trino-time-zone': 'UTC',
    // Without it, times are rounded to milliseconds.
    'x-trino-client-capabilities': 'PARAMETRIC_DATETIME',
    ...(user && { 'x-trino-user': user }),
    ...((basic || token) && { authorization: basic ? `Basic ${basic}` : `Bearer ${token}` }),
  });
}

function decoded(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw badSetting('In --trino-url, write a % of the user or password as %25.');
  }
}

/** The header holds seconds, or a date. */
function retryAfterMillis(header: string | null): number {
  return Number(header) * 1000 || Date.parse(header ?? '') - Date.now() || 0;
}

function faultOfStatus(status: number): BodkinError {
  if (status === 429)
    return new BodkinError('overloaded', 'The Trino cluster has too many queries. Try again shortly.');
  if (status === 504) return new ClusterTimeoutError('The Trino cluster did not answer its gateway in time.');
  const advice = status === 401 || status === 403 ? " It refuses this server's credentials." : '';
  return new BodkinError('source_unavailable', `The Trino cluster answered with status ${status}.${advice}`);
}

function badSetting(message: string): BodkinError {
  return new BodkinError('invalid_request', message);
}
