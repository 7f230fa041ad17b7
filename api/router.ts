import { distance } from 'fastest-levenshtein';
import { type Context, Hono } from 'hono';
import type { z } from 'zod';
import { BodkinError, type Catalog, nearestName } from '../engine/index.ts';
import type { Operation } from '../openapi/operations.ts';
import { type AccessOptions, authorize } from './auth.ts';
import { Caller } from './caller.ts';
import { HttpError, isServerFault, problemResponse } from './problem.ts';

export interface AppOptions extends AccessOptions {
  readonly catalog: Catalog;
  /** Hears of every failure that is the server's own. By default they go to the console. */
  readonly onError?: (error: unknown) => void;
  /**
   * For a platform that ends a failed body as if it were whole. A long result is then spooled before it is sent, and
   * this must give its body a `Content-Length`.
   */
  readonly withLength?: (body: ReadableStream<Uint8Array>, length: number) => ReadableStream<Uint8Array>;
}

type Parsed<Op, Part extends string> = Op extends { request: Record<Part, infer Schema> } ? z.output<Schema> : object;

/** A request that was authorized, with its options validated. */
export interface Call<Op = unknown> extends Pick<AppOptions, 'catalog' | 'withLength'> {
  readonly context: Context;
  readonly caller: Caller;
  readonly request: Request;
  readonly query: Parsed<Op, 'query'>;
  readonly headers: Parsed<Op, 'headers'>;
  /** Logs a failure, if it is the server's own. */
  report(error: unknown): void;
}

/** Binds operations to handlers. It adds no middleware, so an app that mounts it keeps its own routes as they were. */
export class Router {
  readonly #app = new Hono();
  readonly #options: AppOptions;
  readonly #methods = new Map<string, string[]>();

  constructor(options: AppOptions) {
    this.#options = options;
  }

  handle<Op extends Operation>(operation: Op, handler: (call: Call<Op>) => Response | Promise<Response>): void {
    const { catalog, withLength, onError = console.error } = this.#options;
    const path = operation.path.replace(/\{(\w+)\}/g, ':$1');
    const method = operation.method.toUpperCase();
    const { query: querySchema, headers: headerSchema } = operation.request ?? {};
    this.#methods.set(path, [...(this.#methods.get(path) ?? []), method]);
    this.#app.on(method, path, async (context) => {
      const request = context.req.raw;
      const report = (error: unknown): void => {
        if (isServerFault(error) && !request.signal.aborted) onError(error);
      };
      try {
        const caller = operation.security?.length === 0 ? Caller.NOBODY : authorize(request, this.#options);
        const query = querySchema && readQuery(querySchema, context.req.query());
        const headers = headerSchema && readHeaders(headerSchema, request.headers);
        return await handler({ context, caller, request, catalog, withLength, query, headers, report } as Call<Op>);
      } catch (error) {
        report(error);
        return problemResponse(error);
      }
    });
  }

  finish(): Hono {
    // A second match for a path would take every request through Hono's slower chain, so these are not `all` routes.
    for (const [path, methods] of this.#methods) {
      const others = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'].filter((method) => !methods.includes(method));
      const allow = methods.join(', ');
      const refusal = new HttpError(405, 'invalid_request', `This route takes ${allow}.`, { allow });
      this.#app.on(others, path, () => problemResponse(refusal));
    }
    const unknown = new BodkinError('not_found', 'There is no such route. /openapi.json lists them all.');
    return this.#app.notFound(() => problemResponse(unknown));
  }
}

export function parse<Schema extends z.ZodType>(schema: Schema, given: unknown, what: string): z.output<Schema> {
  const { data, error } = schema.safeParse(given);
  if (!error) return data as z.output<Schema>;
  const [{ path, message }] = error.issues;
  throw new BodkinError(
    'invalid_request',
    `${what}${path.length ? ` "${path.join('.')}"` : ''}: ${message}.`.replace(/\.\.$/, '.'),
  );
}

/** Tools add options of their own, which pass. One that is a slip for a real option would silently change nothing. */
function readQuery(schema: z.ZodObject, given: Record<string, string>): unknown {
  // A loose schema's route reads the other names itself.
  for (const name of schema.def.catchall ? [] : Object.keys(given)) {
    if (Object.hasOwn(schema.shape, name)) continue;
    const nearest = nearestName(name, Object.keys(schema.shape));
    if (nearest && distance(name.toLowerCase(), nearest.toLowerCase()) <= 1) {
      throw new BodkinError('invalid_request', `There is no option "${name}". Did you mean "${nearest}"?`);
    }
  }
  return parse(schema, given, 'The option');
}

function readHeaders(schema: z.ZodObject, headers: Headers): unknown {
  const given = Object.keys(schema.shape).map((name) => [name, headers.get(name) ?? undefined]);
  return parse(schema, Object.fromEntries(given), 'The header');
}
