import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Entrant, Row, Suite } from '../benchmark.ts';
import type { Server } from '../engines/server.ts';
import { tpchQueries } from '../tpch/queries.ts';
import { LINE_ITEMS_AT_SCALE_1, tpchTables } from '../tpch/tables.ts';

/** `rows` is roughly that of `lineitem`. Both engines run the same SQL. */
export const tpch: Suite = {
  defaultRows: LINE_ITEMS_AT_SCALE_1,
  async prepare({ duckdb, server, folder }, rows) {
    const scale = rows / LINE_ITEMS_AT_SCALE_1;
    for (const [name, select] of Object.entries(tpchTables(scale))) {
      const file = join(folder, `${name}.parquet`);
      await duckdb.rows(`CREATE TABLE ${name} AS ${select}; COPY ${name} TO '${file}'`);
      await server.send('PUT', `/v1/tables/${name}`, await readFile(file));
    }
    return Object.entries(tpchQueries(scale)).map(([name, sql]) => ({
      name,
      entrants: [overHttp(server, sql), duckdb.query(sql)],
    }));
  },
};

function overHttp(server: Server, sql: string): Entrant {
  const run: Entrant['run'] = async () => {
    const body = await server.send('POST', '/v1/sql', JSON.stringify({ sql }), 'application/json');
    const { columns, rows } = JSON.parse(Buffer.concat(body).toString());
    return { answer: async () => rows.map((row: Row) => withValues(row, columns)) };
  };
  return { engine: 'Bodkin', run };
}

/** JSON gives dates as text, and also numbers that a double would round. */
function withValues(row: Row, columns: readonly { name: string; type: string }[]): Row {
  const cells = columns.map(({ name, type }) => {
    const cell = row[name];
    if (typeof cell !== 'string' || type === 'string') return [name, cell];
    return [name, type === 'date' ? new Date(cell) : Number(cell)];
  });
  return Object.fromEntries(cells);
}
