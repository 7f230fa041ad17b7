import { stringify } from 'lossless-json';
import { definitionOf, exactJson, JsonNumber, TooLargeError, viewOf } from '../../engine/index.ts';
import { type DescribedView, VIEW_OPERATIONS } from '../../openapi/views.ts';
import { describeColumns } from '../columns.ts';
import { readText } from '../question.ts';
import { respondWithRows } from '../result.ts';
import type { Call, Router } from '../router.ts';
import { checkView, viewColumns } from '../views/check.ts';
import { respondLive } from '../views/live.ts';
import { paramsInUrl } from '../views/query-string.ts';
import { tableOf } from './table-reads.ts';
import { write } from './table-writes.ts';

const MAX_VIEW_LENGTH = 2 ** 20;

export function routeViews(router: Router): void {
  router.handle(VIEW_OPERATIONS.putView, async (call) => {
    call.caller.requireAdmin();
    const [name, text] = [tableOf(call), await readText(call.request)];
    if (text.length > MAX_VIEW_LENGTH) throw new TooLargeError('A view', MAX_VIEW_LENGTH, 'Put its data in a table.');
    const fields = await checkView(call, name, definitionOf(text));
    return respondWithView(call, {
      name,
      fields,
      manifest: await write(call, (writer) => writer.saveView(text, fields)),
    });
  });

  router.handle(VIEW_OPERATIONS.listViews, async (call) => {
    const views = (await readableViews(call)).map(describe);
    return call.context.body(`{"views":[${views.join()}]}`, 200, { 'content-type': 'application/json' });
  });

  router.handle(VIEW_OPERATIONS.describeView, async (call) => {
    const name = tableOf(call);
    call.caller.require('read', name);
    const manifest = await call.catalog.view(name).catch((error) => Promise.reject(call.caller.censor(error, name)));
    return respondWithView(call, { name, manifest, fields: await viewColumns(call, name, manifest) });
  });

  router.handle(VIEW_OPERATIONS.readView, (call) => {
    const [name, params] = [tableOf(call), paramsInUrl(call.request.url)];
    const from = { kind: 'table', name, params, isView: true, place: {} } as const;
    const question = {
      query: { from, steps: [] },
      identity: `view ${exactJson([name, [...params]])}`,
      form: `view ${name}`,
    };
    const isLive = /\btext\/event-stream\b/i.test(call.request.headers.get('accept') ?? '');
    return isLive ? respondLive(call, question) : respondWithRows(call, question);
  });

  router.handle(VIEW_OPERATIONS.dropView, async (call) => {
    call.caller.requireAdmin();
    await write(call, (writer) => writer.drop('view'));
    return call.context.body(null, 204);
  });
}

/** The views that the caller may read, by name. */
export async function readableViews(call: Call): Promise<DescribedView[]> {
  const views: DescribedView[] = [];
  for (const [name, manifest] of await call.catalog.list()) {
    if (!manifest?.view || !call.caller.may('read', name)) continue;
    views.push({ name, manifest, fields: await viewColumns(call, name, manifest) });
  }
  return views;
}

/** Only an admin sees the query, in which other tenants may be named. It is given back exactly as it was saved. */
function respondWithView({ context, caller }: Call, view: DescribedView): Response {
  const { name, manifest, fields } = view;
  const head = JSON.stringify({ name, version: manifest.version, columns: describeColumns(fields) });
  const body = caller.isAdmin ? `${head.slice(0, -1)},${manifest.view?.trim().slice(1)}` : describe(view);
  const headers = { 'content-type': 'application/json', etag: `"${manifest.version}"`, 'cache-control': 'no-store' };
  return context.body(body, 200, headers);
}

function describe({ name, manifest, fields }: DescribedView): string {
  const { description, params } = viewOf(manifest).json;
  const digits = {
    test: (value: unknown) => value instanceof JsonNumber,
    stringify: (value: unknown) => (value as JsonNumber).digits,
  };
  const info = { name, version: manifest.version, columns: describeColumns(fields), description, params };
  return stringify(info, undefined, undefined, [digits]) as string;
}
