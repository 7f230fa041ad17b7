import { describe, expect, test } from 'vitest';
import { Arena } from '../../engine/columns/arena.ts';
import { columnFromCodes, columnFromNumbers, columnFromValues } from '../../engine/columns/build.ts';
import { BLOCK_ROWS, blockCount, dataOf } from '../../engine/columns/column.ts';
import { copyInto, copyOf } from '../../engine/columns/copy.ts';
import { EntriesBuilder } from '../../engine/columns/entries.ts';
import { readValues } from '../../engine/columns/read.ts';
import { Scope } from '../../engine/columns/scope.ts';
import { parseType } from '../../engine/types/parse-type.ts';
import { seeded } from '../support/dice.ts';
import { expectSameValues } from '../support/same-values.ts';
import { series } from '../support/series.ts';

const scope = new Scope(Arena.create(256 << 20));
const { arena } = scope;
const ROWS = 2 * BLOCK_ROWS + 21;
const random = seeded(7);
const within = (size: number) => Math.floor((random() - 0.3) * size);

describe.each([
  ['int8', 'i8', Int8Array.from(series(ROWS, () => within(100)))],
  ['uint16', 'i32', Uint16Array.from(series(ROWS, () => random() * 65_536))],
  ['uint32', 'i64', Uint32Array.from(series(ROWS, () => random() * 2 ** 32))],
  ['int32', 'i16', Int32Array.from(series(ROWS, () => within(30_000)))],
  ['int64', 'i8', BigInt64Array.from(series(ROWS, () => BigInt(within(100))))],
  ['int64', 'i32', BigInt64Array.from(series(ROWS, () => BigInt(within(2 ** 31))))],
  ['int64', 'i64', BigInt64Array.from(series(ROWS, (n) => BigInt(within(2 ** 52)) * 1000n + BigInt(n)))],
  ['int64', 'i64', Float64Array.from(series(ROWS, () => within(2 ** 52)))],
  ['float64', 'i32', Float64Array.from(series(ROWS, (n) => within(1000) / (n === ROWS - 2 ? 1000 : 1) + 0))],
  ['float64', 'f64', Float64Array.from(series(ROWS, (n) => (n === 5 ? 3e7 : n === ROWS - 2 ? 0.25 : 1)))],
  ['float64', 'f64', Float64Array.from(series(ROWS, (n) => (n % 100 ? random() : NaN)))],
  ['float32', 'f32', Float32Array.from(series(ROWS, random))],
])('%s in %s lanes', (name, lane, numbers) => {
  const type = parseType(name);
  // The second block is all null.
  const someNull = Uint8Array.from(series(ROWS, (n) => Number(n % 7 !== 3 && n >> 14 !== 1)));

  test.each([
    ['outside the arena', numbers, undefined],
    ['in the arena, with nulls', copyOf(scope, numbers), someNull],
  ])('has its values and zones, from %s', (_, given, validity) => {
    const column = columnFromNumbers(scope, type, given, validity);
    const values = Array.from(numbers as Iterable<number>, (number, row) =>
      validity?.[row] === 0 ? null : type.kind === 'float' ? number : BigInt(number),
    );
    expect(column.encoding.lane).toBe(lane);
    expectSameValues(readValues(arena, type, column, ROWS), values);

    const stored = Array.from(dataOf(arena, column, ROWS) as Iterable<number>, Number);
    const zones = series(blockCount(ROWS), (block) => {
      const rows = stored.slice(block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS);
      const present = rows.filter((number, n) => validity?.[block * BLOCK_ROWS + n] !== 0 && !Number.isNaN(number));
      return [Math.min(...present), Math.max(...present), rows.length - present.length];
    });
    expect([...arena.view(Float64Array, column.zones, zones.length * 3)]).toEqual(zones.flat());
  });
});

test('equal texts get one code, whatever their length and however many there are', () => {
  const textOf = (n: number) => `${'é'.repeat(n % 23)}${n}`.slice(0, n % 50);
  const values = series(70_000, (n) => (n % 11 === 0 ? null : textOf(Math.floor(random() * 60_000))));
  const column = columnFromValues(scope, parseType('string'), values);
  expect(column.dictionary?.size).toBe(new Set(values).size - 1);
  expectSameValues(readValues(arena, parseType('string'), column, values.length), values);
});

test('a column keeps only the entries that its rows pick', () => {
  const entries = new EntriesBuilder();
  for (const text of ['b', 'unused', 'a', 'b', 'null']) {
    entries.writeText(text);
    entries.endEntry();
  }
  const column = columnFromCodes(scope, entries.finish(), Uint8Array.of(3, 2, 4, 0), Uint8Array.of(1, 1, 0, 1));
  expect([column.dictionary?.size, readValues(arena, parseType('string'), column, 4)]).toEqual([
    2,
    ['b', 'a', null, 'b'],
  ]);
});

test('a copy is exact at every alignment, and touches nothing beside its target', () => {
  const bytes = Buffer.from(series(140_000, () => random() * 256));
  for (const source of [bytes, copyOf(scope, bytes)]) {
    for (let shift = 0; shift < 9; shift++) {
      const room = scope.array(Uint8Array, 140_032).fill(7);
      const length = 139_990 + shift;
      copyInto(arena, room.subarray(shift, shift + length), source.subarray(1, 1 + length));
      const expected = Buffer.alloc(room.length, 7).fill(bytes.subarray(1, 1 + length), shift, shift + length);
      expect(expected.equals(room)).toBe(true);
    }
  }
});
