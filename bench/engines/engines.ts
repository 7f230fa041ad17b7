import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDb } from './duckdb.ts';
import { Library } from './library.ts';
import { Polars } from './polars.ts';
import { Server } from './server.ts';

/** The contenders, each with the same number of threads. */
export class Engines {
  readonly threads: number;
  readonly folder: string;
  readonly duckdb: DuckDb;
  readonly polars: Polars;
  readonly library: Library;
  readonly server: Server;
  /** Stops whatever else a suite started. */
  readonly lastActions: (() => Promise<unknown>)[] = [];

  constructor(threads: number, folder: string, duckdb: DuckDb, polars: Polars, library: Library, server: Server) {
    this.threads = threads;
    this.folder = folder;
    this.duckdb = duckdb;
    this.polars = polars;
    this.library = library;
    this.server = server;
  }

  async startDuckDbServer(setUp: string): Promise<Server> {
    const peer = Server.duckdb(this.threads, setUp);
    this.lastActions.push(() => peer.stop());
    await peer.start();
    return peer;
  }

  /** Makes a table in DuckDB from a SELECT, and hands the same rows to Polars, and to Bodkin as an Arrow file. */
  async addTable(name: string, select: string): Promise<void> {
    const parquet = join(this.folder, `${name}.parquet`);
    await this.duckdb.rows(`CREATE TABLE ${name} AS ${select}`);
    const enums = await this.duckdb.rows(`FROM (DESCRIBE ${name}) WHERE column_type LIKE 'ENUM%'`);
    const categorical = enums.map((column) => String(column.column_name));
    // DuckDB 2.0 may write a wrong value for a large ENUM, so those go as text.
    const asText = categorical.map((column) => `${column}::VARCHAR AS ${column}`).join();
    await this.duckdb.rows(`COPY (SELECT * ${asText && `REPLACE (${asText})`} FROM ${name}) TO '${parquet}'`);
    const arrow = this.polars.addTable(name, parquet, categorical).writeIPC();
    await this.server.send('PUT', `/v1/tables/${name}`, arrow);
    this.library.addTable(name, arrow);
  }
}

export async function withEngines<Result>(
  threads: number,
  use: (engines: Engines) => Promise<Result>,
): Promise<Result> {
  const [duckdb, polars, library] = [await DuckDb.open(threads), await Polars.open(threads), new Library(threads)];
  const folder = await mkdtemp(join(tmpdir(), 'bodkin-bench-'));
  const server = Server.bodkin(threads, join(folder, 'store'));
  const engines = new Engines(threads, folder, duckdb, polars, library, server);
  try {
    await server.start();
    return await use(engines);
  } finally {
    await Promise.all([server.stop(), library.close(), ...engines.lastActions.map((action) => action())]);
    duckdb.close();
    await rm(folder, { recursive: true });
  }
}
