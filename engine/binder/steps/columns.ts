import type { StepOf } from '../../frontends/query.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import { addColumn, columnNamed, type Relation, relationOf } from '../relation.ts';

export function bindDrop(input: Relation, step: StepOf<'drop'>): Relation {
  const columns = new Map(input.columns);
  for (const dropped of step.columns) columns.delete(columnNamed(input.columns, dropped)[0]);
  return relationOf(input.node, columns);
}

/** All the names change at once, so two columns can swap. */
export function bindRename(input: Relation, step: StepOf<'rename'>): Relation {
  const renamed = new Map(step.columns.map((entry) => [columnNamed(input.columns, entry)[0], entry.to]));
  const columns = new Map<string, ColumnRef>();
  for (const [name, column] of input.columns) {
    addColumn(columns, { name: renamed.get(name) ?? name, place: step.place }, column);
  }
  return { node: input.node, columns };
}
