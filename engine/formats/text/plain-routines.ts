import { block, forEach, loop, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { type Scalar, scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import { ASCII } from './ascii.ts';
import { POWERS_OF_TEN } from './long-float.ts';
import { digitsAt } from './marks.ts';
import { SAFE_DIGITS } from './number-spelling.ts';

const { LETTER_T, LETTER_Z, MINUS, POINT, SPACE, ZERO } = ASCII;
/** A float may have two digits more than are safe. */
const MOST_DIGITS = SAFE_DIGITS + 2;
const DATE_LENGTH = 10;
const SECONDS_LENGTH = 19;
/** Between these years a float64 counts microseconds exactly, and an int64 nanoseconds. */
const [FIRST_YEAR, LAST_YEAR] = [1700, 2200];

/** The words of a routine's findings. For dates, `SCALE` is 1 if any has a time. */
export const FOUND = { OTHERS: 0, SCALE: 1, WHOLE_DIGITS: 2, LONG_FLOATS: 3, HAS_OFFSET: 4, WORDS: 5 } as const;

const PARAMS = {
  text: 'i32',
  kinds: 'i32',
  starts: 'i32',
  ends: 'i32',
  rows: 'i32',
  powers: 'i32',
  numbers: 'i32',
  flags: 'i32',
  fractions: 'i32',
  tails: 'i32',
  found: 'i32',
} as const;
type Params = { readonly [Name in keyof typeof PARAMS]: Scalar };

interface Cell {
  readonly row: Scalar;
  readonly at: Variable;
  readonly end: Scalar;
  /** Leaves the cell to the general readers. */
  refuse(condition?: Scalar): void;
}

/** The outputs start as zeros. `read` gives a plain cell's number and fraction. */
function eachCell(params: Params, read: (cell: Cell) => [number: Scalar, fraction: Scalar]): void {
  const [others, scale] = [variable(0), variable(0)];
  forEach(params.rows, (row, { next }) => {
    next(arrayAt('u8', params.kinds).get(row).isZero());
    block((refuse) => {
      const [at, end] = [params.starts, params.ends].map((places) => params.text.plus(arrayAt('i32', places).get(row)));
      const [number, fraction] = read({ row, at: variable(at), end, refuse });
      arrayAt('f64', params.numbers).set(row, number);
      arrayAt('u8', params.fractions).set(row, fraction);
      arrayAt('u8', params.flags).set(row, 1);
      scale.set(scale.max(fraction));
      next();
    });
    others.advance();
  });
  arrayAt('i32', params.found).set(FOUND.OTHERS, others);
  arrayAt('i32', params.found).set(FOUND.SCALE, scale);
}

/** The number that a word's eight digits spell, by adding neighbours three times. */
function numberOf(digits: Scalar): Scalar {
  const pairs = digits.times(10 * 2 ** 8 + 1).shiftRight(8);
  const fours = pairs.and(0x00ff_00ff_00ff_00ffn).times(100 * 2 ** 16 + 1);
  const eights = fours.shiftRight(16).and(0x0000_ffff_0000_ffffn);
  return eights.times(10_000n * 2n ** 32n + 1n).shiftRight(32);
}

/** Passes at least one digit, and as many as follow, and appends them to `value`. Gives their count. */
function takeDigits({ at, end, refuse }: Cell, value: Variable, powers: Scalar): Scalar {
  const first = variable(at);
  const power = (exponent: Scalar): Scalar => arrayAt('f64', powers).get(exponent).to('i64');
  const run = (): { digits: Scalar; count: Scalar } => {
    const { digits, others } = digitsAt(at);
    // What follows a cell is hardly ever a digit, so this branch is well predicted.
    return { digits, count: others.apply('ctz').to('i32').shiftRight(3).min(end.minus(at)) };
  };
  loop(({ leave }) => {
    const { digits, count } = run();
    leave(count.isZero());
    when(value.differs(0), () => {
      refuse(value.atLeast(power(scalar('i32', MOST_DIGITS).minus(count))));
      value.set(value.times(power(count)));
    });
    value.advance(numberOf(digits.shiftLeft(count.times(-8))));
    at.advance(count);
    leave(count.below(8));
  });
  refuse(at.equals(first));
  return at.minus(first);
}

/** A long float is left unflagged, with its safe digits as its number, and the others plus their power as its tail. */
export const readNumbers = routine({
  name: 'readPlainNumbers',
  params: PARAMS,
  write(params) {
    const [wholeDigits, longFloats] = [variable(0), variable(0)];
    eachCell(params, (cell) => {
      const { row, at, end, refuse } = cell;
      refuse(end.minus(at).minus(1).atLeast(POWERS_OF_TEN.length, 'unsigned'));
      const isNegative = arrayAt('u8', at).get().equals(MINUS);
      at.advance(isNegative);
      const [value, fraction, startsWithZero] = [variable(0n), variable(0), arrayAt('u8', at).get().equals(ZERO)];
      const whole = takeDigits(cell, value, params.powers);
      refuse(startsWithZero.and(whole.above(1)));
      when(at.differs(end), () => {
        refuse(arrayAt('u8', at).get().differs(POINT));
        at.advance();
        fraction.set(takeDigits(cell, value, params.powers));
        refuse(at.differs(end));
      });
      const signed = (magnitude: Scalar): Scalar =>
        magnitude.reinterpret().or(isNegative.to('i64').shiftLeft(63)).reinterpret();

      when(value.atLeast(10n ** BigInt(SAFE_DIGITS)), () => {
        refuse(fraction.isZero());
        const isLongest = value.atLeast(10n ** BigInt(SAFE_DIGITS + 1));
        const shift = isLongest.times(90).plus(10).to('i64');
        const head = value.over(shift);
        arrayAt('f64', params.numbers).set(row, signed(head.to('f64')));
        arrayAt('u8', params.tails).set(row, value.minus(head.times(shift)).plus(shift));
        arrayAt('u8', params.fractions).set(row, fraction);
        longFloats.advance();
        refuse();
      });
      wholeDigits.set(wholeDigits.max(whole));
      const magnitude = variable(value.to('f64'));
      when(fraction, () => magnitude.set(magnitude.over(arrayAt('f64', params.powers).get(fraction))));
      return [signed(magnitude), fraction];
    });
    arrayAt('i32', params.found).set(FOUND.WHOLE_DIGITS, wholeDigits);
    arrayAt('i32', params.found).set(FOUND.LONG_FLOATS, longFloats);
  },
});

/** Checks eight bytes against a pattern with a 0 for each digit and a ? for any byte. Gives two digits by their place. */
function matchDigits(address: Scalar, pattern: string, refuse: Cell['refuse']): (place: number) => Scalar {
  const wordOf = (byteOf: (letter: string) => number): bigint =>
    [...pattern].reduceRight((word, letter) => (word << 8n) | BigInt(byteOf(letter)), 0n);
  const word = arrayAt('i64', address).get();
  const digits = word
    .xor(wordOf((letter) => letter.charCodeAt(0)))
    .and(wordOf((letter) => (letter === '?' ? 0 : 0xff)));
  const excess = digits.plus(wordOf((letter) => (letter === '0' ? 0x80 - 10 : 0x7f))).or(digits);
  refuse(excess.and(wordOf(() => 0x80)).differs(0));
  const pairs = digits.times(10).plus(digits.shiftRight(8));
  return (place) =>
    pairs
      .shiftRight(8 * place)
      .to('i32')
      .and(0xff);
}

/** Days since 1970, counting years from March so that a leap day comes last. The month may be 13. */
function daysOf(year: Scalar, month: Scalar, day: Scalar): Scalar {
  const isEarly = month.atMost(2);
  const [years, months] = [year.minus(isEarly), month.plus(isEarly.times(12)).minus(3)];
  const centuries = years.over(100, 'unsigned');
  const leapDays = years.shiftRight(2).minus(centuries).plus(centuries.shiftRight(2));
  return years.times(365).plus(leapDays).plus(months.times(153).plus(2).over(5, 'unsigned')).plus(day).minus(719_469);
}

/** Of `2024-03-01`, `2024-03-01T09:30:00` or `2024-03-01 09:30:00.123456Z`, as microseconds. */
export const readDates = routine({
  name: 'readPlainDates',
  params: PARAMS,
  write(params) {
    const hasOffset = variable(0);
    eachCell(params, (cell) => {
      const { at, end, refuse } = cell;
      const length = end.minus(at);
      refuse(length.below(DATE_LENGTH));
      const [start, rest] = [matchDigits(at, '0000-00-', refuse), matchDigits(at.plus(2), '??????00', refuse)];
      const [year, month, day] = [start(0).times(100).plus(start(2)), start(5), rest(6)];
      const outside = (value: Scalar, low: number, high: number): Scalar =>
        value.minus(low).above(high - low, 'unsigned');
      refuse(
        outside(year, FIRST_YEAR, LAST_YEAR)
          .or(outside(month, 1, 12))
          .or(day.isZero()),
      );
      const days = daysOf(year, month, day);
      when(day.above(28), () => refuse(days.atLeast(daysOf(year, month.plus(1), scalar('i32', 1)))));
      const micros = variable(days.to('i64').times(SECONDS_PER_DAY * 1e6));

      const hasTime = length.above(DATE_LENGTH);
      when(hasTime, () => {
        const isUtc = arrayAt('u8', end.minus(1)).get().equals(LETTER_Z);
        const between = arrayAt('u8', at).get(DATE_LENGTH);
        refuse(
          length
            .minus(isUtc)
            .below(SECONDS_LENGTH)
            .or(between.differs(LETTER_T).and(between.differs(SPACE))),
        );
        const clock = matchDigits(at.plus(DATE_LENGTH + 1), '00:00:00', refuse);
        const [hour, minute, second] = [clock(0), clock(3), clock(6)];
        refuse(hour.above(23).or(minute.above(59)).or(second.above(59)));
        micros.advance(hour.times(60).plus(minute).times(60).plus(second).to('i64').times(1e6));
        at.advance(SECONDS_LENGTH);
        const last = end.minus(isUtc);
        when(at.differs(last), () => {
          refuse(arrayAt('u8', at).get().differs(POINT));
          at.advance();
          const part = variable(0n);
          const decimals = takeDigits({ ...cell, end: last }, part, params.powers);
          refuse(at.differs(last).or(decimals.above(6)));
          micros.advance(part.times(arrayAt('f64', params.powers).get(scalar('i32', 6).minus(decimals)).to('i64')));
        });
        hasOffset.set(hasOffset.or(isUtc));
      });
      return [micros.to('f64'), hasTime];
    });
    arrayAt('i32', params.found).set(FOUND.HAS_OFFSET, hasOffset);
  },
});
