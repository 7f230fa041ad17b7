import { BodkinError } from '../errors.ts';
import { plainName } from '../frontends/formula/clauses.ts';
import type { Name } from '../frontends/query.ts';
import type { ColumnRef } from '../plan/expression.ts';
import type { PlanNode } from '../plan/node.ts';
import { withOutput } from '../plan/tree.ts';
import { unknownName } from '../suggestions.ts';

export type Columns = ReadonlyMap<string, ColumnRef>;

/** A table between two steps. The node's output is these columns, in this order. */
export interface Relation {
  readonly node: PlanNode;
  readonly columns: Columns;
}

export function relationOf(node: PlanNode, columns: Columns): Relation {
  return { node: withOutput(node, [...columns.values()]), columns };
}

/** The name of the column that a step lists, with or without brackets, and the column. */
export function columnNamed(columns: Columns, { name, place }: Name): [string, ColumnRef] {
  const known = columns.has(name) ? name : plainName(name);
  const column = columns.get(known);
  if (!column) throw unknownName('column', known, columns.keys(), place);
  return [known, column];
}

/** Adds a column whose name must be new. */
export function addColumn(columns: Map<string, ColumnRef>, { name, place }: Name, column: ColumnRef): void {
  if (columns.has(name))
    throw new BodkinError('invalid_formula', `This step gives two columns the name "${name}".`, place);
  columns.set(name, column);
}
