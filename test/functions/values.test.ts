import { describe, expect, test } from 'vitest';
import { commonType, commonTypeOf } from '../../engine/functions/coercion.ts';
import { type Expr, literal } from '../../engine/plan/expression.ts';
import { civilFromDays, daysFromCivil } from '../../engine/types/calendar.ts';
import { converter } from '../../engine/types/convert.ts';
import { FLOAT64, INT64, limitsOf, STRING, typeName } from '../../engine/types/data-type.ts';
import { textFormatter } from '../../engine/types/format-value.ts';
import { parseType } from '../../engine/types/parse-type.ts';
import { textParser } from '../../engine/types/parse-value.ts';
import { fromPlain, toPlain } from '../../engine/types/plain.ts';
import { Dice } from '../support/dice.ts';
import { faultOf } from '../support/query.ts';

const dice = new Dice('values');
const read = (type: string, text: string) => textParser(parseType(type))(text);

test('the calendar agrees with Date over its whole range', () => {
  const days = Array.from({ length: 5000 }, (_, n) => (n < 2000 ? n + 10_000 : dice.int(-1e8, 1e8)));
  const dates = days.map((day) => new Date(day * 864e5));
  const civil = dates.map((date) => ({
    year: date.getUTCFullYear(),
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
  }));
  expect(days.map(civilFromDays)).toEqual(civil);
  expect(civil.map(({ year, month, day }) => daysFromCivil(year, month, day))).toEqual(days);
  const format = textFormatter(parseType('timestamp(ms,UTC)'));
  expect(dates.map((date) => format(BigInt(+date)))).toEqual(dates.map((date) => date.toISOString()));
});

test.each([
  'int8',
  'uint64',
  'decimal(38,9)',
  'date',
  'duration(s)',
  'duration(ns)',
  'timestamp(s)',
  'timestamp(ms,-03:30)',
  'timestamp(us,Pacific/Apia)',
  'timestamp(ns,Europe/Amsterdam)',
])('every %s comes back from its text', (name) => {
  const type = parseType(name);
  const [least, greatest] = limitsOf(type);
  const values = [
    least,
    greatest,
    ...Array.from({ length: 200 }, () => dice.bigint(least, greatest) >> BigInt(dice.int(0, 60))),
  ];
  expect(values.map(textFormatter(type)).map(textParser(type))).toEqual(values);
  expect(typeName(type)).toBe(name);
});

test.each([
  ['timestamp(s,Europe/Berlin)', '2024-03-31 02:30', '2024-03-31T03:30:00+02:00'],
  ['timestamp(s,Europe/Berlin)', '2024-10-27 02:30', '2024-10-27T02:30:00+01:00'],
  ['timestamp(s,UTC)', '2019-01-23T12:15 America/New_York', '2019-01-23T17:15:00Z'],
  ['timestamp(s,UTC)', '2024-10-27T02:30+02:00[Europe/Berlin]', '2024-10-27T00:30:00Z'],
  ['timestamp(ms)', '2024-01-01t24:00-0800', '2024-01-02T08:00:00.000'],
  ['timestamp(s,Asia/Kolkata)', '1850-01-01T00:00Z', '1850-01-01T05:53:00+05:53'],
  ['duration', 'p1dt0.5s', 'PT24H0.5S'],
  ['duration', '-1h30m', '-PT1H30M'],
  ['duration(s)', '00:00:10', 'PT10S'],
  ['time(ms)', '9:30', '09:30:00.000'],
  ['decimal(9,2)', '-.5', '-0.50'],
  ['float16', '0.1', '0.1'],
  ['float64', '-inf', '-Infinity'],
  ['binary', 'AP8=', 'AP8='],
  ['list<struct<a: int64, b: date>>', '[{"a": 9007199254740993}, null]', '[{"a":9007199254740993,"b":null},null]'],
])('%s reads %s', (type, text, written) => {
  expect(textFormatter(parseType(type))(read(type, text))).toBe(written);
});

test.each([
  ['decimal(9,2)', '1.005'],
  ['timestamp(s)', '2024-01-01T00:00:00.5'],
  ['timestamp', '2024-01-01T00:00 Mars/Olympus'],
  ['timestamp(ns)', '9999-12-31'],
  ['date', '2024-01-01T10:00'],
  ['duration', '15M'],
  ['duration', 'P1M'],
  ['float64', '0x10'],
  ['float64', '1e999'],
  ['int64', ''],
  ['struct<a: int8>', '{"b": 1}'],
])('%s refuses %s, and shows it', (type, text) => {
  expect(faultOf(() => read(type, text))).toMatchObject({
    code: 'invalid_value',
    message: expect.stringContaining(text),
  });
});

test.each([
  'int',
  'decimal(39,0)',
  'decimal(2,3)',
  'time(h)',
  'timestamp(s,Nowhere)',
  'list<',
  'struct<a>',
  'constructor',
])('%s is no type', (text) => expect(faultOf(() => parseType(text)).code).toBe('invalid_value'));

test('a type that nests without end is refused', () => {
  expect(faultOf(() => parseType(`${'list<'.repeat(1e4)}int8${'>'.repeat(1e4)}`)).code).toBe('limit_exceeded');
});

test('an exact cast refuses what it would round', () => {
  const toFloat = converter(INT64, FLOAT64, 'exact');
  expect(toFloat(2n ** 60n)).toBe(2 ** 60);
  expect(faultOf(() => toFloat(2n ** 53n + 1n)).message).toContain('9007199254740993');
});

describe('common types', () => {
  test.each([
    ['int8', 'uint8', 'int16'],
    ['int64', 'uint64', 'decimal(20,0)'],
    ['int32', 'decimal(9,2)', 'decimal(12,2)'],
    ['float32', 'int8', 'float64'],
    ['timestamp(s)', 'timestamp(ms,Asia/Tokyo)', 'timestamp(ms,Asia/Tokyo)'],
    ['list<null>', 'list<int8>', 'list<int8>'],
    ['string', 'int8', undefined],
    ['date', 'timestamp', undefined],
  ])('%s with %s', (a, b, common) => {
    expect(commonType(parseType(a), parseType(b))).toEqual(common && parseType(common));
  });

  test.each([
    ['decimal(9,2)', { ...literal(FLOAT64, 0.125), digits: '0.125' }, 'decimal(10,3)'],
    ['uint64', literal(INT64, 1n), 'uint64'],
    ['float32', literal(FLOAT64, 0.1), 'float32'],
    ['date', literal(STRING, '2024-01-01'), 'date'],
    ['date', literal(STRING, '2024-01-01T12:00'), 'timestamp'],
    ['timestamp(s,Asia/Tokyo)', literal(STRING, '2024-01-01T00:00:00.5'), 'timestamp(ms,Asia/Tokyo)'],
  ])('a literal beside %s', (type, given, common) => {
    const column: Expr = { kind: 'column', type: parseType(type), id: 0, name: 'x' };
    expect(commonTypeOf([given, column])).toEqual(parseType(common));
  });
});

test.each([
  ['int64', '9007199254740991', 9007199254740991],
  ['int64', '9007199254740993', 9007199254740993n],
  ['decimal(9,2)', '19.99', 19.99],
  ['decimal(28,2)', '123456789012345678.91', '123456789012345678.91'],
  ['date', '1969-12-31', new Date('1969-12-31')],
  ['timestamp(us,Asia/Tokyo)', '9999-01-01T00:00:00.001Z', new Date('9999-01-01T00:00:00.001Z')],
  ['duration(us)', '1500us', 1.5],
  ['list<int8>', '[1, null]', [1, null]],
  ['struct<a: bool>', '{"a": true}', { a: true }],
])('%s %s as a plain value', (name, text, plain) => {
  const type = parseType(name);
  expect(toPlain(type)(read(name, text))).toEqual(plain);
  expect(fromPlain(type)(plain)).toEqual(read(name, text));
});
