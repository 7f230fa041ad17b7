/** The benchmark's tables, as DuckDB SELECTs. Values come from a hash of the row's number, so every run has the same. */

const REGIONS = ['AFRICA', 'APAC', 'EU', 'INDIA', 'LATAM', 'MEA', 'UK', 'US'];
const CUSTOMERS = 100_000;
const PRODUCTS = 5000;
const DRAWS_PER_ROW = 16;
const MICROS_PER_YEAR = 366 * 86_400e6;

/** The row's `draw`th random whole number, from `low` to `high`. */
export function random(draw: number, low: number, high: number): string {
  return `(${low} + (hash(range * ${DRAWS_PER_ROW} + ${draw}) % ${high - low + 1})::INTEGER)`;
}

export function oneOf(draw: number, choices: readonly string[]): string {
  return `${sqlList(choices)}[${random(draw, 1, choices.length)}]`;
}

function sqlList(texts: readonly string[]): string {
  return `[${texts.map((text) => `'${text}'`).join(', ')}]`;
}

const ORDER_COLUMNS = `
  ${oneOf(1, REGIONS)}::ENUM(${sqlList(REGIONS).slice(1, -1)}) AS region,
  ${random(2, 100, 100_000)} / 100 AS price,
  ${random(3, 1, 9)} AS qty,
  ${random(4, 0, 30)} / 100 AS discount,
  ${random(5, 1, CUSTOMERS)} AS customer`;

export function orders(rows: number): string {
  return `SELECT ${ORDER_COLUMNS} FROM range(${rows})`;
}

/** Orders through one year in time order, with an id, exact money, text, a list and a column with nulls. */
export function sales(rows: number): string {
  const product = random(7, 1, PRODUCTS);
  return `SELECT range AS id, ${ORDER_COLUMNS},
    TIMESTAMPTZ '2024-01-01 00:00:00Z' + to_microseconds(range * ${Math.floor(MICROS_PER_YEAR / rows)}) AS ts,
    (${random(6, 100, 100_000)} * 0.01)::DECIMAL(12, 2) AS amount,
    ['Steel', 'Oak', 'Wool', 'Glass'][1 + ${product} % 4] || ' item ' || ${product} AS product,
    ${random(8, 10_000, 99_999)}::VARCHAR AS postcode,
    nullif(${random(9, 0, 5)}, 0) AS rating
    FROM range(${rows})`;
}

/** Nine in ten of the customers that orders name. */
export const CUSTOMER_TABLE = `SELECT range::INTEGER AS customer, ${random(10, 1, 4)} AS tier,
  ${oneOf(11, ['retail', 'trade', 'public'])} AS sector FROM range(1, ${CUSTOMERS + 1}) WHERE range % 10 > 0`;

/** An exchange rate for each minute of the year. */
export const RATE_TABLE = `SELECT TIMESTAMPTZ '2024-01-01 00:00:00Z' + to_minutes(range) AS since,
  ${random(12, 9000, 11_000)} / 10000 AS rate FROM range(${366 * 1440})`;

const WORDS =
  'among bold deposits express final ironic packages pending quickly regular requests sleep slyly special the';

/** Text and floats of which nearly every one differs. */
export function notes(rows: number): string {
  const words = [1, 2, 3, 4, 5, 6].map((draw) => oneOf(draw, WORDS.split(' '))).join(" || ' ' || ");
  return `SELECT ${words} AS note, ${random(7, 1, 1e9)} / 1000003.7 AS weight FROM range(${rows})`;
}

export function baskets(rows: number): string {
  const items = [13, 14, 15].map((draw) => random(draw, 1, 20)).join(', ');
  return `SELECT [${items}][1:${random(0, 1, 3)}] AS items FROM range(${rows})`;
}

/** Ids, addresses and URLs, of which nearly every one differs. One backup address in ten is the row's own. */
export function contacts(rows: number): string {
  const word = (draw: number): string => oneOf(draw, WORDS.split(' '));
  const host = (draw: number): string => oneOf(draw, ['example.com', 'example.org', 'mail.example.net']);
  const email = (draw: number): string =>
    `${word(draw)} || '.' || ${random(draw + 1, 1, rows)} || '@' || ${host(draw + 2)}`;
  return `SELECT left(md5(range::VARCHAR), 16) AS id, ${email(1)} AS email,
    if(${random(0, 1, 10)} = 1, email, ${email(4)}) AS backup,
    'https://' || ${host(7)} || '/' || ${word(8)} || '/' || ${random(9, 1, 1e9)} AS url, ${random(10, 1, 100)} AS score
    FROM range(${rows})`;
}
