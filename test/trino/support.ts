import { Connection } from '../../infra/trino/connection.ts';
import { resultsOf } from '../../infra/trino/protocol.ts';
import type { Client } from '../service/support/client.ts';

/** The address that `.ci/trino.mjs` prints. Tests that need a real Trino are skipped without it. */
export const TRINO_URL = process.env.BODKIN_TEST_TRINO ?? '';

/** Runs any statement on Trino, and gives its rows as JSON has them. */
export async function onTrino(sql: string, url = TRINO_URL) {
  const pages: unknown[][][] = [];
  for await (const { data } of resultsOf(new Connection({ url }), sql, { signal: undefined, quotes: 'all' })) {
    pages.push(data ?? []);
  }
  return pages.flat();
}

/** Makes a table in Trino's memory from a query, and gives its name. */
export async function createOnTrino(query: string) {
  const name = `memory.default.t${crypto.randomUUID().replaceAll('-', '')}`;
  await onTrino(`CREATE TABLE ${name} AS ${query}`);
  return name;
}

export function register(api: Client, name: string, trino: string) {
  return api.call('PUT', `/v1/tables/${name}/source`, JSON.stringify({ trino }));
}
