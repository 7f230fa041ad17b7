import type { Scope } from '../columns/scope.ts';
import type { SegmentSource, TableSource } from '../columns/table-source.ts';
import { textOptionsSchema } from '../formats/text/index.ts';
import type { PlanCache } from '../views/plan-cache.ts';
import type { AllowedSources } from './allowed-sources.ts';
import type { ClusterTables } from './cluster-tables.ts';
import type { ColumnCache } from './column-cache.ts';
import { ExternalTable } from './external-table.ts';
import type { GuardedStore } from './guarded-store.ts';
import type { Manifest, Registration, StoredSegment } from './manifest.ts';
import { RemoteFile } from './remote-file.ts';
import type { SegmentImage } from './segment-image.ts';
import { cacheColumns, slicesOf } from './stored-segment.ts';
import { VersionLog } from './version-log.ts';

/** What all the tables of a catalog use. */
export interface Storage {
  readonly store: GuardedStore;
  readonly cache: ColumnCache;
  readonly plans: PlanCache;
  readonly allowedSources: AllowedSources;
  readonly clusterTables: ClusterTables;
  readonly segmentBytes: number;
}

/** One name in the store, with what this process remembers of it. */
export class StoredTable {
  readonly name: string;
  readonly storage: Storage;
  readonly log: VersionLog;
  readonly #sources = new WeakMap<Manifest, TableSource>();
  #registered: { readonly key: string; readonly table: ExternalTable } | undefined;

  constructor(name: string, storage: Storage) {
    this.name = name;
    this.storage = storage;
    this.log = new VersionLog(storage.store, name, (from, to) => this.#forgetReplaced(from, to));
  }

  sourceOf(manifest: Manifest): TableSource {
    let source = this.#sources.get(manifest);
    if (!source) {
      const segments = manifest.segments.flatMap((segment) => this.slices(segment));
      source = { fields: manifest.fields, segments, lineage: this.#lineageOf(manifest) };
      this.#sources.set(manifest, source);
    }
    return source;
  }

  slices(segment: StoredSegment): SegmentSource[] {
    const { store, cache } = this.storage;
    return slicesOf(segment, { store, key: this.log.keys.segments + segment.id }, cache, this.#sliceBytes);
  }

  /** Spares the first query from loading what was just written. */
  cacheWritten(image: SegmentImage, scope: Scope): void {
    const { cache } = this.storage;
    const { byteLength } = image.segment;
    if (byteLength <= this.#sliceBytes && cache.hasRoomFor(byteLength)) cacheColumns(image, cache, scope);
  }

  /** Readers aim at `segmentBytes` only roughly, and what this machine wrote should stay whole. */
  get #sliceBytes(): number {
    return 2 * this.storage.segmentBytes;
  }

  external(registration: Registration): ExternalTable {
    const key = JSON.stringify(registration);
    if (this.#registered?.key !== key) {
      const file = new RemoteFile(registration.url, this.storage.allowedSources);
      const table = new ExternalTable(file, textOptionsSchema.parse(registration.options), this.storage.cache);
      this.#registered?.table.forget();
      this.#registered = { key, table };
    }
    return this.#registered.table;
  }

  /** Appends and compaction rewrite segments, but leave every row at its position. */
  #lineageOf({ baseVersion }: Manifest): string {
    return `${this.log.epoch}:${baseVersion};`;
  }

  #forgetReplaced(from: Manifest, to: Manifest): void {
    const { cache, plans } = this.storage;
    if (from.baseVersion !== to.baseVersion) {
      for (const holder of [cache, plans]) holder.forgetLineage(this.#lineageOf(from));
    }
    const kept = new Set(to.segments.map(({ id }) => id));
    for (const { id } of from.segments) if (!kept.has(id)) cache.forget(id);
    if (!to.source) this.#registered?.table.forget();
  }
}
