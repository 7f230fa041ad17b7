import type { Cluster } from '../cluster/port.ts';
import type { TableSource } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import type { ReadOptions } from '../formats/read.ts';
import type { TextOptions } from '../formats/text/index.ts';
import { Admission, type LoadLimits, limitsOf, type Origin } from '../scheduling/admission.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import { nearestName } from '../suggestions.ts';
import { type ViewDefinition, viewOf } from '../views/definition.ts';
import { PlanCache } from '../views/plan-cache.ts';
import { AllowedSources } from './allowed-sources.ts';
import { ClusterTables, isOnCluster } from './cluster-tables.ts';
import { ColumnCache } from './column-cache.ts';
import type { ExternalFile } from './external-file.ts';
import { ExternalTable } from './external-table.ts';
import { FilteredTables } from './filtered-tables.ts';
import { GuardedStore } from './guarded-store.ts';
import { checkTableName, isTableName, TABLES, tableAt } from './layout.ts';
import { checkKind, isLive, type Kind, type Manifest } from './manifest.ts';
import type { Expectation } from './precondition.ts';
import { Session, type SessionSettings } from './session.ts';
import { type SpoolFile, StoreSpoolFile } from './spool.ts';
import { callForEach, type Store } from './store.ts';
import { type Storage, StoredTable } from './stored-table.ts';
import { claimSweep, sweepScratch, sweepTable } from './sweep.ts';
import { TableWriter } from './table-writer.ts';
import { UploadGate } from './upload-gate.ts';

const MINUTE = 60_000;
const MAX_SEGMENT_BYTES = 64 * 2 ** 20;

export interface CatalogOptions extends Pick<ReadOptions, 'gunzip' | 'releaseChunk'> {
  readonly runtime: Runtime;
  readonly store: Store;
  /** Read-only tables of this process alone. They hide stored tables of the same name. */
  readonly files?: ReadonlyMap<string, ExternalFile>;
  /** How to read those that are text. */
  readonly fileOptions?: TextOptions;
  readonly allowedSources?: readonly string[];
  /** Where tables that outgrow one machine may be registered from. */
  readonly cluster?: Cluster;
  /** How long a version stays after the next one was made. An hour by default. */
  readonly retainMillis?: number;
  /** 16 GiB by default. It also bounds what a compressed body expands to. */
  readonly maxUploadBytes?: number;
  /** The most of the arena that caches take, 0.6 by default. They give way to a query that finds no room. */
  readonly cacheShare?: number;
  /** For queries. Uploads take turns by the memory that they need. */
  readonly limits?: Partial<LoadLimits>;
  /** By default, bodies are spooled to the store. */
  readonly openSpoolFile?: () => SpoolFile;
  /** For a platform that ends work with its request, and where one request cannot wait for another. */
  readonly waitUntil?: (work: Promise<unknown>) => void;
  /** Resolves once the requests that have arrived have been read. With it, they share their look-ups of a table. */
  readonly afterArrivals?: () => Promise<void>;
  /** Hears of failures that no request is told about. */
  readonly onError?: (error: unknown) => void;
}

/** A table at one moment. */
export interface Snapshot {
  readonly version: number;
  readonly table: TableSource;
  /** Names this version on every replica. A file has none. */
  readonly commit?: string;
  /** For a view, whose `table` has only the columns that it had when it was saved. */
  readonly view?: ViewDefinition;
  /** For a file or a table on the cluster, whose content may change within a version. */
  readonly file?: { readonly location: string; readonly revision: string };
}

/** The tables of a store. It holds only caches, so any number of catalogs can share one store. */
export class Catalog {
  readonly runtime: Runtime;
  readonly cache: ColumnCache;
  readonly plans: PlanCache;
  readonly admission: Admission;
  readonly filtered: FilteredTables;
  readonly #options: CatalogOptions;
  readonly #storage: Storage;
  readonly #settings: SessionSettings;
  readonly #retainMillis: number;
  readonly #gate: UploadGate;
  readonly #files = new Map<string, ExternalTable>();
  readonly #tables = new Map<string, StoredTable>();
  readonly #turns = new WeakMap<StoredTable, Promise<unknown>>();
  #sweptPeriod = 0;
  #isSweeping = false;

  constructor(options: CatalogOptions) {
    const { runtime, waitUntil, maxUploadBytes = 16 * 2 ** 30 } = options;
    const store = new GuardedStore(options.store);
    const segmentBytes = Math.min(MAX_SEGMENT_BYTES, runtime.arena.capacityBytes / 16);
    const openSpoolFile = options.openSpoolFile ?? (() => new StoreSpoolFile(store));
    this.runtime = runtime;
    this.cache = new ColumnCache(runtime, options.cacheShare);
    this.admission = new Admission(limitsOf(options.limits ?? {}, runtime));
    this.plans = new PlanCache(runtime.arena.capacityBytes);
    this.filtered = new FilteredTables(this.cache);
    this.#options = options;
    this.#gate = new UploadGate(this.cache, runtime.arena.capacityBytes, segmentBytes);
    this.#retainMillis = options.retainMillis ?? 60 * MINUTE;
    const allowedSources = new AllowedSources(options.allowedSources ?? []);
    const clusterTables = new ClusterTables(options.cluster, this.cache);
    this.#storage = { store, cache: this.cache, plans: this.plans, allowedSources, clusterTables, segmentBytes };
    const [{ kept }, { gunzip, releaseChunk }] = [this.cache, options];
    this.#settings = { runtime, kept, segmentBytes, maxUploadBytes, openSpoolFile, gunzip, releaseChunk, waitUntil };
    for (const [name, file] of options.files ?? [])
      this.#files.set(name, new ExternalTable(file, options.fileOptions ?? {}, this.cache));
  }

  /** A query's session, which has a budget and may be refused under load. */
  begin(origin?: Origin): Session {
    const allowance = this.admission.admit();
    try {
      return new Session(this.#settings, origin, allowance);
    } catch (error) {
      allowance.close();
      throw error;
    }
  }

  async within<Result>(signal: AbortSignal | undefined, use: (session: Session) => Promise<Result>): Promise<Result> {
    const session = this.begin({ signal });
    try {
      return await use(session);
    } finally {
      await session.close();
    }
  }

  /** The table as it is now, or as it was. It can be read until the session closes. */
  async open(name: string, version: number | undefined, session: Session): Promise<Snapshot> {
    const file = this.#files.get(name);
    if (file) {
      if (version !== undefined && version !== 1) throw noSuchVersion(name, version, 1);
      return openExternal(file, 1, session);
    }
    const { table, newest } = await this.#live(name);
    const manifest = version === undefined ? newest : await table.log.at(version, newest);
    if (!manifest) throw noSuchVersion(name, version, newest.version);
    if (manifest.source && isOnCluster(manifest.source)) {
      const remote = await this.#storage.clusterTables.open(manifest.source, session);
      return { version: manifest.version, table: remote, file: { location: manifest.source.url, revision: '' } };
    }
    if (manifest.source) return openExternal(table.external(manifest.source), manifest.version, session);
    const view = manifest.view === undefined ? undefined : viewOf(manifest);
    return { version: manifest.version, table: table.sourceOf(manifest), commit: manifest.commit, view };
  }

  /** The newest version of a view. */
  async view(name: string): Promise<Manifest> {
    if (this.#files.has(name)) throw await this.#missing(name, 'view');
    const { newest } = await this.#live(name, 'view');
    checkKind(name, newest, 'view', 'not_found');
    return newest;
  }

  /** A `Snapshot.commit` that is about `maxAgeMillis` old at most. However many ask, the store is asked that seldom. */
  async recentCommit(name: string, maxAgeMillis: number): Promise<string | undefined> {
    return (await this.#table(name).log.recent(maxAgeMillis))?.commit;
  }

  /** Every table and view by name, with its newest manifest unless it is a file of this process. */
  async list(): Promise<Map<string, Manifest | undefined>> {
    const names = await this.#storedNames();
    const manifests = await callForEach(names, (name) => this.#newest(name));
    const found = new Map<string, Manifest | undefined>();
    for (const [at, name] of names.entries()) if (isLive(manifests[at])) found.set(name, manifests[at]);
    for (const name of this.#files.keys()) found.set(name, undefined);
    return new Map([...found].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  /** At most `count` kept versions, newest first. */
  async history(name: string, before: number, count: number): Promise<Manifest[]> {
    if (this.#files.has(name)) return [];
    const { table, newest } = await this.#live(name);
    return table.log.history(before - 1, count, newest);
  }

  async write<Result>(
    name: string,
    { expected, signal }: { expected?: Expectation; signal?: AbortSignal },
    action: (writer: TableWriter) => Promise<Result>,
  ): Promise<Result> {
    checkTableName(name);
    if (this.#files.has(name)) {
      throw new BodkinError('conflict', `The table "${name}" is a file of the --data folder, and is read-only.`);
    }
    const table = this.#table(name);
    const session = new Session(this.#settings, { signal });
    try {
      const writer = new TableWriter({
        table,
        session,
        expected,
        maxUploadBytes: this.#settings.maxUploadBytes,
        gate: this.#gate,
        inTurn: (commit) => this.#inTurn(table, commit),
        missing: (kind) => this.#missing(name, kind),
      });
      return await writer.run(action);
    } finally {
      this.#forgetUnlessLive(table);
      await session.close();
    }
  }

  /** Deletes what no kept version needs, and counts the objects. */
  async sweep(names?: readonly string[], now = Date.now()): Promise<number> {
    const { store } = this.#storage;
    const all = names ?? (await this.#storedNames());
    // A platform may end a sweep early, so each starts at another table.
    const first = Math.floor(Math.random() * all.length);
    let deleted = await sweepScratch(store, now);
    for (const name of [...all.slice(first), ...all.slice(0, first)]) {
      const table = this.#table(name);
      deleted += await sweepTable(store, table.log, { now, retainMillis: this.#retainMillis });
      this.#forgetUnlessLive(table);
    }
    return deleted;
  }

  /**
   * Sweeps in the background, unless some replica has lately. Writes call it, so clean-up needs no resident process.
   */
  sweepIfDue(): void {
    const period = Math.min(15 * MINUTE, Math.max(1000, this.#retainMillis / 4));
    const periodStart = Math.floor(Date.now() / period) * period;
    if (periodStart === this.#sweptPeriod || this.#isSweeping) return;
    this.#sweptPeriod = periodStart;
    // Sweeps that outlast a period must not pile up. One that a platform cuts short would never clear the flag.
    this.#isSweeping = !this.#options.waitUntil;
    const sweeping = claimSweep(this.#storage.store, periodStart)
      .then((isMine) => (isMine ? this.sweep() : 0))
      .catch((error) => this.#options.onError?.(error))
      .finally(() => {
        this.#isSweeping = false;
      });
    this.#options.waitUntil?.(sweeping);
  }

  #table(name: string): StoredTable {
    const table = this.#tables.get(name) ?? new StoredTable(name, this.#storage);
    this.#tables.set(name, table);
    return table;
  }

  /** Memory would otherwise grow with every name that was ever used or asked for. */
  #forgetUnlessLive(table: StoredTable): void {
    if (!isLive(table.log.known) && this.#tables.get(table.name) === table) this.#tables.delete(table.name);
  }

  /** Those of dropped tables too. */
  async #storedNames(): Promise<string[]> {
    const folders = await this.#storage.store.list(TABLES, { folders: true });
    return folders.map(({ key }) => tableAt(key));
  }

  #newest(name: string): Promise<Manifest | undefined> {
    const table = this.#table(name);
    return table.log.newest().finally(() => this.#forgetUnlessLive(table));
  }

  async #live(name: string, kind?: Kind): Promise<{ table: StoredTable; newest: Manifest }> {
    const table = this.#tables.get(name) ?? (isTableName(name) ? this.#table(name) : undefined);
    const newest = table && (await table.log.newestTogether(this.#options.afterArrivals));
    if (table && isLive(newest)) return { table, newest };
    if (table) this.#forgetUnlessLive(table);
    throw await this.#missing(name, kind);
  }

  async #missing(name: string, kind: Kind = 'table'): Promise<BodkinError> {
    const others = (await this.#storedNames()).filter((other) => other !== name);
    const nearest = nearestName(name, [...this.#files.keys(), ...others]);
    const exists = nearest && (this.#files.has(nearest) || isLive(await this.#newest(nearest)));
    return new BodkinError('not_found', `There is no ${kind} "${name}".${exists ? ` Did you mean "${nearest}"?` : ''}`);
  }

  #inTurn<Result>(table: StoredTable, action: () => Promise<Result>): Promise<Result> {
    if (this.#options.waitUntil) return action();
    const result = (this.#turns.get(table) ?? Promise.resolve()).then(action);
    this.#turns.set(table, Promise.allSettled([result]));
    return result;
  }
}

async function openExternal(external: ExternalTable, version: number, session: Session): Promise<Snapshot> {
  const { revision, table } = await external.open(session);
  return { version, table, file: { location: external.file.location, revision } };
}

function noSuchVersion(name: string, version: number | undefined, newest: number): BodkinError {
  return new BodkinError('not_found', `Version ${version} of "${name}" is not kept. Its newest version is ${newest}.`);
}
