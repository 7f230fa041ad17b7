import { when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { type Amount, choose, type Scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { powerOfTen } from '../../types/exact.ts';
import { ASCII } from '../text/ascii.ts';
import { appendWord, CELL_PARAMS, eachCell, wordOf } from './rows.ts';

/** The most that a number takes, with its quotes. */
export const MAX_NUMBER_BYTES = 27;

/** A fraction is written from its first sixteen digits. */
export const FRACTION_DIGITS = 16;

export const ZEROS = wordOf('00000000');
const GROUP = 100_000_000;

/** A number below 10^8 as eight digits from 0 to 9, a byte each and the first lowest. It is halved three times. */
export function eightDigits(number: Scalar): Scalar {
  const halved = (whole: Scalar, uppers: Scalar, power: number, bits: number): Scalar =>
    uppers.or(whole.minus(uppers.times(power)).shiftLeft(bits));
  const eight = number.to('i64', 'unsigned');
  const fours = halved(eight, eight.times(109_951_163).shiftRight(40), 10_000, 32);
  const twos = halved(fours, fours.times(10_486).shiftRight(20).and(0x7f_0000_007fn), 100, 16);
  return halved(twos, twos.times(103).shiftRight(10).and(0xf_000f_000f_000fn), 10, 8);
}

/** How many of eight digits are zeros at the end. */
export function lastZeros(digits: Scalar): Scalar {
  return digits.apply('clz').shiftRight(3).to('i32');
}

/** An unsigned int64's last eight digits as a number, and the number before them. */
export function splitGroup(number: Scalar): [upper: Scalar, lower: Scalar] {
  const upper = number.over(GROUP, 'unsigned');
  return [upper, number.minus(upper.times(GROUP))];
}

export function appendSign(at: Variable, isNegative: Scalar): void {
  appendWord(at, ASCII.MINUS, isNegative);
}

export function appendUnsigned(at: Variable, number: Scalar): void {
  const [head, middle, tail] = [variable(number), variable(-1n), variable(-1n)];
  const shed = (group: Variable, then?: () => void): void =>
    when(head.atLeast(GROUP, 'unsigned'), () => {
      const [upper, lower] = splitGroup(head);
      group.set(lower);
      head.set(upper);
      then?.();
    });
  shed(tail, () => shed(middle));
  const digits = eightDigits(head);
  const unusedBits = digits
    .or(1n << 56n)
    .apply('ctz')
    .and(-8);
  appendWord(at, digits.or(ZEROS).shiftRight(unusedBits), unusedBits.shiftRight(3).to('i32').times(-1).plus(8));
  for (const group of [middle, tail]) when(group.atLeast(0), () => appendWord(at, eightDigits(group).or(ZEROS), 8));
}

/**
 * A point and `scale` digits, or nothing if that is 0. `fraction` has eight digits, or sixteen for a scale past eight.
 * With `trim`, for a scale of at most eight, the last zeros are left out.
 */
export function appendFraction(at: Variable, fraction: Scalar, scale: Scalar, trim = false): void {
  const length = variable(scale);
  const write = (group: Amount, digits: Scalar): void => arrayAt('i64', at.plus(1)).set(group, digits.or(ZEROS));
  when(
    scale.above(8),
    () => splitGroup(fraction).forEach((group, n) => void write(n, eightDigits(group))),
    () => {
      const digits = eightDigits(fraction);
      write(0, digits);
      if (trim) length.set(lastZeros(digits).times(-1).plus(8));
    },
  );
  arrayAt('u8', at).set(0, ASCII.POINT);
  at.advance(length.plus(length.above(0)));
}

/** `10 ** scale`, and what pads a fraction of that scale for `appendFraction`. */
export function scaleParams(scale: number): { scale: number; power: bigint; padding: bigint } {
  return { scale, power: powerOfTen(scale), padding: powerOfTen((scale > 8 ? FRACTION_DIGITS : 8) - scale) };
}

export const SCALE_PARAMS = { scale: 'i32', power: 'i64', padding: 'i64' } as const;

/** Each int64 over `10 ** scale`. */
export const writeScaledCells = routine({
  name: 'writeScaledCells',
  params: { ...CELL_PARAMS, ...SCALE_PARAMS, numbers: 'i32' },
  variants: combinations(['whole', 'fixed', 'trimmed']),
  write(params, form) {
    eachCell(params, (row, at) => {
      const number = arrayAt('i64', params.numbers).get(row);
      appendSign(at, number.below(0));
      const size = choose(number.below(0), number.times(-1), number);
      const whole = form === 'whole' ? size : size.over(params.power, 'unsigned');
      appendUnsigned(at, whole);
      if (form === 'whole') return;
      appendFraction(at, size.minus(whole.times(params.power)).times(params.padding), params.scale, form === 'trimmed');
    });
  },
});

export const writeBoolCells = routine({
  name: 'writeBoolCells',
  params: { ...CELL_PARAMS, flags: 'i32' },
  write(params) {
    eachCell(params, (row, at) => {
      const flag = arrayAt('u8', params.flags).get(row);
      appendWord(at, choose(flag, wordOf('true'), wordOf('false')), choose(flag, 4, 5));
    });
  },
});
