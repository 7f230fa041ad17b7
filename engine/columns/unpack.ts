import { forEach, forEachUnrolled, forRange, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { combinations, routine } from '../kernels/routine.ts';
import { choose } from '../kernels/scalar.ts';
import { scalarTypeOf } from '../kernels/vector.ts';
import type { Address } from './arena.ts';
import type { Column } from './column.ts';
import { FLOAT_LANES, INT_LANES, LANE_BYTES, LANES, type Lane } from './lane.ts';
import type { Scope } from './scope.ts';

const unpack = routine({
  name: 'unpack',
  params: { data: 'i32', validity: 'i32', rows: 'i32', power: 'f64', to: 'i32' },
  variants: [...combinations(INT_LANES, LANES), ...combinations(FLOAT_LANES, FLOAT_LANES)],
  write({ data, validity, rows, power, to }, from: Lane, lane: Lane) {
    const [type, divides] = [scalarTypeOf(lane), from.startsWith('i') && lane.startsWith('f')];
    forEachUnrolled(rows, 4, (row, steps) => {
      const [source, target] = [arrayAt(from, data).addressOf(row), arrayAt(lane, to).addressOf(row)];
      for (const step of steps) {
        const stored = arrayAt(from, source).get(step);
        arrayAt(lane, target).set(step, (divides ? stored.to('f64').over(power) : stored).to(type));
      }
    });
    when(validity, () =>
      forEach(rows, (row) =>
        arrayAt(lane, to).set(row, choose(arrayAt('u8', validity).get(row), arrayAt(lane, to).get(row), 0)),
      ),
    );
  },
});

/** A column's stored numbers in another lane, with 0 for null. A float lane gets packed floats unpacked. */
export function unpacked(scope: Scope, { encoding, data, validity }: Column, rows: number, lane: Lane): Address {
  const to = scope.allocate(rows * LANE_BYTES[lane]);
  const power = encoding.form === 'whole' ? 10 ** encoding.scale : 1;
  unpack(scope.arena, encoding.lane, lane)({ data, validity, rows, power, to });
  return to;
}

/** Spreads int64s to `width` bytes each, little-endian. */
export const extendSigns = routine({
  name: 'extendSigns',
  params: { numbers: 'i32', rows: 'i32', width: 'i32', to: 'i32' },
  write({ numbers, rows, width, to }) {
    forEach(rows, (row) => {
      const [number, start] = [arrayAt('i64', numbers).get(row), to.plus(row.times(width))];
      arrayAt('i64', start).set(0, number);
      forRange(8, width, 8, (at) => arrayAt('i64', start.plus(at)).set(0, number.shiftRight(63, 'signed')));
    });
  },
});
