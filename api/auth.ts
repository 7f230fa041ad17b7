import type { HonoRequest } from 'hono';
import { auth } from 'hono/utils/basic-auth';
import { BodkinError, type Catalog } from '../engine/index.ts';
import { Caller } from './caller.ts';
import { Tokens } from './tokens.ts';
import { filterFaults } from './visible-rows.ts';

/** For how long a token's filters are taken to suit their tables. A table that is read is checked every time. */
const RECHECK_MILLIS = 1000;

/** A request's URL is already normalized, so it need not be parsed again. */
const ORIGIN = /^(https?:\/\/([^/]+?)(?::\d+)?)\//;

export interface AccessOptions {
  /** Signs tokens, and is the admin token itself. Every route that touches data then needs one. */
  readonly secret?: string;
  /** Without a secret, serves requests to a loopback host. Only for a server that listens nowhere else. */
  readonly local?: boolean;
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

/** Finds out who sent a request. */
export class Authenticator {
  /** Undefined without a secret. */
  readonly tokens: Tokens | undefined;
  readonly #options: AccessOptions & { readonly catalog: Catalog };
  #checkedUntil = new WeakMap<Caller, number>();

  constructor(options: AccessOptions & { readonly catalog: Catalog }) {
    this.tokens = options.secret ? new Tokens(options.secret) : undefined;
    this.#options = options;
  }

  /** Throws unless the request may touch data. */
  async identify(request: HonoRequest): Promise<Caller> {
    const { secret, local, catalog } = this.#options;
    if (!secret || !this.tokens) return local ? localCaller(request) : refuseAll();
    const fromHeader = tokenInHeader(request);
    const token = fromHeader ?? (['GET', 'HEAD'].includes(request.method) ? request.query('token') : undefined);
    if (!token)
      throw unauthorized('Send a token: as "Authorization: Bearer", the Basic password, or ?token= on a GET.');

    const caller = isSame(token, secret) ? Caller.OWNER : await this.tokens.verify(token);
    const now = Date.now();
    if (caller.expiresAt <= now) throw unauthorized('The token has expired.');
    if (caller.isAdmin && !fromHeader) throw unauthorized('An admin token may not be in a URL. Send it in a header.');
    if (caller.filters.size > 0 && (this.#checkedUntil.get(caller) ?? 0) < now) {
      const checkedUntil = this.#checkedUntil;
      const [fault] = await filterFaults({ caller, catalog }, request.raw.signal);
      if (fault) throw new BodkinError('forbidden', fault.message);
      checkedUntil.set(caller, now + RECHECK_MILLIS);
    }
    return caller;
  }

  /** For a route that anyone may call, and that shows more to some. */
  identifyIfAble(request: HonoRequest): Promise<Caller> {
    return this.identify(request).catch((error) => {
      if (error instanceof BodkinError) return Caller.NOBODY;
      throw error;
    });
  }

  /** After a table was replaced or dropped. */
  forgetChecks(): void {
    this.#checkedUntil = new WeakMap();
  }
}

function tokenInHeader(request: HonoRequest): string | undefined {
  const header = request.header('authorization');
  if (!header) return undefined;
  const bearer = /^bearer +(.+)$/i.exec(header)?.[1];
  if (bearer) return bearer;
  // A browser adds a password that it remembers to whatever any page sends here.
  if (isFromAnotherSite(request)) throw unauthorized('A page of another origin must send its token as "Bearer".');
  return auth(request.raw)?.password;
}

/** The time taken tells nothing of the secret. Comparing digests would do that too, at the cost of two async calls. */
function isSame(token: string, secret: string): boolean {
  let difference = token.length ^ secret.length;
  for (let at = 0; at < token.length; at++) difference |= token.charCodeAt(at) ^ secret.charCodeAt(at % secret.length);
  return difference === 0;
}

/** A web page can reach a loopback port, from its own origin or through a name that it points at this machine. */
function localCaller(request: HonoRequest): Caller {
  const [, ownOrigin, hostname = ''] = ORIGIN.exec(request.url) ?? [];
  const origin = request.header('origin') ?? ownOrigin;
  if (isLoopback(hostname) && origin === ownOrigin && !isFromAnotherSite(request)) return Caller.OWNER;
  throw new BodkinError(
    'forbidden',
    'Without BODKIN_SECRET, the server answers only a loopback Host and its own Origin. Set one to serve others.',
  );
}

/** A script or an image is asked for with no `Origin`. A link that someone follows shows its page nothing. */
function isFromAnotherSite(request: HonoRequest): boolean {
  const isLink = (): boolean => request.method === 'GET' && request.header('sec-fetch-dest') === 'document';
  return request.header('sec-fetch-site')?.endsWith('-site') === true && !isLink();
}

function refuseAll(): never {
  throw new BodkinError('forbidden', 'This server has no secret, so it serves no data. Set BODKIN_SECRET.');
}

function unauthorized(detail: string): BodkinError {
  return new BodkinError('unauthorized', detail);
}
