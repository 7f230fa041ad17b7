import { BodkinError } from '../../errors.ts';
import { type Expr, literal } from '../../plan/expression.ts';
import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import { INT64, STRING } from '../../types/data-type.ts';
import { quoted } from '../../types/quoted.ts';
import type { Overload, Parameter, Rewriter } from '../definition.ts';
import { constantOf } from '../signatures.ts';
import { timestampTypeOf, ZONE } from './arguments.ts';

/** A number for the period that a time falls in. It goes up by `step` from one period to the next. */
interface Unit {
  readonly number: (time: Expr, zone: Expr, rewriter: Rewriter) => Expr;
  readonly step: number;
}

const whole = (n: number): Expr => literal(INT64, BigInt(n));

function partOfYear(part: string, perYear: number): Unit {
  return {
    number: (time, zone, { call }) =>
      call('add', call('multiply', call('year', time, zone), whole(perYear)), call(part, time, zone)),
    step: 1,
  };
}

const dayNumber: Unit['number'] = (time, zone, { call }) =>
  call('quotient', call('epochSeconds', call('date', time, zone)), whole(SECONDS_PER_DAY));

const secondNumber: Unit['number'] = (time, zone, { call }) => call('epochSeconds', time, zone);

const UNITS = new Map<string, Unit>([
  ['year', { number: (time, zone, { call }) => call('year', time, zone), step: 1 }],
  ['quarter', partOfYear('quarter', 4)],
  ['month', partOfYear('month', 12)],
  [
    'week',
    {
      number: (time, zone, rewriter) =>
        rewriter.call('subtract', dayNumber(time, zone, rewriter), rewriter.call('weekday', time, zone)),
      step: 7,
    },
  ],
  ['day', { number: dayNumber, step: 1 }],
  ['hour', { number: (time, zone, { call }) => call('epochSeconds', call('hourStart', time, zone)), step: 3600 }],
  [
    'minute',
    {
      number: (time, zone, rewriter) => rewriter.call('lowerBin', secondNumber(time, zone, rewriter), whole(60)),
      step: 60,
    },
  ],
  ['second', { number: secondNumber, step: 1 }],
]);

export const DIFF_UNITS: string = [...UNITS.keys()].join(', ');

function unitOf(arg: Expr): Unit {
  const written = constantOf<string>(arg) ?? 'null';
  const unit = UNITS.get(written.toLowerCase().replace(/s$/, ''));
  if (unit) return unit;
  throw new BodkinError('invalid_formula', `The unit of dateDiff is one of ${DIFF_UNITS}; not ${quoted(written)}.`);
}

const timeParameter = (name: string): Parameter => ({ name, type: 'any', shownAs: 'timestamp' });

function isTime({ kind, type }: Expr): boolean {
  return ['timestamp', 'date', 'null'].includes(type.kind) || (kind === 'literal' && type.kind === 'string');
}

export const DATE_DIFF: Overload = {
  kind: 'rewrite',
  params: [{ name: 'unit', type: STRING, constant: true }, timeParameter('start'), timeParameter('end'), ZONE],
  unify: (args) =>
    args.slice(1, 3).every(isTime) ? args.map((arg, n) => (n === 1 || n === 2 ? arg.type : STRING)) : undefined,
  returns: INT64,
  rewrite: ([unit, start, end, named], rewriter) => {
    const { number, step } = unitOf(unit);
    // Both are read on one clock, or a moment could differ from itself.
    const zoned = [start, end].find(({ type }) => type.kind === 'timestamp' && type.zone) ?? start;
    const zone = literal(STRING, timestampTypeOf(zoned, named).zone ?? 'UTC');
    const difference = rewriter.call('subtract', number(end, zone, rewriter), number(start, zone, rewriter));
    return step === 1 ? difference : rewriter.call('quotient', difference, whole(step));
  },
};
