import type { ODATA_OPERATIONS } from './odata.ts';
import type { OPERATIONS } from './operations.ts';
import type { VIEW_OPERATIONS } from './views.ts';

/** A request and its answer. A body is JSON, or else CSV; an answer is JSON, or else plain text. */
export interface Example {
  /** Those of the path and of the query string. */
  readonly params?: Readonly<Record<string, unknown>>;
  readonly body?: object | string;
  readonly answer?: object | string;
}

type OperationId = keyof (typeof OPERATIONS & typeof VIEW_OPERATIONS & typeof ODATA_OPERATIONS);

/** The examples read `orders`, as the console's sample data has it. They write elsewhere, so trying one spares it. */
const ORDERS = { name: 'orders' };
const SCRATCH = { name: 'example_table' };
const VIEW = { name: 'example_view' };

const columns = [
  { name: 'region', type: 'string' },
  { name: 'price', type: 'int64' },
  { name: 'qty', type: 'int64' },
];
const orders = { ...ORDERS, version: 1, rowCount: 3, columns };
const stats = { rowsScanned: 3, blocksSkipped: 0, bytesLoaded: 0 };

const steps = [
  { op: 'filter', where: 'price >= minPrice' },
  { op: 'agg', by: ['region'], columns: { revenue: 'sum(price * qty)' } },
];
const plan = { from: 'orders', steps, params: { minPrice: 50 } };
const sql = 'SELECT region, sum(price * qty) AS revenue FROM orders WHERE price >= $1 GROUP BY 1 ORDER BY 1';
const revenue = {
  columns: [columns[0], { name: 'revenue', type: 'int64' }],
  rows: [
    { region: 'EU', revenue: 240 },
    { region: 'US', revenue: 80 },
  ],
  rowCount: 2,
  stats,
};
const explained = { columns: revenue.columns, plan: 'result region, revenue\n  …' };

const declared = { description: 'Revenue by region', params: { minPrice: { type: 'int64', default: 0 } } };
const definition = { ...declared, plan: { from: 'orders', steps } };
const view = { ...VIEW, version: 1, columns: revenue.columns, ...declared };

/** In an order in which they can be run, which a test does. An ellipsis stands for the rest of a text. */
export const EXAMPLES: Readonly<Record<OperationId, Example>> = {
  listTables: { answer: { tables: [orders] } },
  describeTable: { params: ORDERS, answer: orders },
  readRows: {
    params: { ...ORDERS, limit: 1 },
    answer: { columns, rows: [{ region: 'EU', price: 120, qty: 2 }], rowCount: 1, stats, next: 'eyJ…' },
  },
  listVersions: {
    params: ORDERS,
    answer: {
      ...ORDERS,
      versions: [{ version: 1, operation: 'create', committedAt: '2030-01-01T09:00:00.000Z', rowCount: 3 }],
    },
  },
  odataService: {
    answer: {
      '@odata.context': 'http://localhost:8787/odata/$metadata',
      value: [{ name: 'orders', kind: 'EntitySet', url: 'orders', title: 'orders' }],
    },
  },
  odataRead: {
    params: { resource: 'orders', $filter: "region eq 'US'", $select: 'price', $top: '10' },
    answer: { '@odata.context': 'http://localhost:8787/odata/$metadata#orders…', value: [{ price: 80 }] },
  },
  odataCount: { params: { resource: 'orders', segment: '$count', $filter: "region eq 'EU'" }, answer: '2' },
  query: { body: plan, answer: revenue },
  explain: { body: plan, answer: explained },
  getSql: { params: { q: sql, params: '[50]' }, answer: revenue },
  postSql: { body: { sql, params: [50] }, answer: revenue },
  explainSql: { body: { sql, params: [50] }, answer: explained },
  listFunctions: {
    answer: {
      functions: [
        {
          name: 'abs',
          aliases: [],
          family: 'Math',
          description: 'A number or duration without its sign.',
          signatures: ['abs(x: exact)', 'abs(x: float64) → float64', 'abs(x: duration)'],
          example: { formula: 'abs(-7)', result: 7 },
        },
      ],
    },
  },
  putTable: {
    params: SCRATCH,
    body: 'region,price,qty\nEU,120,2\nUS,80,1\nEU,45,4\n',
    answer: { ...orders, ...SCRATCH },
  },
  appendRows: {
    params: SCRATCH,
    body: 'region,price,qty\nUK,60,3\n',
    answer: { ...orders, ...SCRATCH, version: 2, rowCount: 4 },
  },
  registerSource: {
    params: SCRATCH,
    body: { url: 'https://data.example.com/public/orders.csv' },
    answer: { ...orders, ...SCRATCH, version: 3, source: 'https://data.example.com/public/orders.csv' },
  },
  dropTable: { params: SCRATCH },
  putView: { params: VIEW, body: definition, answer: { ...view, ...definition } },
  listViews: { answer: { views: [view] } },
  describeView: { params: VIEW, answer: { ...view, ...definition } },
  readView: { params: { ...VIEW, params: { minPrice: 50 } }, answer: revenue },
  dropView: { params: VIEW },
  mintToken: {
    body: { scopes: ['read:orders'], params: { region: 'EU' }, filters: { orders: 'region == $region' } },
    answer: { token: 'eyJ…', expiresAt: '2030-01-01T10:00:00.000Z' },
  },
  metrics: { answer: '# HELP bodkin_…' },
  health: { answer: { status: 'ok' } },
  openApi: { answer: { openapi: '3.1.0', info: { title: 'Bodkin', version: '1' } } },
};
