import { type Context, Hono } from 'hono';
import type { z } from 'zod';
import { ArenaFullError, BodkinError, type Catalog, type ErrorCode } from '../engine/index.ts';
import type { Operation } from '../openapi/operations.ts';
import { type AccessOptions, Authenticator } from './auth.ts';
import { Caller } from './caller.ts';
import { compressed, type Gzip } from './compression.ts';
import { AllowedOrigins } from './cors.ts';
import { endingAt } from './ending.ts';
import { Metrics } from './metrics.ts';
import { odataErrorResponse } from './odata/protocol.ts';
import { HttpError, isServerFault, problemResponse } from './problem.ts';
import { type Reply, responseOf } from './reply.ts';
import { readHeaders, readQuery } from './validation.ts';

const REQUEST_ID = /^[\w.:=-]{1,128}$/;

export interface AppOptions extends AccessOptions {
  readonly catalog: Catalog;
  /** Whose pages may call the API with a token, such as `https://app.example.com`; or `*`. */
  readonly allowedOrigins?: readonly string[];
  /** Hears of every failure that is the server's own. By default they go to the console. */
  readonly onError?: (error: unknown, requestId?: string) => void;
  /** Hears of every request, once its response is ready to start. */
  readonly onRequest?: (record: RequestRecord) => void;
  /** Ends live results when it is aborted, so that the server can stop. */
  readonly draining?: AbortSignal;
  /** Gives the text of a file of the console, for a platform that does not serve `assets/` itself. */
  readonly readAsset?: (name: string) => Promise<string | undefined>;
  /** For a platform that does not compress responses itself. */
  readonly gzip?: Gzip;
  /**
   * For a platform that ends a failed body as if it were whole. A long result is then spooled before it is sent, and
   * this must give its body a `Content-Length`.
   */
  readonly withLength?: (body: ReadableStream<Uint8Array>, length: number) => ReadableStream<Uint8Array>;
}

/** What may be logged of a request. Its query string, headers and body may hold a token or a tenant's values. */
export interface RequestRecord {
  readonly id: string;
  readonly method: string;
  readonly path: string;
  /** 499 if the caller left first. */
  readonly status: number;
  readonly code: ErrorCode | undefined;
  readonly millis: number;
}

type Parsed<Op, Part extends string> = Op extends { request: Record<Part, infer Schema> } ? z.output<Schema> : object;

/** A request that was authorized, with its options validated. */
export interface Call<Op = unknown> extends Pick<AppOptions, 'catalog' | 'secret' | 'withLength'> {
  readonly context: Context;
  readonly caller: Caller;
  readonly request: Request;
  readonly query: Parsed<Op, 'query'>;
  readonly headers: Parsed<Op, 'headers'>;
  /** Logs a failure, if it is the server's own. */
  report(error: unknown): void;
}

type Responder = (context: Context, report: Call['report']) => Reply | Promise<Reply>;

/** Binds operations to handlers. It adds no middleware, so an app that mounts it keeps its own routes as they were. */
export class Router {
  readonly authenticator: Authenticator;
  readonly metrics = new Metrics();
  readonly #app = new Hono();
  readonly #options: AppOptions;
  readonly #origins: AllowedOrigins;
  readonly #methods = new Map<string, string[]>();

  constructor(options: AppOptions) {
    if (options.allowedOrigins?.length && !options.secret) {
      throw new BodkinError('invalid_request', 'Pages of other origins need tokens. Set BODKIN_SECRET to allow any.');
    }
    this.authenticator = new Authenticator(options);
    this.#options = options;
    this.#origins = new AllowedOrigins(options.allowedOrigins ?? []);
  }

  /** An operation whose `security` is empty has no caller. One that lists `{}` has one if a token was sent. */
  handle<Op extends Operation>(operation: Op, handler: (call: Call<Op>) => Reply | Promise<Reply>): void {
    const { catalog, secret, withLength, gzip, draining } = this.#options;
    const path = operation.path.replace(/\{(\w+)\}/g, ':$1');
    const method = operation.method.toUpperCase();
    const { query: querySchema, headers: headerSchema } = operation.request ?? {};
    const isOpen = operation.security?.length === 0;
    const identify = operation.security?.some((way) => Object.keys(way).length === 0) ? 'identifyIfAble' : 'identify';
    const respond: Responder = async (context, report) => {
      const request = context.req.raw;
      const caller = isOpen ? Caller.NOBODY : await this.authenticator[identify](context.req);
      try {
        const query = querySchema && readQuery(querySchema, context.req.query());
        const headers = headerSchema && readHeaders(headerSchema, request.headers);
        const call = { context, caller, request, catalog, secret, withLength, query, headers, report };
        const reply = await handler(call as Call<Op>);
        if (method === 'PUT' || method === 'DELETE') this.authenticator.forgetChecks();
        if (isLive(reply)) return endingAt(reply, caller.expiresAt, draining);
        return gzip ? compressed(context.req, reply, gzip) : reply;
      } catch (error) {
        // A query that would not fit even alone meets its budget first.
        if (!(error instanceof ArenaFullError) || catalog.admission.counts.open === 0) throw error;
        throw new BodkinError('overloaded', 'The server is short of memory just now. Try again shortly.');
      }
    };
    this.#methods.set(path, [...(this.#methods.get(path) ?? []), method]);
    this.#app.on(method, path, this.#observed(method, operation.path, respond));
  }

  finish(): Hono {
    // A second match for a path would take every request through Hono's slower chain, so these are not `all` routes.
    const refuse = this.#observed('other', 'other', () => {
      throw new BodkinError('not_found', 'There is no such route. /openapi.json lists them all.');
    });
    for (const [path, methods] of this.#methods) {
      const others = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'].filter((method) => !methods.includes(method));
      const allow = methods.join(', ');
      const answer = this.#observed('other', path.replace(/:(\w+)/g, '{$1}'), ({ req }) => {
        if (req.method === 'OPTIONS') return new Response(null, { status: 204, headers: { allow } });
        throw new HttpError(405, 'invalid_request', `This route takes ${allow}.`, { allow });
      });
      this.#app.on(others, path, answer);
    }
    // Mounted at /data, Hono would give `/` to /data alone. An empty path gets /data/.
    this.#app.routes.push(
      ...this.#app.routes.filter(({ path }) => path === '/').map((root) => ({ ...root, path: '' })),
    );
    return this.#app.notFound(refuse);
  }

  /** What every response has: a problem in place of an error, an id, a time, CORS, a count and a line in the log. */
  #observed(method: string, route: string, respond: Responder): (context: Context) => Promise<Response> {
    const { onError = console.error, onRequest } = this.#options;
    const count = this.metrics.counterFor(method, route);
    return async (context) => {
      const start = performance.now();
      const { req } = context;
      const given = req.header('x-request-id');
      const id = given && REQUEST_ID.test(given) ? given : crypto.randomUUID();
      const report = (error: unknown): void => {
        if (isServerFault(error) && !req.raw.signal.aborted) onError(error, id);
      };
      let reply: Reply;
      let code: ErrorCode | undefined;
      try {
        reply = await respond(context, report);
      } catch (error) {
        report(error);
        const fault = req.raw.signal.aborted ? new HttpError(499, 'invalid_request', 'The caller left.') : error;
        code = fault instanceof BodkinError ? fault.code : 'internal';
        const isOData = /^\/odata(\/|$)/.test(route === 'other' ? req.path : route);
        reply = isOData ? odataErrorResponse(fault) : problemResponse(fault);
        // Offered Basic, a browser would hold a script's request and ask its user for a password.
        if (code === 'unauthorized' && req.header('sec-fetch-dest') === 'empty') {
          reply.headers.set('www-authenticate', 'Bearer');
        }
      }
      const millis = Math.round((performance.now() - start) * 100) / 100;
      const response = responseOf(reply, { 'x-request-id': id, 'server-timing': `total;dur=${millis}` });
      const { status } = response;
      this.#origins.share(req, response);
      count(status, millis);
      onRequest?.({ id, method: req.method, path: req.path, status, code, millis });
      return response;
    };
  }
}

function isLive(reply: Reply): reply is Response {
  return reply instanceof Response && reply.headers.get('content-type')?.startsWith('text/event-stream') === true;
}
