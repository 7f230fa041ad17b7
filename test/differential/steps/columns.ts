import type { SelectionOp } from '../../../engine/frontends/query.ts';
import { type Column, type Term, termOf } from '../term.ts';
import {
  define,
  extend,
  formulasOver,
  freshName,
  namesOf,
  positionalTerms,
  type Relation,
  readable,
  type StepMaker,
  someOf,
  type Workshop,
} from './relation.ts';

/** Gives a column's name and formula, from the columns that the formulas before it leave. */
type Definer = (columns: readonly Column[]) => readonly [string, Term];

export function selection(
  input: Relation,
  workshop: Workshop,
  op: SelectionOp,
  definers: readonly Definer[],
): Relation {
  const visible = new Map(input.columns.map((column) => [column.name, column]));
  const listed = new Map<string, Column>();
  let from = input.table;
  const written = definers.map((definer) => {
    const [name, value] = definer([...visible.values()]);
    const { column, sql } = define(name, value);
    from = `(SELECT ${visible.has(name) ? `* REPLACE (${sql} AS ${name})` : `*, ${sql} AS ${name}`} FROM ${from})`;
    visible.set(name, column);
    listed.set(name, column);
    return name === value.formula ? name : `${name} = ${value.formula}`;
  });
  const columns = [...(op === 'select' || op === 'view' ? listed : visible).values()];
  return extend(input, workshop, { step: { op, columns: written }, sql: from, columns });
}

export const compute: StepMaker = (input, dice, workshop) => {
  const op = dice.pick(['select', 'view', 'update', 'update', 'updateView', 'lazyUpdate'] as const);
  const kept = op === 'select' || op === 'view' ? someOf(readable(input.columns), dice.at('kept'), 0, 5) : [];
  const copies = kept.map(
    (column): Definer =>
      () => [column.name, termOf(column)],
  );
  const formulas = dice.several('formula', 1, 4, (own): Definer => {
    const [replaced] = own.chance(0.15) ? someOf(input.columns, own, 1, 1) : [];
    return (columns) => [
      replaced?.name ?? freshName(own),
      formulasOver(columns, workshop, positionalTerms(columns, own)).result(own.at('value')),
    ];
  });
  return selection(input, workshop, op, [...copies, ...formulas]);
};

export const drop: StepMaker = (input, dice, workshop) => {
  const dropped = someOf(input.columns, dice, 1, 3);
  if (dropped.length === input.columns.length) return input;
  const columns = input.columns.filter((column) => !dropped.includes(column));
  return extend(input, workshop, { step: { op: 'drop', columns: namesOf(dropped) }, sql: input.table, columns });
};

export const rename: StepMaker = (input, dice, workshop) => {
  const [renamed] = someOf(input.columns, dice, 1, 1);
  const name = freshName(dice);
  return extend(input, workshop, {
    step: { op: 'rename', columns: { [renamed.name]: name } },
    sql: `(SELECT *, ${renamed.name} AS ${name} FROM ${input.table})`,
    columns: input.columns.map((column) => (column === renamed ? { ...column, name } : column)),
  });
};
