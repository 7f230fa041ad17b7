// DuckDB behind the HTTP server that Bodkin uses. Its arguments are the threads, and the SQL that makes its tables.

import { createReadStream } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { type DuckDBConnection, DuckDBInstance, type DuckDBPreparedStatement } from '@duckdb/node-api';
import { Hono } from 'hono';
import { listen } from '../../infra/node/server.ts';

interface Seat {
  readonly connection: DuckDBConnection;
  readonly statements: Map<string, DuckDBPreparedStatement>;
}

const [threads, setUp] = process.argv.slice(2);
const instance = await DuckDBInstance.create(':memory:', { threads });
const writer = await instance.connect();
await writer.run(setUp);

/** Each request under way has a connection to itself, on which each statement is prepared once. */
const idle: Seat[] = [];

const app = new Hono().post('/', async (context) => {
  const { sql, params } = await context.req.json();
  const seat = idle.pop() ?? { connection: await instance.connect(), statements: new Map() };
  const statement: DuckDBPreparedStatement = seat.statements.get(sql) ?? (await seat.connection.prepare(sql));
  seat.statements.set(sql, statement);
  statement.bind(params);
  const rows = (await statement.runAndReadAll()).getRowObjectsJson();
  idle.push(seat);
  return context.json({ rows });
});

// Its own writers are several times faster than any that passes rows through JavaScript.
app.get('/copy', async (context) => {
  const { table, path, options } = context.req.query();
  await writer.run(`COPY ${table} TO '${path}' (${options})`);
  return context.body(Readable.toWeb(createReadStream(path, { highWaterMark: 2 ** 20 })) as ReadableStream);
});

const server = await listen(app, '127.0.0.1', 0);
console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
// The pipe closes when the benchmark ends, however it ends.
process.stdin.resume().on('end', () => process.exit());
