import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cell, workbook } from '../../test/text/workbook.ts';
import type { Benchmark, Entrant, Suite } from '../benchmark.ts';
import type { Engines } from '../engines/engines.ts';
import {
  CSV,
  CSV_GZIP,
  digestOfBody,
  type FileFormat,
  fileTable,
  JSON_ROWS,
  NDJSON,
  PARQUET,
  PARQUET_ZSTD,
} from '../files.ts';

const WORKBOOK_ROWS = 200_000;

/** Loading ends when the table is durable in Bodkin's folder store, and when it is in memory in DuckDB. */
export const formats: Suite = {
  defaultRows: 2_000_000,
  async prepare(engines, rows) {
    await engines.addTable('sales', fileTable(rows));
    const { duckdb, polars, folder } = engines;
    const path = (format: FileFormat): string => join(folder, `source.${format.extension}`);
    for (const format of [PARQUET, PARQUET_ZSTD, CSV, CSV_GZIP, NDJSON, JSON_ROWS]) {
      await duckdb.rows(`COPY sales TO '${path(format)}' (${format.options})`);
    }

    const load = async (name: string, format: FileFormat, body?: Uint8Array): Promise<Benchmark> => ({
      name: `Load ${name}`,
      entrants: [
        upload(engines, body ?? (await readFile(path(format))), body ? undefined : format.mediaType),
        duckdb.collect(`FROM '${path(format)}'`),
      ],
    });

    return [
      await load('Arrow (DuckDB: Parquet)', PARQUET, polars.table('sales').writeIPC()),
      await load('Arrow, LZ4 (DuckDB: Parquet)', PARQUET, polars.table('sales').writeIPC({ compression: 'lz4' })),
      await load('Parquet', PARQUET),
      await load('Parquet, ZSTD', PARQUET_ZSTD),
      await load('CSV', CSV),
      await load('CSV, gzip', CSV_GZIP),
      await load('NDJSON', NDJSON),
      await load('JSON', JSON_ROWS),
      await loadWorkbook(engines),
    ];
  },
};

/** DuckDB reads xlsx only through an extension that it has to download, so it gets the same rows as CSV. */
async function loadWorkbook(engines: Engines): Promise<Benchmark> {
  const select = `SELECT id::INTEGER AS id, region, price, qty, product, rating FROM sales LIMIT ${WORKBOOK_ROWS}`;
  const path = join(engines.folder, 'sheet.csv');
  await engines.duckdb.rows(`COPY (${select}) TO '${path}'`);
  const rows = await engines.duckdb.rows(select);
  const body = workbook({ sales: [Object.keys(rows[0]), ...rows.map((row) => Object.values(row) as Cell[])] });
  return {
    name: `Load xlsx, ${rows.length.toLocaleString('en')} rows (DuckDB: CSV)`,
    entrants: [upload(engines, body, undefined), engines.duckdb.collect(`FROM '${path}'`)],
  };
}

function upload(engines: Engines, body: Uint8Array, mediaType: string | undefined): Entrant {
  const { server } = engines;
  const run: Entrant['run'] = async () => {
    await server.send('PUT', '/v1/tables/loaded', body, mediaType);
    return {
      answer: async () =>
        digestOfBody(engines, 'arrow', await server.send('GET', '/v1/tables/loaded/rows?format=arrow')),
      release: () => server.send('DELETE', '/v1/tables/loaded'),
    };
  };
  return { engine: 'Bodkin', run };
}
