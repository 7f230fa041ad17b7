import { expect } from 'vitest';
import { openDuckDb } from '../support/duckdb.ts';
import { query, testRuntime } from '../support/query.ts';

/** Each column's type, and its cells as text. */
export type Columns = Record<string, { type: string; sql: string; cells: (string | null)[] }>;

const duckdb = await openDuckDb();
const runtimes = [Number.POSITIVE_INFINITY, 0].map((fuseFromRows) => testRuntime({ tuning: { fuseFromRows } }));

export function sourceOf(columns: Columns) {
  const each = <Part>(part: (column: Columns[string]) => Part) =>
    Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, part(column)]));
  return { values: each((column) => column.cells), types: each((column) => column.type) };
}

/** One list of cells for each formula. Fused and unfused kernels must give the same. */
export function compute(columns: Columns, formulas: string[]) {
  const plan = {
    from: sourceOf(columns),
    steps: [{ op: 'view', columns: formulas.map((each, n) => `c${n} = ${each}`) }],
  };
  const [unfused, fused] = runtimes.map((runtime) => query(plan, { runtime, exact: true }).rows);
  expect(JSON.stringify(fused) === JSON.stringify(unfused), 'fused and unfused agree').toBe(true);
  return formulas.map((_, n) => fused.map((row) => row[n]));
}

async function computeInDuckDb(columns: Columns, expressions: string[], zone: string) {
  const quote = (cell: string | null) => (cell === null ? 'NULL' : `'${cell.replaceAll("'", "''")}'`);
  const lists = Object.entries(columns).map(
    ([name, { sql, cells }]) => `unnest([${cells.map(quote)}]::VARCHAR[])::${sql} AS ${name}`,
  );
  await duckdb.run(`SET TimeZone = '${zone}'`);
  const result = await duckdb.runAndReadAll(`SELECT ${expressions} FROM (SELECT ${lists})`);
  return result.getColumnsJson();
}

/** Numbers compare by value, whether they came as numbers or as digits. */
function normal(cell: unknown): unknown {
  const text = typeof cell === 'number' ? String(cell) : cell;
  return typeof text === 'string' && /^-?\d+\.\d+$/.test(text) ? text.replace(/\.?0+$/, '') : text;
}

/** Checks each formula against the SQL beside it, row by row. */
export async function expectSameAsDuckDb(columns: Columns, pairs: Record<string, string>, zone = 'UTC') {
  const formulas = Object.keys(pairs);
  const ours = compute(columns, formulas);
  const theirs = await computeInDuckDb(columns, Object.values(pairs), zone);
  const differences = formulas.flatMap((formula, n) => {
    const row = ours[n].findIndex((cell, at) => JSON.stringify(normal(cell)) !== JSON.stringify(normal(theirs[n][at])));
    if (row < 0) return [];
    const given = Object.values(columns).map(({ cells }) => cells[row]);
    return [{ formula, given, ours: ours[n][row], theirs: theirs[n][row] }];
  });
  expect(ours[0]).toHaveLength(theirs[0].length);
  expect(differences).toEqual([]);
}
