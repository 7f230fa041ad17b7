import { BodkinError, type Field, type RowFilter, type Session, type Snapshot } from '../engine/index.ts';
import type { Call } from './router.ts';

export type Asker = Pick<Call, 'caller' | 'catalog'>;

const suited = new WeakMap<RowFilter, readonly Field[]>();

/**
 * A stored table as the caller sees it. Whatever reads or describes one takes it from here, and so never meets a row
 * that the caller's filter leaves out. It checks no scope, since the tables under a view need none.
 */
export async function visibleRows(asker: Asker, name: string, snapshot: Snapshot, session: Session): Promise<Snapshot> {
  const filter = asker.caller.filters.get(name);
  if (!filter) return snapshot;
  checkFilter(asker, name, filter, snapshot.table.fields);
  return { ...snapshot, table: await asker.catalog.filtered.open(snapshot.table, filter, session.execution) };
}

/** Refuses a token whose filter does not bind. */
export function checkFilter({ catalog }: Asker, name: string, filter: RowFilter, fields: readonly Field[]): void {
  if (suited.get(filter) === fields) return;
  try {
    filter.check(fields, catalog.runtime);
    suited.set(filter, fields);
  } catch (error) {
    if (!(error instanceof BodkinError)) throw error;
    throw new BodkinError('forbidden', `The token's filter on "${name}" cannot be applied. ${error.message}`);
  }
}
