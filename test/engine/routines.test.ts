import { describe, expect, test } from 'vitest';
import { Arena } from '../../engine/columns/arena.ts';
import { LANE_ARRAY } from '../../engine/columns/lane.ts';
import { Scope } from '../../engine/columns/scope.ts';
import { compileOperatorKernels } from '../../engine/index.ts';
import { forEach, forRange, loopWhile, returnWith, when } from '../../engine/kernels/control.ts';
import { KernelInstances } from '../../engine/kernels/instances.ts';
import { arrayAt } from '../../engine/kernels/memory.ts';
import { combinations, routine } from '../../engine/kernels/routine.ts';
import { choose, scalar, variable } from '../../engine/kernels/scalar.ts';
import { splat, vectorVariable } from '../../engine/kernels/vector.ts';

const total = routine({
  name: 'test total',
  params: { data: 'i32', rows: 'i32' },
  result: 'f64',
  variants: combinations(['i8', 'i16', 'i32', 'f32', 'f64'], [false, true]),
  write({ data, rows }, lane, skipNegatives) {
    const sum = variable(scalar('f64', 0));
    forEach(rows, (row, { next }) => {
      const value = arrayAt(lane, data).get(row);
      if (skipNegatives) next(value.below(0));
      sum.advance(value.to('f64'));
    });
    return sum;
  },
});

const firstByte = routine({
  name: 'test first byte',
  params: { data: 'i32', length: 'i32', wanted: 'i32' },
  result: 'i32',
  write({ data, length, wanted }) {
    const needle = splat('i8', wanted);
    forRange(0, length, 16, (at) => {
      const hits = arrayAt('u8', data).getVector(at).apply('eq', needle);
      when(hits.anyTrue(), () => returnWith(at.plus(hits.bitmask().apply('ctz'))));
    });
    return scalar('i32', -1);
  },
});

const greatest = routine({
  name: 'test greatest',
  params: { data: 'i32', rows: 'i32' },
  result: 'f64',
  write({ data, rows }) {
    const best = vectorVariable(splat('f64', -Infinity));
    forRange(0, rows, 2, (row) => best.set(best.apply('pmax', arrayAt('f64', data).getVector(row))));
    return best.reduce((a, b) => a.max(b));
  },
});

const collatz = routine({
  name: 'test collatz',
  params: { value: 'i64', out: 'i32' },
  write({ value, out }) {
    const [steps, peak] = [variable(0), variable(value)];
    loopWhile(
      () => value.above(1),
      () => {
        value.set(choose(value.and(1).isZero(), value.shiftRight(1), value.times(3).plus(1)));
        peak.set(peak.max(value));
        steps.advance();
      },
    );
    arrayAt('i32', out).set(0, steps);
    arrayAt('i32', out).set(1, peak);
  },
});

describe.each(['on first use', 'ahead of time'])('routines compiled %s', (time) => {
  const arena = Arena.create(1 << 20);
  if (time === 'ahead of time') new KernelInstances(arena, new WebAssembly.Module(compileOperatorKernels()));
  function stored(type, values) {
    const array = new Scope(arena).array(type, values.length);
    array.set(values);
    return array;
  }

  test.each(['i8', 'i16', 'i32', 'f32', 'f64'])('read %s arrays', (lane) => {
    const data = stored(LANE_ARRAY[lane], [5, -100, 7, 9]).byteOffset;
    expect(total(arena, lane, false)({ data, rows: 3 })).toBe(-88);
    expect(total(arena, lane, true)({ data, rows: 4 })).toBe(21);
    expect(total(arena, lane, true)({ data, rows: 0 })).toBe(0);
  });

  test('work on vectors', () => {
    const data = stored(Uint8Array, new TextEncoder().encode('a needle in a haystack, at last.')).byteOffset;
    expect([44, 90].map((wanted) => firstByte(arena)({ data, length: 32, wanted }))).toEqual([22, -1]);
    expect(greatest(arena)({ data: stored(Float64Array, [-3, -1.5, -9, -2]).byteOffset, rows: 4 })).toBe(-1.5);
  });

  test('loop, and write', () => {
    const out = stored(Int32Array, [0, 0]);
    collatz(arena)({ value: 27n, out: out.byteOffset });
    expect([...out]).toEqual([111, 9232]);
  });
});
