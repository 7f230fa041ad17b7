import type { NamedFormula, SelectionOp, StepOf } from '../../frontends/query.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import { FormulaBinder, type StepContext } from '../formula-binder.ts';
import type { WindowSpec } from '../node-builder.ts';
import { type Relation, relationOf } from '../relation.ts';

export function bindSelection(input: Relation, step: StepOf<SelectionOp>, context: StepContext): Relation {
  const columns = new Map(input.columns);
  const remembered = step.op === 'lazyUpdate' ? (step.remembered ?? new Map()) : undefined;
  const binder = new FormulaBinder(context, input.node, { columns, remembered });
  const listed = defineColumns(step.columns, columns, binder);
  const keepsAll = (step.op !== 'select' && step.op !== 'view') || listed.size === 0;
  return relationOf(binder.builder.build(), keepsAll ? columns : listed);
}

export function bindWindow(input: Relation, step: StepOf<'window'>, context: StepContext): Relation {
  const columns = new Map(input.columns);
  const keys = new FormulaBinder(context, input.node, { columns });
  const spec: WindowSpec = {
    partition: step.by.map((key) => keys.bind(key)),
    order: step.orderBy.map((key) => keys.bindOrdering(key)),
  };
  const binder: FormulaBinder = new FormulaBinder(context, keys.builder.build(), {
    columns,
    collect: (call) => binder.builder.window(call, spec),
  });
  defineColumns(step.columns, columns, binder);
  return relationOf(binder.builder.build(), columns);
}

/** Adds each formula to `columns`, where the next one sees it. Gives the listed columns alone. */
function defineColumns(
  formulas: readonly NamedFormula[],
  columns: Map<string, ColumnRef>,
  binder: FormulaBinder,
): Map<string, ColumnRef> {
  const listed = new Map<string, ColumnRef>();
  for (const { name, formula } of formulas) {
    const expr = binder.bind(formula);
    const current = columns.get(name);
    const column = expr === current ? current : binder.builder.define(name, expr);
    columns.set(name, column);
    listed.set(name, column);
  }
  return listed;
}
