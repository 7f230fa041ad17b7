import type { Address } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { choose, type Scalar, type Variable } from '../../kernels/scalar.ts';
import { DAYS_PER_ERA, daysFromCivil, SECONDS_PER_DAY } from '../../types/calendar.ts';
import { UNIT_DIGITS } from '../../types/clock.ts';
import type { TypeOf } from '../../types/data-type.ts';
import { zoneNamed } from '../../types/zone.ts';
import { ASCII } from '../text/ascii.ts';
import { appendFraction, eightDigits, SCALE_PARAMS, scaleParams } from './digits.ts';
import { appendWord, CELL_PARAMS, type CellParams, eachCell, wordOf } from './rows.ts';

/** With its quotes. */
export const MAX_TIME_BYTES = 37;

/** The days whose year has four digits in every zone. Only those are written here. */
export const FIRST_DAY = BigInt(daysFromCivil(0, 1, 3));
export const LAST_DAY = BigInt(daysFromCivil(9999, 12, 29));

/** Days are counted from the 1st of March of this year, so that none is negative and a leap day ends its year. */
const BASE_YEAR = -400;
const BASE_DAY = daysFromCivil(BASE_YEAR, 3, 1);
const DAYS_PER_FOUR_YEARS = 1461;

/** Writes `pattern`, where each `00` takes the next two of the eight digits that `number` ends with. */
function appendPairs(at: Variable, pattern: string, number: Scalar): void {
  const places = [...pattern.matchAll(/00/g)].map(({ index }) => index);
  const digits = eightDigits(number).shiftRight(64 - 16 * places.length);
  for (let start = 0; start < pattern.length; start += 8) {
    const part = pattern.slice(start, start + 8);
    const pairs = places.flatMap((place, pair) => {
      if (place < start || place >= start + 8) return [];
      const two = digits.shiftRight(16 * pair).and(0xffff);
      return two.shiftLeft(8 * (place - start));
    });
    appendWord(at, pairs.reduce((word, pair) => word.or(pair)).or(wordOf(part)), part.length);
  }
}

function divided(number: Scalar, divisor: number): [quotient: Scalar, rest: Scalar] {
  const quotient = number.over(divisor, 'unsigned');
  return [quotient, number.minus(quotient.times(divisor))];
}

/** Counting in quarters of a day makes the centuries, and the years within one, equally long. */
function appendDate(at: Variable, daysFromBase: Scalar): void {
  const [century, inCentury] = divided(daysFromBase.times(4).plus(3), DAYS_PER_ERA);
  const [yearOfCentury, inYear] = divided(inCentury.or(3), DAYS_PER_FOUR_YEARS);
  const [monthsFromMarch, inMonth] = divided(inYear.shiftRight(2).times(5).plus(2), 153);
  const isNextYear = monthsFromMarch.atLeast(10);
  const year = century.times(100).plus(yearOfCentury).plus(isNextYear).plus(BASE_YEAR);
  const month = monthsFromMarch.plus(choose(isNextYear, -9, 3));
  appendPairs(at, '0000-00-00', year.times(100).plus(month).times(100).plus(inMonth.over(5, 'unsigned')).plus(1));
}

/** Seconds as `HHMMSS`, or minutes as `HHMM`. */
function clockDigits(count: Scalar, sixties: number): Scalar {
  if (sixties === 0) return count;
  const [larger, own] = divided(count, 60);
  return clockDigits(larger, sixties - 1)
    .times(100)
    .plus(own);
}

function wholeSeconds(ticks: Scalar, perSecond: Scalar): Scalar {
  const quotient = ticks.over(perSecond);
  return quotient.minus(quotient.times(perSecond).above(ticks).to('i64'));
}

export const writeDateCells = routine({
  name: 'writeDateCells',
  params: { ...CELL_PARAMS, days: 'i32' },
  write: (params) =>
    eachCell(params, (row, at) => appendDate(at, arrayAt('i32', params.days).get(row).minus(BASE_DAY))),
});

const writeLocalTimes = routine({
  name: 'writeLocalTimes',
  params: { ...CELL_PARAMS, ...SCALE_PARAMS, ticks: 'i32', offsets: 'i32', showsOffset: 'i32' },
  write(params) {
    eachCell(params, (row, at) => {
      const [ticks, offset] = [arrayAt('i64', params.ticks).get(row), arrayAt('i16', params.offsets).get(row)];
      const seconds = wholeSeconds(ticks, params.power);
      const local = seconds.plus(offset.times(60).to('i64')).minus(BASE_DAY * SECONDS_PER_DAY);
      const [day, second] = divided(local, SECONDS_PER_DAY).map((part) => part.to('i32'));
      appendDate(at, day);
      appendWord(at, ASCII.LETTER_T, 1);
      appendPairs(at, '00:00:00', clockDigits(second, 2));
      when(params.scale, () =>
        appendFraction(at, ticks.minus(seconds.times(params.power)).times(params.padding), params.scale),
      );
      when(
        offset,
        () => {
          appendWord(at, choose(offset.below(0), wordOf('-'), wordOf('+')), 1);
          appendPairs(at, '00:00', clockDigits(offset.max(offset.times(-1)), 1));
        },
        () => appendWord(at, ASCII.LETTER_Z, params.showsOffset),
      );
    });
  },
});

const listSeconds = routine({
  name: 'listSeconds',
  params: { ticks: 'i32', rows: 'i32', perSecond: 'i64', to: 'i32' },
  write: ({ ticks, rows, perSecond, to }) =>
    forEach(rows, (row) =>
      arrayAt('f64', to).set(row, wholeSeconds(arrayAt('i64', ticks).get(row), perSecond).to('f64')),
    ),
});

export function writeTimestampCells(
  scratch: Scope,
  params: CellParams,
  ticks: Address,
  type: TypeOf<'timestamp'>,
): void {
  const { arena } = scratch;
  const { rows } = params;
  const [zone, scale] = [zoneNamed(type.zone), scaleParams(UNIT_DIGITS[type.unit])];
  const minutes = scratch.array(Int16Array, rows).fill(Math.round((zone.fixed ?? 0) / 60));
  if (zone.fixed === undefined) {
    const seconds = scratch.array(Float64Array, rows);
    listSeconds(arena)({ ticks, rows, perSecond: scale.power, to: seconds.byteOffset });
    for (let row = 0; row < rows; row++) minutes[row] = Math.round(zone.offsetAt(seconds[row]) / 60);
  }
  const showsOffset = type.zone === undefined ? 0 : 1;
  writeLocalTimes(arena)({ ticks, offsets: minutes.byteOffset, showsOffset, ...scale, ...params });
}
