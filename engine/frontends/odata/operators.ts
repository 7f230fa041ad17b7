import { balanced } from '../../balanced.ts';
import { BodkinError, type Place } from '../../errors.ts';
import { literal } from '../../plan/expression.ts';
import { BOOL, DATE } from '../../types/data-type.ts';
import type { Formula, Rewrite } from '../query.ts';

/** An expression. In OData a comparison is never null, which costs work that a filter can do without. */
export interface Term {
  readonly formula: Formula;
  /** True where `formula` is true, and elsewhere false or null. */
  readonly condition?: Formula;
}

export function conditionOf({ formula, condition }: Term): Formula {
  return condition ?? formula;
}

const FALSE = literal(BOOL, false);

const RELATIONS = {
  eq: 'equal',
  ne: 'notEqual',
  gt: 'greater',
  ge: 'greaterOrEqual',
  lt: 'less',
  le: 'lessOrEqual',
};

export type Comparison = keyof typeof RELATIONS;

/** Null equals null, and nothing else. It is neither less nor greater than anything. */
export function comparison(symbol: Comparison, left: Term, right: Term, place: Place): Term {
  const rewriting =
    (mayBeNull: boolean): Rewrite =>
    ([a, b], { call }) => {
      const constants = [a, b].flatMap((arg) => (arg.kind === 'literal' ? [arg.value] : []));
      if (constants.some(Number.isNaN)) return literal(BOOL, symbol === 'ne');
      const isStrict = symbol === 'gt' || symbol === 'lt';
      if (constants.includes(null)) {
        const bothNull = call('isNull', a.kind === 'literal' && a.value === null ? b : a);
        return isStrict ? FALSE : symbol === 'ne' ? call('not', bothNull) : bothNull;
      }
      const compared = call(RELATIONS[symbol], a, b);
      if (isStrict || constants.length > 0) {
        if (symbol === 'ne') return call('or', compared, call('isNull', a.kind === 'literal' ? b : a));
        return mayBeNull ? compared : call('coalesce', compared, FALSE);
      }
      const bothNull = call('and', call('isNull', a), call('isNull', b));
      return call('coalesce', compared, symbol === 'ne' ? call('not', bothNull) : bothNull);
    };
  const base = { kind: 'rewrite', args: [left.formula, right.formula], symbol, place } as const;
  return { formula: { ...base, rewrite: rewriting(false) }, condition: { ...base, rewrite: rewriting(true) } };
}

export function membership({ formula: input }: Term, items: readonly Term[], place: Place): Term {
  const args = [input, ...items.map(({ formula }) => formula)];
  const rewriting =
    (mayBeNull: boolean): Rewrite =>
    ([sought, ...values], { call }) => {
      const present = values.filter((item) => item.kind !== 'literal' || item.value !== null);
      const found = call('isIn', sought, ...present);
      if (present.length < values.length) return call('or', call('isNull', sought), found);
      return mayBeNull ? found : call('coalesce', found, FALSE);
    };
  const base = { kind: 'rewrite', args, symbol: 'in', place } as const;
  return { formula: { ...base, rewrite: rewriting(false) }, condition: { ...base, rewrite: rewriting(true) } };
}

/** Balanced, since tools write a choice among hundreds of values as a chain of `or`. */
export function junction(name: 'and' | 'or', terms: readonly Term[], place: Place): Term {
  const base = { kind: 'call', name, symbol: name, place } as const;
  return balanced(terms, (a, b) => ({
    formula: { ...base, args: [a.formula, b.formula] },
    condition: { ...base, args: [conditionOf(a), conditionOf(b)] },
  }));
}

/** A date that is moved by a duration stays a date. */
function shift(name: string): Rewrite {
  return ([a, b], { call, cast }) => {
    if (a.type.kind === 'string' || b.type.kind === 'string') {
      throw new BodkinError('invalid_formula', 'add and sub take numbers and times. To join text, use concat.');
    }
    const result = call(name, a, b);
    return a.type.kind === 'date' && b.type.kind === 'duration' ? cast(result, DATE) : result;
  };
}

const divide: Rewrite = ([a, b], { call }) =>
  call(a.type.kind === 'int' && b.type.kind === 'int' ? 'quotient' : 'divide', a, b);

/** The name of a function in the registry, or a rewrite. */
export type Meaning = string | Rewrite;

export const ARITHMETIC = {
  add: shift('add'),
  sub: shift('subtract'),
  mul: 'multiply',
  div: divide,
  divby: 'divide',
  mod: 'remainder',
} satisfies Record<string, Meaning>;

export function applied(meaning: Meaning, symbol: string, terms: readonly Term[], place: Place): Term {
  const base = { args: terms.map(({ formula }) => formula), symbol, place };
  return {
    formula:
      typeof meaning === 'string'
        ? { kind: 'call', name: meaning, ...base }
        : { kind: 'rewrite', rewrite: meaning, ...base },
  };
}
