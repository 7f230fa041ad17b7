// A user's program over the types that openapi-typescript makes. tools.test.ts compiles and runs it.
import createClient from 'openapi-fetch';
import type { paths } from './api.js';

export async function tour(baseUrl: string, token: string) {
  const api = createClient<paths>({
    baseUrl,
    headers: { authorization: `Bearer ${token}` },
    querySerializer: { object: { style: 'form', explode: true } },
  });
  const table = await api.PUT('/v1/tables/{name}', {
    params: { path: { name: 'sales' } },
    headers: { 'content-type': 'text/csv' },
    body: 'shop,price\na,1\nb,2\na,4\n',
    bodySerializer: (text) => text,
  });
  const plan = await api.POST('/v1/query', {
    body: {
      from: ['sales', null, { table: 'sales' }],
      steps: [{ op: 'agg', by: ['shop'], columns: { total: 'sum(price)' } }],
    },
  });
  const path = { name: 'dear' };
  await api.PUT('/v1/views/{name}', {
    params: { path },
    body: { sql: 'SELECT shop FROM sales WHERE price > $least', params: { least: { type: 'int64' } } },
  });
  const view = await api.GET('/v1/views/{name}/rows', { params: { path, query: { params: { least: 3 } } } });
  // @ts-expect-error The types know each step's fields.
  const refused = await api.POST('/v1/query', { body: { from: 'sales', steps: [{ op: 'head', rows: 1 }] } });
  const rowsOf = ({ data }: typeof plan | typeof view) => typeof data === 'object' && data.rows;
  return [table.data?.rowCount, rowsOf(plan), rowsOf(view), refused.error?.code];
}
