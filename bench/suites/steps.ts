import type { Plan } from 'bodkin';
import type { Benchmark, Suite } from '../benchmark.ts';
import type { DigestOptions } from '../engines/digest.ts';
import { CUSTOMER_TABLE, RATE_TABLE, sales } from '../tables.ts';

type Step = NonNullable<Plan['steps']>[number];

interface Case extends DigestOptions {
  readonly name: string;
  readonly from?: Plan['from'];
  readonly steps: Step[];
  readonly sql: string;
}

function keep(...columns: string[]): Step {
  return { op: 'view', columns };
}

function joinCase(how: 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti'): Case {
  const columns = ['id', 'price', ...(how === 'semi' || how === 'anti' ? [] : ['tier'])];
  return {
    name: `join, ${how}`,
    steps: [{ op: 'join', with: 'customers', on: ['customer'], how }, keep(...columns)],
    sql: `SELECT ${columns} FROM sales ${how} JOIN customers USING (customer)`,
    unordered: true,
  };
}

function windowCase(name: string, formula: string, sql: string, frame = ''): Case {
  return {
    name: `window, ${name}`,
    steps: [{ op: 'window', by: ['customer'], orderBy: ['ts'], columns: { x: formula } }, keep('id', 'x')],
    sql: `SELECT id, ${sql} OVER (PARTITION BY customer ORDER BY ts ${frame}) AS x FROM sales`,
    unordered: true,
  };
}

const CASES: readonly Case[] = [
  {
    name: 'select',
    steps: [{ op: 'select', columns: ['total = amount * qty', 'large = qty > 5 ? 1 : 0'] }],
    sql: 'SELECT amount * qty AS total, if(qty > 5, 1, 0) AS large FROM sales',
  },
  {
    name: 'filter, one day',
    steps: [{ op: 'filter', where: "ts >= '2024-06-01' && ts < '2024-06-02'" }],
    sql: "FROM sales WHERE ts >= '2024-06-01' AND ts < '2024-06-02'",
  },
  {
    name: 'agg, by text',
    steps: [{ op: 'agg', by: ['product'], columns: { total: 'sum(amount)' } }],
    sql: 'SELECT product, sum(amount) AS total FROM sales GROUP BY ALL ORDER BY product',
  },
  {
    name: 'agg, by a sparse key',
    steps: [{ op: 'agg', by: ['k = customer * 1000000007'], columns: { total: 'sum(price)' } }],
    sql: 'SELECT customer::BIGINT * 1000000007 AS k, sum(price) AS total FROM sales GROUP BY ALL ORDER BY k',
  },
  {
    name: 'agg, by three keys',
    steps: [{ op: 'agg', by: ['customer', 'region', 'qty'], columns: { n: 'count()' } }],
    sql: 'SELECT customer, region, qty, count(*) AS n FROM sales GROUP BY ALL',
    unordered: true,
  },
  {
    name: 'distinct',
    steps: [{ op: 'distinct', columns: ['product', 'qty'] }],
    sql: 'SELECT DISTINCT product, qty FROM sales ORDER BY ALL',
  },
  {
    name: 'sort',
    steps: [keep('id', 'price'), { op: 'sort', by: ['-price'] }],
    sql: 'SELECT id, price FROM sales ORDER BY price DESC, id',
  },
  {
    name: 'sort, by text and a number',
    steps: [keep('id', 'product', 'qty'), { op: 'sort', by: ['product', 'qty'] }],
    sql: 'SELECT id, product, qty FROM sales ORDER BY product, qty, id',
  },
  {
    name: 'sort and head',
    steps: [
      { op: 'sort', by: ['-price'] },
      { op: 'head', n: 100 },
    ],
    sql: 'FROM sales ORDER BY price DESC, id LIMIT 100',
  },
  {
    name: 'tail, drop and rename',
    steps: [
      { op: 'tail', n: 1000 },
      { op: 'drop', columns: ['rating'] },
      { op: 'rename', columns: { qty: 'units' } },
    ],
    sql: 'SELECT * EXCLUDE rating RENAME qty AS units FROM sales OFFSET (SELECT count(*) - 1000 FROM sales)',
  },
  {
    name: 'merge and agg',
    steps: [
      { op: 'merge', with: ['sales'] },
      { op: 'agg', by: ['region'], columns: { total: 'sum(price)' } },
    ],
    sql: 'SELECT region, sum(price) AS total FROM (FROM sales UNION ALL FROM sales) GROUP BY ALL ORDER BY region',
  },
  {
    name: 'mergeSorted',
    steps: [{ op: 'mergeSorted', with: ['sales'], by: 'ts' }, keep('ts', 'price')],
    sql: 'SELECT ts, price FROM (FROM sales UNION ALL FROM sales) ORDER BY ts',
  },
  ...(['inner', 'left', 'right', 'full', 'semi', 'anti'] as const).map(joinCase),
  {
    name: 'join, then agg',
    steps: [
      { op: 'join', with: 'customers', on: ['customer'] },
      { op: 'agg', by: ['sector'], columns: { total: 'sum(price)' } },
    ],
    sql: 'SELECT sector, sum(price) AS total FROM sales JOIN customers USING (customer) GROUP BY ALL ORDER BY sector',
  },
  {
    name: 'join, cross',
    from: 'customers',
    steps: [{ op: 'join', how: 'cross', with: { from: { empty: 20 }, steps: [keep('week = i')] } }],
    sql: 'FROM customers, range(20) weeks(week)',
    unordered: true,
  },
  {
    name: 'join, asof',
    steps: [{ op: 'join', how: 'asof', with: 'rates', on: ['ts >= since'] }, keep('id', 'rate')],
    sql: 'SELECT id, rate FROM sales ASOF LEFT JOIN rates ON ts >= since',
    unordered: true,
  },
  windowCase('rank', 'rank()', 'rank()'),
  windowCase('lag', 'lag(price)', 'lag(price)'),
  windowCase('cumSum', 'cumSum(price)', 'sum(price)', 'ROWS UNBOUNDED PRECEDING'),
  windowCase('rollingAvg', 'rollingAvg(price, 7)', 'avg(price)', 'ROWS 6 PRECEDING'),
  {
    name: 'fillGaps',
    steps: [
      { op: 'agg', by: ['product', 'day = dayStart(ts)'], columns: { n: 'count()' } },
      {
        op: 'fillGaps',
        column: 'day',
        every: 'P1D',
        by: ['product'],
        start: '2024-01-01',
        end: '2025-01-01',
        fill: { n: 0 },
      },
    ],
    sql: `WITH counts AS (SELECT product, date_trunc('day', ts::TIMESTAMP) AS day, count(*) AS n FROM sales GROUP BY ALL)
      SELECT product, day, coalesce(n, 0) AS n FROM (SELECT DISTINCT product FROM counts)
      CROSS JOIN range(TIMESTAMP '2024-01-01', TIMESTAMP '2025-01-01', INTERVAL 1 DAY) days(day)
      LEFT JOIN counts USING (product, day) ORDER BY product, day`,
  },
  {
    name: 'timeTable',
    from: { timeTable: { period: 'PT10S', start: '2024-01-01', end: '2024-05-01' } },
    steps: [],
    sql: `FROM range(TIMESTAMP '2024-01-01', TIMESTAMP '2024-05-01', INTERVAL 10 SECOND) ticks("Timestamp")`,
  },
];

/** Each step makes a new table in memory: through the library in Bodkin, and by CREATE TABLE AS in DuckDB. */
export const steps: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    await engines.addTable('sales', sales(rows));
    await engines.addTable('customers', CUSTOMER_TABLE);
    await engines.addTable('rates', RATE_TABLE);
    return CASES.map(
      ({ name, from = 'sales', steps, sql, unordered }): Benchmark => ({
        name,
        entrants: [engines.library.run({ from, steps }, { unordered }), engines.duckdb.collect(sql, { unordered })],
      }),
    );
  },
};
