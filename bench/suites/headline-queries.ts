import type { Plan } from 'bodkin';

/** One question about the table `orders`, as steps and as SQL. */
export interface HeadlineQuery {
  readonly name: string;
  readonly steps: NonNullable<Plan['steps']>;
  readonly sql: string;
}

export const NET = 'price * qty * (1 - discount)';

export const FILTERED_SUM: HeadlineQuery = {
  name: '1. Filtered sum',
  steps: [
    { op: 'filter', where: 'price > 100 && qty < 5' },
    { op: 'agg', columns: { net: `sum(${NET})` } },
  ],
  sql: `SELECT sum(${NET}) AS net FROM orders WHERE price > 100 AND qty < 5`,
};

export const ONE_REGION: HeadlineQuery = {
  name: '2. Four totals for one region',
  steps: [
    { op: 'filter', where: "region == 'EU'" },
    { op: 'agg', columns: { n: 'count()', meanPrice: 'avg(price)', maxQty: 'max(qty)', net: `sum(${NET})` } },
  ],
  sql: `SELECT count(*) AS n, avg(price) AS meanPrice, max(qty) AS maxQty, sum(${NET}) AS net
    FROM orders WHERE region = 'EU'`,
};

export const BY_REGION: HeadlineQuery = {
  name: '3. Three totals by region',
  steps: [{ op: 'agg', by: ['region'], columns: { net: `sum(${NET})`, n: 'count()', meanPrice: 'avg(price)' } }],
  sql: `SELECT region, sum(${NET}) AS net, count(*) AS n, avg(price) AS meanPrice
    FROM orders GROUP BY region ORDER BY region`,
};

export const TOP_CUSTOMERS: HeadlineQuery = {
  name: '4. Top 10 customers',
  steps: [
    { op: 'agg', by: ['customer'], columns: { net: `sum(${NET})`, n: 'count()' } },
    { op: 'sort', by: ['-net'] },
    { op: 'head', n: 10 },
  ],
  sql: `SELECT customer, sum(${NET}) AS net, count(*) AS n
    FROM orders GROUP BY customer ORDER BY net DESC LIMIT 10`,
};
