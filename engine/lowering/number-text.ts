import { appendSign, appendUnsigned, MAX_NUMBER_BYTES } from '../formats/output/digits.ts';
import { forEach, forRange, when } from '../kernels/control.ts';
import { choose, type Scalar, scalar, variable } from '../kernels/scalar.ts';
import { byteAt } from '../kernels/spans.ts';
import { type ValueCall, valueRoutine } from '../kernels/value-routine.ts';

// Casts between text and numbers, for plain digits. `converter` has every other spelling, and the errors.

const [MINUS, POINT, ZERO] = Array.from('-.0', (symbol) => symbol.charCodeAt(0));

/** So many digits fit an int64, and a float64 exactly. */
const INT64_DIGITS = 18;
const FLOAT64_DIGITS = 15;

interface Digits {
  readonly isNegative: Scalar;
  /** All the digits as one int64, how many there are, and how many of them follow the point. */
  readonly magnitude: Scalar;
  readonly count: Scalar;
  readonly scale: Scalar;
}

/** Reads text such as `-12.50`, and defers any other. */
function readDigits(call: ValueCall): Digits {
  const { start, end } = call.bytes(0);
  const isNegative = byteAt(start).equals(MINUS);
  const [magnitude, count, afterPoint] = [variable(0n), variable(0), variable(0)];
  forRange(start.plus(isNegative), end, 1, (at, { next }) => {
    const digit = byteAt(at).minus(ZERO);
    when(digit.above(9, 'unsigned'), () => {
      call.deferIf(digit.differs(POINT - ZERO).or(afterPoint));
      afterPoint.set(at.plus(1));
      next();
    });
    magnitude.set(magnitude.times(10).plus(digit.to('i64')));
    count.advance();
  });
  call.deferIf(count.isZero());
  return { isNegative, magnitude, count, scale: choose(afterPoint, end.minus(afterPoint), 0) };
}

function timesPowerOfTen(number: Scalar, exponent: Scalar): Scalar {
  const product = variable(number);
  forEach(exponent, () => product.set(product.times(10)));
  return product;
}

/** An integer or decimal. After the text come the type's scale, its least value and its greatest. */
export const READ_EXACT = valueRoutine({ name: 'read exact', mayGiveNull: true }, (call) => {
  const { isNegative, magnitude, count, scale } = readDigits(call);
  const zeros = call.count(1).minus(scale);
  call.deferIf(zeros.below(0).or(count.plus(zeros).above(INT64_DIGITS)));
  const number = timesPowerOfTen(magnitude.times(choose(isNegative, -1n, 1n)), zeros);
  call.deferIf(number.below(call.integer(2)).or(number.above(call.integer(3))));
  call.giveNumber(number);
});

/** The digits and the power of ten are both exact as floats, so their quotient is rounded once. */
export const READ_FLOAT = valueRoutine({ name: 'read float', mayGiveNull: true }, (call) => {
  const { isNegative, magnitude, count, scale } = readDigits(call);
  call.deferIf(count.above(FLOAT64_DIGITS));
  const power = timesPowerOfTen(choose(isNegative, -1n, 1n), scale);
  call.giveNumber(magnitude.to('f64').over(power.to('f64')));
});

export const WRITE_INTEGER = valueRoutine({ name: 'write integer' }, (call) => {
  const number = call.integer(0);
  const cursor = call.reserve(scalar('i32', MAX_NUMBER_BYTES));
  appendSign(cursor, number.below(0));
  appendUnsigned(cursor, choose(number.below(0), number.times(-1), number));
  call.giveWritten();
});
