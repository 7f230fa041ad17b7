import { BodkinError } from '../../errors.ts';
import type { Formula, StepOf } from '../../frontends/query.ts';
import type { Expr } from '../../plan/expression.ts';
import { BOOL, typeName } from '../../types/data-type.ts';
import { convertArgument } from '../casts.ts';
import { FormulaBinder, type StepContext } from '../formula-binder.ts';
import type { Relation } from '../relation.ts';

export function bindFilter({ node, columns }: Relation, { where }: StepOf<'filter'>, context: StepContext): Relation {
  const binder = new FormulaBinder(context, node, { columns });
  const condition = bindCondition(where, binder, context);
  return { node: { kind: 'filter', input: binder.builder.build(), condition, output: node.output }, columns };
}

export function bindCondition(where: Formula, binder: FormulaBinder, context: StepContext): Expr {
  const formula = binder.bind(where);
  if (formula.type.kind !== 'bool' && formula.type.kind !== 'null') {
    const message = `A filter must be true or false, but this gives ${typeName(formula.type)}. Compare it with something.`;
    throw new BodkinError('invalid_formula', message, where.place);
  }
  return convertArgument(context.binding, formula, BOOL, where.place);
}

export function bindSort(input: Relation, step: StepOf<'sort'>, context: StepContext): Relation {
  const { node, columns } = input;
  const binder = new FormulaBinder(context, node, { columns });
  const keys = step.by.map((key) => binder.bindOrdering(key));
  if (keys.length === 0) return input;
  return { node: { kind: 'sort', input: binder.builder.build(), keys, output: node.output }, columns };
}

export function bindLimit({ node, columns }: Relation, step: StepOf<'head' | 'tail'>): Relation {
  const fromEnd = step.op === 'tail';
  const offset = step.op === 'head' ? step.offset : 0;
  return { node: { kind: 'limit', input: node, offset, count: step.n, fromEnd, output: node.output }, columns };
}
