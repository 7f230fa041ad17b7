import { BodkinError, type Place } from '../../../errors.ts';
import { type Literal, literal } from '../../../plan/expression.ts';
import { type DataType, limitsOf } from '../../../types/data-type.ts';
import { powerOfTen, readDigits, roundDiv } from '../../../types/exact.ts';
import { quoted } from '../../../types/quoted.ts';
import { refusal } from '../syntax.ts';
import { call, constant, isCall, rewritten, type Term } from '../term.ts';

export const INTERVAL: DataType = { kind: 'duration', unit: 'us' };
export const LOCAL_TIMESTAMP: DataType = { kind: 'timestamp', unit: 'us' };
export const MICROS_PER_DAY = 86_400_000_000n;
export const DAY: Literal = literal(INTERVAL, MICROS_PER_DAY);

type Unit = readonly [names: RegExp, of: 'months' | 'micros', size: bigint];

const UNITS: readonly Unit[] = [
  [/^decades?$/, 'months', 120n],
  [/^(y|yrs?|years?)$/, 'months', 12n],
  [/^(mons?|months?)$/, 'months', 1n],
  [/^(w|weeks?)$/, 'micros', 7n * MICROS_PER_DAY],
  [/^(d|days?)$/, 'micros', MICROS_PER_DAY],
  [/^(h|hrs?|hours?)$/, 'micros', 3_600_000_000n],
  [/^(m|mins?|minutes?)$/, 'micros', 60_000_000n],
  [/^(s|secs?|seconds?)$/, 'micros', 1_000_000n],
  [/^(ms|msecs?|milliseconds?)$/, 'micros', 1000n],
  [/^(us|usecs?|microseconds?)$/, 'micros', 1n],
];

const LONGEST_INTERVAL = 200;
const AMOUNT = /\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+))\s*([a-z]+)\s*/gy;

/** An interval from its text. `unit` is that of a number alone, as in `INTERVAL '3' MONTH`. */
export function readInterval({ value, param }: Literal, unit: string | undefined, place: Place): Term {
  const text = String(value);
  const invalid = new BodkinError(
    'invalid_value',
    `${quoted(text)} is no interval. Write one such as '1 day 2 hours'.`,
    place,
  );
  if (text.length > LONGEST_INTERVAL) throw invalid;
  const isNumber = /^\s*[-+]?[\d.]+\s*$/.test(text);
  if (unit && !isNumber) throw refusal('A unit after an interval that is not just a number', place);
  const lower = text.trim().toLowerCase();
  const sign = lower.endsWith(' ago') ? -1n : 1n;
  const words = isNumber ? `${lower} ${unit ?? 's'}` : inWords(lower.replace(/ ago$/, ''));
  const total = { months: 0n, micros: 0n };
  let read = 0;
  for (const [whole, amount, name] of words.matchAll(AMOUNT)) {
    const [, of, size] = UNITS.find(([names]) => names.test(name)) ?? [];
    const digits = readDigits(amount.replace('+', ''));
    if (!of || !size || !digits) throw invalid;
    const [scaled, divisor] = [sign * digits.unscaled * size, powerOfTen(digits.scale)];
    if (of === 'months' && scaled % divisor !== 0n) throw refusal('A fraction of a month', place);
    total[of] += roundDiv(scaled, divisor);
    read += whole.length;
  }
  const [least, greatest] = limitsOf(INTERVAL);
  if (
    read === 0 ||
    read < words.length ||
    total.micros < least ||
    total.micros > greatest ||
    Math.abs(Number(total.months)) > 2 ** 31
  )
    throw invalid;
  const rest = constant({ ...literal(INTERVAL, total.micros), param }, place);
  if (total.months === 0n) return rest;
  return monthsOf([constant(Number(total.months)), ...(total.micros === 0n ? [] : [rest])], place);
}

/** Writes out the units of `01:30:00` and of ISO 8601's `P1MT30M`. */
function inWords(text: string): string {
  const iso = /^p([^t]*)(?:t(.+))?$/.exec(text);
  if (iso) return iso[1].replace('m', 'mon') + (iso[2] ?? '');
  return text.replace(
    /([-+]?)(\d+):([0-5]?\d)(?::([0-5]?\d(?:\.\d+)?))?$/,
    (_, sign, h, m, s = '0') => `${sign}${h}h ${sign}${m}m ${sign}${s}s`,
  );
}

/** Months have no fixed length, so they are no value. Adding them to a time takes this term apart. */
function monthsOf(monthsAndRest: readonly Term[], place: Place): Term {
  const refuse = (): never => {
    throw refusal('An interval of months or years by itself', place, 'Add it to a date or timestamp.');
  };
  return rewritten('interval of months', refuse, monthsAndRest, place);
}

export function isMonths(term: Term): boolean {
  return isCall(term, 'interval of months');
}

export function scaledMonths(months: Term, factor: Term, place: Place): Term {
  return monthsOf(
    months.args.map((part) => call('multiply', [part, factor], place)),
    place,
  );
}
