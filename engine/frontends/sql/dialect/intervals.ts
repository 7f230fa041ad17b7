import { BodkinError, type Place, placing } from '../../../errors.ts';
import { type Literal, literal } from '../../../plan/expression.ts';
import { decided } from '../../../templates/trace.ts';
import { type DataType, FLOAT64, INT64, limitsOf, STRING } from '../../../types/data-type.ts';
import { powerOfTen, readDigits, roundDiv } from '../../../types/exact.ts';
import { quoted } from '../../../types/quoted.ts';
import type { Rewrite } from '../../query.ts';
import { refusal } from '../syntax.ts';
import { call, constant, isCall, literalOf, rewritten, type Term } from '../term.ts';

export const INTERVAL: DataType = { kind: 'duration', unit: 'us' };
export const LOCAL_TIMESTAMP: DataType = { kind: 'timestamp', unit: 'us' };
export const MICROS_PER_DAY = 86_400_000_000n;
export const DAY: Literal = literal(INTERVAL, MICROS_PER_DAY);

/** What PostgreSQL counts a month as, where it compares intervals. */
const MONTH = 30n * MICROS_PER_DAY;

type Amounts = Record<'months' | 'micros', bigint>;
type Unit = readonly [names: RegExp, of: keyof Amounts, size: bigint];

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
const AMOUNT = /\s*(?:([-+])\s*)?(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)[\s,]*/gy;

/** Undefined for text that is no interval. A number alone is not one. */
function amountsIn(text: string): Amounts | undefined {
  if (text.length > LONGEST_INTERVAL) return undefined;
  const lower = text.trim().toLowerCase();
  const sign = lower.endsWith(' ago') ? -1n : 1n;
  const words = inWords(lower.replace(/^@| ago$/g, ''));
  const total = { months: 0n, micros: 0n };
  let read = 0;
  for (const [whole, ownSign, amount, name] of words.matchAll(AMOUNT)) {
    const [, of, size] = UNITS.find(([names]) => names.test(name)) ?? [];
    const digits = readDigits(amount);
    if (!of || !size || !digits) return undefined;
    const [scaled, divisor] = [(ownSign === '-' ? -sign : sign) * digits.unscaled * size, powerOfTen(digits.scale)];
    if (of === 'months' && scaled % divisor !== 0n) throw refusal('A fraction of a month');
    total[of] += roundDiv(scaled, divisor);
    read += whole.length;
  }
  const [least, greatest] = limitsOf(INTERVAL);
  const fits = [total.micros, total.months * MONTH + total.micros].every((each) => each >= least && each <= greatest);
  return read > 0 && read === words.length && fits ? total : undefined;
}

/** An interval from its text. `unit` is that of a number alone, as in `INTERVAL '3' MONTH`. */
export function readInterval({ value, param }: Literal, unit: string | undefined, place: Place): Term {
  const text = String(value);
  const isNumber = /^[-+]?[\d.]+$/.test(text.trim());
  if (unit && !isNumber) throw refusal('A unit after an interval that is not just a number', place);
  const total = placing(place, () => amountsIn(isNumber ? `${text} ${unit ?? 's'}` : text));
  if (!total) {
    throw new BodkinError('invalid_value', `${quoted(text)} is no interval. Write one such as '1 day 2 hours'.`, place);
  }
  const rest = constant({ ...literal(INTERVAL, total.micros), param }, place);
  if (total.months === 0n) return rest;
  return monthsOf([constant(Number(total.months)), ...(total.micros === 0n ? [] : [rest])], place);
}

/** Whether it is text that names its units, and so can be no number, date or time of day. */
export function spellsInterval(text: Literal): boolean {
  return (
    text.type.kind === 'string' &&
    decided([text], ([{ value }]) => typeof value === 'string' && /[a-z]/i.test(value) && !!amountsIn(value))
  );
}

/** For a place where text in quotes can only be meant as an interval, if it spells one. */
export function orInterval(term: Term): Term {
  return term.kind === 'constant' && spellsInterval(term.value)
    ? readInterval(term.value, undefined, term.place)
    : term;
}

/** `(n || ' days')::interval`, as a multiple of one such unit. */
export function countedUnits(text: Term, place: Place): Term | undefined {
  const [count, word] = text.args;
  if (!isCall(text, '||') || word.kind !== 'constant') return undefined;
  const name = String(word.value.value).trim().toLowerCase();
  if (!UNITS.some(([names]) => names.test(name))) return undefined;
  const unit = readInterval(literalOf(1), name, place);
  const type = isMonths(unit) ? INT64 : FLOAT64;
  const read: Rewrite = ([n], { cast }) => (n.type.kind === 'int' ? n : cast(cast(n, STRING), type));
  const factor = rewritten(`count as ${type.kind}`, read, [count], place);
  return isMonths(unit) ? scaledMonths(unit, factor, place) : call('multiply', [unit, factor], place);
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

/** Adds or subtracts two intervals, by the entry `name`, if one has months and the other is written out too. */
export function summedMonths(name: string, a: Term, b: Term, place: Place): Term | undefined {
  const isWritten = (term: Term): boolean => term.kind === 'constant' && term.value.type.kind === 'duration';
  if (!(isMonths(a) || isMonths(b)) || ![a, b].every((term) => isMonths(term) || isWritten(term))) return undefined;
  const [x, y] = [a, b].map((term) => (isMonths(term) ? term.args : [constant(0), term]));
  const zeros = [constant(0), constant(literal(INTERVAL, 0n))];
  return monthsOf(
    zeros.map((zero, n) => call(name, [x[n] ?? zero, y[n] ?? zero], place)),
    place,
  );
}

/** What an interval is compared by. */
export function lengthOf(term: Term): Term {
  if (!isMonths(term)) return term;
  const [months, rest] = term.args;
  const days = call('multiply', [constant(literal(INTERVAL, MONTH)), months], term.place);
  return rest ? call('add', [days, rest]) : days;
}

/** The same for text that `spellsInterval`. */
export function lengthIn({ value, param }: Literal): Literal {
  const { months, micros } = amountsIn(value as string) as Amounts;
  return { ...literal(INTERVAL, months * MONTH + micros), param };
}
