import { expect, test } from 'vitest';
import { evaluate, faultOf, query } from '../support/query.ts';
import { expectSameAsDuckDb } from './oracle.ts';

const MOMENTS = [
  '1899-12-31T23:59:59Z',
  '1969-12-28T23:59:59.5Z',
  '1970-01-01T00:00:00Z',
  '2023-12-31T18:29:59.999999Z',
  '2023-12-31T18:30:00Z',
  '2024-02-29T12:00:00Z',
  '2024-03-31T00:59:59Z',
  '2024-03-31T22:00:00Z',
  '2024-10-27T00:30:00Z',
  '2024-10-27T01:30:00Z',
  '2100-02-28T23:00:01Z',
  null,
];

function pairs(type: string, sql: string, cells: (string | null)[]) {
  return {
    a: { type, sql, cells: cells.flatMap((cell) => cells.map(() => cell)) },
    b: { type, sql, cells: cells.flatMap(() => cells) },
  };
}

/** DuckDB counts whole weeks, and not Mondays. */
const calendar = (a: string, b: string) => ({
  ...Object.fromEntries(
    ['year', 'quarter', 'month', 'day'].map((unit) => [
      `dateDiff('${unit}', a, b)`,
      `date_diff('${unit}', ${a}, ${b})`,
    ]),
  ),
  "dateDiff('week', a, b)": `date_diff('day', date_trunc('week', ${a}), date_trunc('week', ${b})) // 7`,
  'lastDayOfMonth(a)': `last_day(${a})`,
});

test.each(['UTC', 'Europe/Berlin', 'Asia/Kolkata'])('timestamps in %s agree with DuckDB', async (zone) => {
  // Before 1906, Kolkata's offset had seconds.
  const moments = pairs(`timestamp(us,${zone})`, 'TIMESTAMPTZ', zone === 'UTC' ? MOMENTS : MOMENTS.slice(1));
  const clock = Object.entries({ hour: 3600, minute: 60, second: 1 }).map(([unit, seconds]) => [
    `dateDiff('${unit}', a, b)`,
    `(epoch(date_trunc('${unit}', b)) - epoch(date_trunc('${unit}', a))) / ${seconds}`,
  ]);
  // DuckDB truncates in the second of an hour that is repeated.
  const onClock = zone === 'Europe/Berlin' ? {} : Object.fromEntries(clock);
  await expectSameAsDuckDb(moments, { ...calendar('a::DATE', 'b::DATE'), ...onClock }, zone);
});

test('dates agree with DuckDB', async () => {
  const days = ['0001-01-01', '1900-02-01', '1969-12-28', '1969-12-29', '2000-02-10', '2024-12-31', '9999-12-01', null];
  await expectSameAsDuckDb(pairs('date', 'DATE', days), {
    ...calendar('a', 'b'),
    "dateDiff('hour', a, b)": "date_diff('hour', a, b)",
  });
});

test.each([
  ["dateDiff('Days', '2024-02-28', '2024-03-01')", 2],
  ["dateDiff('day', '2024-03-01T14:00Z', '2024-03-01T16:00Z', 'Asia/Tokyo')", 1],
  ["dateDiff('hour', date('2024-03-31'), date('2024-04-01'), 'Europe/Berlin')", 23],
  ["dateDiff('hour', '2024-10-27T00:30Z', '2024-10-27T01:30Z', 'Europe/Berlin')", 1],
  ["dateDiff('minute', date('2024-03-01'), '2024-03-01T00:05', 'Asia/Tokyo')", 5],
  ["dateDiff('day', timestamp('2024-03-01T16:00Z', 'Asia/Tokyo'), timestamp('2024-03-01T16:00Z'))", 0],
  ["dateDiff('day', date('2024-03-01'), timestamp('2024-03-01T16:00Z', 'Asia/Tokyo'))", 1],
  ["dateDiff('week', null, '2024-03-01')", null],
  ["dateDiff('hour', '2024-03-01', null)", null],
])('%s is %s', (formula, result) => expect(evaluate(formula)).toBe(result));

test('the unit and the zone may be params', () => {
  const params = { unit: 'day', zone: 'Asia/Tokyo', since: '2024-03-01' };
  expect(evaluate("dateDiff(unit, since, '2024-03-01T16:00Z', zone)", params)).toBe(1);
});

test.each([
  ["dateDiff('fortnight', '2024-01-01', '2024-02-01')", /one of year, .*second; not 'fortnight'/],
  ["dateDiff('day', 1, 2)", /dateDiff/],
  ["dateDiff('day', 'soon', '2024-01-01')", /soon/],
  ["dateDiff('day', '2024-01-01', '2024-01-01', 'Mars')", /Mars/],
  ["dateDiff('day', '2024-01-01', '2024-01-01', 1)", /dateDiff/],
])('%s is refused', (formula, message) => expect(faultOf(() => evaluate(formula)).message).toMatch(message));

test('a month that ends past the last date is an error', () => {
  const from = { values: { day: ['+5881580-07-11'] }, types: { day: 'date' } };
  const steps = [{ op: 'view', columns: ['x = lastDayOfMonth(day)'] }];
  expect(faultOf(() => query({ from, steps })).message).toMatch(/range/);
});
