import { join } from 'node:path';
import type { Benchmark, Entrant, Suite } from '../benchmark.ts';
import { CSV, digestOfBody, type FileFormat, fileTable, JSON_ROWS, NDJSON, PARQUET } from '../files.ts';

/** DuckDB's Node client cannot write Arrow. This is the cheapest binary form that it can. */
const PLAIN_PARQUET: FileFormat = { ...PARQUET, options: 'FORMAT parquet, COMPRESSION uncompressed' };

/** A whole table over HTTP, until its last byte. DuckDB, behind Hono, copies it to a file in the page cache and sends that. */
export const exports: Suite = {
  defaultRows: 1_000_000,
  async prepare(engines, rows) {
    await engines.addTable('sales', fileTable(rows));
    const peer = await engines.startDuckDbServer(`CREATE TABLE sales AS ${fileTable(rows)}`);
    const compare = (name: string, theirs: FileFormat, ours = theirs.extension): Benchmark => {
      const copy = { table: 'sales', path: join(engines.folder, 'copied'), options: theirs.options };
      const bodkin: Entrant['run'] = async () => {
        const body = await engines.server.send('GET', `/v1/tables/sales/rows?format=${ours}`);
        return { answer: () => digestOfBody(engines, ours, body) };
      };
      const duckdb: Entrant['run'] = async () => {
        const body = await peer.send('POST', '/copy', JSON.stringify(copy));
        return { answer: () => digestOfBody(engines, theirs.extension, body) };
      };
      return {
        name,
        entrants: [
          { engine: 'Bodkin', run: bodkin },
          { engine: 'DuckDB', run: duckdb },
        ],
      };
    };
    return [
      compare('JSON', JSON_ROWS),
      compare('CSV', CSV),
      compare('Arrow (DuckDB: uncompressed Parquet)', PLAIN_PARQUET, 'arrow'),
      compare('NDJSON', NDJSON),
      compare('Parquet', PARQUET),
    ];
  },
};
