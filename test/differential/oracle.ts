import {
  type DuckDBAppender,
  DuckDBBlobValue,
  type DuckDBConnection,
  DuckDBInstance,
  DuckDBListValue,
  DuckDBStructValue,
  type DuckDBValue,
  listValue,
  structValue,
} from '@duckdb/node-api';
import type { DataType, Value } from '../../engine/types/data-type.ts';
import type { Scenario } from './scenario.ts';
import type { TestTable } from './tables.ts';

/**
 * What `fault(v)` does where Bodkin's rules call for an error. Bodkin need not evaluate a formula whose value it never
 * uses, so an answer is also right if it is the same whether faults give null or `v`. `excusable(v)` marks a value past
 * Bodkin's 38 digits, for which both an error and `v` are right.
 */
export type FaultMode = keyof typeof FAULT_MACROS;

const RAISE = "CASE WHEN true THEN error('a fault') ELSE v END";
const FAULT_MACROS = {
  raise: { fault: RAISE, excusable: RAISE },
  null: { fault: 'CASE WHEN false THEN v END', excusable: 'v' },
  value: { fault: 'v', excusable: 'v' },
};

// Counted values are HUGEINTs of digits, days or ticks. `invoke` names a value, so that its SQL is written only once.
const MACROS = `
  CREATE MACRO known(x) AS invoke(lambda v: CASE WHEN NOT isnan(v) THEN v END, x::DOUBLE);
  CREATE MACRO eagerly(x) AS invoke(lambda v: v, x);
  CREATE MACRO fitted(x, low, high) AS invoke(lambda v: CASE WHEN v < low OR v > high THEN fault(1) ELSE v END, x);
  CREATE MACRO if_fits(x, low, high) AS invoke(lambda v: CASE WHEN v >= low AND v <= high THEN v END, x);
  CREATE MACRO plus(x, y) AS
    invoke(lambda p, q: CASE WHEN abs(p::DOUBLE + q::DOUBLE) > 1.6e38 THEN fault(1) ELSE p + q END, x, y);
  CREATE MACRO times(x, y) AS
    invoke(lambda p, q: CASE WHEN abs(p::DOUBLE * q::DOUBLE) > 1.6e38 THEN fault(1) ELSE p * q END, x, y);
  CREATE MACRO scaled(x, factor) AS invoke(lambda v: CASE WHEN abs(v) >= ${10n ** 38n} // factor
    THEN excusable(sign(v) * ${16n * 10n ** 37n}) ELSE v * factor END, x);
  CREATE MACRO narrowed(x) AS
    invoke(lambda v: CASE WHEN abs(v::DOUBLE) > 1.6e38 THEN fault(1) ELSE v::VARCHAR::HUGEINT END, x);
  CREATE MACRO finite(x) AS invoke(lambda v: CASE WHEN isfinite(v) THEN v END, x);
  CREATE MACRO nonzero(x) AS invoke(lambda v: CASE WHEN v <> 0 THEN v END, x);
  CREATE MACRO floor_mod(x, n) AS (x % n + n) % n;
  CREATE MACRO floor_div(x, n) AS invoke(lambda v: (v - floor_mod(v, n)) // n, x);
  CREATE MACRO round_div(x, n) AS invoke(lambda v: sign(v) * ((abs(v) + n // 2) // n), x);
  CREATE MACRO nearest_double(x, scale) AS (x::VARCHAR || 'e-' || scale)::DOUBLE;
  CREATE MACRO truncated(x) AS
    invoke(lambda v: CASE WHEN abs(v) > 1e30 THEN ${10n ** 30n} ELSE trunc(v)::HUGEINT END, x);
  CREATE MACRO wall_clock(ticks, per_second, zone) AS timezone(zone, to_timestamp(floor_div(ticks, per_second)::DOUBLE));
  CREATE MACRO ticks_at(reading, per_second, zone) AS epoch(timezone(zone, reading::TIMESTAMP))::HUGEINT * per_second;
  CREATE MACRO midnight(days) AS (DATE '1970-01-01' + days::INTEGER)::TIMESTAMP;
  CREATE MACRO days_at(reading) AS (reading::DATE - DATE '1970-01-01')::HUGEINT;`;

export function sqlType(type: DataType): string {
  switch (type.kind) {
    case 'bool':
      return 'BOOLEAN';
    case 'float':
      return 'DOUBLE';
    case 'string':
      return 'VARCHAR';
    case 'binary':
      return 'BLOB';
    case 'list':
      return `${sqlType(type.item)}[]`;
    case 'struct':
      return `STRUCT(${type.fields.map((field) => `${field.name} ${sqlType(field.type)}`)})`;
    default:
      return 'HUGEINT';
  }
}

/** DuckDB, on one thread and with no optimizer, so that it evaluates just what the SQL says. */
export class Oracle {
  readonly #instance: DuckDBInstance;
  readonly #connection: DuckDBConnection;
  #mode: FaultMode | undefined;

  constructor(instance: DuckDBInstance, connection: DuckDBConnection) {
    this.#instance = instance;
    this.#connection = connection;
  }

  static async open(): Promise<Oracle> {
    const instance = await DuckDBInstance.create(':memory:', { threads: '1' });
    const oracle = new Oracle(instance, await instance.connect());
    await oracle.#setMode('raise');
    // PRAGMA disable_optimizer would also make window aggregates quadratic.
    const rules = (await oracle.#connection.runAndReadAll('SELECT name FROM duckdb_optimizers()')).getRows();
    await oracle.#connection.run(`SET disabled_optimizers = '${rules}'; SET TimeZone = 'UTC'; ${MACROS}`);
    return oracle;
  }

  /** The rows that a scenario should give; undefined if it meets a fault that is raised. */
  async answer({ tables, statements, result }: Scenario, mode: FaultMode): Promise<Value[][] | undefined> {
    await this.#setMode(mode);
    await this.#connection.run('BEGIN');
    try {
      for (const table of tables) await this.#load(table);
      const names = result.columns.map((column) => column.name);
      const last = `SELECT ${[...names, '_row']} FROM ${result.table} ORDER BY _row`;
      for (const statement of statements) await this.#connection.run(statement);
      const rows = (await this.#connection.runAndReadAll(last)).getRows();
      return rows.map((row) => row.slice(0, -1).map(fromDuckDb));
    } catch (error) {
      if (String(error).includes('Invalid Input Error: a fault')) return undefined;
      throw error;
    } finally {
      await this.#connection.run('ROLLBACK');
    }
  }

  close(): void {
    this.#connection.closeSync();
    this.#instance.closeSync();
  }

  async #setMode(mode: FaultMode): Promise<void> {
    if (mode === this.#mode) return;
    this.#mode = mode;
    for (const [name, body] of Object.entries(FAULT_MACROS[mode])) {
      await this.#connection.run(`CREATE OR REPLACE MACRO ${name}(v) AS ${body}`);
    }
  }

  async #load({ name, fields, segments }: TestTable): Promise<void> {
    const columns = fields.map((field) => `${field.name} ${sqlType(field.type)}`);
    await this.#connection.run(`CREATE TABLE ${name} (${['_row BIGINT', ...columns]})`);
    const appender = await this.#connection.createAppender(name);
    for (const [position, row] of segments.flat().entries()) {
      appender.appendInteger(position);
      for (const [index, value] of row.entries()) append(appender, index + 1, fields[index].type, value);
      appender.endRow();
    }
    appender.closeSync();
  }
}

function append(appender: DuckDBAppender, column: number, type: DataType, value: Value): void {
  if (value === null) appender.appendNull();
  else if (typeof value === 'bigint') appender.appendHugeInt(value);
  else if (typeof value === 'number') appender.appendDouble(value);
  else if (typeof value === 'string') appender.appendVarchar(value);
  else if (typeof value === 'boolean') appender.appendBoolean(value);
  else if (value instanceof Uint8Array) appender.appendBlob(value);
  else {
    const items = value as DuckDBValue[];
    const entries = type.kind === 'struct' && type.fields.map((field, index) => [field.name, items[index]]);
    const nested = entries ? structValue(Object.fromEntries(entries)) : listValue(items);
    appender.appendValue(nested, appender.columnType(column));
  }
}

function fromDuckDb(value: DuckDBValue): Value {
  if (value instanceof DuckDBBlobValue) return Uint8Array.from(value.bytes);
  if (value instanceof DuckDBListValue) return value.items.map(fromDuckDb);
  return value instanceof DuckDBStructValue ? Object.values(value.entries).map(fromDuckDb) : (value as Value);
}
