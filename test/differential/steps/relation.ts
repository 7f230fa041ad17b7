import type { Plan, StepJson } from '../../../engine/frontends/plan/schema.ts';
import { INT64 } from '../../../engine/types/data-type.ts';
import type { Dice } from '../../support/dice.ts';
import { Formulas } from '../formulas.ts';
import type { Kind } from '../tables.ts';
import { type Column, type Term, term, termOf } from '../term.ts';

/** A plan so far, and the SQL table that holds its result, in which `_row` numbers the rows from 0. */
export interface Relation {
  readonly from: Plan['from'];
  readonly steps: readonly StepJson[];
  readonly table: string;
  readonly columns: readonly Column[];
  readonly mostRows: number;
}

/** What the steps of one scenario share. */
export interface Workshop {
  readonly params: Record<string, unknown>;
  readonly statements: string[];
  /** Another plan, for a join or a merge. */
  subplan(dice: Dice): Relation;
}

/** Adds a step, or gives its input back if the step has nothing to work on. */
export type StepMaker = (input: Relation, dice: Dice, workshop: Workshop) => Relation;

export interface Extension {
  readonly step: StepJson;
  /** A FROM clause that has the columns by name, and whatever `order` reads. */
  readonly sql: string;
  readonly order?: string;
  readonly columns?: readonly Column[];
  readonly mostRows?: number;
}

export function extend(input: Relation, { statements }: Workshop, extension: Extension): Relation {
  const { step, sql, order = '_row', columns = input.columns, mostRows = input.mostRows } = extension;
  const table = `r${statements.length}`;
  const position = `row_number() OVER (ORDER BY ${order}) - 1 AS _row`;
  statements.push(`CREATE TABLE ${table} AS SELECT ${[position, ...namesOf(columns)]} FROM ${sql}`);
  return { from: input.from, steps: [...input.steps, step], table, columns, mostRows };
}

export function sourceOf({ from, steps }: Relation): Plan['from'] {
  return steps.length === 0 ? from : { from, steps: [...steps] };
}

export function namesOf(columns: readonly Column[]): string[] {
  return columns.map((column) => column.name);
}

/** The columns that formulas may read. */
export function readable(columns: readonly Column[]): Column[] {
  return columns.filter((column) => column.fidelity !== 'inexact');
}

export function someOf(columns: readonly Column[], dice: Dice, fewest: number, most: number): Column[] {
  const shuffled = dice.shuffle(columns, (column) => column.name);
  return dice.several('pick', fewest, most, (_, index) => shuffled[index] ?? []).flat();
}

export function formulasOver(columns: readonly Column[], { params }: Workshop, more: readonly Term[] = []): Formulas {
  return new Formulas([...readable(columns).map(termOf), ...more], params);
}

/** Now and then, the row's position and a neighbouring row's value. */
export function positionalTerms(columns: readonly Column[], dice: Dice): Term[] {
  if (!dice.chance(0.15)) return [];
  const neighbours = someOf(readable(columns), dice, 0, 1).map(termOf);
  return [
    term(INT64, 'i', '_row'),
    ...neighbours.map(({ type, formula, sql }) => term(type, `${formula}_[i - 1]`, `lag(${sql}) OVER (ORDER BY _row)`)),
  ];
}

/** A name that stays the same when other parts of the scenario are cut. */
export function freshName(dice: Dice): string {
  return `x${dice
    .at('name')
    .int(0, 36 ** 5)
    .toString(36)}`;
}

/** The column that a term defines, and the SQL for it. A bare column is copied as it is, NaN included. */
export function define(name: string, { type, sql, column, inexact }: Term): { column: Column; sql: string } {
  if (column) return { column: { ...column, name }, sql: column.name };
  return { column: { name, type, fidelity: inexact ? 'inexact' : 'computed', samples: [] }, sql };
}

/** A sort key as a plan writes it, as an SQL column, and as an ORDER BY over that. */
interface Ordering {
  readonly key: Term;
  readonly text: string;
  readonly as: string;
  readonly by: string;
}

export function orderings(formulas: Formulas, dice: Dice, fewest: number, kind?: Kind): Ordering[] {
  return dice.several('key', fewest, dice.pick([1, 1, 3]), (own, index) => {
    const key = formulas.of(kind ?? formulas.someKind(own), own, own.pick([0, 0, 1]));
    const descending = own.chance(0.4);
    return {
      key,
      text: `${descending ? '-' : ''}${key.formula}`,
      as: `${key.sql} AS _order${index}`,
      by: `_order${index} ${descending ? 'DESC' : 'ASC'} NULLS LAST`,
    };
  });
}
