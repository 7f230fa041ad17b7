import type { Hono } from 'hono';
import { openApiDocument } from '../openapi/document.ts';
import { OPERATIONS } from '../openapi/operations.ts';
import { type AppOptions, Router } from './router.ts';
import { routeQueries } from './routes/queries.ts';
import { routeTableReads } from './routes/table-reads.ts';
import { routeTableWrites } from './routes/table-writes.ts';

export type { AppOptions };

/** The HTTP API over a catalog, on Web standards alone. Serve its `fetch`, or mount it with `app.route(path, api)`. */
export function createApp(options: AppOptions): Hono {
  const router = new Router(options);
  let document: object | undefined;
  routeQueries(router);
  routeTableReads(router);
  routeTableWrites(router);
  router.handle(OPERATIONS.health, ({ context }) => context.json({ status: 'ok' }));
  router.handle(OPERATIONS.openApi, ({ context }) => {
    document ??= openApiDocument();
    return context.json(document);
  });
  return router.finish();
}
