import type { Kind } from '../tables.ts';
import { call, type Term, term, unified } from '../term.ts';
import type { Picker } from './picker.ts';

/** Two terms that stay of their kind when they are unified, as a uint64 beside a signed integer would not. */
function pair(pick: Picker, kind: Kind): Term[] {
  for (;;) {
    const terms = [pick.term(kind), pick.term(kind)];
    if (unified(terms).type.kind === kind) return terms;
  }
}

/** Rules that give one of their arguments, and so work for every kind. */
export const choiceRules: readonly ((pick: Picker, kind: Kind) => Term)[] = [
  (pick, kind) => {
    const [condition, [a, b]] = [pick.term('bool'), pair(pick, kind)];
    const { type, sql } = unified([a, b]);
    const formula = `(${condition.formula} ? ${a.formula} : ${b.formula})`;
    return term(type, formula, `CASE WHEN eagerly(${condition.sql}) THEN ${sql[0]} ELSE ${sql[1]} END`);
  },
  (pick, kind) => {
    const [condition, a] = [pick.term('bool'), pick.term(kind)];
    const formula = `(${condition.formula} ? null : ${a.formula})`;
    return term(a.type, formula, `CASE WHEN eagerly(${condition.sql}) THEN NULL ELSE ${a.sql} END`);
  },
  (pick, kind) => {
    const args = pair(pick, kind);
    const { type, sql } = unified(args);
    return call(type, 'coalesce', args, `coalesce(${sql})`);
  },
  (pick, kind) => {
    const [a, b] = [pick.term(kind), pick.term(kind)];
    const sql = `CASE WHEN eagerly(${unified([a, b]).sql.join(' = ')}) THEN NULL ELSE ${a.sql} END`;
    return call(a.type, 'nullIf', [a, b], sql);
  },
  (pick, kind) => {
    const args = pair(pick, kind);
    const { type, sql } = unified(args);
    const [name, sqlName] = pick.dice.pick([
      ['min', 'least'],
      ['max', 'greatest'],
    ]);
    return call(type, name, args, `${sqlName}(${sql})`);
  },
];
