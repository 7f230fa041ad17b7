import {
  tableToIPC as arrowBytes,
  map as arrowMap,
  tableFromArrays as arrowTable,
  int64,
  utf8,
} from '@uwdata/flechette';
import { tableFromArrays, tableFromIPC, tableToIPC } from 'apache-arrow';
import { expect, test } from 'vitest';
import { testEngine } from './engine.ts';

const engine = testEngine();

test.each([
  ['int64', [1, NaN, -3]],
  ['float64', [1, 0.1, Infinity, NaN]],
  ['float64', [NaN]],
  ['int64', [1, 2n ** 62n]],
  ['uint64', [2n ** 64n - 1n]],
  ['string', ['', 'é😀', null]],
  ['bool', [true, null, false]],
  ['timestamp(ms,UTC)', [new Date(-1), null]],
  ['binary', [Uint8Array.of(0, 255)]],
  ['list<int64>', [[1, null], [], null]],
  [
    'struct<a: int64, b: string>',
    [
      { a: 1, b: null },
      { a: 2, b: 'x' },
    ],
  ],
  ['uint8', Uint8Array.of(0, 255)],
  ['uint32', Uint32Array.of(2 ** 32 - 1)],
  ['float32', Float32Array.of(0.1, NaN)],
  ['float64', Float64Array.of(-0, 1 / 3)],
])('a column of %s comes back as it went in', (type, values) => {
  const table = engine.table({ x: values });
  expect(table.columns).toEqual([{ name: 'x', type }]);
  expect(table.column('x')).toEqual([...values]);
});

test('declared types make money exact', () => {
  const table = engine.table({ fee: [0.1, '0.20'] }, { types: { fee: 'decimal(9,2)' } });
  expect(table.sum('fee')).toBe(0.3);
});

test('rows may leave keys out', () => {
  expect(engine.table([{ a: 1 }, { b: 'x' }]).toColumns()).toEqual({ a: [1, NaN], b: [null, 'x'] });
});

test('an empty table keeps its declared columns', () => {
  expect(engine.table([], { types: { a: 'int32' } }).toColumns()).toEqual({ a: [] });
});

test('a column may be named __proto__', () => {
  const table = engine.table(JSON.parse('{"__proto__": [1, 2]}')).derive('constructor', '__proto__ + 1');
  expect(JSON.stringify(table.toRows(1))).toBe('[{"__proto__":1,"constructor":2}]');
  expect(JSON.stringify(table.toColumns())).toBe('{"__proto__":[1,2],"constructor":[2,3]}');
});

test('a table is a copy of its input', () => {
  const values = Float64Array.of(1.5);
  const table = engine.table({ values });
  values[0] = 9;
  expect(table.column('values')).toEqual([1.5]);
});

test.each(['file', 'stream'] as const)('fromArrow reads a %s', (layout) => {
  const bytes = tableToIPC(tableFromArrays({ id: BigInt64Array.of(1n, 2n ** 60n), city: ['Oslo', 'Bern'] }), layout);
  expect(engine.fromArrow(bytes).toColumns()).toEqual({ id: [1, 2n ** 60n], city: ['Oslo', 'Bern'] });
});

test.each(['file', 'stream'] as const)('toArrow writes the matching rows as a %s', async (form) => {
  const ids = BigInt64Array.from({ length: 200_000 }, (_, row) => 2n ** 60n + BigInt(row));
  const table = engine.table({ id: ids }).filter('id % 2 == 1').updateView("city = id % 4 == 1 ? 'Oslo' : null");
  const before = engine.usedBytes;
  for (const bytes of [table.toArrow(form), await table.toArrowAsync(form)]) {
    const read = tableFromIPC(bytes);
    expect([read.numRows, read.get(0)?.toJSON(), read.get(99_999)?.toJSON()]).toEqual([
      100_000,
      { id: ids[1], city: 'Oslo' },
      { id: ids[199_999], city: null },
    ]);
    expect(new TextDecoder().decode(bytes.subarray(0, 6)) === 'ARROW1').toBe(form === 'file');
  }
  expect(engine.usedBytes).toBe(before);
  expect(engine.fromArrow(table.filter('false').toArrow(form)).columns).toEqual(table.columns);
});

test('a map that is merged with a list of pairs becomes such a list, whose keys may be null', () => {
  const map = arrowTable({ m: [new Map([['a', 1]])] }, { types: { m: arrowMap(utf8(), int64()) } });
  const pairs = engine.table(
    { m: [[{ key: null, value: 2 }]] },
    { types: { m: 'list<struct<key: string, value: int64>>' } },
  );
  const merged = engine.fromArrow(arrowBytes(map, {}) as Uint8Array).merge(pairs);
  expect(merged.column('m')).toEqual([[{ key: 'a', value: 1 }], [{ key: null, value: 2 }]]);
  expect(String(tableFromIPC(merged.toArrow()).schema.fields[0].type)).toMatch(/^List/);
});

const cycle: { self?: object } = {};
cycle.self = cycle;

test.each([
  [() => engine.table({ a: [cycle] }), /nested/],
  [() => engine.table({ a: [1], b: [1, 2] }), /"b" has 2 values, but "a" has 1/],
  [() => engine.table({ a: [1, 'x'] }), /Column "a".*mix/],
  [() => engine.table({ a: 5 } as never), /"a" must be an array/],
  [() => engine.table('a,b' as never), /object of columns/],
  [() => engine.table({ a: [300] }, { types: { a: 'int8' } }), /Column "a".*300/],
  [() => engine.table({ fee: [1] }, { types: { fees: 'int8' } }), /"fees".*fee/],
  [() => engine.fromArrow(new TextEncoder().encode('not arrow at all')), /Arrow/],
])('bad input is refused with its cause, and holds no memory (%#)', (make, message) => {
  const before = engine.usedBytes;
  expect(make).toThrow(message);
  expect(engine.usedBytes).toBe(before);
});
