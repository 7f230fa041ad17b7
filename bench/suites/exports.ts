import { join } from 'node:path';
import type { Benchmark, EngineName, Entrant, Outcome, Suite } from '../benchmark.ts';
import type { Server } from '../engines/server.ts';
import { CSV, digestOfBody, type FileFormat, fileTable, JSON_ROWS, NDJSON, PARQUET } from '../files.ts';

/** DuckDB's Node client cannot write Arrow. This is the cheapest binary form that it can. */
const PLAIN_PARQUET: FileFormat = { ...PARQUET, options: 'FORMAT parquet, COMPRESSION uncompressed' };

/** A whole table over HTTP, until its last byte. DuckDB, behind Hono, copies it to a file in the page cache and sends that. */
export const exports: Suite = {
  defaultRows: 1_000_000,
  async prepare(engines, rows) {
    await engines.addTable('sales', fileTable(rows));
    const peer = await engines.startDuckDbServer(`CREATE TABLE sales AS ${fileTable(rows)}`);
    const download = (engine: EngineName, server: Server, path: string, format: string): Entrant => {
      const run: Entrant['run'] = async () => {
        const drained = await server.drain(path);
        const answer: Outcome['answer'] = async () => {
          const body = await server.send('GET', path);
          if (drained < Buffer.concat(body).length * 0.99) throw new Error('The timed response was short.');
          return digestOfBody(engines, format, body);
        };
        return { answer };
      };
      return { engine, run };
    };
    const compare = (name: string, { extension, options }: FileFormat, ours = extension): Benchmark => {
      const copy = new URLSearchParams({ table: 'sales', path: join(engines.folder, 'copied'), options });
      return {
        name,
        entrants: [
          download('Bodkin', engines.server, `/v1/tables/sales/rows?format=${ours}`, ours),
          download('DuckDB', peer, `/copy?${copy}`, extension),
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
