import { BOOL, INT64, STRING } from '../../../engine/types/data-type.ts';
import { literalOf } from '../literals.ts';
import { call, infix, isWrittenFloat, type Term, term, unified } from '../term.ts';
import { NUMBERS, type Picker, type Rule, type Rules } from './picker.ts';

const OPERATORS = ['==', '!=', '!=', '<', '<=', '<=', '>', '>=', '>='];

function compared(pick: Picker, a: Term, b: Term): Term {
  // Comparing a name with itself is refused.
  const other = a.formula === b.formula ? pick.near(a) : b;
  const [left, right] = pick.dice.chance(0.8) ? [a, other] : [other, a];
  const operator = pick.dice.pick(OPERATORS);
  // DuckDB would skip one side where the other is null, and so miss a fault in it.
  return infix(BOOL, left, operator, right, `invoke(lambda p, q: p ${operator} q, ${unified([left, right]).sql})`);
}

const withLiteral: Rule = (pick) => {
  const a = pick.any();
  return compared(pick, a, pick.near(a));
};

const joined: Rule = (pick) => {
  const [a, b] = [pick.term('bool'), pick.term('bool')];
  const word = pick.dice.pick(['and', 'or']);
  const operator = pick.dice.chance(0.5) ? word : word === 'and' ? '&&' : '||';
  return infix(BOOL, a, operator, b, `${a.sql} ${word} ${b.sql}`);
};

export const conditionRules: Rules = {
  bool: [
    ...Array<Rule>(8).fill(withLiteral),
    ...Array<Rule>(5).fill(joined),
    (pick) => {
      const a = pick.any();
      return compared(pick, a, pick.term(a.type.kind));
    },
    (pick) => {
      const [a, b] = [pick.term('decimal'), pick.term(...NUMBERS)];
      return compared(pick, a, isWrittenFloat(b) ? pick.near(a) : b);
    },
    (pick) => compared(pick, pick.term('int'), pick.term('float')),
    (pick) => compared(pick, pick.term('date', 'timestamp'), pick.term('timestamp')),
    (pick) => {
      const a = pick.term(...NUMBERS);
      return call(BOOL, 'cast', [a, "'bool'"], `${a.sql} <> 0`);
    },
    (pick) => {
      const [a, b] = [pick.term('bool'), pick.term('bool')];
      return call(BOOL, 'xor', [a, b], `${a.sql} <> ${b.sql}`);
    },
    (pick) => {
      const a = pick.term('bool');
      return term(BOOL, `(${pick.dice.pick(['!', 'not '])}${a.formula})`, `NOT ${a.sql}`);
    },
    (pick) => {
      const a = pick.any();
      if (pick.dice.chance(0.5)) return call(BOOL, 'isNull', [a], `${a.sql} IS NULL`);
      return term(BOOL, `(${a.formula} != null)`, `${a.sql} IS NOT NULL`);
    },
    (pick) => {
      const a = pick.term(...NUMBERS, 'string', 'date', 'timestamp');
      const items = Array.from({ length: pick.dice.pick([1, 2, 3, 20]) }, () => pick.near(a));
      const [first, ...others] = unified([a, ...items]).sql;
      const operator = pick.dice.pick(['in', 'not in']);
      const formula = `(${a.formula} ${operator} (${items.map((item) => item.formula).join(', ')}))`;
      return term(BOOL, formula, `${first} ${operator} (${others})`);
    },
    (pick) => {
      const a = pick.term(...NUMBERS, 'string', 'date', 'timestamp', 'duration');
      const args = [a, pick.near(a), pick.near(a)];
      return call(BOOL, 'inRange', args, `invoke(lambda v, p, q: v >= p AND v <= q, ${unified(args).sql})`);
    },
    (pick) => {
      const [a, item] = [pick.term('string'), literalOf(STRING, pick.dice.pick(['AB', 'éA', 'b']))];
      return term(BOOL, `(${a.formula} icase in (${item.formula}))`, `lower(${a.sql}) = lower(${item.sql})`);
    },
    (pick) => {
      const [list, item] = [pick.term('list'), literalOf(INT64, BigInt(pick.dice.int(0, 4)))];
      return call(BOOL, 'contains', [list, item], `list_contains(${list.sql}, ${item.sql})`);
    },
  ],
};
