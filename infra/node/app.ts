import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import type { Hono } from 'hono';
import { type AppOptions, createApp as createApi } from '../../api/app.ts';
import {
  Catalog,
  type CatalogOptions,
  createRegistry,
  MemoryStore,
  type RegisteredFunction,
  Runtime,
  type Store,
} from '../../engine/index.ts';
import { S3Store } from '../s3/s3-store.ts';
import type { TrinoOptions } from '../trino/settings.ts';
import { Trino } from '../trino/trino.ts';
import { readAsset } from './assets.ts';
import { copyShared } from './copy-shared.ts';
import { filesAt, filesIn } from './data-folder.ts';
import { FolderStore } from './folder-store.ts';
import { gunzip, gzip } from './gzip.ts';
import { defaultMemoryBytes } from './memory.ts';
import { releaseChunk } from './received-chunks.ts';
import { TemporaryFile } from './temporary-file.ts';
import { startThreads } from './thread-pool.ts';

export interface ServiceOptions
  extends Pick<CatalogOptions, 'allowedSources' | 'retainMillis' | 'maxUploadBytes' | 'fileOptions' | 'limits'>,
    Pick<AppOptions, 'allowedOrigins' | 'onError' | 'onRequest' | 'draining'> {
  /** A folder, `s3://bucket/prefix`, `memory:` or a store of your own. The default is the folder `.bodkin`. */
  readonly store?: string | Store;
  /** A folder whose files are read-only tables. */
  readonly data?: string;
  /** A Trino cluster that tables may be registered from. */
  readonly trino?: TrinoOptions;
  /** More such files, each as its path or as `NAME=PATH`. */
  readonly files?: readonly string[];
  /** The default is every core. With 0, everything runs on the calling thread. */
  readonly threads?: number;
  /** For cached columns and running queries together. The default is half the RAM. */
  readonly memoryBytes?: number;
  readonly functions?: Readonly<Record<string, RegisteredFunction>>;
  /** The admin token; by default `BODKIN_SECRET`. With none, listen on loopback only: a caller can forge `Host`. */
  readonly secret?: string;
}

export type BodkinApp = Hono & { readonly catalog: Catalog; close(): Promise<void> };

/**
 * The HTTP API, to serve or to mount inside another Hono app.
 *
 * @example
 * const app = new Hono().route('/data', createApp({ store: 's3://bucket/bodkin' }));
 */
export function createApp(options: ServiceOptions = {}): BodkinApp {
  const catalog = openCatalog(options);
  const { secret = process.env.BODKIN_SECRET, allowedOrigins, onError, onRequest, draining } = options;
  const app = createApi({
    catalog,
    secret,
    local: true,
    allowedOrigins,
    onError,
    onRequest,
    draining,
    gzip,
    readAsset,
  });
  return Object.assign(app, { catalog, close: () => catalog.runtime.close() });
}

export function openCatalog(options: ServiceOptions): Catalog {
  const { store, data, files = [], threads = availableParallelism(), onError = console.error } = options;
  const opened = {
    store: typeof store === 'object' ? store : openStore(store),
    files: new Map([...(data ? filesIn(data) : []), ...filesAt(files)]),
    cluster: options.trino && new Trino(options.trino),
  };
  const runtime = new Runtime({
    memoryBytes: options.memoryBytes ?? defaultMemoryBytes(),
    registry: createRegistry(options.functions),
    startThreads: threads > 0 ? startThreads(threads, { eager: true }) : undefined,
  });
  runtime.arena.copyIn = copyShared;
  return new Catalog({
    ...options,
    ...opened,
    runtime,
    onError,
    afterArrivals: setImmediate,
    gunzip,
    releaseChunk,
    openSpoolFile: () => new TemporaryFile(),
  });
}

export function openStore(location = '.bodkin'): Store {
  if (location === 'memory:') return new MemoryStore();
  return /^\w+:\/\//.test(location) ? new S3Store(location, process.env) : new FolderStore(location);
}
