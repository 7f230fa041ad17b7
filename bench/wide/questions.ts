import type { Plan } from 'bodkin';
import type { LazyDataFrame } from 'nodejs-polars';
import type { Polars } from '../engines/polars.ts';
import { SHARDS } from './tables.ts';

type Step = NonNullable<Plan['steps']>[number];

export interface Question {
  readonly name: string;
  /** The plan reads the first. The default is `events`. */
  readonly tables?: readonly string[];
  readonly steps: Step[];
  readonly sql: string;
  /** Polars' SQL where it differs, or its own calls where its SQL cannot ask the question. */
  readonly polars?: string | ((polars: Polars) => LazyDataFrame);
  /** The result is kept as a table in memory, and not sent. SQL need not order an `unordered` one. */
  readonly large?: 'ordered' | 'unordered';
}

const where = (condition: string): Step => ({ op: 'filter', where: condition });
const keep = (...columns: string[]): Step => ({ op: 'view', columns });
const agg = (columns: Record<string, string>, ...by: string[]): Step => ({ op: 'agg', by, columns });
const top = (n: number, ...by: string[]): Step[] => [
  { op: 'sort', by },
  { op: 'head', n },
];

function filtered(share: string, below: number): Question {
  return {
    name: `Filter ${share}, then total`,
    steps: [where(`bucket < ${below}`), agg({ n: 'count()', total: 'sum(latency * items)' })],
    sql: `SELECT count(*) AS n, sum(latency * items) AS total FROM events WHERE bucket < ${below}`,
  };
}

function grouped(name: string, keys: string[], large?: 'unordered'): Question {
  return {
    name: `Group by ${name}`,
    steps: [agg({ n: 'count()', total: 'sum(latency)' }, ...keys)],
    sql: `SELECT ${keys}, count(*) AS n, sum(latency) AS total FROM events
      GROUP BY ${keys} ${large ? '' : `ORDER BY ${keys}`}`,
    large,
  };
}

const SHARD_NAMES = Array.from({ length: SHARDS }, (_, index) => `shard${index}`);
const WEEK = "ts >= '2024-06-03' AND ts < '2024-06-10'";

const SCANS: Question[] = [
  {
    name: 'Floats that do not pack',
    steps: [agg({ mean: 'avg(latency)', worst: 'max(latency)', squares: 'sum(latency * latency)' })],
    sql: 'SELECT avg(latency) AS mean, max(latency) AS worst, sum(latency * latency) AS squares FROM events',
  },
  {
    name: 'Columns with nulls',
    steps: [where('score > 0.25 || score == null'), agg({ n: 'count(score)', total: 'sum(score * items)' })],
    sql: 'SELECT count(score) AS n, sum(score * items) AS total FROM events WHERE score > 0.25 OR score IS NULL',
  },
  {
    name: 'Decimals',
    steps: [where('amount > 10.5'), agg({ total: 'sum(amount * items)' }, 'device')],
    sql: 'SELECT device, sum(amount * items) AS total FROM events WHERE amount > 10.5 GROUP BY device ORDER BY device',
    polars: `SELECT device, sum(amount * items)::DOUBLE AS total FROM events WHERE amount > 10.5
      GROUP BY device ORDER BY device`,
  },
  filtered('0.1%', 1),
  filtered('10%', 100),
  filtered('50%', 500),
  filtered('99%', 990),
  {
    name: 'Filter 1% into a table',
    steps: [where('latency > 460'), keep('id', 'visitor', 'country', 'latency', 'score')],
    sql: 'SELECT id, visitor, country, latency, score FROM events WHERE latency > 460',
    large: 'ordered',
  },
  {
    name: 'Filter 50% into a table',
    steps: [where('bucket < 500'), keep('id', 'visitor', 'country', 'latency', 'score')],
    sql: 'SELECT id, visitor, country, latency, score FROM events WHERE bucket < 500',
    large: 'ordered',
  },
  {
    name: 'One week',
    steps: [where(WEEK), agg({ n: 'count()', mean: 'avg(latency)' }, 'device')],
    sql: `SELECT device, count(*) AS n, avg(latency) AS mean FROM events WHERE ${WEEK} GROUP BY device ORDER BY device`,
    polars: `SELECT device, count(*) AS n, avg(latency) AS mean FROM events
      WHERE ts::BIGINT >= ${Date.parse('2024-06-03') * 1000} AND ts::BIGINT < ${Date.parse('2024-06-10') * 1000}
      GROUP BY device ORDER BY device`,
  },
  {
    name: 'Months in a zone',
    steps: [agg({ total: 'sum(items)' }, "m = month(ts, 'Europe/Berlin')")],
    sql: "SELECT month(timezone('Europe/Berlin', ts)) AS m, sum(items) AS total FROM events GROUP BY m ORDER BY m",
    polars: (polars) => {
      const { col, Datetime } = polars.pl;
      const month = col('ts').cast(Datetime('us', 'Europe/Berlin')).date.month().alias('m');
      return polars.table('events').lazy().groupBy(month).agg(col('items').sum().alias('total')).sort('m');
    },
  },
  {
    name: 'Text search, 200 values',
    steps: [where("country.contains('y 1')"), agg({ n: 'count()' })],
    sql: "SELECT count(*) AS n FROM events WHERE country LIKE '%y 1%'",
  },
  {
    name: 'Text search, 1M values',
    steps: [where("page.contains('abc')"), agg({ n: 'count()' })],
    sql: "SELECT count(*) AS n FROM events WHERE page LIKE '%abc%'",
  },
  {
    name: 'lazyUpdate',
    steps: [
      { op: 'lazyUpdate', columns: ['weight = exp(items / 7) * log(bucket + 1)'] },
      agg({ total: 'sum(weight)' }),
    ],
    sql: 'SELECT sum(exp(items / 7) * ln(bucket + 1)) AS total FROM events',
    polars: 'SELECT sum(exp(items / 7.0) * ln(bucket + 1)) AS total FROM events',
  },
  {
    name: `Merge of ${SHARDS} tables`,
    tables: SHARD_NAMES,
    steps: [{ op: 'merge', with: SHARD_NAMES.slice(1) }, agg({ total: 'sum(weight)' }, 'shop')],
    sql: `SELECT shop, sum(weight) AS total
      FROM (${SHARD_NAMES.map((name) => `SELECT * FROM ${name}`).join(' UNION ALL ')}) AS merged
      GROUP BY shop ORDER BY shop`,
    polars: (polars) => {
      const merged = polars.pl.concat(SHARD_NAMES.map((name) => polars.table(name).lazy()));
      return merged.groupBy('shop').agg(polars.pl.col('weight').sum().alias('total')).sort('shop');
    },
  },
];

const GROUPS: Question[] = [
  grouped('8 values', ['device']),
  grouped('text, 200 skewed', ['country']),
  grouped('three keys, 32,000', ['country', 'device', 'items'], 'unordered'),
  grouped('a sparse int64, 1M', ['visitor'], 'unordered'),
  grouped('text, 1M', ['page'], 'unordered'),
  grouped('a sparse int32, 5M', ['session'], 'unordered'),
  {
    name: 'Distinct count, 1M',
    steps: [agg({ n: 'countDistinct(visitor)' })],
    sql: 'SELECT count(DISTINCT visitor) AS n FROM events',
  },
  {
    name: 'Distinct counts by group',
    steps: [agg({ n: 'countDistinct(visitor)' }, 'device')],
    sql: 'SELECT device, count(DISTINCT visitor) AS n FROM events GROUP BY device ORDER BY device',
  },
  { name: 'Median', steps: [agg({ middle: 'median(latency)' })], sql: 'SELECT median(latency) AS middle FROM events' },
  {
    name: 'Percentiles by group',
    steps: [agg({ p95: 'percentile(latency, 0.95)' }, 'country')],
    sql: 'SELECT country, quantile_cont(latency, 0.95) AS p95 FROM events GROUP BY country ORDER BY country',
  },
];

const ORDERS: Question[] = [
  {
    name: 'Top 100 rows',
    steps: [keep('id', 'page', 'latency'), ...top(100, '-latency')],
    sql: 'SELECT id, page, latency FROM events ORDER BY latency DESC LIMIT 100',
  },
  {
    name: 'Top 10 pages',
    steps: [agg({ n: 'count()' }, 'page'), ...top(10, '-n', 'page')],
    sql: 'SELECT page, count(*) AS n FROM events GROUP BY page ORDER BY n DESC, page LIMIT 10',
  },
  {
    name: 'Full sort',
    steps: [keep('id', 'latency'), { op: 'sort', by: ['latency'] }],
    sql: 'SELECT id, latency FROM events ORDER BY latency',
    large: 'ordered',
  },
  {
    name: 'Window: running total',
    steps: [{ op: 'window', by: ['visitor'], orderBy: ['id'], columns: { x: 'cumSum(items)' } }, keep('id', 'x')],
    sql: `SELECT id, sum(items) OVER (PARTITION BY visitor ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS x
      FROM events`,
    large: 'unordered',
  },
  {
    name: 'Window: share of a group',
    steps: [{ op: 'window', by: ['country'], columns: { x: 'latency / sum(latency)' } }, keep('id', 'x')],
    sql: 'SELECT id, latency / sum(latency) OVER (PARTITION BY country) AS x FROM events',
    large: 'unordered',
  },
];

const JOINS: Question[] = [
  {
    name: 'Join on text, 200 rows',
    tables: ['events', 'countries'],
    steps: [{ op: 'join', with: 'countries', on: ['country'] }, agg({ total: 'sum(latency)' }, 'zone')],
    sql: 'SELECT zone, sum(latency) AS total FROM events JOIN countries USING (country) GROUP BY zone ORDER BY zone',
  },
  {
    name: 'Join on a sparse int64, 1M rows',
    tables: ['events', 'visitors'],
    steps: [{ op: 'join', with: 'visitors', on: ['visitor'] }, agg({ total: 'sum(items * age)' }, 'plan')],
    sql: 'SELECT plan, sum(items * age) AS total FROM events JOIN visitors USING (visitor) GROUP BY plan ORDER BY plan',
  },
];

const FLIGHTS: Question[] = [
  {
    name: 'Flights: worst origins',
    steps: [agg({ n: 'count()', late: 'avg(delay)' }, 'origin'), where('n > 1000'), ...top(10, '-late')],
    sql: `SELECT * FROM (SELECT origin, count(*) AS n, avg(delay) AS late FROM flights GROUP BY origin) AS origins
      WHERE n > 1000 ORDER BY late DESC LIMIT 10`,
  },
  {
    name: 'Flights: busiest routes',
    steps: [agg({ n: 'count()', miles: 'sum(distance)' }, 'origin', 'destination'), ...top(20, '-n', '-miles')],
    sql: `SELECT origin, destination, count(*) AS n, sum(distance) AS miles FROM flights GROUP BY origin, destination
      ORDER BY n DESC, miles DESC, origin, destination LIMIT 20`,
  },
  {
    name: 'Flights: late by hour',
    steps: [agg({ share: 'avg(delay > 15 ? 1 : 0)' }, 'h = hour(date)')],
    sql: `SELECT h, avg(late) AS share
      FROM (SELECT extract(hour FROM date) AS h, CASE WHEN delay > 15 THEN 1 ELSE 0 END AS late FROM flights) AS hours
      GROUP BY h ORDER BY h`,
  },
  {
    name: 'Flights: median delay from three hubs',
    steps: [where("origin in ('ORD', 'ATL', 'DFW')"), agg({ middle: 'median(delay)' }, 'destination')],
    sql: `SELECT destination, median(delay) AS middle FROM flights WHERE origin IN ('ORD', 'ATL', 'DFW')
      GROUP BY destination ORDER BY destination`,
  },
];

export const QUESTIONS: readonly Question[] = [
  ...SCANS,
  ...GROUPS,
  ...ORDERS,
  ...JOINS,
  ...FLIGHTS.map((question) => ({ ...question, tables: ['flights'] })),
];
