import { SCRATCH } from './layout.ts';
import { isLive } from './manifest.ts';
import { callForEach, type Store, type StoredObject } from './store.ts';
import type { VersionLog } from './version-log.ts';

const HOUR = 3_600_000;

/** How long an object may wait for a manifest to list it. Writers give up after half of this. */
export const UNCOMMITTED_MILLIS = 24 * HOUR;
const RECEIPT_MILLIS = 24 * HOUR;
/** A dropped table's data only has to outlast the queries that are reading it. */
const DROPPED_MILLIS = HOUR / 6;

export interface Retention {
  readonly now: number;
  /** How long a version stays after the next one was made. */
  readonly retainMillis: number;
}

/** Deletes what no kept version needs, and counts it. It may run beside any other work, and stop at any point. */
export async function sweepTable(store: Store, log: VersionLog, { now, retainMillis }: Retention): Promise<number> {
  const { keys } = log;
  const newest = await log.newest();
  const cutoff = now - (isLive(newest) ? retainMillis : Math.min(retainMillis, DROPPED_MILLIS));
  const manifests = await store.list(keys.versions);

  // The version that was current at the cutoff is the oldest to stay. A segment is listed by one unbroken run of
  // versions, so one that was committed by then is needed only if that version lists it.
  const current = manifests.findIndex(({ modified }) => modified <= cutoff);
  const [boundary, ...expired] = manifests.slice(current);
  const oldest = boundary && (await log.fetch(keys.versionAt(boundary.key)));
  if (boundary && !oldest) return 0;
  const needed = new Set(
    [oldest, newest].flatMap((manifest) => manifest?.segments.map(({ id }) => keys.segments + id) ?? []),
  );

  const gone = new Set<string>();
  const remove = async (doomed: readonly string[]): Promise<void> => {
    const fresh = doomed.filter((key) => !needed.has(key) && !gone.has(key));
    for (const key of fresh) gone.add(key);
    await callForEach(fresh, (key) => store.delete(key));
  };
  // Oldest first and one at a time: the commit protocol depends on it.
  for (const { key } of expired.reverse()) {
    const manifest = await log.fetch(keys.versionAt(key));
    await remove([key]);
    await remove(manifest?.segments.map(({ id }) => keys.segments + id) ?? []);
  }
  await remove(olderThan(await store.list(keys.segments), cutoff - UNCOMMITTED_MILLIS));
  await remove(olderThan(await store.list(keys.receipts), isLive(newest) ? now - RECEIPT_MILLIS : cutoff));
  return gone.size;
}

/** Deletes what killed processes left behind. */
export async function sweepScratch(store: Store, now: number): Promise<number> {
  const stale = olderThan(await store.list(SCRATCH), now - UNCOMMITTED_MILLIS);
  await callForEach(stale, (key) => store.delete(key));
  return stale.length;
}

/** Whether this caller is the first, of all replicas, to ask in the period. */
export function claimSweep(store: Store, periodStart: number): Promise<boolean> {
  return store.create(`${SCRATCH}sweep-${periodStart}`, new Uint8Array(1));
}

function olderThan(objects: readonly StoredObject[], time: number): string[] {
  return objects.filter(({ modified }) => modified <= time).map(({ key }) => key);
}
