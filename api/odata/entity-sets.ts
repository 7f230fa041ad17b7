import { BodkinError, entitySetName, type Field, type Manifest, mayBeRenamed } from '../../engine/index.ts';
import type { Call } from '../router.ts';
import { viewColumns } from '../views/check.ts';
import { openFor } from '../visible-rows.ts';
import type { EntitySet } from './metadata.ts';

/** Every table and view that the caller may read, with its own name as `title`. */
export async function readableSets(call: Call): Promise<(EntitySet & { title: string })[]> {
  const sets = new Map<string, EntitySet & { title: string }>();
  for (const [title, manifest] of await call.catalog.list()) {
    const name = entitySetName(title);
    if (!call.caller.may('read', title) || (sets.has(name) && name !== title)) continue;
    const fields = await fieldsOf(call, title, manifest);
    if (fields) sets.set(name, { name, title, fields });
  }
  return [...sets.values()];
}

/** Undefined for a file that cannot be read, which must not hide the other tables. */
async function fieldsOf(
  call: Call,
  name: string,
  manifest: Manifest | undefined,
): Promise<readonly Field[] | undefined> {
  if (manifest?.view) return viewColumns(call, name, manifest);
  if (manifest && !manifest.source) return manifest.fields;
  try {
    const { table } = await call.catalog.within(call.request.signal, (session) =>
      openFor(call, name, undefined, session),
    );
    return table.fields;
  } catch (error) {
    if (error instanceof BodkinError && error.code !== 'overloaded') return manifest?.fields;
    throw error;
  }
}

/** The name of the table or view that an entity set shows. A table's own name will do too. */
export async function tableOfSet({ catalog, caller }: Call, entitySet: string): Promise<string> {
  if (!mayBeRenamed(entitySet)) return entitySet;
  const names = [...(await catalog.list()).keys()].filter((name) => caller.may('read', name));
  return names.includes(entitySet) ? entitySet : (names.find((name) => entitySetName(name) === entitySet) ?? entitySet);
}
