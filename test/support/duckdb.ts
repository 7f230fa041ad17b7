import { DuckDBInstance } from '@duckdb/node-api';

/** An empty database on one thread, in UTC whatever the machine's zone. */
export async function openDuckDb() {
  const connection = await (await DuckDBInstance.create(':memory:', { threads: '1' })).connect();
  await connection.run("SET TimeZone = 'UTC'");
  return connection;
}
