import type { Plan } from 'bodkin';
import type { Benchmark, Suite } from '../benchmark.ts';
import { random } from '../tables.ts';

/** The keys have this many values, or this many rows for each value. */
const K = 100;

interface Question {
  readonly name: string;
  readonly steps: NonNullable<Plan['steps']>;
  readonly sql: string;
}

/** `columns` has each result's formula, and its SQL where that differs. */
function grouped(
  name: string,
  by: string[],
  columns: Record<string, string | [formula: string, sql: string]>,
): Question {
  const forms = Object.entries(columns).map(([label, form]) => [label, ...[form].flat()]);
  return {
    name,
    steps: [{ op: 'agg', by, columns: Object.fromEntries(forms) }],
    sql: `SELECT ${by}, ${forms.map(([label, formula, sql = formula]) => `${sql} AS ${label}`)} FROM x GROUP BY ${by}`,
  };
}

const QUESTIONS: readonly Question[] = [
  grouped('1. Sum by id1', ['id1'], { s1: 'sum(v1)' }),
  grouped('2. Sum by id1 and id2', ['id1', 'id2'], { s1: 'sum(v1)' }),
  grouped('3. Sum and mean by id3', ['id3'], { s1: 'sum(v1)', m3: 'avg(v3)' }),
  grouped('4. Three means by id4', ['id4'], { m1: 'avg(v1)', m2: 'avg(v2)', m3: 'avg(v3)' }),
  grouped('5. Three sums by id6', ['id6'], { s1: 'sum(v1)', s2: 'sum(v2)', s3: 'sum(v3)' }),
  grouped('6. Median and deviation by id4 and id5', ['id4', 'id5'], {
    m3: 'median(v3)',
    d3: ['std(v3)', 'stddev(v3)'],
  }),
  grouped('7. Range by id3', ['id3'], { spread: 'max(v1) - min(v2)' }),
  {
    name: '8. Top two by id6',
    steps: [
      { op: 'window', by: ['id6'], orderBy: ['-v3'], columns: { place: 'rowNumber()' } },
      { op: 'filter', where: 'place <= 2' },
      { op: 'view', columns: ['id6', 'v3'] },
    ],
    sql: `SELECT id6, v3
      FROM (SELECT id6, v3, row_number() OVER (PARTITION BY id6 ORDER BY v3 DESC) AS place FROM x) AS ranked
      WHERE place <= 2`,
  },
  // The least result is 0 but for rounding errors, in which the engines differ.
  grouped('9. Regression by id2 and id4', ['id2', 'id4'], { r2: 'round(pow(corr(v1, v2), 2), 10)' }),
  grouped('10. Sum and count by six keys', ['id1', 'id2', 'id3', 'id4', 'id5', 'id6'], {
    s3: 'sum(v3)',
    n: ['count()', 'count(*)'],
  }),
];

/** The group-by questions of H2O's db-benchmark, on its unsorted table without nulls. Results stay in memory. */
export const h2o: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    const { library, duckdb, polars } = engines;
    const many = Math.ceil(rows / K);
    const label = (number: string, digits: number): string => `printf('id%0${digits}d', ${number})`;
    await duckdb.rows(`CREATE TYPE few AS ENUM (SELECT ${label('range + 1', 3)} FROM range(${K}));
      CREATE TYPE many AS ENUM (SELECT ${label('range + 1', 10)} FROM range(${many}))`);
    await engines.addTable(
      'x',
      `SELECT ${label(random(1, 1, K), 3)}::few AS id1, ${label(random(2, 1, K), 3)}::few AS id2,
        ${label(random(3, 1, many), 10)}::many AS id3,
        ${random(4, 1, K)} AS id4, ${random(5, 1, K)} AS id5, ${random(6, 1, many)} AS id6,
        ${random(7, 1, 5)} AS v1, ${random(8, 1, 15)} AS v2, ${random(9, 0, 100e6)} / 1e6 AS v3
        FROM range(${rows})`,
    );
    const digest = { unordered: true };
    return QUESTIONS.map(
      ({ name, steps, sql }): Benchmark => ({
        name,
        entrants: [
          library.run({ from: 'x', steps }, digest),
          duckdb.collect(sql, digest),
          ...polars.collect(() => polars.sql(sql, ['x']), digest),
        ],
      }),
    );
  },
};
