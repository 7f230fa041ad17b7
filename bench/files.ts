import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Row } from './benchmark.ts';
import type { Engines } from './engines/engines.ts';
import { sales } from './tables.ts';

/** A file that DuckDB writes and reads, with the options of its COPY. */
export interface FileFormat {
  readonly extension: string;
  readonly mediaType: string;
  readonly options: string;
}

export const PARQUET: FileFormat = {
  extension: 'parquet',
  mediaType: 'application/vnd.apache.parquet',
  options: 'FORMAT parquet',
};
/** As Polars writes by default. */
export const PARQUET_ZSTD: FileFormat = {
  ...PARQUET,
  extension: 'zstd.parquet',
  options: 'FORMAT parquet, COMPRESSION zstd',
};
export const CSV: FileFormat = { extension: 'csv', mediaType: 'text/csv', options: 'FORMAT csv' };
export const CSV_GZIP: FileFormat = {
  extension: 'csv.gz',
  mediaType: 'text/csv',
  options: 'FORMAT csv, COMPRESSION gzip',
};
export const NDJSON: FileFormat = { extension: 'ndjson', mediaType: 'application/x-ndjson', options: 'FORMAT json' };
export const JSON_ROWS: FileFormat = {
  extension: 'json',
  mediaType: 'application/json',
  options: 'FORMAT json, ARRAY true',
};

const COLUMNS =
  "id, region, price, qty, discount, customer, date_trunc('second', ts::TIMESTAMP) AS ts, product, rating";

/** The table that is loaded and exported. */
export function fileTable(rows: number): string {
  return `SELECT ${COLUMNS} FROM (${sales(rows)})`;
}

/** Has DuckDB read what Bodkin sent. Arrow goes by way of Polars, and JSON loses what surrounds its rows. */
export async function digestOfBody(
  { duckdb, polars, folder }: Engines,
  format: string,
  chunks: Buffer[],
): Promise<Row[]> {
  const body = Buffer.concat(chunks);
  const path = join(folder, `received.${format === 'arrow' ? 'parquet' : format}`);
  if (format === 'arrow') polars.pl.readIPCStream(body).writeParquet(path);
  else if (format !== 'json') await writeFile(path, body);
  else
    await writeFile(
      path,
      body.subarray(body.indexOf('[', Math.max(0, body.indexOf('"rows"'))), body.lastIndexOf(']') + 1),
    );
  return duckdb.digest(format.endsWith('json') ? `(SELECT ${COLUMNS} FROM '${path}')` : `'${path}'`);
}
