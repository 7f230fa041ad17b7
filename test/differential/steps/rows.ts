import {
  extend,
  formulasOver,
  namesOf,
  orderings,
  positionalTerms,
  type Relation,
  type StepMaker,
  type Workshop,
} from './relation.ts';

const COUNTS = [0, 1, 1, 2, 3, 5, 10, 10, 10, 16, 17, 100, 100, 2047, 2049, 16_384, 16_385, 20_000];

export const filter: StepMaker = (input, dice, workshop) => {
  const formulas = formulasOver(input.columns, workshop, positionalTerms(input.columns, dice));
  const drawn = formulas.of('bool', dice, dice.pick([1, 1, 2, 2, 3]));
  // A condition that reads no column would often leave nothing for the later steps to get wrong.
  const readsColumn = input.columns.some((column) => drawn.formula.includes(column.name));
  const condition = readsColumn ? drawn : formulas.of('bool', dice.at('again'), 1);
  return extend(input, workshop, {
    step: { op: 'filter', where: condition.formula },
    sql: `(SELECT *, ${condition.sql} AS _keep FROM ${input.table}) WHERE _keep`,
  });
};

export const head: StepMaker = (input, dice, workshop) => {
  const [n, offset] = [
    dice.pick(COUNTS),
    dice.chance(0.3) ? Math.min(dice.pick(COUNTS), input.mostRows >> 2) : undefined,
  ];
  return extend(input, workshop, {
    step: { op: 'head', n, offset },
    sql: `${input.table} WHERE _row >= ${offset ?? 0} AND _row < ${(offset ?? 0) + n}`,
    mostRows: Math.min(input.mostRows, n),
  });
};

export const tail: StepMaker = (input, dice, workshop) => {
  const n = dice.pick(COUNTS);
  return extend(input, workshop, {
    step: { op: 'tail', n },
    sql: `(FROM ${input.table} ORDER BY _row DESC LIMIT ${n})`,
    mostRows: Math.min(input.mostRows, n),
  });
};

export const sort: StepMaker = (input, dice, workshop) => {
  const keys = orderings(formulasOver(input.columns, workshop), dice, 1);
  return extend(input, workshop, {
    step: { op: 'sort', by: keys.map((key) => key.text) },
    sql: `(SELECT ${['_row', ...namesOf(input.columns), ...keys.map((key) => key.as)]} FROM ${input.table})`,
    order: `${keys.map((key) => key.by)}, _row`,
  });
};

export const top: StepMaker = (input, dice, workshop) =>
  firstRows(sort(input, dice, workshop), workshop, dice.pick([1, 2, 10, 10, 100]));

export function firstRows(input: Relation, workshop: Workshop, n: number): Relation {
  return extend(input, workshop, { step: { op: 'head', n }, sql: `${input.table} WHERE _row < ${n}`, mostRows: n });
}
