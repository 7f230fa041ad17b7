import type { Suite } from '../benchmark.ts';
import { baskets, notes, sales } from '../tables.ts';

const NEW_YORK = "'America/New_York'";

/** A name, an aggregate formula, the same in SQL, and the table if it is not `sales`. */
const CASES: readonly (readonly [name: string, formula: string, sql: string, table?: string])[] = [
  ['Decimals', 'sum(amount * qty)', 'sum(amount * qty)'],
  ['Integers', 'sum(id % 7 + customer * qty)', 'sum(id % 7 + customer * qty)'],
  [
    'Math: sqrt, abs, round',
    'sum(sqrt(price) + round(abs(price - 500)))',
    'sum(sqrt(price) + round(abs(price - 500)))',
  ],
  ['Math: log, sin', 'sum(log(price) + sin(discount))', 'sum(ln(price) + sin(discount))'],
  [
    'Math: exp, sin, many values',
    'sum(exp(weight / 1000) + sin(weight))',
    'sum(exp(weight / 1000) + sin(weight))',
    'notes',
  ],
  ['Across arguments', 'sum(max(qty, rating, 3))', 'sum(greatest(qty, rating, 3))'],
  ['Nulls and logic', 'sum(qty in (1, 3) ? coalesce(rating, 9) : 0)', 'sum(if(qty IN (1, 3), coalesce(rating, 9), 0))'],
  ['Casts', 'sum((long) price)', 'sum(trunc(price)::BIGINT)'],
  ['Bins: numbers', 'sum(lowerBin(price, 50))', 'sum(floor(price / 50) * 50)'],
  [
    'Bins: times',
    "countDistinct(lowerBin(ts, '15m'))",
    'count(DISTINCT time_bucket(INTERVAL 15 MINUTE, ts::TIMESTAMP))',
  ],
  ['Text: contains', "count(product.contains('Oak'))", "count_if(contains(product, 'Oak'))"],
  ['Text: upper, substring', 'max(product.upper().substring(2, 9))', 'max(substring(upper(product), 3, 7))'],
  ['Text: join two columns', 'sum(length(product + region))', 'sum(length(product || region))'],
  [
    'Text: regular expression',
    "count(matches(product, '.*l item 1.*8'))",
    "count_if(regexp_full_match(product, '.*l item 1.*8'))",
  ],
  [
    'Text: like, many values',
    "count(like(note, '%special%requests%'))",
    "count_if(note LIKE '%special%requests%')",
    'notes',
  ],
  [
    'Text: regular expression, many values',
    "count(matches(note, '.*bold (final|ironic).*'))",
    "count_if(regexp_full_match(note, '.*bold (final|ironic).*'))",
    'notes',
  ],
  ['Text: upper, many values', 'max(upper(note))', 'max(upper(note))', 'notes'],
  ['Parsing', 'sum(parseLong(postcode))', 'sum(postcode::BIGINT)'],
  ['Time: parts in UTC', 'sum(month(ts) + hour(ts))', 'sum(month(ts::TIMESTAMP) + hour(ts::TIMESTAMP))'],
  ['Time: parts in a zone', `sum(hour(ts, ${NEW_YORK}))`, `sum(hour(timezone(${NEW_YORK}, ts)))`],
  ['Time: month starts', 'countDistinct(monthStart(ts))', "count(DISTINCT date_trunc('month', ts::TIMESTAMP))"],
  ['Lists', 'sum(size(items) + items[0])', 'sum(len(items) + items[1])', 'baskets'],
  ['Aggregates: countDistinct', 'countDistinct(customer)', 'count(DISTINCT customer)'],
  ['Aggregates: median', 'median(price)', 'median(price)'],
  ['Aggregates: std, corr', 'std(price) + corr(price, qty)', 'stddev(price) + corr(price, qty)'],
  ['Aggregates: wavg', 'wavg(price, qty)', 'weighted_avg(price, qty)'],
  ['Aggregates: argMax', 'argMax(price, ts)', 'arg_max(price, ts)'],
];

/** Each family of functions over every row, reduced to one value, over HTTP. */
export const functions: Suite = {
  defaultRows: 10_000_000,
  async prepare(engines, rows) {
    await engines.addTable('sales', sales(rows));
    await engines.addTable('baskets', baskets(rows));
    await engines.addTable('notes', notes(rows));
    return CASES.map(([name, formula, sql, from = 'sales']) => ({
      name,
      entrants: [
        engines.server.query({ from, steps: [{ op: 'agg', columns: { answer: formula } }] }),
        engines.duckdb.query(`SELECT ${sql} AS answer FROM ${from}`),
      ],
    }));
  },
};
