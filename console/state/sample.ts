import { edit } from './draft.ts';
import { run } from './run.ts';
import { Upload } from './uploads.ts';

const ROWS = 100_000;
const [START, END] = [Date.UTC(2024, 0), Date.UTC(2026, 0)];
const EARLY_REGIONS = ['US', 'US', 'US', 'US', 'US', 'EU', 'EU', 'EU', 'UK', 'UK', 'Asia'];
const LATE_REGIONS = ['US', 'US', 'US', 'US', 'EU', 'EU', 'UK', 'Asia', 'Asia', 'Asia'];
const PRICES = Object.entries({ Needles: 4.5, Thread: 7, Buttons: 12, Shears: 38, Linen: 64, Wool: 85, Loom: 240 });
const TENANTS = ['acme', 'globex', 'initech'];

const SQL = `SELECT date_trunc('month', ts)::date AS month,
       region,
       sum(price * qty) AS revenue
FROM orders
WHERE qty > 1
GROUP BY month, region
ORDER BY month, region`;

const PLAN = `{
  "from": "orders",
  "steps": [
    { "op": "filter", "where": "price >= minPrice" },
    { "op": "agg", "by": ["product"], "columns": { "revenue": "sum(price * qty)" } },
    { "op": "sort", "by": ["-revenue"] }
  ],
  "params": { "minPrice": 10 }
}`;

/** Makes up a table of orders, which the examples in the API's reference can read too, and asks it a question. */
export async function loadSample(): Promise<void> {
  edit({ sql: SQL, plan: PLAN, params: '' });
  await new Upload(new File([ordersCsv()], 'orders.csv'), 'types=price:decimal(9,2)').send('create');
  await run();
}

function ordersCsv(): string {
  let seed = 1;
  const random = (): number => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const pick = <Item>(items: readonly Item[]): Item => items[Math.floor(random() * items.length)];
  const lines = Array.from({ length: ROWS }, (_, row) => {
    // Orders come faster as time passes, with a season in each year.
    const grown = Math.sqrt(1 + (3 * row) / ROWS) - 1;
    const elapsed = grown + 0.012 * Math.sin(4 * Math.PI * grown);
    const region = pick(random() < elapsed ? LATE_REGIONS : EARLY_REGIONS);
    const [product, price] = pick(PRICES);
    const ts = new Date(START + elapsed * (END - START)).toISOString().replace(/\.\d+/, '');
    const paid = (price * (0.8 + 0.4 * random())).toFixed(2);
    return [row + 1, ts, pick(TENANTS), region, product, paid, Math.ceil(6 * random() ** 2)].join();
  });
  return `id,ts,tenant,region,product,price,qty\n${lines.join('\n')}\n`;
}
