import { BodkinError } from '../../errors.ts';
import { type CivilDate, civilFromDays, dayOfYear, isoWeekOf, thursdayOf, weekdayOf } from '../../types/calendar.ts';
import type { Clock } from '../../types/clock.ts';
import { floorDiv } from '../../types/exact.ts';
import { quoted } from '../../types/quoted.ts';
import { writeOffset } from '../../types/zone.ts';

/** A timestamp as a local clock shows it. */
interface Reading extends CivilDate {
  readonly days: number;
  readonly secondOfDay: number;
  readonly nanos: number;
  readonly offset: number;
}

type Piece = (reading: Reading) => string;

/** A number, with the digits that it is padded to. */
type NumberField = readonly [width: number, (reading: Reading) => number];

const hourOf = (reading: Reading): number => Math.floor(reading.secondOfDay / 3600);

const NUMBERS: Readonly<Record<string, NumberField>> = {
  Y: [4, ({ year }) => year],
  y: [2, ({ year }) => Math.abs(year) % 100],
  q: [1, ({ month }) => Math.ceil(month / 3)],
  m: [2, ({ month }) => month],
  d: [2, ({ day }) => day],
  j: [3, ({ days }) => dayOfYear(days)],
  u: [1, ({ days }) => weekdayOf(days)],
  G: [4, ({ days }) => civilFromDays(thursdayOf(days)).year],
  V: [2, ({ days }) => isoWeekOf(days)],
  H: [2, hourOf],
  I: [2, (reading) => hourOf(reading) % 12 || 12],
  M: [2, ({ secondOfDay }) => Math.floor(secondOfDay / 60) % 60],
  S: [2, ({ secondOfDay }) => secondOfDay % 60],
  g: [3, ({ nanos }) => Math.floor(nanos / 1e6)],
  f: [6, ({ nanos }) => Math.floor(nanos / 1e3)],
  n: [9, ({ nanos }) => nanos],
};

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const WEEKDAYS = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');

const WORDS: Readonly<Record<string, Piece>> = {
  B: ({ month }) => MONTHS[month - 1],
  b: ({ month }) => MONTHS[month - 1].slice(0, 3),
  A: ({ days }) => WEEKDAYS[weekdayOf(days) - 1],
  a: ({ days }) => WEEKDAYS[weekdayOf(days) - 1].slice(0, 3),
  p: (reading) => (hourOf(reading) < 12 ? 'AM' : 'PM'),
  z: ({ offset }) => writeOffset(Math.round(offset / 60) * 60),
  '%': () => '%',
};

const SHORTHANDS: Readonly<Record<string, string>> = { '%F': '%Y-%m-%d', '%T': '%H:%M:%S' };

const LONGEST_PATTERN = 1000;

export const PATTERN_CODES: string =
  '`%Y` year, `%y` its last two digits, `%q` quarter, `%m` month, `%B` and `%b` its English name, `%d` day, ' +
  '`%j` day of the year, `%A` and `%a` weekday, `%u` its number, `%G` and `%V` ISO year and week, `%H` hour, `%I` and ' +
  '`%p` hour with AM or PM, `%M` minute, `%S` second, `%g`, `%f` and `%n` its 3, 6 and 9 decimals, `%z` offset, ' +
  '`%F` date, `%T` time and `%%`. A minus, as in `%-d`, drops leading zeros.';

function piecesOf(pattern: string): Piece[] {
  const refusal = (fault: string): BodkinError =>
    new BodkinError('invalid_formula', `The pattern ${quoted(pattern)} ${fault}. The codes are ${PATTERN_CODES}`);
  if (pattern.length > LONGEST_PATTERN) throw refusal(`has more than ${LONGEST_PATTERN} characters`);
  if (!pattern.includes('%')) throw refusal("has no codes; write one such as '%Y-%m-%d'");
  return pattern.split(/(%-?.?)/su).flatMap((token, n): Piece | Piece[] => {
    if (n % 2 === 0) return token === '' ? [] : () => token;
    if (token in SHORTHANDS) return piecesOf(SHORTHANDS[token]);
    const code = token.replace(/^%-?/, '');
    if (code in WORDS) return WORDS[code];
    if (!(code in NUMBERS)) throw refusal(`has the unknown code ${token}`);
    const [width, numberOf] = NUMBERS[code];
    const digits = token[1] === '-' ? 1 : width;
    return (reading) => {
      const number = numberOf(reading);
      return (number < 0 ? '-' : '') + String(Math.abs(number)).padStart(digits, '0');
    };
  });
}

/** Whether the text of a pattern is the same all day. */
export function showsOnlyDate(pattern: string): boolean {
  return [...pattern.matchAll(/%-?(.)/gsu)].every(([, code]) => 'YyqmdjuGVBbAaF%'.includes(code));
}

/** Writes timestamps by a pattern with the codes of C's `strftime`. */
export function patternFormatter(pattern: string, clock: Clock): (ticks: bigint) => string {
  const pieces = piecesOf(pattern);
  const perSecond = Number(clock.perSecond);
  return (ticks) => {
    const local = clock.readingAt(ticks);
    const wholeDays = floorDiv(local, clock.perDay);
    const tickOfDay = Number(local - wholeDays * clock.perDay);
    const days = Number(wholeDays);
    const { year, month, day } = civilFromDays(days);
    const secondOfDay = Math.floor(tickOfDay / perSecond);
    const nanos = (tickOfDay - secondOfDay * perSecond) * (1e9 / perSecond);
    const reading = { year, month, day, days, secondOfDay, nanos, offset: Number(local - ticks) / perSecond };
    let text = '';
    for (const piece of pieces) text += piece(reading);
    return text;
  };
}
