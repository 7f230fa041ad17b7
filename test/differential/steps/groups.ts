import type { Dice } from '../../support/dice.ts';
import { Formulas } from '../formulas.ts';
import { aggregateRules } from '../rules/aggregates.ts';
import { type Windows, windowRules } from '../rules/windows.ts';
import { type Column, type Term, termOf } from '../term.ts';
import {
  define,
  extend,
  formulasOver,
  freshName,
  namesOf,
  orderings,
  type Relation,
  readable,
  type StepMaker,
  someOf,
  type Workshop,
} from './relation.ts';

interface Output {
  readonly written: string;
  readonly column: Column;
  readonly sql: string;
}

function output(name: string, value: Term): Output {
  // Which NaN or zero stands for a group is not defined.
  const { column, sql } = define(name, { ...value, column: undefined });
  const written = name === value.formula ? name : `${name} = ${value.formula}`;
  return { written, column: { ...column, samples: value.column?.samples ?? [] }, sql: `${sql} AS ${name}` };
}

function keysOf(formulas: Formulas, dice: Dice): Term[] {
  const keys = dice.several('by', 0, dice.pick([1, 2, 3]), (own) =>
    formulas.of(formulas.someKind(own), own, own.pick([0, 0, 0, 1])),
  );
  return [...new Map(keys.map((key) => [key.formula, key])).values()];
}

/**
 * Columns that are aggregates or window functions, or formulas over them. Each of those is also computed on its own, in
 * `inner`, since Bodkin computes it even for a branch that is not taken.
 */
function outputsOf(dice: Dice, workshop: Workshop, make: (dice: Dice) => Term): { inner: string[]; outer: Output[] } {
  const inner: string[] = [];
  const outer = dice.several('column', 1, dice.pick([2, 2, 4, 4, 10, 30]), (own) => {
    const leaves = own.several('leaf', 1, own.pick([1, 1, 1, 3]), (leaf): Term => {
      const value = make(leaf);
      return { ...value, sql: `_part${inner.push(`${value.sql} AS _part${inner.length}`) - 1}` };
    });
    const formulas = new Formulas(
      leaves.filter((leaf) => !leaf.inexact),
      workshop.params,
    );
    return output(freshName(own), leaves.length > 1 ? formulas.result(own.at('value')) : leaves[0]);
  });
  return { inner, outer };
}

export function aggregate(input: Relation, dice: Dice, workshop: Workshop, keys: readonly [string, Term][]): Relation {
  const formulas = formulasOver(input.columns, workshop);
  const by = keys.map(([name, key]) => output(name, key));
  const { inner, outer } = outputsOf(dice, workshop, (own) => own.pick(aggregateRules)(formulas.picker(own), ''));
  const keyed = keys.map(([, key], index) => `${key.sql} AS _key${index}`);
  const keyNames = keys.map((_, index) => `_key${index}`);
  const rows = `(SELECT ${['*', '_row AS _place', ...keyed]} FROM ${input.table})`;
  const groups = `(SELECT ${[...keyNames, ...inner]} FROM ${rows} ${keys.length > 0 ? `GROUP BY ${keyNames}` : ''})`;
  const named = [...keys.map(([name], index) => `_key${index} AS ${name}`), ...outer.map((each) => each.sql)];
  return extend(input, workshop, {
    step: { op: 'agg', by: by.map((key) => key.written), columns: outer.map((each) => each.written) },
    sql: `(SELECT ${named} FROM ${groups})`,
    order: keys.length > 0 ? `${keys.map(([name]) => `${name} NULLS LAST`)}` : 'NULL',
    columns: [...by, ...outer].map((each) => each.column),
    mostRows: keys.length > 0 ? input.mostRows : 1,
  });
}

export const agg: StepMaker = (input, dice, workshop) => {
  const keys = keysOf(formulasOver(input.columns, workshop), dice);
  const named = keys.map((key): [string, Term] => [key.column?.name ?? freshName(dice.at(key.formula)), key]);
  return aggregate(input, dice, workshop, named);
};

export const distinct: StepMaker = (input, dice, workshop) => {
  const keys = someOf(readable(input.columns), dice, 1, 3).map((column) => output(column.name, termOf(column)));
  if (keys.length === 0) return input;
  const columns = keys.map((key) => key.column);
  return extend(input, workshop, {
    step: { op: 'distinct', columns: namesOf(columns) },
    sql: `(SELECT DISTINCT ${keys.map((key) => key.sql)} FROM ${input.table})`,
    order: `${namesOf(columns).map((name) => `${name} NULLS LAST`)}`,
    columns,
  });
};

export const window: StepMaker = (input, dice, workshop) => {
  const formulas = formulasOver(input.columns, workshop);
  const keys = keysOf(formulas, dice);
  const order = orderings(formulas, dice, dice.pick([0, 1, 1]), dice.chance(0.3) ? 'timestamp' : undefined);
  const time = order.slice(0, 1).find(({ key, text }) => key.type.kind === 'timestamp' && text === key.formula);
  const partition = keys.length > 0 ? `PARTITION BY ${keys.map((_, index) => `_key${index}`)}` : '';
  const windows: Windows = {
    whole: `OVER (${partition})`,
    ranked: `OVER (${partition} ${order.length > 0 ? `ORDER BY ${order.map((key) => key.by)}` : ''})`,
    inOrder: (frame = '') => `OVER (${partition} ORDER BY _place ${frame})`,
    time: time && {
      key: time.key,
      within: (ticks) => `OVER (${partition} ORDER BY ${time.by} RANGE ${ticks - 1n} PRECEDING)`,
    },
    small: input.mostRows < 500,
  };
  const { inner, outer } = outputsOf(dice, workshop, (own) => own.pick(windowRules)(formulas.picker(own), windows));
  const keyed = [...keys.map((key, index) => `${key.sql} AS _key${index}`), ...order.map((key) => key.as)];
  const place = `row_number() OVER (ORDER BY ${[...order.map((key) => key.by), '_row']}) AS _place`;
  const rows = `(SELECT *, ${place} FROM (SELECT ${['*', ...keyed]} FROM ${input.table}))`;
  return extend(input, workshop, {
    step: {
      op: 'window',
      by: keys.map((key) => key.formula),
      orderBy: order.map((key) => key.text),
      columns: outer.map((each) => each.written),
    },
    sql: `(SELECT *, ${outer.map((each) => each.sql)} FROM (SELECT *, ${inner} FROM ${rows}))`,
    columns: [...input.columns, ...outer.map((each) => each.column)],
  });
};
