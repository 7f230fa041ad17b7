import { describe, expect, test } from 'vitest';
import { textParser } from '../../engine/index.ts';
import { parseType } from '../../engine/types/parse-type.ts';
import { REGISTRY } from '../differential/subject.ts';
import { compareFormulas } from './run-seeds.ts';
import { TrinoSubject } from './subject.ts';
import { TRINO_URL } from './support.ts';

/** Values at which Trino's functions and Bodkin's might part. The lists differ in length, so the rows mix them. */
const COLUMNS = {
  'n int64': ['0', '1', '-1', '7', '-15', '9007199254740993', '-4611686018427387904', '2'],
  'edge int64': ['-9223372036854775808', '9223372036854775807', '-1', '0'],
  'k int8': ['-128', '127', '0', '3', '-1', '1'],
  'x float64': [
    'NaN',
    '-0',
    '0',
    '1.005',
    '-2.5',
    '0.3',
    '1e300',
    'Infinity',
    '-Infinity',
    '0.49999999999999994',
    '5e-324',
    '4503599627370497',
  ],
  'd decimal(9,2)': ['0', '-0.05', '2.5', '-2.5', '9999999.99', '0.35', '-7', '1.15', '100', '-0.5'],
  'w decimal(38,6)': [
    '0',
    '-9007199254740993.000001',
    '0.000005',
    '12345678901234567890123456789.5',
    '-3',
    '0.1',
    '7',
    '1',
    '-1',
    '2',
    '3',
    '4',
    '5',
    '6',
    '8',
    '9',
  ],
  's string': [
    '',
    'a',
    'a%',
    'a\\',
    '_',
    'é😀b',
    '\u00a0a\ufeff',
    '\u001fa\n',
    "it's",
    '😀',
    'aéb',
    '～',
    'a\0b',
    'ab',
    'aab',
    'b',
    'é',
    ' ',
  ],
  'p string': ['', 'a', '😀', 'b', 'é', 'a%'],
  'day date': [
    '2024-02-29',
    '2021-01-03',
    '1582-10-10',
    '0001-01-01',
    '2018-11-04',
    '2021-10-29',
    '2011-12-30',
    '2024-11-03',
    '1969-12-31',
  ],
  't timestamp(ns,America/Havana)': [
    '2024-11-03T04:30:00.000000001Z',
    '2024-11-03T05:30:00.999999999Z',
    '2024-03-10T05:00:00Z',
    '1969-12-31T23:59:59.9999995Z',
    '2021-10-28T22:30:00Z',
    '2011-12-30T10:00:00Z',
    '1900-01-01T00:00:00Z',
    '2150-07-01T03:59:59Z',
    '2024-12-31T23:59:59.9995Z',
    '2024-04-06T15:10:00Z',
  ],
  'u timestamp(s)': ['1969-12-31T23:59:59', '2024-03-31T01:30:00', '2000-01-03T00:00:00', '1700-01-01T00:00:01'],
  'clock time(us)': ['00:00:00', '23:59:59.999999'],
};

const ZONES = ['America/Havana', 'Asia/Amman', 'Pacific/Apia', 'Australia/Lord_Howe', '-03:30'];
const each = (items: string[], write: (item: string) => string | string[]) => items.flatMap(write);
const NUMBERS = ['n', 'k', 'x', 'd', 'w'];

const FORMULAS = {
  numbers: [
    ...each(['+', '-', '*', '/', '%'], (op) =>
      each(['n', 'x', 'd', 'w'], (a) => (a + op === 'n*' ? [] : `${a} ${op} k`)),
    ),
    ...[
      'k * k',
      'w % d',
      'd % w',
      'd * d',
      'x / x',
      'd / w',
      'k / d',
      'd / 1.2',
      'x % 0.25',
      '-x',
      'x ^ 2',
      'sqrt(x)',
      'quotient(n, k)',
      'xor(edge, k)',
    ],
    ...['edge % -1', 'edge + 1', 'abs(edge)', 'quotient(edge, -1)', 'w * w', '(byte)n', '(long)x'],
    ...each(['abs', 'signum', 'floor', 'ceil', 'round'], (name) => NUMBERS.map((a) => `${name}(${a})`)),
    ...each(NUMBERS, (a) => [
      `round(${a}, 1)`,
      `round(${a}, 2)`,
      `clamp(${a}, -1, k)`,
      `min(${a}, k, 1)`,
      `max(${a}, k)`,
    ]),
    ...each(['lowerBin', 'upperBin'], (name) => NUMBERS.flatMap((a) => [`${name}(${a}, 5, -2)`, `${name}(${a}, 0.1)`])),
    ...each(['int8', 'int64', 'float64', 'bool'], (type) => NUMBERS.map((a) => `tryCast(${a}, '${type}')`)),
    ...each(['decimal(3,1)', 'string'], (type) => ['edge', 'd', 'w', 'k > 0'].map((a) => `tryCast(${a}, '${type}')`)),
  ],
  conditions: [
    ...each(['==', '!=', '<', '<=', '>', '>='], (op) => [`x ${op} 0`, `s ${op} p`, `t ${op} u`, `day ${op} u`]),
    ...[
      'x in (0, 0.3)',
      'x in (0.3, null)',
      "s not in ('a', '😀')",
      'isNull(x)',
      'coalesce(x, 1)',
      'x > 0 ? s : p',
      '!(x > 0)',
    ],
    ...['k == 0 && n * k > 0', 'edge > 0 || edge + 1 > 0', "clock > '12:00'"],
  ],
  text: [
    ...each(['contains', 'startsWith', 'endsWith', 'indexOf', 'trim', 'concat'], (name) => `${name}(s, p)`),
    ...[
      'length(s)',
      'isEmpty(s)',
      'trim(s)',
      's + p',
      "replace(s, p, 'x')",
      "replace('aa', s, p)",
      'charAt(s, k)',
      'charAt(s, edge)',
    ],
    ...['substring(s, k)', 'substring(s, n, k)', 'substring(s, edge, n)', 'substring(s, 1, edge)'],
    ...each(
      ['', '%', '_', 'a\\%', 'a\\', '\\a%', 'a\\\\', '\\_', '__b', '%_b', '_😀%', '%é%b', '%a%_', '%ab'],
      (pattern) => `like(s, '${pattern}')`,
    ),
  ],
  times: [
    ...each(['year', 'quarter', 'month', 'day', 'weekday', 'dayOfYear', 'isoWeek'], (name) => [
      `${name}(t)`,
      `${name}(day)`,
    ]),
    ...each(['hour', 'minute', 'second'], (name) => [`${name}(t)`, `${name}(u, 'Asia/Kathmandu')`, `${name}(clock)`]),
    ...each(['yearStart', 'quarterStart', 'monthStart', 'weekStart', 'lastDayOfMonth'], (name) => [
      `${name}(t)`,
      `${name}(day)`,
    ]),
    ...each(ZONES, (zone) => [
      ...['dayStart', 'hourStart', 'date', 'wallClock'].map((name) => `${name}(t, '${zone}')`),
      `dayStart(day, '${zone}')`,
    ]),
    ...[
      'epochMillis(t)',
      'epochSeconds(t)',
      'epochMillis(u)',
      't - dayStart(t)',
      "u + '1500ms'",
      't - DAY',
      "cast(t, 'date')",
    ],
    ...[
      "lowerBin(t, '15m')",
      "lowerBin(u, WEEK, '-1h')",
      "cast(t, 'timestamp(ms)')",
      "lowerBin(cast(t, 'timestamp(ms)'), WEEK)",
      "cast(t, 'timestamp(ns)') + HOUR",
      '(t - dayStart(t)) / HOUR',
      '(t - dayStart(t)) * k',
    ],
  ],
};

const AGGREGATES = [
  'count',
  'sum',
  'countDistinct',
  'approxDistinct',
  'first',
  'last',
  'anyValue',
  'var',
  'corr',
  'argMin',
  'argMax',
];
const OPERATORS = [
  'add',
  'subtract',
  'multiply',
  'divide',
  'remainder',
  'negate',
  'pow',
  'and',
  'or',
  'not',
  'ifElse',
  'isIn',
];

test('every SQL form is tried here, or by the seeded plans', () => {
  const tried = Object.values(FORMULAS).flat().join();
  const others = REGISTRY.families
    .filter(({ title }) => title !== 'Comparison')
    .flatMap(({ functions }) => functions.filter(({ name, sql }) => sql && !new RegExp(`\\b${name}\\(`).test(tried)));
  expect(others.map(({ name }) => name).filter((name) => ![...AGGREGATES, ...OPERATORS].includes(name))).toEqual([]);
});

describe.skipIf(!TRINO_URL)('SQL forms run on Trino, and give the same values and errors', { timeout: 300_000 }, () => {
  const columns = Object.entries(COLUMNS).map(([declared, texts]) => {
    const [name, written] = declared.split(' ');
    const type = parseType(written);
    return { name, type, values: [...texts.map(textParser(type)), null] };
  });
  const rows = Array.from({ length: 700 }, (_, row) =>
    columns.map(({ values }) => values[(row + Math.floor(row / values.length ** 2)) % values.length]),
  );
  const table = { name: 'a', fields: columns.map(({ name, type }) => ({ name, type })), segments: [rows] };

  test.each(Object.entries(FORMULAS))('%s', async (_, formulas) => {
    const subject = new TrinoSubject();
    expect(await compareFormulas(subject, table, formulas).finally(() => subject.close())).toEqual([]);
    expect(subject.counts.whollyOnTrino).toBe(subject.counts.plans);
  });
});
