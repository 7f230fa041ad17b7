import { commonType } from '../../../engine/functions/coercion.ts';
import type { JoinKind } from '../../../engine/plan/node.ts';
import { type DataType, sameType, typeName } from '../../../engine/types/data-type.ts';
import type { Dice } from '../../support/dice.ts';
import { type Column, call, fitted, perSecond, type Term, termOf, widened } from '../term.ts';
import { selection } from './columns.ts';
import { aggregate } from './groups.ts';
import {
  extend,
  formulasOver,
  freshName,
  namesOf,
  type Relation,
  readable,
  type StepMaker,
  someOf,
  sourceOf,
  type Workshop,
} from './relation.ts';
import { firstRows } from './rows.ts';

const KINDS: readonly JoinKind[] = [
  'inner',
  'inner',
  'left',
  'left',
  'right',
  'full',
  'semi',
  'anti',
  'cross',
  'asof',
  'asof',
];
const ORDERED = new Set(['int', 'float', 'decimal', 'date', 'timestamp', 'duration', 'time']);
const MOST_PAIRS = 60_000;

/** A formula over `other` that can stand beside `column`: often the very same column, so that keys match. */
function counterpart(column: Column, other: Relation, dice: Dice, workshop: Workshop): Term {
  const namesake = readable(other.columns).find(
    ({ name, type }) => name === column.name && type.kind === column.type.kind,
  );
  if (namesake && dice.chance(0.6)) return termOf(namesake);
  return formulasOver(other.columns, workshop).of(column.type.kind, dice, dice.pick([0, 0, 0, 1]));
}

/** As `counterpart`, but of the same type unless it is a number, since nothing else widens in a merge. */
function stackable(column: Column, other: Relation, dice: Dice, workshop: Workshop): Term {
  const [value, { type }] = [counterpart(column, other, dice, workshop), column];
  if (!('unit' in type) || sameType(type, value.type)) return value;
  const [ticks, divisor] = [`${value.sql} * ${perSecond(type)}`, perSecond(value.type)];
  const sql = type.kind === 'timestamp' ? `floor_div(${ticks}, ${divisor})` : `${ticks} // ${divisor}`;
  return call(type, 'cast', [value, `'${typeName(type)}'`], fitted(type, sql));
}

function columnNamed(relation: Relation, name: string): Column {
  return relation.columns.find((column) => column.name === name) as Column;
}

/** Both columns' SQL in the type that holds both, and the column that they make together. */
function combined(left: Column, right: Column): { column: Column; left: string; right: string } {
  const type = commonType(left.type, right.type) as DataType;
  const inType = (column: Column): string => (type.kind === 'float' ? column.name : widened(termOf(column), type));
  const fidelity = left.fidelity === right.fidelity ? left.fidelity : 'computed';
  return { column: { ...left, type, fidelity }, left: inType(left), right: inType(right) };
}

export const join: StepMaker = (input, dice, workshop) => {
  const how = dice.pick(KINDS);
  const keys = how === 'cross' ? [] : someOf(readable(input.columns), dice.at('keys'), 1, dice.pick([1, 1, 2, 3]));
  if (how !== 'cross' && (keys.length === 0 || (how === 'asof' && !ORDERED.has(keys[keys.length - 1].type.kind)))) {
    return input;
  }
  const other = workshop.subplan(dice.at('right'));
  const rightKeys = keys.map((key): [string, Term] => {
    const own = dice.at(key.name);
    return [own.chance(0.4) ? key.name : freshName(own), counterpart(key, other, own, workshop)];
  });

  // The keys are defined under other names first, so that one does not hide a column that the next reads.
  const hiddenKeys = rightKeys.map(([name, key]): [string, Term] => [freshName(dice.at(`hidden ${name}`)), key]);
  const multiplies = !['semi', 'anti', 'asof'].includes(how);
  const unique = multiplies && keys.length > 0 && dice.chance(0.4);
  const keyed = unique
    ? aggregate(other, dice.at('unique'), workshop, hiddenKeys)
    : selection(other, workshop, 'update', [
        ...hiddenKeys.map((key) => () => key),
        () => [other.columns[0].name, termOf(other.columns[0])],
      ]);
  const payload = someOf(readable(keyed.columns), dice.at('payload'), 1, 4);
  const listed = [
    ...payload.map((column): [string, Term] => [freshName(dice.at(`payload ${column.name}`)), termOf(column)]),
    ...rightKeys.map(([name], index): [string, Term] => [name, termOf(columnNamed(keyed, hiddenKeys[index][0]))]),
  ];
  if (listed.length === 0) return input;
  let [left, right] = [
    input,
    selection(
      keyed,
      workshop,
      'view',
      listed.map((entry) => () => entry),
    ),
  ];
  if (multiplies && !unique && left.mostRows * right.mostRows > MOST_PAIRS) {
    if (dice.chance(0.5)) right = firstRows(right, workshop, Math.ceil(MOST_PAIRS / left.mostRows));
    else left = firstRows(left, workshop, Math.ceil(MOST_PAIRS / right.mostRows));
  }
  const pairs = keys.map((key, index) => [key, columnNamed(right, rightKeys[index][0])] as const);
  const mostRows = (multiplies && !unique ? left.mostRows * right.mostRows : 0) + left.mostRows + right.mostRows;
  return { ...joined(left, right, how, pairs, dice, workshop), mostRows };
};

function joined(
  left: Relation,
  right: Relation,
  how: JoinKind,
  pairs: readonly (readonly [Column, Column])[],
  dice: Dice,
  workshop: Workshop,
): Relation {
  const nearest = dice.pick(['>=', '>=', '>', '<=', '<']);
  const operators = pairs.map(([a, b], index) => {
    if (how !== 'asof' || index < pairs.length - 1) return '=';
    return a.name === b.name ? '>=' : nearest;
  });
  const on = pairs.map(([a, b], index) => (a.name === b.name ? a.name : `${a.name} ${operators[index]} ${b.name}`));
  const keys = pairs.map(([a, b]) => combined(a, b));
  const keyNames = keys.map((_, index) => `_key${index}`);
  const side = (table: string, which: 'left' | 'right'): string => {
    const known = keys.map((key) => (key.column.type.kind === 'float' ? `known(${key[which]})` : key[which]));
    return `(SELECT ${['*', ...known.map((sql, index) => `${sql} AS _key${index}`)]} FROM ${table})`;
  };
  const lastAmongEquals = `QUALIFY _row = max(_row) OVER (PARTITION BY ${keyNames})`;
  const rightRows =
    how === 'asof' ? `(FROM ${side(right.table, 'right')} ${lastAmongEquals})` : side(right.table, 'right');
  const condition = keyNames.map((name, index) => `l.${name} ${operators[index]} r.${name}`).join(' AND ');
  const from = `${side(left.table, 'left')} l ${how === 'asof' ? 'ASOF LEFT' : how} JOIN ${rightRows} r ${condition && `ON ${condition}`}`;

  const keepsRight = how !== 'semi' && how !== 'anti';
  const leftOutputs = left.columns.map((column): [Column, string] => {
    const index = pairs.findIndex(([a, b]) => a === column && b.name === a.name);
    if (index < 0 || (how !== 'right' && how !== 'full')) return [column, `l.${column.name}`];
    return [{ ...keys[index].column, fidelity: 'computed' }, `coalesce(l._key${index}, r._key${index})`];
  });
  const rightColumns = keepsRight ? right.columns.filter(({ name }) => !namesOf(left.columns).includes(name)) : [];
  const outputs = [...leftOutputs, ...rightColumns.map((column): [Column, string] => [column, `r.${column.name}`])];
  const positions = `l._row AS _left, ${keepsRight ? 'r._row' : '0'} AS _right`;
  return extend(left, workshop, {
    step: { op: 'join', how, with: sourceOf(right), on: how === 'cross' ? undefined : on },
    sql: `(SELECT ${positions}, ${outputs.map(([column, sql]) => `${sql} AS ${column.name}`)} FROM ${from})`,
    order: '_left NULLS LAST, _right',
    columns: outputs.map(([column]) => column),
  });
}

export const merge: StepMaker = (input, dice, workshop) => {
  if (readable(input.columns).length < input.columns.length) return input;
  const other = workshop.subplan(dice.at('other'));
  const hiddenName = (column: Column): string => freshName(dice.at(`hidden ${column.name}`));
  const defined = selection(
    other,
    workshop,
    'view',
    input.columns.map((column) => () => [hiddenName(column), stackable(column, other, dice.at(column.name), workshop)]),
  );
  const shuffled = dice.shuffle(input.columns, (column) => column.name);
  const below = selection(
    defined,
    workshop,
    'view',
    shuffled.map((column) => () => [column.name, termOf(columnNamed(defined, hiddenName(column)))]),
  );

  const columns = input.columns.map((column) => combined(column, columnNamed(below, column.name)));
  const part = (table: string, which: 'left' | 'right'): string =>
    `SELECT '${which}' AS _side, _row, ${columns.map((each) => `${each[which]} AS ${each.column.name}`)} FROM ${table}`;
  const [by] = dice.chance(0.25) ? someOf(input.columns, dice, 1, 1) : [];
  const sources = dice.chance(0.2) ? [null, sourceOf(below)] : [sourceOf(below)];
  return extend(input, workshop, {
    step: by ? { op: 'mergeSorted', with: sources, by: by.name } : { op: 'merge', with: sources },
    sql: `(${part(input.table, 'left')} UNION ALL ${part(below.table, 'right')})`,
    order: `${by ? `${termOf(by).sql} NULLS LAST, ` : ''}_side, _row`,
    columns: columns.map((each) => each.column),
    mostRows: input.mostRows + below.mostRows,
  });
};
