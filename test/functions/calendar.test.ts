import { describe, expect, test } from 'vitest';
import { SECONDS_PER_DAY } from '../../engine/types/calendar.ts';
import { zoneNamed } from '../../engine/types/zone.ts';
import { Dice } from '../support/dice.ts';
import { evaluate, faultOf, query } from '../support/query.ts';
import { type Columns, compute, expectSameAsDuckDb, sourceOf } from './oracle.ts';

const dice = new Dice('calendar');

function timestamps(millis: number[], type: string): Columns {
  return { t: { type, sql: 'TIMESTAMPTZ', cells: [null, ...millis.map((ms) => new Date(ms).toISOString())] } };
}

/** Moments on both sides of every clock change in some years, and others between. */
function aroundChanges(zone: string, fromYear: number, toYear: number, others: number): number[] {
  const [from, to] = [Date.UTC(fromYear, 0) / 1000, Date.UTC(toYear + 1, 0) / 1000];
  const moments = Array.from({ length: others }, () => dice.int(from * 1000, to * 1000));
  for (let day = from; day < to; day += SECONDS_PER_DAY) {
    const { at, before, after } = zoneNamed(zone).changeBetween(day, day + SECONDS_PER_DAY);
    if (before === after) continue;
    for (const step of [-3_600_001, -1, 0, 1_799_999, 3_600_000, 40_000_000]) moments.push(at * 1000 + step);
  }
  return moments;
}

const PARTS = {
  'year(t)': 'year(t)',
  'quarter(t)': 'quarter(t)',
  'month(t)': 'month(t)',
  'day(t)': 'day(t)',
  'weekday(t)': 'isodow(t)',
  'dayOfYear(t)': 'dayofyear(t)',
  'isoWeek(t)': 'weekofyear(t)',
  'hour(t)': 'hour(t)',
  'minute(t)': 'minute(t)',
  'second(t)': 'second(t)',
  'date(t)': 't::DATE',
  'epochMillis(t)': 'epoch_ms(t)',
  'epochSeconds(t)': 'floor(epoch(t))',
  "formatTime(t, '%Y-%m-%d %H:%M:%S.%f %a %B %j %I%p')": "strftime(t, '%Y-%m-%d %H:%M:%S.%f %a %B %j %I%p')",
  "formatTime(t, '%G-W%V-%u %-d/%-m/%y')": "strftime(t::DATE, '%G-W%V-%u %-d/%-m/%y')",
};

const STARTS = Object.fromEntries(
  ['year', 'quarter', 'month', 'week', 'day'].map((unit) => [
    `epochMillis(${unit}Start(t))`,
    `epoch_ms(date_trunc('${unit}', t))`,
  ]),
);

const MONTHS = Object.fromEntries(
  [1, -13, 'minute(t) + 1'].map((n) => [`epochMillis(addMonths(t, ${n}))`, `epoch_ms(t + INTERVAL (${n}) MONTH)`]),
);

describe('agrees with DuckDB', () => {
  test.each([
    ['UTC', 'us'],
    ['Europe/Berlin', 'ms'],
    ['America/New_York', 'ns'],
    ['Asia/Kolkata', 'us'],
    ['Asia/Kathmandu', 'ns'],
    ['Australia/Lord_Howe', 'us'],
    ['America/Sao_Paulo', 'us'],
    ['Pacific/Apia', 'ms'],
    ['Pacific/Chatham', 'us'],
    ['Europe/Dublin', 'us'],
  ])('in %s, through its clock changes', async (zone, unit) => {
    const columns = timestamps(aroundChanges(zone, 1985, 2020, 100), `timestamp(${unit},${zone})`);
    await expectSameAsDuckDb(columns, { ...PARTS, ...STARTS, ...MONTHS }, zone);
  });

  test.each(['America/St_Johns', 'America/Havana'])('in %s, whose clocks go back at midnight', async (zone) => {
    await expectSameAsDuckDb(timestamps(aroundChanges(zone, 2000, 2015, 50), `timestamp(us,${zone})`), PARTS, zone);
  });

  test.each([
    ['Europe/Berlin', 2021],
    ['America/Los_Angeles', 1967],
    ['Pacific/Apia', 2011],
  ])('in %s, with enough rows in %i to use tables', async (zone, year) => {
    const columns = timestamps(aroundChanges(zone, year, year, 2000), `timestamp(us,${zone})`);
    await expectSameAsDuckDb(columns, { ...PARTS, ...STARTS, ...MONTHS }, zone);
  });

  test.each([
    ['Europe/London', 1700, 1960],
    ['America/Chicago', 2090, 2110],
    ['America/Chicago', 9000, 9005],
  ])('in %s from %i to %i', async (zone, from, to) => {
    const columns = timestamps(aroundChanges(zone, from, to, 100), `timestamp(us,${zone})`);
    await expectSameAsDuckDb(columns, PARTS, zone);
  });

  test('on dates', async () => {
    const cells = Array.from({ length: 400 }, () =>
      new Date(dice.int(-700_000, 2_900_000) * 864e5).toISOString().slice(0, 10),
    );
    const onDates = Object.entries({ ...PARTS, ...STARTS, ...MONTHS });
    await expectSameAsDuckDb({ t: { type: 'date', sql: 'DATE', cells } }, Object.fromEntries(onDates));
  });

  test('on time bins', async () => {
    const widths = { '15m': '15 MINUTE', '7h': '7 HOUR', P1D: '24 HOUR', P1W: '7 DAY', P3D: '3 DAY' };
    const bins = Object.entries(widths).flatMap(([width, sql]) => [
      [`epochMillis(lowerBin(t, '${width}'))`, `epoch_ms(time_bucket(INTERVAL ${sql}, t::TIMESTAMP))`],
      [
        `epochMillis(lowerBin(t, '${width}', 5 * MINUTE))`,
        `epoch_ms(time_bucket(INTERVAL ${sql}, t::TIMESTAMP, INTERVAL 5 MINUTE))`,
      ],
    ]);
    await expectSameAsDuckDb(
      timestamps(aroundChanges('UTC', 1900, 2100, 300), 'timestamp(ns)'),
      Object.fromEntries(bins),
    );
  });
});

test.each([
  // Midnight was skipped in São Paulo, and came twice in Havana.
  ["dayStart('2017-10-15T12:00', 'America/Sao_Paulo')", '2017-10-15T01:00:00.000000-02:00'],
  ["dayStart('2023-11-05T12:00', 'America/Havana')", '2023-11-05T00:00:00.000000-04:00'],
  ["hourStart('2024-10-27T00:30Z', 'Europe/Berlin')", '2024-10-27T02:00:00.000000+02:00'],
  ["hourStart('2024-10-27T01:30Z', 'Europe/Berlin')", '2024-10-27T02:00:00.000000+01:00'],
  ["hourStart('1969-12-31T23:59:59.999999999Z')", '1969-12-31T23:00:00.000000000Z'],
  ["monthStart('2024-02-29T19:00Z', '+05:30')", '2024-03-01T00:00:00.000000+05:30'],
  ["monthStart(date('2024-03-15'), 'Asia/Tokyo')", '2024-03-01T00:00:00.000000+09:00'],
  ["addMonths('2024-10-27T00:30Z', 0, 'Europe/Berlin')", '2024-10-27T02:30:00.000000+02:00'],
  ["timestamp(cast('2024-07-01 12:00', 'timestamp(s)'), 'Europe/Berlin')", '2024-07-01T12:00:00+02:00'],
  ["timestamp(timestamp('2024-07-01 12:00'), 'Europe/Berlin')", '2024-07-01T14:00:00.000000+02:00'],
  ["timestamp('2025-01-01T00:00:00.000000001Z')", '2025-01-01T00:00:00.000000001Z'],
  ["upperBin(cast('2024-03-01T09:38:01Z', 'timestamp(s,UTC)'), HOUR)", '2024-03-01T10:00:00Z'],
  ["lowerBin(duration('100m'), HOUR)", 'PT1H'],
  ['fromEpochSeconds(1.5)', '1970-01-01T00:00:01.500000Z'],
  ["year('-000044-03-15')", -44],
  ["hour(cast('13:45', 'time'))", 13],
  ["hour(date('2024-03-15'), 'Asia/Tokyo')", 0],
  ["addMonths('2024-02-29T02:30', 1, 'Asia/Jerusalem')", '2024-03-29T03:30:00.000000+03:00'],
  ["addMonths('2024-09-27T02:30', 1, 'Europe/Berlin')", '2024-10-27T02:30:00.000000+01:00'],
  ['year(null)', null],
  ["year('2024-01-01', null)", null],
])('%s', (formula, result) => {
  expect(evaluate(formula)).toEqual(result);
});

test('the ends of the nanosecond range have parts, and a start before them is an overflow', () => {
  const cells = ['1677-09-21T00:12:43.145224192Z', '2262-04-11T23:47:16.854775807Z'];
  const t = { type: 'timestamp(ns,UTC)', sql: '', cells };
  expect(compute({ t }, ['second(t)', "day(t, 'Asia/Tokyo')"])).toEqual([
    ['43', '16'],
    ['21', '12'],
  ]);
  for (const formula of ['dayStart(t)', 'hourStart(t)', 'addMonths(t, 1)', 'upperBin(t, DAY)']) {
    expect(faultOf(() => compute({ t }, [formula])).code).toBe('overflow');
  }
});

test.each([
  ['Pacific/Apia', 2011, 2012],
  ['Antarctica/McMurdo', 1955, 1956],
  ['UTC', 1969, 1970],
])('grouping by starts and bins in %s gives the groups of their values', (zone, fromYear, toYear) => {
  const columns = timestamps(aroundChanges(zone, fromYear, toYear, 4000), `timestamp(ns,${zone})`);
  const starts = ['year', 'quarter', 'month', 'week', 'day', 'hour'].map((unit) => `${unit}Start(t)`);
  for (const key of [...starts, "lowerBin(t, '7h', '5m')", 'upperBin(t, DAY)']) {
    const counts = (formula: string) => {
      const steps = [{ op: 'agg', by: [`k = ${formula}`, 'pm = hour(t) > 11'], columns: { n: 'count()' } }];
      return query({ from: sourceOf(columns), steps }).values;
    };
    // A sum is a fresh value, of which the engine knows only the range.
    expect(counts(key)).toEqual(counts(`${key} + (t - t)`));
  }
});

test('now is the same in every row', () => {
  const { rows } = query({ from: { empty: 2 }, steps: [{ op: 'view', columns: ['t = now()'] }] }, { now: 1500 });
  expect(rows.flat()).toEqual(['1970-01-01T00:00:01.500000Z', '1970-01-01T00:00:01.500000Z']);
});

test.each([
  ["year(now(), 'Mars/Olympus')", 'Mars/Olympus'],
  ["formatTime(now(), 'yyyy-MM-dd')", '%Y-%m-%d'],
  ["formatTime(now(), '%Q')", '%Q'],
  ["lowerBin(now(), 'P1M')", 'no fixed length'],
  ["lowerBin(now(), '0s')", 'above zero'],
  ['addMonths(now(), 9223372036854775807)', 'Overflow'],
])('%s is refused', (formula, said) => {
  expect(faultOf(() => evaluate(formula)).message).toContain(said);
});
