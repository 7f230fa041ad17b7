import type { Cluster, ClusterCall, ClusterTable } from '../cluster/port.ts';
import type { ClusterLink } from '../cluster/remote-table.ts';
import type { Segment } from '../columns/column.ts';
import type { SegmentSource, TableSource } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import { joinBytes } from '../formats/bytes.ts';
import type { ColumnCache } from './column-cache.ts';
import type { Registration, StoredSegment } from './manifest.ts';
import { imageOf } from './segment-image.ts';
import type { Session } from './session.ts';
import type { Store } from './store.ts';
import { slicesOf } from './stored-segment.ts';

/** A release that knows no cluster refuses such a URL, as a source that is not allowed. */
const SCHEME = 'trino:';
/** How long a table's columns are taken to stay as they were. */
const DESCRIPTION_MILLIS = 30_000;

export function clusterRegistration(name: string): Registration {
  return { url: SCHEME + name, options: {} };
}

export function isOnCluster(registration: Registration | undefined): boolean {
  return registration?.url.startsWith(SCHEME) ?? false;
}

/** The tables that stay on the cluster. Only their columns are remembered. */
export class ClusterTables {
  readonly #cluster: Cluster | undefined;
  readonly #cache: ColumnCache;
  readonly #described = new Map<string, { readonly table: ClusterTable; readonly until: number }>();

  constructor(cluster: Cluster | undefined, cache: ColumnCache) {
    this.#cluster = cluster;
    this.#cache = cache;
  }

  /** The table, for as long as the session lasts. For an admin who `registers` it, the cluster is asked afresh. */
  async open({ url }: Registration, session: Session, { registers = false } = {}): Promise<TableSource> {
    const cluster = this.#cluster;
    if (!cluster) {
      const message = 'This server has no Trino cluster. Name one with --trino-url.';
      throw new BodkinError(registers ? 'unsupported' : 'source_unavailable', message);
    }
    const { signal } = session;
    let known = this.#described.get(url);
    if (!known || registers || known.until < Date.now()) {
      const call: ClusterCall = { signal, quotes: registers ? 'all' : 'none' };
      known = { table: await cluster.describe(url.slice(SCHEME.length), call), until: Date.now() + DESCRIPTION_MILLIS };
      this.#described.set(url, known);
    }
    const link: ClusterLink = { cluster, signal, store: (segments) => this.#store(segments, session) };
    const fields = known.table.fields.map(({ name, type }) => ({ name, type }));
    return { fields, segments: [], remote: { ...known.table, link } };
  }

  async #store(segments: AsyncIterable<Segment>, session: Session): Promise<SegmentSource[]> {
    const stored: { readonly segment: StoredSegment; readonly start: number }[] = [];
    async function* images(): AsyncGenerator<Uint8Array> {
      let start = 0;
      for await (const each of segments) {
        const { segment, parts } = await imageOf(session.execution.runtime.arena, each);
        stored.push({ segment, start });
        start += segment.byteLength;
        yield joinBytes(parts);
      }
    }
    const file = await session.spool(images());
    session.onClose(() => {
      for (const { segment } of stored) this.#cache.forget(segment.id);
    });
    return stored.flatMap(({ segment, start }) => {
      const get: Store['get'] = (_, [offset, length] = [0, segment.byteLength]) => file.read(start + offset, length);
      return slicesOf(segment, { store: { get }, key: segment.id }, this.#cache, Infinity);
    });
  }
}
