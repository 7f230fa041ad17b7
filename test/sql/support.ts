import { columnFromValues } from '../../engine/columns/build.ts';
import { residentTable, type TableSource } from '../../engine/columns/table-source.ts';
import { readSql, readSqlParams } from '../../engine/frontends/sql/index.ts';
import { explainPlan } from '../../engine/prepare.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { parseType } from '../../engine/types/parse-type.ts';
import { textParser } from '../../engine/types/parse-value.ts';
import { openDuckDb } from '../support/duckdb.ts';
import { prepareRead, runPrepared, testRuntime } from '../support/query.ts';
import { refusal } from '../support/refusal.ts';

const TYPES: Record<string, string> = {
  INTEGER: 'int32',
  BIGINT: 'int64',
  DOUBLE: 'float64',
  VARCHAR: 'string',
  BOOLEAN: 'bool',
  TIMESTAMP: 'timestamp(us)',
  'TIMESTAMP WITH TIME ZONE': 'timestamp(us,UTC)',
};

type Params = Parameters<typeof readSqlParams>[0];

/** The same tables in Bodkin and in DuckDB, which is set to PostgreSQL's ways where it has a setting. */
export async function openBoth(selects: Record<string, string>, segmentRows = 50_000) {
  const duckdb = await openDuckDb();
  await duckdb.run(`SET integer_division = true; SET default_null_order = 'nulls_last_on_asc_first_on_desc'`);
  const runtime = testRuntime();
  const { scope } = new Execution(runtime);
  const tables: Record<string, TableSource> = {};
  for (const [name, select] of Object.entries(selects)) {
    await duckdb.run(`CREATE TABLE ${name} AS ${select}`);
    const described = (await duckdb.runAndReadAll(`DESCRIBE ${name}`)).getRowsJS() as string[][];
    const fields = described.map(([name, type]) => ({ name, type: parseType(TYPES[type] ?? type.toLowerCase()) }));
    const texts = (await duckdb.runAndReadAll(`SELECT COLUMNS(*)::VARCHAR FROM ${name}`)).getRowsJS() as (
      | string
      | null
    )[][];
    const segments = Array.from({ length: Math.ceil(texts.length / segmentRows) }, (_, n) => {
      const rows = texts.slice(n * segmentRows, (n + 1) * segmentRows);
      const columns = fields.map(({ type }, at) => {
        const parse = textParser(type);
        return columnFromValues(
          scope,
          type,
          rows.map((row) => (row[at] === null ? null : parse(row[at]))),
        );
      });
      return { rows: rows.length, columns };
    });
    tables[name] = residentTable(fields, segments);
  }

  const options = { runtime, tables };
  const prepared = async (sql: string, params?: Params) =>
    prepareRead(await readSql(sql, readSqlParams(params)), options);
  const run = async (sql: string, params?: Params) => runPrepared(await prepared(sql, params), options);
  const reference = async (sql: string) => (await duckdb.runAndReadAll(sql)).getRowsJS();
  return {
    options,
    run,
    reference,
    explain: async (sql: string) => explainPlan((await prepared(sql)).plan),

    /** How the answers differ, if they do. Rows are compared in order only if `ordered`. */
    async difference(sql: string, { ordered = false, theirs = sql } = {}) {
      const expected = await reference(theirs);
      const { rows, types } = await run(sql);
      const ours = rows.map((row) =>
        row.map((cell, n) => (/^(date|timestamp)/.test(types[n]) && cell ? dateOf(cell as string) : cell)),
      );
      return differenceOf(ours, expected, ordered);
    },

    /** The error with which a statement is refused. */
    async refusal(sql: string, params?: Params) {
      const { code, message, place } = await refusal(run(sql, params));
      return { code, message, position: place.position };
    },
  };
}

function dateOf(text: string) {
  return new Date(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
}

function plain(cell: unknown) {
  if (cell instanceof Date) return cell.toISOString();
  return typeof cell === 'bigint' ? Number(cell) : cell;
}

function differenceOf(ours: unknown[][], theirs: unknown[][], ordered: boolean) {
  const keyOf = (row: unknown[]) =>
    JSON.stringify(row.map((cell) => (typeof cell === 'number' ? Math.round(cell * 1e4 + 0.3183) : cell)));
  const [a, b] = [ours, theirs].map((rows) => {
    const keyed = rows.map((row) => row.map(plain)).map((row) => ({ row, key: keyOf(row) }));
    return (ordered ? keyed : keyed.sort((x, y) => (x.key < y.key ? -1 : 1))).map(({ row }) => row);
  });
  if (a.length !== b.length) return `${a.length} rows, where DuckDB has ${b.length}`;
  // Floats may differ in their last bits, but a large sum of integers must not be off by one.
  const isNear = (x: number, y: number) =>
    ![x, y].every(Number.isSafeInteger) && Math.abs(x - y) <= 1e-11 * Math.max(1, Math.abs(x));
  const isSame = (x: unknown, y: unknown) =>
    x === y || (typeof x === 'number' && typeof y === 'number' && isNear(x, y));
  const at = a.findIndex(
    (row, n) => row.length !== b[n].length || !row.every((cell, column) => isSame(cell, b[n][column])),
  );
  return at < 0 ? undefined : `${JSON.stringify(a[at])}, where DuckDB has ${JSON.stringify(b[at])}`;
}
