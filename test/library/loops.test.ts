import { expect, test } from 'vitest';
import { testEngine } from './engine.ts';

const engine = testEngine();

test('derive in a loop keeps the filter, and reads the columns before it', () => {
  let table = engine.table({ c0: [1, 2, 3] }).filter('c0 > 1');
  for (let n = 1; n <= 200; n++) table = table.derive(`c${n}`, `c${n - 1} + 1`);
  expect([table.length, table.columnNames.length, table.column('c200')]).toEqual([3, 201, [202, 203]]);
});

test('a derived column reaches the reader through views before and after it', () => {
  const table = engine.table({ a: [1, 2, 3], b: [4, 5, 6] }).filter('a > low', { low: 1 });
  expect(table.view().derive('low', 'a + b').toColumns()).toEqual({ a: [2, 3], b: [5, 6], low: [7, 9] });
  const twice = table.select('b').derive('c', 'b * 2').rename({ b: 'a' }).filter('c > 10').derive('b', 'a + c');
  expect(twice.toRows()).toEqual([{ a: 6, c: 12, b: 18 }]);
  const replaced = engine.table({ a: [1] }).view('x = a + 1', 'y = x * 2');
  expect(replaced.update('x = y + 1').update('z = x').toRows()).toEqual([{ x: 5, y: 4, z: 5 }]);
});

test('merges in a loop keep their order, and give their memory back', () => {
  const empty = engine.usedBytes;
  const expected = [0];
  let all = engine.table({ n: [0], text: ['0'] });
  for (let n = 1; n <= 300; n++) {
    const [before, one] = [all, engine.table({ n: [n], text: [String(n)] })];
    all = n % 3 ? before.merge(one) : one.merge(before);
    expected[n % 3 ? 'push' : 'unshift'](n);
    if (n % 100 === 0) expect(all.column('n')).toEqual(expected);
    before.dispose();
    one.dispose();
  }
  expect([all.length, all.column('text')]).toEqual([301, expected.map(String)]);
  all.dispose();
  expect(engine.usedBytes).toBe(empty);
});

test('a merge filters, reorders and widens the tables that need it, wherever they stand', async () => {
  const plain = engine.table({ a: [0.5], b: ['p'] });
  const odd = [
    engine.table({ b: ['q'], a: [1] }),
    plain,
    engine.table({ a: [1.5, 2.5], b: ['r', 's'] }).filter('a > 2'),
  ];
  const merging = plain.mergeAsync(odd, plain);
  const narrowFirst = engine.table({ a: [7], b: ['t'] }).merge(plain);
  plain.dispose();
  expect((await merging).toColumns()).toEqual({ a: [0.5, 1, 0.5, 2.5, 0.5], b: ['p', 'q', 'p', 's', 'p'] });
  expect([narrowFirst.columns[0].type, narrowFirst.column('a')]).toEqual(['float64', [7, 0.5]]);
});
