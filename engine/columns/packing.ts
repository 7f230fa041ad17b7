import { forRange, returnWith, when } from '../kernels/control.ts';
import { routine } from '../kernels/routine.ts';
import { scalar } from '../kernels/scalar.ts';
import { splat } from '../kernels/vector.ts';
import { BLOCK_ROWS } from './column.ts';
import { asInt32s, loadStep, type NumberBlocks, presenceMasks, STEP_ROWS, storeStep } from './number-blocks.ts';
import type { Scope } from './scope.ts';

/** The most decimal places of a float that is stored as an integer. */
export const MAX_PACKED_SCALE = 6;

/** Packed floats fit an int32 lane. */
const PACKED_LIMIT = 2 ** 31 - 2;

/** A float as an integer, with the fewest decimal places at which it comes back exactly, if there are such. */
export function packFloat(float: number): { whole: number; scale: number } | undefined {
  for (let scale = 0; scale <= MAX_PACKED_SCALE; scale++) {
    const whole = Math.round(float * 10 ** scale) + 0;
    if (Object.is(whole / 10 ** scale, float) && Math.abs(whole) < PACKED_LIMIT) return { whole, scale };
  }
  return undefined;
}

/** The same for all the floats present, with one scale. */
export function packFloats(scratch: Scope, floats: NumberBlocks): { wholes: Int32Array; scale: number } | undefined {
  const wholes = scratch.array(Int32Array, floats.rows);
  const run = packBlock(scratch.arena);
  // Each scale starts with the block that refused the one before, so that most blocks are packed only once or twice.
  for (let scale = 0, index = 0; scale <= MAX_PACKED_SCALE; scale++) {
    let done = 0;
    for (; done < floats.count; done++, index = (index + 1) % floats.count) {
      const packed = wholes.byteOffset + index * BLOCK_ROWS * wholes.BYTES_PER_ELEMENT;
      if (!run({ ...floats.at(index), packed, power: 10 ** scale, limit: PACKED_LIMIT })) break;
    }
    if (done === floats.count) return { wholes, scale };
  }
  scratch.free(wholes.byteOffset);
  return undefined;
}

/** Tells whether every float present came back with the same bits. */
const packBlock = routine({
  name: 'packFloats',
  params: { numbers: 'i32', validity: 'i32', count: 'i32', packed: 'i32', power: 'f64', limit: 'f64' },
  result: 'i32',
  write({ numbers, validity, count, packed, power, limit }) {
    const [powers, limits] = [splat('f64', power), splat('f64', limit)];
    const masksAt = presenceMasks('f64', validity, count);
    forRange(0, count, STEP_ROWS, (row) => {
      const [floats, masks] = [loadStep('f64', numbers, row), masksAt(row)];
      // Adding zero turns -0 into 0, as an integer would.
      const wholes = floats.map((float) => float.apply('mul', powers).apply('nearest').apply('add', 0));
      const faults = wholes.map((whole, n) => {
        const isSame = whole.apply('div', powers).as('i64').apply('eq', floats[n]);
        return masks[n].bitwise('andnot', isSame.bitwise('and', whole.apply('abs').apply('lt', limits)));
      });
      when(faults.reduce((a, b) => a.bitwise('or', b)).anyTrue(), () => returnWith(scalar('i32', 0)));
      storeStep(packed, row, asInt32s(wholes));
    });
    return scalar('i32', 1);
  },
});

/** The nearest float to each int64, read as pairs of words since bigints are slow. */
export function int64sToFloats(int64s: BigInt64Array): Float64Array {
  const words = new Int32Array(int64s.buffer, int64s.byteOffset, int64s.length * 2);
  const floats = new Float64Array(int64s.length);
  for (let row = 0; row < floats.length; row++) floats[row] = words[2 * row + 1] * 2 ** 32 + (words[2 * row] >>> 0);
  return floats;
}
