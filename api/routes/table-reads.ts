import type { z } from 'zod';
import { BodkinError, isOnCluster, locationOf, type Manifest, rowCountOf, wrongKind } from '../../engine/index.ts';
import { OPERATIONS } from '../../openapi/operations.ts';
import type { tableInfo, tableList, versionList } from '../../openapi/schemas.ts';
import { describeColumns } from '../columns.ts';
import { jsonResponse } from '../json-response.ts';
import { respondWithRows } from '../result.ts';
import type { Call, Router } from '../router.ts';
import { openFor, visibleRows } from '../visible-rows.ts';

type TableInfo = z.infer<typeof tableInfo>;

export function routeTableReads(router: Router): void {
  router.handle(OPERATIONS.listTables, async (call) => {
    const tables: z.infer<typeof tableList>['tables'] = [];
    for (const [name, manifest] of await call.catalog.list()) {
      if (manifest?.view || !call.caller.may('read', name)) continue;
      const isKnown = manifest && !call.caller.filters.has(name);
      tables.push(isKnown ? describeStored(name, manifest) : await describe(call, name).catch(unreadable(name)));
    }
    return jsonResponse({ tables });
  });

  router.handle(OPERATIONS.describeTable, async (call) =>
    respondWithTable(await describe(call, tableOf(call), call.query.version)),
  );

  router.handle(OPERATIONS.readRows, (call) => {
    const from = { kind: 'table', name: tableOf(call), version: call.query.version, place: {} } as const;
    return respondWithRows(call, { query: { from, steps: [] }, identity: JSON.stringify(from) });
  });

  router.handle(OPERATIONS.listVersions, async (call) => {
    const name = tableOf(call);
    const { caller, catalog, query } = call;
    caller.require('read', name);
    const manifests = await catalog
      .history(name, query.before ?? Infinity, query.limit)
      .catch((error) => Promise.reject(caller.censor(error, name)));
    const versions = manifests.map(({ version, operation, committedAt, rowCount, source }) => ({
      version,
      operation,
      committedAt,
      rowCount: caller.filters.has(name) || isOnCluster(source) ? undefined : rowCount,
    }));
    return jsonResponse({ name, versions } satisfies z.infer<typeof versionList>);
  });
}

export function tableOf({ context }: Call): string {
  return context.req.param('name') ?? '';
}

export function respondWithTable(table: TableInfo, headers?: Record<string, string>): Response {
  return jsonResponse(table, { ...headers, etag: `"${table.version}"`, 'cache-control': 'no-store' });
}

export function describeStored(
  name: string,
  { version, rowCount, fields, source }: Pick<Manifest, 'version' | 'rowCount' | 'fields' | 'source'>,
): TableInfo {
  const columns = describeColumns(fields);
  if (isOnCluster(source)) return { name, version, columns, source: source?.url };
  return { name, version, rowCount, columns, source: source && locationOf(new URL(source.url)) };
}

async function describe(call: Call, name: string, wanted?: number): Promise<TableInfo> {
  call.caller.require('read', name);
  const { version, table, file, view } = await call.catalog.within(call.request.signal, async (session) =>
    visibleRows(call, name, await openFor(call, name, wanted, session), session),
  );
  if (view) throw wrongKind(name, 'view', 'not_found');
  return {
    ...describeStored(name, { version, rowCount: rowCountOf(table), fields: table.fields }),
    ...(table.remote && { rowCount: undefined }),
    source: file?.location,
  };
}

/** One bad file must not hide the other tables. */
function unreadable(name: string): (error: unknown) => { name: string; error: string } {
  return (error) => {
    if (error instanceof BodkinError) return { name, error: error.message };
    throw error;
  };
}
