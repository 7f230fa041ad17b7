import { describe, expect, test } from 'vitest';
import { Arena } from '../../engine/columns/arena.ts';
import { columnFromValues } from '../../engine/columns/build.ts';
import { dataOf } from '../../engine/columns/column.ts';
import { MAX_PACKED_SCALE } from '../../engine/columns/packing.ts';
import { readValues } from '../../engine/columns/read.ts';
import { Scope } from '../../engine/columns/scope.ts';
import { UNPACKING_MULTIPLIERS } from '../../engine/lowering/real.ts';
import { parseType } from '../../engine/types/parse-type.ts';
import { seeded } from '../support/dice.ts';
import { series } from '../support/series.ts';

const scope = new Scope(Arena.create(64 << 20));

describe('columns', () => {
  test.each([
    ['int64', [1n, null, -126n], 'i8'],
    ['int64', [127n], 'i16'],
    ['int64', [-(2n ** 63n), 2n ** 63n - 1n, null], 'i64'],
    ['uint64', [2n ** 64n - 1n, 0n], 'i8'],
    ['float64', [19.99, null, -0.05], 'i16'],
    ['float64', [0.1 + 0.2], 'f64'],
    ['float64', [1, -0], 'f64'],
    ['float64', [1, NaN, null], 'f64'],
    ['float32', [Math.fround(0.1)], 'f32'],
    ['bool', [true, null, false], 'i8'],
    ['string', ['\ufeffa', '', null, '😀', 'a\0'], 'i8'],
    ['list<string>', [['a\0', null], [], null], 'i8'],
  ])('%s %s comes back exactly from %s lanes', (name, values, lane) => {
    const type = parseType(name);
    const column = columnFromValues(scope, type, values);
    expect(column.encoding.lane).toBe(lane);
    expect(readValues(scope.arena, type, column, values.length)).toEqual(values);
  });

  test.each([
    ['string', ['', '\0', 'a', 'a\0', 'ab', 'abc', 'abcd', 'ｚ', '😀']],
    ['decimal(38,0)', [-(10n ** 37n), -1n, 0n, 2n ** 64n]],
    ['list<float64>', [[], [-Infinity], [-1.5], [-1.5, 0], [2], [null]]],
  ])('the codes of %s are in the order of the values', (name, sorted) => {
    const column = columnFromValues(scope, parseType(name), sorted.toReversed());
    expect([...dataOf(scope.arena, column, sorted.length)].reverse()).toEqual(sorted.map((_, code) => code));
  });

  test('two multiplications unpack a float as a division does', () => {
    const random = seeded(2);
    for (let scale = 1; scale <= MAX_PACKED_SCALE; scale++) {
      const multiplier = UNPACKING_MULTIPLIERS[scale];
      const reciprocal = 1 / (multiplier * 10 ** scale);
      const packed = series(200_000, (n) => (n < 100_000 ? n : Math.floor((random() - 0.5) * 2 ** 32)));
      expect(packed.filter((k) => k * multiplier * reciprocal !== k / 10 ** scale)).toEqual([]);
    }
  });

  test.each([5, 33, 5000])('%i entries with long shared parts and zero bytes are sorted', (length) => {
    const random = seeded(length);
    const part = () => ['', '\0', '\0\0\0\0\0', 'a', 'b', 'https://example.com/'][Math.floor(random() * 6)];
    const sorted = [...new Set(series(length, () => series(7, part).join('')))].sort();
    const column = columnFromValues(scope, parseType('string'), sorted.toReversed());
    expect([...dataOf(scope.arena, column, sorted.length)].reverse()).toEqual([...sorted.keys()]);
  });
});
