import { scaleOf } from '../../../engine/types/convert.ts';
import { type DataType, decimal, FLOAT64, INT64 } from '../../../engine/types/data-type.ts';
import { asDouble, call, fitted, inexact, type Term, term } from '../term.ts';
import { wholeResult } from './numbers.ts';
import { NUMBERS, type Picker } from './picker.ts';

/** Ends an SQL aggregate: with nothing in `agg`, and with an OVER clause in `window`. */
export type Over = string;

type AggregateRule = (pick: Picker, over: Over) => Term;

/** A finite number whose square cannot overflow. */
export function tame(pick: Picker, kinds = NUMBERS): Term {
  const a = pick.term(...kinds);
  if (a.type.kind !== 'float') return a;
  const formula = `(abs(${a.formula}) < 1e15 ? (double) ${a.formula} : null)`;
  return term(FLOAT64, formula, `invoke(lambda v: CASE WHEN abs(v) < 1e15 THEN v END, ${a.sql})`);
}

export function sumType({ type }: Term): DataType {
  if (type.kind === 'duration') return type;
  return type.kind === 'float' ? FLOAT64 : type.kind === 'int' ? INT64 : decimal(38, scaleOf(type));
}

/** A sum under `name`, which is exact unless it adds floats. */
export function summed(name: string, args: readonly (Term | string | number)[], a: Term, over: Over): Term {
  const type = sumType(a);
  if (type.kind === 'float') return inexact(call(type, name, args, `sum(${a.sql}) ${over}`), slackOf('sum', a, over));
  const total = `sum(${a.sql}::BIGNUM) ${over}`;
  return call(type, name, args, fitted(type, `narrowed(${total})`));
}

/** Rounding errors grow with the size of the terms, whatever is left when they cancel. */
export function slackOf(aggregate: string, a: Term, over: Over): string {
  return `${aggregate}(finite(abs(${asDouble(a)}))) ${over} * 1e-11`;
}

const sum: AggregateRule = (pick, over) => {
  const a = pick.term(...NUMBERS, 'int', 'float', 'duration');
  return orZero(summed('sum', [a], a, over), over);
};

/** The sum of no rows is 0. */
function orZero(total: Term, over: Over): Term {
  const zero = total.inexact ? '{value: 0, slack: 0}' : '0';
  return { ...total, sql: `CASE WHEN count(*) ${over} = 0 THEN ${zero} ELSE ${total.sql} END` };
}

const extreme: AggregateRule = (pick, over) => {
  const [a, name] = [pick.any(), pick.dice.pick(['min', 'max'])];
  // With a list, these work within each row.
  if (a.type.kind === 'list') return average(pick, over);
  return call(a.type, name, [a], `${name}(${a.sql}) ${over}`);
};

const average: AggregateRule = (pick, over) => {
  const [a, name] = [pick.term(...NUMBERS), pick.dice.pick(['avg', 'mean'])];
  return inexact(call(FLOAT64, name, [a], `avg(${asDouble(a)}) ${over}`), slackOf('avg', a, over));
};

export const aggregateRules: readonly AggregateRule[] = [
  ...[sum, sum, sum, sum, extreme, extreme, extreme, average, average],
  (_, over) => term(INT64, 'count()', `count(*) ${over}`),
  (pick, over) => {
    const a = pick.dice.chance(0.4) ? pick.term('bool') : pick.any();
    return call(INT64, 'count', [a], `count(${a.type.kind === 'bool' ? `nullif(${a.sql}, false)` : a.sql}) ${over}`);
  },
  (pick, over) => {
    const a = pick.any();
    return call(INT64, 'countDistinct', [a], `count(DISTINCT ${a.sql}) ${over}`);
  },
  (pick, over) => {
    const [a, [name, sqlName]] = [pick.any(), pick.dice.pick(Object.entries({ first: 'arg_min', last: 'arg_max' }))];
    return call(a.type, name, [a], `${sqlName}(${a.sql}, _place) ${over}`);
  },
  (pick, over) => {
    const [a, by] = [pick.any(), pick.term(...NUMBERS, 'string', 'timestamp')];
    const [name, sqlName, tie] = pick.dice.pick([
      ['argMin', 'arg_min', '_place'],
      ['argMax', 'arg_max', '-_place'],
    ]);
    const key = `invoke(lambda v, p: CASE WHEN v IS NOT NULL THEN {v: v, p: p} END, ${by.sql}, ${tie})`;
    return call(a.type, name, [a, by], `${sqlName}(${a.sql}, ${key}) ${over}`);
  },
  (pick, over) => {
    const [a, p] = [tame(pick), pick.dice.pick([0, 0.1, 0.5, 0.5, 0.75, 1])];
    const sql = `quantile_cont(${asDouble(a)}, ${p}) ${over}`;
    const value = p === 0.5 ? call(FLOAT64, 'median', [a], sql) : call(FLOAT64, 'percentile', [a, p], sql);
    return inexact(value, slackOf('max', a, over));
  },
  (pick, over) => {
    const a = tame(pick);
    if (pick.dice.chance(0.5)) {
      return inexact(call(FLOAT64, 'std', [a], `stddev_samp(${asDouble(a)}) ${over}`), slackOf('max', a, over));
    }
    const slack = `${slackOf('max', a, over)} * (stddev_samp(${asDouble(a)}) ${over} + ${slackOf('max', a, over)})`;
    return inexact(call(FLOAT64, 'var', [a], `var_samp(${asDouble(a)}) ${over}`), slack);
  },
  (pick, over) => {
    const [a, weight] = [tame(pick, ['float']), tame(pick, ['float', 'int'])];
    const product = term(FLOAT64, '', `${a.sql} * ${asDouble(weight)}`);
    return orZero(summed('wsum', [a, weight], product, over), over);
  },
  (pick, over) => {
    const a = pick.term(...NUMBERS);
    return orZero(
      summed(
        'absSum',
        [a],
        { ...a, sql: a.type.kind === 'int' ? fitted(wholeResult(a), `abs(${a.sql})`) : `abs(${a.sql})` },
        over,
      ),
      over,
    );
  },
  (pick, over) => {
    const [a, b] = [tame(pick), pick.term('int')];
    const weight = term(INT64, `(${b.formula} % 5 + 5)`, `${b.sql} % 5 + 5`);

    const mean = `sum(invoke(lambda p, q: p * q, ${asDouble(a)}, ${asDouble(weight)})) ${over} / sum(CASE WHEN ${a.sql} IS NOT NULL THEN ${asDouble(weight)} END) ${over}`;
    return inexact(call(FLOAT64, 'wavg', [a, weight], mean), slackOf('max', a, over));
  },
  (pick, over) => {
    const [a, b] = [pick.term('int'), pick.term('int')].map((n) =>
      term(INT64, `(${n.formula} % 100)`, `${n.sql} % 100`),
    );
    return inexact(call(FLOAT64, 'corr', [a, b], `corr(${asDouble(a)}, ${asDouble(b)}) ${over}`), '1e-9');
  },
];
