import { expect, test } from 'vitest';
import { bindQuestion } from '../../api/bind-question.ts';
import { Caller } from '../../api/caller.ts';
import { explainPlan, type Prepared, type Query, readOData, readPlan, readSql } from '../../engine/index.ts';
import { withOrders } from './support.ts';

const QUESTIONS: { steps: object[]; sql: string; odata: Record<string, string> }[] = [
  {
    steps: [
      { op: 'filter', where: "region == 'EU' && qty > 1" },
      { op: 'select', columns: ['price', 'qty'] },
    ],
    sql: "SELECT price, qty FROM orders WHERE region = 'EU' AND qty > 1",
    odata: { $filter: "region eq 'EU' and qty gt 1", $select: 'price,qty' },
  },
  {
    steps: [
      { op: 'filter', where: "region in ('EU', 'US') && note != null && day >= '2024-02-01'" },
      { op: 'sort', by: ['-price'] },
      { op: 'head', n: 10, offset: 5 },
      { op: 'select', columns: ['note', 'price'] },
    ],
    sql: `SELECT note, price FROM orders WHERE region IN ('EU', 'US') AND note IS NOT NULL AND day >= DATE '2024-02-01'
      ORDER BY price DESC NULLS LAST LIMIT 10 OFFSET 5`,
    odata: {
      $filter: "region in ('EU','US') and note ne null and day ge 2024-02-01",
      $orderby: 'price desc',
      $top: '10',
      $skip: '5',
      $select: 'note,price',
    },
  },
  {
    steps: [
      { op: 'filter', where: 'qty < 9' },
      { op: 'agg', by: ['region'], columns: { revenue: 'sum(price * qty)', n: 'count()' } },
      { op: 'sort', by: ['-revenue'] },
      { op: 'head', n: 3 },
    ],
    sql: `SELECT region, sum(price * qty) AS revenue, count(*) AS n FROM orders WHERE qty < 9
      GROUP BY region ORDER BY revenue DESC NULLS LAST LIMIT 3`,
    odata: {
      $apply: 'filter(qty lt 9)/groupby((region),aggregate(price mul qty with sum as revenue,$count as n))',
      $orderby: 'revenue desc',
      $top: '3',
    },
  },
];

test.each(QUESTIONS)('a plan, SQL and OData explain alike: $sql', async ({ steps, sql, odata }) => {
  const { catalog } = await withOrders();
  const explain = (query: Query) =>
    catalog.within(new AbortController().signal, async (session) => {
      const asker = { catalog, caller: Caller.OWNER };
      const { prepared } = await bindQuestion({ query, identity: '' }, undefined, asker, session);
      return explainPlan((prepared as Prepared).plan);
    });
  const expected = await explain(readPlan({ from: 'orders', steps }));
  expect(expected).toContain('orders');
  expect(await explain(readOData({ name: 'orders', place: {} }, new Map(Object.entries(odata))).query)).toBe(expected);
  expect(await explain(await readSql(sql))).toBe(expected);
});
