import { type DuckDBConnection, DuckDBInstance, type DuckDBPreparedStatement } from '@duckdb/node-api';
import type { Entrant, Row } from '../benchmark.ts';
import { DIGEST_HEAD_ROWS, type DigestOptions, totalsOf } from './digest.ts';

/** DuckDB in this process, with its tables in memory. */
export class DuckDb {
  readonly #instance: DuckDBInstance;
  readonly #connection: DuckDBConnection;

  constructor(instance: DuckDBInstance, connection: DuckDBConnection) {
    this.#instance = instance;
    this.#connection = connection;
  }

  static async open(threads: number, path = ':memory:'): Promise<DuckDb> {
    const instance = await DuckDBInstance.create(path, { threads: String(threads) });
    const connection = await instance.connect();
    await connection.run("SET TimeZone = 'UTC'");
    return new DuckDb(instance, connection);
  }

  async rows(sql: string): Promise<Row[]> {
    return (await this.#connection.runAndReadAll(sql)).getRowObjectsJS();
  }

  /** Runs a prepared statement, and leaves its result in DuckDB's own form. */
  query(sql: string): Entrant {
    let statement: DuckDBPreparedStatement | undefined;
    const run: Entrant['run'] = async () => {
      statement ??= await this.#connection.prepare(sql);
      const result = await statement.run();
      return { answer: () => result.getRowObjectsJS() };
    };
    return { engine: 'DuckDB', run };
  }

  /** Keeps a SELECT's rows as a new table. */
  collect(select: string, options: DigestOptions = {}): Entrant {
    const run: Entrant['run'] = async () => {
      await this.#connection.run(`CREATE OR REPLACE TEMP TABLE collected AS ${select}`);
      return { answer: () => this.digest('collected', options), release: () => this.rows('DROP TABLE collected') };
    };
    return { engine: 'DuckDB', run };
  }

  async digest(relation: string, { unordered }: DigestOptions = {}): Promise<Row[]> {
    const described = await this.rows(`DESCRIBE FROM ${relation}`);
    const columns = described.map((column) => ({
      name: String(column.column_name),
      numeric: /INT$|INTEGER|DOUBLE|DECIMAL/.test(String(column.column_type)),
    }));
    const totals = totalsOf(columns).map(({ label, aggregate, column }) => `${aggregate}("${column}") AS "${label}"`);
    const head = unordered ? [] : await this.rows(`FROM ${relation} LIMIT ${DIGEST_HEAD_ROWS}`);
    return [...(await this.rows(`SELECT ${totals.join(', ')} FROM ${relation}`)), ...head];
  }

  close(): void {
    this.#connection.closeSync();
    this.#instance.closeSync();
  }
}
