import { describe, expect, test } from 'vitest';
import { query, queryRows, testRuntime } from '../support/query.ts';

const KEEP_LISTED = ['select', 'view'];
const KEEP_ALL = ['update', 'updateView', 'lazyUpdate'];

describe('the five selection steps give the same values', () => {
  const from = {
    from: { values: { base: [3, 3, 8] }, types: { base: 'int32' } },
    steps: [{ op: 'update', columns: ['even = i*2'] }],
  };
  const formula = 'grown = base + even^2';
  const rows = [
    [3, 0, 3],
    [3, 2, 7],
    [8, 4, 24],
  ];

  test.each(KEEP_LISTED)('%s', (op) => {
    expect(query({ from, steps: [{ op, columns: ['base', 'even', formula] }] }).rows).toEqual(rows);
  });
  test.each(KEEP_ALL)('%s', (op) => expect(query({ from, steps: [{ op, columns: [formula] }] }).rows).toEqual(rows));
});

test.each([...KEEP_LISTED, ...KEEP_ALL])('%s keeps the listed columns, or all', (op) => {
  const { names, rows } = query({
    from: { empty: 4 },
    steps: [
      { op: 'update', columns: ['side = i'] },
      { op, columns: ['area = side^2'] },
    ],
  });
  expect(names).toEqual(KEEP_ALL.includes(op) ? ['side', 'area'] : ['area']);
  expect(rows.map((row) => row.at(-1))).toEqual([0, 1, 4, 9]);
});

test('formulas use positions, operators, casts, built-in and own functions, conditions and text', () => {
  const table = { tag: ['p', 'q', 'r'], up: [5, -7, 2], down: [2, 4, -6] };
  const columns = [
    'position = i',
    'third = up*down/3',
    'whole = (int)third',
    'size = absAvg(up, down)',
    'total = (int)plus(up, down)',
    'power = whole <= 1 ? pow(total,2) : pow(total,3)',
    'label = tag + `_seen`',
  ];
  const expected = table.tag.map((tag, position) => {
    const [up, down] = [table.up[position], table.down[position]];
    const [third, total] = [(up * down) / 3, up + down];
    const [whole, size] = [Math.trunc(third), (Math.abs(up) + Math.abs(down)) / 2];
    return {
      tag,
      up,
      down,
      position,
      third,
      whole,
      size,
      total,
      power: total ** (whole <= 1 ? 2 : 3),
      label: `${tag}_seen`,
    };
  });
  const plan = { from: { values: table }, steps: [{ op: 'update', columns }] };
  expect(queryRows({ ...plan, functions: { plus: { args: ['a', 'b'], body: 'a + b' } } })).toEqual(expected);
  expect(queryRows(plan, { runtime: testRuntime({ functions: { plus: (a: number, b: number) => a + b } }) })).toEqual(
    expected,
  );
});

test('a formula sees those before it, and a name used again keeps its place', () => {
  const steps = [{ op: 'select', columns: ['a = b', 'c = a + 1', 'a = c * 10', 'b'] }];
  expect(query({ from: { values: { a: [0], b: [1] } }, steps })).toMatchObject({
    names: ['a', 'c', 'b'],
    rows: [[20, 2, 1]],
  });
});

describe('when the work is done', () => {
  const seen: number[] = [];
  const root = (x: number) => Math.sqrt(seen[seen.push(x) - 1]);
  const runtime = testRuntime({ functions: { root } });
  const run = (...steps) => {
    seen.length = 0;
    return query({ from: { values: { x: [9, 4, 9, 9] } }, steps }, { runtime }).rows;
  };

  test('lazyUpdate computes each distinct input once', () => {
    expect(run({ op: 'lazyUpdate', columns: ['y = root(x)', 'z = sqrt(x)'] })).toEqual([
      [9, 3, 3],
      [4, 2, 2],
      [9, 3, 3],
      [9, 3, 3],
    ]);
    expect(seen).toEqual([9, 4]);
  });

  test('a column is computed only for the rows that are read', () => {
    const define = { op: 'updateView', columns: ['y = root(x)'] };
    run(define, { op: 'head', n: 1, offset: 1 });
    expect(seen).toEqual([4]);
    run(define, { op: 'filter', where: 'x < 5' });
    expect(seen).toEqual([4]);
    run(define, { op: 'drop', columns: ['y'] });
    expect(seen).toEqual([]);
  });

  test('a column that a filter reads is not computed again', () => {
    run({ op: 'update', columns: ['y = root(x)'] }, { op: 'sort', by: ['x'] }, { op: 'filter', where: 'y > 2' });
    expect(seen).toEqual([9, 4, 9, 9]);
  });
});
