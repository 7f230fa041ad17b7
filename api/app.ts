import type { Hono } from 'hono';
import { openApiDocument } from '../openapi/document.ts';
import { OPERATIONS } from '../openapi/operations.ts';
import { type Document, withViews } from '../openapi/views.ts';
import { Caller } from './caller.ts';
import { jsonResponse } from './json-response.ts';
import { type AppOptions, Router } from './router.ts';
import { routeOData } from './routes/odata.ts';
import { routePages } from './routes/pages.ts';
import { routeQueries } from './routes/queries.ts';
import { routeSql } from './routes/sql.ts';
import { routeTableReads } from './routes/table-reads.ts';
import { routeTableWrites } from './routes/table-writes.ts';
import { routeTokens } from './routes/tokens.ts';
import { readableViews, routeViews } from './routes/views.ts';

export type { AppOptions };

/** The HTTP API over a catalog, on Web standards alone. Serve its `fetch`, or mount it with `app.route(path, api)`. */
export function createApp(options: AppOptions): Hono {
  const router = new Router(options);
  let document: Document | undefined;
  routeQueries(router);
  routeSql(router);
  routeTableReads(router);
  routeTableWrites(router);
  routeViews(router);
  routeOData(router);
  routeTokens(router);
  routePages(router, options.readAsset);
  router.handle(OPERATIONS.health, () => jsonResponse({ status: 'ok' }));
  router.handle(OPERATIONS.metrics, ({ caller, catalog, context }) =>
    context.text(router.metrics.text(catalog, caller.isAdmin), 200, { 'content-type': 'text/plain; version=0.0.4' }),
  );
  router.handle(OPERATIONS.openApi, async (call) => {
    document ??= openApiDocument();
    const views = call.caller === Caller.NOBODY ? [] : await readableViews(call);
    const pinned = new Set(call.caller.params.keys());
    return call.context.json(withViews(document, views, pinned), 200, { 'cache-control': 'private, no-cache' });
  });
  return router.finish();
}
