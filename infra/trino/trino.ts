import {
  BodkinError,
  type Cluster,
  type ClusterCall,
  type ClusterPage,
  type ClusterTable,
  ClusterTimeoutError,
  type DataType,
  sqlName,
} from '../../engine/index.ts';
import { cellReader } from './cells.ts';
import { Connection } from './connection.ts';
import { notTrino, type QueryResults, resultsOf } from './protocol.ts';
import type { TrinoOptions } from './settings.ts';
import { columnSql, exported, mappingOf } from './types.ts';

const PART = '("(?:[^"]|"")+"|[^."]+)';
const TABLE_NAME = new RegExp(`^${PART}\\.${PART}\\.${PART}$`);
/** It may wait in the cluster's queue, and no query's budget bounds that. */
const DESCRIBE_SECONDS = 60;

/** A Trino cluster, over `fetch` alone. */
export class Trino implements Cluster {
  readonly exported = exported;
  readonly #connection: Connection;

  constructor(options: TrinoOptions) {
    this.#connection = new Connection(options);
  }

  async describe(name: string, call: ClusterCall): Promise<ClusterTable> {
    const sql = quotedTable(name);
    let columns: QueryResults['columns'];
    const deadline = Date.now() + DESCRIBE_SECONDS * 1000;
    for await (const results of resultsOf(this.#connection, `SELECT * FROM ${sql} LIMIT 0`, call)) {
      columns ??= results.columns;
      if (!columns && Date.now() > deadline) {
        throw new ClusterTimeoutError(`The Trino cluster did not describe the table within ${DESCRIBE_SECONDS} s.`);
      }
    }
    if (!columns) throw notTrino();
    const fields = columns.map(({ name: column, typeSignature }) => {
      const mapping = mappingOf(typeSignature);
      if (mapping) return { name: column, type: mapping.type, sql: columnSql(sqlName(column), mapping) };
      const advice = 'Register a Trino view that casts it or leaves it out.';
      throw new BodkinError(
        'unsupported',
        `The column "${column}" has a type that cannot be read (${typeSignature.rawType}). ${advice}`,
      );
    });
    return { sql, fields };
  }

  async *run(sql: string, types: readonly DataType[], call: ClusterCall): AsyncGenerator<ClusterPage, void> {
    const readers = types.map(cellReader);
    for await (const results of resultsOf(this.#connection, sql, call)) {
      const data = results.data ?? [];
      if (data.some((row) => row?.length !== Math.max(1, types.length))) throw notTrino();
      yield { rows: data.length, columns: readers.map((read, n) => data.map((row) => read(row[n]))) };
    }
  }
}

function quotedTable(name: string): string {
  const parts = TABLE_NAME.exec(name)?.slice(1);
  if (parts) return parts.map((part) => (part.startsWith('"') ? part : sqlName(part))).join('.');
  const advice = 'Put a part that has a dot or a quote in double quotes, as in SQL.';
  throw new BodkinError('invalid_request', `A Trino table is named catalog.schema.table. ${advice}`, {
    pointer: '/trino',
  });
}
