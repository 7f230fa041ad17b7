import { describe, expect, test } from 'vitest';
import { faultOf, query } from '../support/query.ts';

const SALES = { values: { shop: ['b', 'a', 'b', 'a'], 'Net (EUR)': [5, 1, 7, 3], day: [2, 1, 1, 2] } };

const run = (...steps) => query({ from: SALES, steps });

test('a listed name needs no brackets', () => {
  const { names, rows } = run(
    { op: 'sort', by: ['-Net (EUR)'] },
    { op: 'select', columns: ['Net (EUR)', '[day]'] },
    { op: 'drop', columns: ['[day]'] },
    { op: 'agg', by: ['Net (EUR)'], columns: [] },
    { op: 'tail', n: 1 },
  );
  expect([names, rows]).toEqual([['Net (EUR)'], [[7]]]);
});

test("a sort key's minus covers the whole key", () => {
  expect(run({ op: 'sort', by: ['-day + [Net (EUR)]'] }).rows.map((row) => row[1])).toEqual([7, 5, 3, 1]);
  expect(run({ op: 'sort', by: ['-i'] }).rows.map((row) => row[1])).toEqual([3, 7, 1, 5]);
});

test('rename changes all names at once, and refuses a clash', () => {
  expect(run({ op: 'rename', columns: { shop: 'day', day: 'shop' } }).names).toEqual(['day', 'Net (EUR)', 'shop']);
  expect(faultOf(() => run({ op: 'rename', columns: { shop: 'day' } })).message).toContain('"day"');
  expect(faultOf(() => run({ op: 'drop', columns: ['dya'] }))).toMatchObject({
    code: 'unknown_name',
    pointer: '/steps/0/columns/0',
  });
});

test('distinct takes every column by default', () => {
  expect(run({ op: 'select', columns: ['shop'] }, { op: 'distinct' }).rows).toEqual([['a'], ['b']]);
  expect(query({ from: { empty: 3 }, steps: [{ op: 'distinct' }] }).rows).toEqual([[]]);
});

describe('agg', () => {
  test('reads input columns inside aggregates, and keys and earlier results outside', () => {
    const columns = ['day = sum(day)', 'last = max(day)', 'label = shop + day', 'top = max(max(day), 0)'];
    expect(run({ op: 'agg', by: ['shop = upper(shop)'], columns }).rows).toEqual([
      ['A', 3, 2, 'A3', 2],
      ['B', 3, 2, 'B3', 2],
    ]);
  });

  test("takes a key's formula for the key, and its name inside an aggregate", () => {
    const step = { op: 'agg', by: ['odd = day % 2'], columns: ['next = day % 2 + 1', 'odds = sum(odd)'] };
    expect(run(step).rows).toEqual([
      [0, 1, 0],
      [1, 2, 2],
    ]);
  });

  test('expands plan functions around and inside aggregates', () => {
    const functions = { spread: { args: ['x'], body: 'max(x) - min(x)' } };
    const steps = [{ op: 'agg', columns: ['day = sum(day)', 'range = spread(day * 10)'] }];
    expect(query({ from: SALES, steps, functions }).rows).toEqual([[6, 10]]);
  });

  test('reads i and X_ inside aggregates', () => {
    expect(run({ op: 'agg', columns: ['a = sum(i)', 'b = max(day / sum(day_))'] }).rows).toEqual([[6, 2 / 6]]);
  });

  test.each([
    ['x = day', '"day"'],
    ['x = sum(max(day))', 'another aggregate'],
    ['x = cumSum(day)', 'window'],
    ['shop = count()', 'two columns'],
  ])('refuses %s', (formula, words) => {
    const fault = faultOf(() => run({ op: 'agg', by: ['shop'], columns: [formula] }));
    expect(fault).toMatchObject({ code: 'invalid_formula', pointer: '/steps/0/columns/0' });
    expect(fault.message).toContain(words);
  });
});

test('window formulas read each other, and nest', () => {
  const columns = [
    'x = [Net (EUR)]',
    'run = cumSum(x)',
    'before = lag(run)',
    'top = max(cumSum(x))',
    'share = x / sum(x_)',
  ];
  const { rows } = run({ op: 'window', by: ['shop'], orderBy: ['day'], columns });
  expect(rows.map((row) => row.slice(4))).toEqual([
    [12, 7, 12, 5 / 16],
    [1, null, 4, 1 / 16],
    [7, null, 12, 7 / 16],
    [4, 1, 4, 3 / 16],
  ]);
});

describe('join', () => {
  const left = { values: { id: [1, 2], v: ['a', 'b'] }, types: { id: 'int8' } };
  const right = { values: { id: [2, 300], v: ['x', 'y'] } };
  const join = (fields) => query({ from: left, steps: [{ op: 'join', with: right, suffix: '2', ...fields }] });

  test('gives a key with one name once, in a type that holds both sides where it must', () => {
    expect(join({ on: ['id = id'] })).toMatchObject({ types: ['int8', 'string', 'string'], rows: [[2, 'b', 'x']] });
    expect(join({ on: ['id'], how: 'right' })).toMatchObject({
      names: ['id', 'v', 'v2'],
      types: ['int64', 'string', 'string'],
      rows: [
        [2, 'b', 'x'],
        [300, null, 'y'],
      ],
    });
  });

  test('matches formulas', () => {
    expect(join({ on: ['id * 300 = id'] }).rows).toEqual([[1, 'a', 300, 'y']]);
    expect(join({ on: ['id < id'], how: 'asof' }).rows).toEqual([
      [1, 'a', 'x'],
      [2, 'b', 'y'],
    ]);
    expect(join({ how: 'cross' }).rows).toHaveLength(4);
  });

  test.each([
    [{}, 'invalid_request'],
    [{ on: ['id'], how: 'cross' }, 'invalid_request'],
    [{ on: ['id'], with: [null] }, 'invalid_request'],
    [{ on: ['id > id'] }, 'invalid_formula'],
    [{ on: ['id = id && v = v'] }, 'invalid_formula'],
    [{ on: ['id = v'] }, 'schema_mismatch'],
    [{ on: ['id'], suffix: undefined }, 'schema_mismatch'],
    [{ on: ['idd'] }, 'unknown_name'],
  ])('refuses %j', (fields, code) => expect(faultOf(() => join(fields)).code).toBe(code));
});

describe('fillGaps', () => {
  const fill = (type, values, fields) =>
    query({ from: { values: { t: values }, types: { t: type } }, steps: [{ op: 'fillGaps', column: 't', ...fields }] });
  const instants = (result) => result.rows.map(([t]) => new Date(t).toISOString().slice(0, 13));

  test('steps by local days across a clock change, and by hours through it', () => {
    const days = ['2026-10-23T22:00Z', '2026-10-25T23:00Z'];
    expect(instants(fill('timestamp', days, { every: 'P1D', zone: 'Europe/Berlin' }))).toEqual([
      '2026-10-23T22',
      '2026-10-24T22',
      '2026-10-25T23',
    ]);
    expect(fill('timestamp(s,Europe/Berlin)', days, { every: '1h' }).rows).toHaveLength(50);
  });

  test('starts a day whose midnight was skipped at its first moment', () => {
    const bounds = { every: '1d', start: '2018-11-04', end: '2018-11-06' };
    expect(instants(fill('timestamp(s,America/Sao_Paulo)', ['2018-11-05'], bounds))).toEqual([
      '2018-11-04T03',
      '2018-11-05T02',
    ]);
  });

  test('counts months from the first bucket', () => {
    const { rows } = fill('date', ['2028-01-31'], { every: 'P1M', end: '2028-04-30' });
    expect(rows.flat()).toEqual(['2028-01-31', '2028-02-29', '2028-03-31']);
  });

  test('steps integers', () => expect(fill('int8', [0, 10], { every: 5 }).rows.flat()).toEqual([0, 5, 10]));

  test.each([
    ['date', { every: '1h' }, '/steps/0/every'],
    ['int8', { every: 0 }, '/steps/0/every'],
    ['timestamp', { every: 'P0D' }, '/steps/0/every'],
    ['timestamp', { every: '1h', zone: 'Mars/Base' }, '/steps/0/zone'],
    ['timestamp', { every: '1h', start: 'dawn' }, '/steps/0/start'],
    ['timestamp', { every: '1h', fill: { t: 0 } }, '/steps/0/fill/t'],
    ['string', { every: 1 }, '/steps/0/column'],
  ])('refuses %s with %j', (type, fields, pointer) =>
    expect(faultOf(() => fill(type, [], fields)).pointer).toBe(pointer),
  );
});
