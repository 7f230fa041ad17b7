import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Cell, workbook } from '../../test/text/workbook.ts';
import type { Benchmark, Entrant, Row, Suite } from '../benchmark.ts';
import type { Engines } from '../engines/engines.ts';
import { sales } from '../tables.ts';

/** A file that DuckDB writes and reads, with the options of its COPY. */
interface FileFormat {
  readonly extension: string;
  readonly mediaType: string;
  readonly options: string;
}

const PARQUET: FileFormat = {
  extension: 'parquet',
  mediaType: 'application/vnd.apache.parquet',
  options: 'FORMAT parquet',
};
const CSV: FileFormat = { extension: 'csv', mediaType: 'text/csv', options: 'FORMAT csv' };
const CSV_GZIP: FileFormat = { extension: 'csv.gz', mediaType: 'text/csv', options: 'FORMAT csv, COMPRESSION gzip' };
const NDJSON: FileFormat = { extension: 'ndjson', mediaType: 'application/x-ndjson', options: 'FORMAT json' };
const JSON_ROWS: FileFormat = { extension: 'json', mediaType: 'application/json', options: 'FORMAT json, ARRAY true' };

const WORKBOOK_ROWS = 200_000;
const COLUMNS =
  "id, region, price, qty, discount, customer, date_trunc('second', ts::TIMESTAMP) AS ts, product, rating";

/** Loading ends when the table is durable in Bodkin's folder store, and when it is in memory in DuckDB. */
export const formats: Suite = {
  defaultRows: 2_000_000,
  async prepare(engines, rows) {
    await engines.addTable('sales', `SELECT ${COLUMNS} FROM (${sales(rows)})`);
    const { duckdb, polars, folder } = engines;
    const path = (format: FileFormat): string => join(folder, `source.${format.extension}`);
    for (const format of [PARQUET, CSV, CSV_GZIP, NDJSON, JSON_ROWS]) {
      await duckdb.rows(`COPY sales TO '${path(format)}' (${format.options})`);
    }

    const load = async (name: string, format: FileFormat, body?: Uint8Array): Promise<Benchmark> => ({
      name: `Load ${name}`,
      entrants: [
        upload(engines, body ?? (await readFile(path(format))), body ? undefined : format.mediaType),
        duckdb.collect(`FROM '${path(format)}'`),
      ],
    });
    const save = (name: string, format: FileFormat): Benchmark => ({
      name: `Export ${name}`,
      entrants: [download(engines, format.extension), copyOut(engines, format)],
    });
    const inMemory: Entrant = {
      engine: 'DuckDB',
      run: async () => ({ ...(await duckdb.query('FROM sales').run()), answer: () => duckdb.digest('sales') }),
    };

    return [
      await load('Arrow (DuckDB: Parquet)', PARQUET, polars.table('sales').writeIPC()),
      await load('Arrow, LZ4 (DuckDB: Parquet)', PARQUET, polars.table('sales').writeIPC({ compression: 'lz4' })),
      await load('Parquet', PARQUET),
      await load('CSV', CSV),
      await load('CSV, gzip', CSV_GZIP),
      await load('NDJSON', NDJSON),
      await load('JSON', JSON_ROWS),
      await loadWorkbook(engines),
      { name: 'Export Arrow (DuckDB: a result in memory)', entrants: [download(engines, 'arrow'), inMemory] },
      save('Parquet', PARQUET),
      save('CSV', CSV),
      save('NDJSON', NDJSON),
      save('JSON', JSON_ROWS),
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

function download(engines: Engines, format: string): Entrant {
  const run: Entrant['run'] = async () => {
    const body = await engines.server.send('GET', `/v1/tables/sales/rows?format=${format}`);
    return { answer: () => digestOfBody(engines, format, body) };
  };
  return { engine: 'Bodkin', run };
}

function copyOut({ duckdb, folder }: Engines, format: FileFormat): Entrant {
  const path = join(folder, `copied.${format.extension}`);
  const run: Entrant['run'] = async () => {
    await duckdb.rows(`COPY sales TO '${path}' (${format.options})`);
    return { answer: () => duckdb.digest('sales') };
  };
  return { engine: 'DuckDB', run };
}

/** Has DuckDB read what Bodkin sent. Arrow goes by way of Polars, and JSON loses what surrounds its rows. */
async function digestOfBody({ duckdb, polars, folder }: Engines, format: string, chunks: Buffer[]): Promise<Row[]> {
  const body = Buffer.concat(chunks);
  const path = join(folder, `received.${format === 'arrow' ? 'parquet' : format}`);
  if (format === 'arrow') polars.pl.readIPCStream(body).writeParquet(path);
  else if (format !== 'json') await writeFile(path, body);
  else await writeFile(path, body.subarray(body.indexOf('[', body.indexOf('"rows"')), body.lastIndexOf(']') + 1));
  return duckdb.digest(format.endsWith('json') ? `(SELECT ${COLUMNS} FROM '${path}')` : `'${path}'`);
}
