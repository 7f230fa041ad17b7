import type { SegmentSource, TableSource } from '../columns/table-source.ts';
import { textOptionsSchema } from '../formats/text/index.ts';
import type { AllowedSources } from './allowed-sources.ts';
import type { ClusterTables } from './cluster-tables.ts';
import type { ColumnCache } from './column-cache.ts';
import { ExternalTable } from './external-table.ts';
import type { GuardedStore } from './guarded-store.ts';
import type { Manifest, Registration, StoredSegment } from './manifest.ts';
import { RemoteFile } from './remote-file.ts';
import type { ByteRange } from './store.ts';
import { type RangeReader, slicesOf } from './stored-segment.ts';
import { VersionLog } from './version-log.ts';

/** What all the tables of a catalog use. */
export interface Storage {
  readonly store: GuardedStore;
  readonly cache: ColumnCache;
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

  /** With `bytes`, the segment is read from them and not from the store. */
  slices(segment: StoredSegment, bytes?: Uint8Array): SegmentSource[] {
    const { store, cache, segmentBytes } = this.storage;
    const read: RangeReader = bytes
      ? async ([offset, length]) => bytes.subarray(offset, offset + length)
      : Object.assign((range: ByteRange) => store.get(this.log.keys.segments + segment.id, range), {
          release: store.release,
        });
    // Readers aim at `segmentBytes` only roughly, and what this machine wrote should stay whole.
    return slicesOf(segment, read, cache, 2 * segmentBytes);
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
    if (from.baseVersion !== to.baseVersion) this.storage.cache.kept.clear(this.#lineageOf(from));
    const kept = new Set(to.segments.map(({ id }) => id));
    for (const { id } of from.segments) if (!kept.has(id)) this.storage.cache.forget(id);
    if (!to.source) this.#registered?.table.forget();
  }
}
