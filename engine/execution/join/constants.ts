import type { Segment } from '../../columns/column.ts';
import { readValues } from '../../columns/read.ts';
import { foldFormula } from '../../optimizer/fold-constants.ts';
import { substitute } from '../../optimizer/formulas.ts';
import { type ColumnRef, columnsRead, type Expr, type Literal, literal } from '../../plan/expression.ts';
import type { Definition } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { isCounted, type Value } from '../../types/data-type.ts';
import type { Branch } from '../relation.ts';

// A side with one row or none, as a scalar subquery has, is not joined: its columns become constants of the other.
// Programs are reused by the identity of their formulas, so a plan that finds the same values again gets the same ones.

const DEFINED = new WeakMap<ColumnRef, Definition<Literal>>();
const FOLDED = new WeakMap<Expr, { constants: readonly Definition[]; folded: Expr }>();

function defined(column: ColumnRef, value: Value): Definition {
  const last = DEFINED.get(column);
  if (last && Object.is(last.formula.value, value)) return last;
  const definition = { column, formula: literal(column.type, value) };
  DEFINED.set(column, definition);
  return definition;
}

export function nulls(columns: readonly ColumnRef[]): Definition[] {
  return columns.map((column) => defined(column, null));
}

/** The only row of a table, if it is all numbers. A NaN that is written in would become null. */
export function constantsOf(
  table: Segment,
  columns: readonly ColumnRef[],
  { runtime }: Execution,
): Definition[] | undefined {
  if (table.rows > 1 || !columns.every(({ type }) => isCounted(type) || type.kind === 'float')) return undefined;
  const values = columns.map(({ type }, n) => readValues(runtime.arena, type, table.columns[n], 1)[0]);
  return values.some(Number.isNaN) ? undefined : columns.map((column, n) => defined(column, values[n]));
}

/** Writes such constants into a condition, so that they can rule out blocks. */
export function withConstants(condition: Expr, { pipeline }: Branch, { runtime }: Execution): Expr {
  const found = pipeline.definitions.filter(({ column, formula }) => DEFINED.get(column)?.formula === formula);
  if (found.length === 0 || !runtime.tuning.optimize) return condition;
  const read = columnsRead([condition]);
  const constants = found.filter(({ column }) => read.has(column.id));
  if (constants.length === 0) return condition;
  const last = FOLDED.get(condition);
  if (last?.constants.length === constants.length && last.constants.every((each, n) => each === constants[n]))
    return last.folded;
  const folded = foldFormula(
    substitute(condition, new Map(constants.map(({ column, formula }) => [column.id, formula]))),
    runtime,
  );
  FOLDED.set(condition, { constants, folded });
  return folded;
}
