import { waitUntil } from 'cloudflare:workers';
import type { Hono } from 'hono';
import { createApp } from '../../api/app.ts';
import { BodkinError, Catalog, createRegistry, Runtime, useSqlParser } from '../../engine/index.ts';
import { parseList, parseMillis, readLimits, variableFor } from '../settings.ts';
import { trinoOptionsOf } from '../trino/settings.ts';
import { Trino } from '../trino/trino.ts';
import { CachedR2Store } from './cached-r2-store.ts';
import operatorKernels from './kernels.wasm';
import { budgetOf } from './memory.ts';
import type { R2Bucket } from './r2-store.ts';
import sqlParser from './sql-parser.wasm';

interface Environment {
  readonly STORE: R2Bucket;
  readonly [variable: `BODKIN_${string}`]: string | undefined;
}

function start(environment: Environment): Hono {
  const { STORE, BODKIN_SECRET, BODKIN_ALLOW_SOURCE, BODKIN_RETAIN } = environment;
  if (!STORE) throw new BodkinError('invalid_request', 'Bind an R2 bucket as STORE, under [[r2_buckets]].');
  const { memoryBytes, cacheShare } = budgetOf(environment);
  const sql = environment.BODKIN_SQL || 'on';
  if (sql !== 'on' && sql !== 'off') throw new BodkinError('invalid_request', `BODKIN_SQL is on or off, not "${sql}".`);
  useSqlParser(() => {
    if (sql === 'on') return sqlParser;
    throw new BodkinError('unsupported', 'This Worker takes no SQL, since BODKIN_SQL is off. Send a JSON plan.');
  });
  const trino = trinoOptionsOf(environment.BODKIN_TRINO_URL, environment.BODKIN_TRINO_USER, environment);
  const catalog = new Catalog({
    runtime: new Runtime({ memoryBytes, registry: createRegistry(), operatorKernels }),
    store: new CachedR2Store(STORE, { caches, onError: console.error }),
    cacheShare,
    allowedSources: parseList(BODKIN_ALLOW_SOURCE),
    cluster: trino && new Trino(trino),
    retainMillis: BODKIN_RETAIN ? parseMillis(BODKIN_RETAIN, 'BODKIN_RETAIN') : undefined,
    limits: readLimits((flag, parse) => {
      const text = environment[variableFor(flag)];
      return text ? parse(text, variableFor(flag)) : undefined;
    }),
    waitUntil,
    onError: console.error,
  });
  return createApp({
    catalog,
    secret: BODKIN_SECRET,
    allowedOrigins: parseList(environment.BODKIN_ALLOW_ORIGIN),
    onRequest: environment.BODKIN_LOG === 'errors' ? undefined : (record) => console.log(record),
    withLength,
  });
}

/** workerd ends a chunked body cleanly even when its stream fails. Only a declared length shows that it was cut. */
function withLength(body: ReadableStream<Uint8Array>, length: number): ReadableStream<Uint8Array> {
  return body.pipeThrough(new FixedLengthStream(length));
}

/** Its requests share the arena and cached plain data, and never a promise or a stream. */
let app: Hono | undefined;

export default {
  /** `STORE` is an R2 bucket. It and the `BODKIN_` variables are read at the first request. */
  fetch(request: Request, environment: { readonly STORE: object }): Response | Promise<Response> {
    app ??= start(environment as Environment);
    return app.fetch(request);
  },
};
