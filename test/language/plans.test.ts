import { describe, expect, test } from 'vitest';
import { parseJson, readPlan } from '../../engine/frontends/plan/index.ts';
import { tablesOf } from '../../engine/prepare.ts';
import { evaluate, faultOf, prepareQuery, query } from '../support/query.ts';

describe('JSON', () => {
  test('reads what JSON.parse reads', () => {
    const text = String.raw` { "a" : [1, -2.5, true, false, null, [], {}], "q\"\\": "\u00e9\n,:]", "": {"b": ""} } `;
    expect(parseJson(text)).toEqual(JSON.parse(text));
  });

  test.each(['', '{"a": 1,}', '[1] 2', '{"a": 1, "a": 2}'])('refuses %j', (text) => {
    expect(faultOf(() => parseJson(text)).code).toBe('invalid_request');
  });

  test('keeps every digit', () => {
    const plan = `{"from": {"values": {"id": [9007199254740993, 1], "big": [18446744073709551615, 0], "f": [1.0, 0.10000000000000001],
      "d": [12345678901234567.891, 2]}}, "steps": [{"op": "filter", "where": "id == wanted"}, {"op": "head", "n": 5.0}],
      "params": {"wanted": 9007199254740993}}`;
    const { types, rows } = query(plan, { exact: true });
    expect(types).toEqual(['int64', 'uint64', 'float64', 'decimal(20,3)']);
    expect(rows).toEqual([['9007199254740993', '18446744073709551615', 1, '12345678901234567.891']]);
  });

  test('keeps the written order of columns, whatever their names', () => {
    const plan = `{"from": {"values": {"name": [1], "2024": [2], "__proto__": [3]}},
      "steps": [{"op": "update", "columns": {"b": "__proto__", "7": "b + 1", "__proto__": "[7] + 1"}}]}`;
    expect(query(plan)).toMatchObject({ names: ['name', '2024', '__proto__', 'b', '7'], rows: [[1, 2, 5, 3, 4]] });
  });
});

describe('inline values', () => {
  test('are typed by all their values', () => {
    const values = {
      i: [1, null],
      f: [1, 2.5],
      s: ['a', null],
      b: [true, false],
      z: [null, null],
      l: [[], [1, 0.5]],
      o: [{ a: 1 }, { b: 'x' }],
    };
    const { types, rows } = query({ from: { values } });
    expect(types).toEqual([
      'int64',
      'float64',
      'string',
      'bool',
      'null',
      'list<float64>',
      'struct<a: int64, b: string>',
    ]);
    expect(rows[1]).toEqual([null, 2.5, null, false, null, [1, 0.5], { a: null, b: 'x' }]);
  });

  test('may be rows, whose missing keys are null', () => {
    expect(query({ from: { values: [{ a: 1 }, { b: 'x', a: 2 }, {}] } })).toMatchObject({
      names: ['a', 'b'],
      rows: [
        [1, null],
        [2, 'x'],
        [null, null],
      ],
    });
    expect(query({ from: { values: [], types: { a: 'date' } } })).toMatchObject({ types: ['date'], rows: [] });
  });

  test('take given types', () => {
    const from = { values: { d: [0.1, '2'], t: ['2030-01-02', null] }, types: { d: 'decimal(4,2)', t: 'date' } };
    expect(query({ from }).values).toEqual([
      [10n, 200n],
      [21_916n, null],
    ]);
  });

  test.each([
    [{ values: { a: [1, 'x'] } }, 'invalid_value', '/from/values/a'],
    [{ values: { a: [1], 'b/c': [1, 2] } }, 'invalid_request', '/from/values/b~1c'],
    [{ values: { a: [300] }, types: { a: 'int8' } }, 'invalid_value', '/from/values/a'],
    [{ values: { a: [1.005] }, types: { a: 'decimal(5,2)' } }, 'invalid_value', '/from/values/a'],
    [{ values: { a: [5] }, types: { a: 'timestamp' } }, 'invalid_value', '/from/values/a'],
    [{ values: { a: [1] }, types: { a: 'integer32' } }, 'invalid_value', '/from/types/a'],
    [{ values: { a: [1] }, types: { b: 'int8' } }, 'unknown_name', '/from/types/b'],
  ])('%j is refused', (from, code, pointer) => expect(faultOf(() => query({ from }))).toMatchObject({ code, pointer }));
});

describe('params', () => {
  test('may be Dates, bigints, lists and structs', () => {
    const params = { at: new Date('2030-06-01T10:00Z'), big: 2n ** 62n, list: [4, 5], point: { x: 7 } };
    expect(evaluate('hour(at) + big % 10 + list[1] + point.x', params)).toBe(10 + 4 + 5 + 7);
  });

  test('of a nested plan hide those around it, and do not leak out', () => {
    const inner = { from: { empty: 1 }, steps: [{ op: 'update', columns: ['x = a + b'] }], params: { b: 20, c: 1 } };
    const plan = (formula) => ({
      from: inner,
      steps: [{ op: 'update', columns: { y: formula } }],
      params: { a: 1, b: 2 },
    });
    expect(query(plan('b')).rows).toEqual([[21, 2]]);
    expect(faultOf(() => query(plan('c'))).code).toBe('unknown_name');
  });
});

describe('timeTable', () => {
  const timeTable = { period: 'PT20S', start: '2030-01-01T00:00:00Z' };

  test('stops before its end', () => {
    const plan = { from: { timeTable: { ...timeTable, end: '2030-01-01T00:00:40Z' } } };
    expect(query(plan).values).toEqual([[1_893_456_000_000_000n, 1_893_456_020_000_000n]]);
    expect(prepareQuery(plan).readsClock).toBe(false);
  });

  test('runs until now', () => {
    const rowsAt = (time) => query({ from: { timeTable } }, { now: Date.parse(time) }).rows.length;
    expect(['2029-01-01', '2030-01-01T00:00:00.001Z', '2030-01-01T00:00:41Z'].map(rowsAt)).toEqual([0, 1, 3]);
    expect(prepareQuery({ from: { timeTable } }, { now: 0 }).readsClock).toBe(true);
  });

  test('needs a period above zero', () => {
    const fault = faultOf(() => query({ from: { timeTable: { ...timeTable, period: 'PT0S' } } }));
    expect(fault).toMatchObject({ code: 'invalid_value', pointer: '/from/timeTable/period' });
  });
});

test.each([
  [null, '', 'object'],
  [{}, '/from', 'required'],
  [{ form: 't' }, '/form', '"form"'],
  [{ from: 5 }, '/from', 'table name'],
  [{ from: { tabel: 't' } }, '/from', '"table"'],
  [{ from: { table: 't', versoin: 1 } }, '/from/versoin', 'versoin'],
  [{ from: { empty: -1 } }, '/from/empty', '0'],
  [{ from: { values: { a: 1 } } }, '/from/values/a', 'array'],
  [{ from: { timeTable: { period: '1s' } } }, '/from/timeTable/start', 'required'],
  [{ from: ['t', { from: 't', steps: [{ op: 'head' }] }] }, '/from/1/steps/0/n', 'required'],
  [{ from: 't', steps: [{ op: 'updat' }] }, '/steps/0/op', '"update"'],
  [{ from: 't', steps: [{ op: 'filter', when: 'x' }] }, '/steps/0/when', 'for filter'],
  [{ from: 't', steps: [{ op: 'update', columns: ['a', 1] }] }, '/steps/0/columns/1', 'string'],
  [{ from: 't', steps: [{ op: 'merge', with: ['u'], on: ['id'] }] }, '/steps/0/on', 'join'],
  [{ from: 't', steps: [{ op: 'join', with: 'u', how: 'outer' }] }, '/steps/0/how', 'full'],
  [
    parseJson('{"from": "t", "steps": [{"op": "view", "columns": {"__proto__": 1}}]}'),
    '/steps/0/columns/__proto__',
    'text',
  ],
  [parseJson('{"from": "t", "functions": {"__proto__": 1}}'), '/functions/__proto__', 'object'],
])('the shape of %j is refused', (plan, pointer, words) => {
  const fault = faultOf(() => readPlan(plan));
  expect(fault).toMatchObject({ code: 'invalid_request', pointer });
  expect(fault.message).toContain(words);
});

test('tablesOf finds every named table', () => {
  const steps = [
    { op: 'join', with: { from: { table: 'b', version: 2 } }, on: ['k'] },
    { op: 'mergeSorted', with: [null, ['c']], by: 'k' },
  ];
  const found = tablesOf(readPlan({ from: 'a', steps })).map(({ name, version, place }) => [
    name,
    version,
    place.pointer,
  ]);
  expect(found.sort()).toEqual([
    ['a', undefined, '/from'],
    ['b', 2, '/steps/0/with/from'],
    ['c', undefined, '/steps/1/with/1/0'],
  ]);
});
