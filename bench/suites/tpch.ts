import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Suite } from '../benchmark.ts';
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
      entrants: [server.sql(sql), duckdb.query(sql)],
    }));
  },
};
