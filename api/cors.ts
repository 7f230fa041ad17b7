import type { HonoRequest } from 'hono';
import { BodkinError } from '../engine/index.ts';

const EXPOSED = 'ETag, Link, Retry-After, Server-Timing, X-Request-Id, Idempotent-Replayed, OData-Version';

/**
 * The origins whose pages may call the API. They send tokens, so cookies and remembered passwords are never allowed.
 */
export class AllowedOrigins {
  readonly #origins: ReadonlySet<string>;

  constructor(origins: readonly string[]) {
    this.#origins = new Set(origins.map(readOrigin));
  }

  /** Lets the page that sent the request read the response, if its origin is allowed. */
  share(request: HonoRequest, response: Response): void {
    if (this.#origins.size === 0) return;
    const { headers } = response;
    headers.append('vary', 'Origin');
    const origin = request.header('origin');
    if (!origin || !(this.#origins.has(origin) || this.#origins.has('*'))) return;
    headers.set('access-control-allow-origin', origin);
    if (request.method !== 'OPTIONS') {
      headers.set('access-control-expose-headers', EXPOSED);
      return;
    }
    headers.set('access-control-allow-methods', headers.get('allow') ?? '');
    headers.set('access-control-allow-headers', request.header('access-control-request-headers') ?? 'authorization');
    headers.set('access-control-max-age', '7200');
  }
}

function readOrigin(text: string): string {
  if (text === '*') return text;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.href === `${url?.origin}/` && !text.includes('*')) return url.origin;
  throw new BodkinError('invalid_request', `An allowed origin is * or like https://app.example.com, not "${text}".`);
}
