import { BodkinError, type Field, type RowFilter, type Session, type Snapshot, StoreError } from '../engine/index.ts';
import type { Call } from './router.ts';

export type Asker = Pick<Call, 'caller' | 'catalog'>;

const suited = new WeakMap<RowFilter, readonly Field[]>();

/** As `catalog.open`, with faults that the caller may see. It checks no scope, since tables under a view need none. */
export function openFor(
  { caller, catalog }: Asker,
  name: string,
  version: number | undefined,
  session: Session,
): Promise<Snapshot> {
  const opening = catalog.open(name, version, session);
  return caller.isAdmin ? opening : opening.catch((error) => Promise.reject(caller.censor(error, name)));
}

/**
 * A stored table as the caller sees it. Whatever reads or describes one takes it from here, and so never meets a row
 * that the caller's filter leaves out.
 */
export async function visibleRows(asker: Asker, name: string, snapshot: Snapshot, session: Session): Promise<Snapshot> {
  const filter = asker.caller.filters.get(name);
  if (!filter) return snapshot;
  const fault = faultOf(asker, name, filter, snapshot);
  if (fault) throw new BodkinError('forbidden', fault);
  return { ...snapshot, table: await asker.catalog.filtered.open(snapshot.table, filter, session.execution) };
}

/** Why a token's filters cannot be applied. A slip in a table's name would otherwise leave the real one open. */
export function filterFaults(asker: Asker, signal: AbortSignal): Promise<{ message: string; isMissing: boolean }[]> {
  return asker.catalog.within(signal, async (session) => {
    const faults = [];
    for (const [name, filter] of asker.caller.filters) {
      try {
        const message = faultOf(asker, name, filter, await asker.catalog.open(name, undefined, session));
        if (message) faults.push({ message, isMissing: false });
      } catch (error) {
        // A table that cannot be read just now does exist, and is checked when it can.
        if (!(error instanceof BodkinError) || error instanceof StoreError) throw error;
        if (error.code === 'not_found')
          faults.push({ message: `The token filters "${name}", but there is no such table.`, isMissing: true });
      }
    }
    return faults;
  });
}

function faultOf({ catalog }: Asker, name: string, filter: RowFilter, { table, view }: Snapshot): string | undefined {
  if (view) return `The token filters "${name}", which is a view. Filter the tables under it.`;
  try {
    if (suited.get(filter) !== table.fields) filter.check(table.fields, catalog.runtime);
    suited.set(filter, table.fields);
    return undefined;
  } catch (error) {
    if (!(error instanceof BodkinError)) throw error;
    return `The token's filter on "${name}" cannot be applied. ${error.message}`;
  }
}
