import type { Address } from '../../columns/arena.ts';
import { copyOf } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { block, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { choose, type Scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { ASCII } from '../text/ascii.ts';
import { appendSign, eightDigits, lastZeros, MAX_NUMBER_BYTES, splitGroup, ZEROS } from './digits.ts';
import { appendWord, CELL_PARAMS, type CellParams, eachCell, wordOf } from './rows.ts';

// Writes what `String` would for a float, several times faster. It scales the float exactly to 17 digits, and takes the
// roundest number that is nearer to it than to its neighbours.

const DIGITS = 17;
const [LEAST, GREATEST] = [1e-5, 1e15];
const POWERS = Float64Array.from({ length: 23 }, (_, n) => Number(`1e${n}`));
const [MANTISSA_BITS, EXPONENT_BIAS] = [52, 1023];
/** Multiplying by this parts a float into two halves whose products are exact (Dekker). */
const SPLITTER = 2 ** 27 + 1;
const DOUBT = 1e-6;

/** What rounding took from the product of two floats. */
function productError(a: Scalar, b: Scalar, product: Scalar): Scalar {
  const [[aHigh, aLow], [bHigh, bLow]] = [a, b].map((factor) => {
    const high = factor.times(SPLITTER).minus(factor.times(SPLITTER).minus(factor));
    return [high, factor.minus(high)];
  });
  return aHigh.times(bHigh).minus(product).plus(aHigh.times(bLow)).plus(aLow.times(bHigh)).plus(aLow.times(bLow));
}

/** The digits as an int64, and how many of them stand before the point. */
function shortestDigits(size: Scalar, powers: Scalar, giveUp: (condition: Scalar) => void): [Scalar, Scalar] {
  const powerFor = (places: Scalar): Scalar => arrayAt('f64', powers).get(places.times(-1).plus(DIGITS));
  const exponent = size.reinterpret().shiftRight(MANTISSA_BITS);
  // 1233 / 4096 is the logarithm of 2.
  const guess = exponent.to('i32').minus(EXPONENT_BIAS).times(1233).shiftRight(12, 'signed').plus(1);
  const places = guess.plus(size.times(powerFor(guess)).atLeast(10 ** DIGITS));
  const power = powerFor(places);
  const product = size.times(power);
  const hundreds = product.to('i64').over(100, 'unsigned').times(100);
  const rest = product
    .to('i64')
    .minus(hundreds)
    .to('f64')
    .plus(productError(size, power, product));
  const halfGap = exponent.minus(MANTISSA_BITS + 1).shiftLeft(MANTISSA_BITS);
  const reach = halfGap.reinterpret().times(power);

  const [ones, ...rounder] = [1, 10, 100].map((step) => {
    const rounded = rest
      .times(1 / step)
      .apply('nearest')
      .times(step);
    return { rounded, distance: rounded.minus(rest).apply('abs'), limit: reach.min(step / 2) };
  });
  const best = rounder.reduce((finer, own) => {
    const isNear = own.distance.atMost(reach.plus(DOUBT));
    const pick = (part: keyof typeof own): Scalar => choose(isNear, own[part], finer[part]);
    return { rounded: pick('rounded'), distance: pick('distance'), limit: pick('limit') };
  }, ones);
  const digits = hundreds.plus(best.rounded.to('i64'));
  giveUp(best.distance.above(best.limit.minus(DOUBT)));
  giveUp(digits.minus(10n ** 16n).atLeast(9n * 10n ** 16n, 'unsigned'));
  return [digits, places];
}

function appendDigits(at: Variable, number: Scalar, places: Scalar): void {
  const [upper, last] = splitGroup(number);
  const [first, middle] = splitGroup(upper);
  const groups = [middle, last].map(eightDigits);
  const zeros = choose(last.isZero(), lastZeros(groups[0]).plus(8), lastZeros(groups[1]));
  const length = zeros.times(-1).plus(DIGITS);
  const hasWhole = places.above(0);
  appendWord(at, wordOf('0.000000'), choose(hasWhole, 0, places.times(-1).plus(2)));
  arrayAt('u8', at).set(0, first.plus(ASCII.ZERO));
  for (const [n, group] of groups.entries()) arrayAt('i64', at.plus(1)).set(n, group.or(ZEROS));
  when(hasWhole, () => {
    const point = arrayAt('u8', at.plus(places));
    point.setVector(1, point.getVector());
    point.set(0, ASCII.POINT);
  });
  at.advance(choose(length.above(places), length.plus(hasWhole), places));
}

/** It lists at `left` the rows whose floats are very small, very large or too close to call, and gives their count. */
const writeUsualFloats = routine({
  name: 'writeUsualFloats',
  params: { ...CELL_PARAMS, floats: 'i32', powers: 'i32', left: 'i32' },
  result: 'i32',
  write(params) {
    const count = variable(0);
    eachCell(params, (row, at) =>
      block((done) => {
        const float = arrayAt('f64', params.floats).get(row);
        const [size, isNegative] = [float.apply('abs'), float.reinterpret().below(0)];
        block((giveUp) => {
          when(size.equals(0), () => {
            appendSign(at, isNegative);
            appendWord(at, ASCII.ZERO, 1);
            done();
          });
          giveUp(size.atLeast(LEAST).and(size.below(GREATEST)).isZero());
          const [digits, places] = shortestDigits(size, params.powers, giveUp);
          appendSign(at, isNegative);
          appendDigits(at, digits, places);
          done();
        });
        arrayAt('i32', params.left).set(count, row);
        count.advance();
      }),
    );
    return count;
  },
});

/** `format` spells the unusual ones, in ASCII. */
export function writeFloatCells(
  scratch: Scope,
  params: CellParams,
  floats: Address,
  format: (float: number) => string,
): void {
  const { arena } = scratch;
  const left = scratch.array(Int32Array, params.rows);
  const powers = copyOf(scratch, POWERS).byteOffset;
  const count = writeUsualFloats(arena)({ floats, powers, left: left.byteOffset, ...params });
  if (count === 0) return;
  const [values, cursors] = [
    arena.view(Float64Array, floats, params.rows),
    arena.view(Uint32Array, params.cursors, params.rows),
  ];
  const bytes = arena.view(Uint8Array, 0, cursors[params.rows - 1] + MAX_NUMBER_BYTES);
  for (const row of left.subarray(0, count)) {
    const text = format(values[row]);
    for (let n = 0; n < text.length; n++) bytes[cursors[row]++] = text.charCodeAt(n);
  }
}
