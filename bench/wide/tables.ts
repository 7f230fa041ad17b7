import { fileURLToPath } from 'node:url';
import { oneOf, random } from '../tables.ts';

const DEVICES = ['android', 'car', 'console', 'ipad', 'iphone', 'linux', 'mac', 'windows'];
const SECTIONS = ['news', 'shop', 'help', 'blog', 'checkout', 'search', 'account'];
const MICROS_PER_YEAR = 366 * 86_400e6;
const FLIGHTS = fileURLToPath(new URL('../../node_modules/vega-datasets/data/flights-3m.parquet', import.meta.url));
export const SHARDS = 100;

/** A 63-bit id for a number. */
const sparse = (number: string): string => `(hash(${number}) >> 1)::BIGINT`;
const fraction = (draw: number): string => `(hash(range * 16 + ${draw}) / 18446744073709551616.0)`;

/**
 * Web events through one year, roughly in time order. There is a visitor and a page for every ten rows, and a session for
 * every two. Countries are skewed, `latency` and `score` use all their bits, and a fifth of the scores are null.
 */
function events(rows: number): string {
  const [tenth, half] = [Math.ceil(rows / 10), Math.ceil(rows / 2)];
  const page = random(5, 1, tenth);
  return `SELECT range AS id,
    TIMESTAMPTZ '2024-01-01 00:00:00Z'
      + to_microseconds(range * ${Math.floor(MICROS_PER_YEAR / rows)} + ${random(1, 0, 60e6)}) AS ts,
    ${sparse(`${random(2, 1, tenth)}::BIGINT`)} AS visitor,
    (hash(range % ${half}) % 2000000000)::INTEGER AS session,
    ${oneOf(3, DEVICES)}::ENUM('${DEVICES.join("', '")}') AS device,
    'Country ' || floor(200 * ${fraction(4)} ^ 3)::INTEGER AS country,
    '/' || ['${SECTIONS.join("', '")}'][1 + ${page} % ${SECTIONS.length}] || '/' || md5(${page}::VARCHAR)[:12] AS page,
    -100 * ln(1 - ${fraction(6)}) AS latency,
    CASE WHEN ${random(7, 1, 5)} > 1 THEN ${fraction(8)} END AS score,
    (${random(9, 1, 500_000)} * 0.01)::DECIMAL(12, 2) AS amount,
    ${random(10, 1, 20)} AS items,
    ${random(11, 0, 999)} AS bucket
    FROM range(${rows})`;
}

function visitors(rows: number): string {
  return `SELECT ${sparse('range')} AS visitor, ${random(12, 18, 80)} AS age,
    ${oneOf(13, ['free', 'plus', 'team'])} AS plan FROM range(1, ${Math.ceil(rows / 10) + 1})`;
}

function shard(rows: number, index: number): string {
  const size = Math.ceil(rows / SHARDS);
  return `SELECT ${random(14, 1, 50)} AS shop, ${fraction(15)} AS weight
    FROM range(${index * size}, ${(index + 1) * size})`;
}

/** The SELECT that makes each table. */
export function wideTables(rows: number): Record<string, string> {
  return {
    events: events(rows),
    visitors: visitors(rows),
    countries: "SELECT 'Country ' || range AS country, 'Zone ' || range % 7 AS zone FROM range(200)",
    flights: `FROM '${FLIGHTS}' LIMIT ${rows}`,
    ...Object.fromEntries(Array.from({ length: SHARDS }, (_, index) => [`shard${index}`, shard(rows, index)])),
  };
}
