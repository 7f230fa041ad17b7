import { MemoryStore } from '../../engine/index.ts';
import type { Client } from '../service/support/client.ts';
import { replica } from '../service/support/replica.ts';

const ORDERS = `region,price,qty,note,day,placed,Net Sales (EUR)
EU,10.5,1,It's,2024-01-31,2024-01-31T23:30:00Z,1
US,20,2,,2024-02-01,2024-02-01T00:00:00.5Z,2
EU,30,,b c,,2024-03-01T12:00:00Z,
,,4,Köln,2025-12-24,,4
`;

export async function withOrders() {
  const api = replica(new MemoryStore());
  await api.put('orders', ORDERS);
  return api;
}

export function read(api: Client, resource: string, options: Record<string, string> = {}, headers = {}) {
  return api.get(`/odata/${resource}?${new URLSearchParams(options)}`, headers);
}

export async function valueFor(api: Client, resource: string, options: Record<string, string> = {}) {
  const reply = await read(api, resource, options);
  if (reply.status !== 200) throw new Error(reply.text);
  return reply.json.value;
}

export async function keysFor(api: Client, resource: string, options: Record<string, string>) {
  return (await valueFor(api, resource, options)).map((row: { RowId: number }) => row.RowId);
}

/** A link's path and query, which is what `Client` takes. */
export function pathOf(link: string) {
  const { pathname, search } = new URL(link);
  return pathname + search;
}

/** A table of one row, with a column for each formula. */
export async function putFormulas(api: Client, table: string, columns: Record<string, string>) {
  const arrow = await api.export({ from: { empty: 1 }, steps: [{ op: 'select', columns }] }, 'arrow');
  await api.call('PUT', `/v1/tables/${table}`, arrow);
}
