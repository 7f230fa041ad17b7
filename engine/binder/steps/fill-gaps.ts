import { BodkinError, placing } from '../../errors.ts';
import type { Formula, StepOf } from '../../frontends/query.ts';
import { commonTypeOf } from '../../functions/coercion.ts';
import { foldFormula } from '../../optimizer/fold-constants.ts';
import type { ColumnRef, Literal } from '../../plan/expression.ts';
import { typeName } from '../../types/data-type.ts';
import { bucketsOf } from '../buckets.ts';
import { castLiteral } from '../casts.ts';
import { FormulaBinder, type StepContext } from '../formula-binder.ts';
import { columnNamed, type Relation } from '../relation.ts';

export function bindFillGaps({ node, columns }: Relation, step: StepOf<'fillGaps'>, context: StepContext): Relation {
  const [, column] = columnNamed(columns, step.column);
  const by = step.by.map((name) => columnNamed(columns, name)[1]);
  const keys = new Set([column, ...by]);
  if (keys.size <= by.length) {
    throw new BodkinError('invalid_formula', 'Name each column only once, across "column" and "by".', step.place);
  }
  const fill = step.fill.map((entry) => {
    const [name, filled] = columnNamed(columns, entry);
    if (keys.has(filled))
      throw new BodkinError('invalid_formula', `"${name}" is a key, so it takes no fill.`, entry.place);
    if (!suits(entry.value, filled)) {
      const message = `"${name}" is ${typeName(filled.type)}, so it cannot be filled with ${typeName(entry.value.type)}.`;
      throw new BodkinError('invalid_value', message, entry.place);
    }
    const mode = filled.type.kind === 'float' ? 'strict' : 'exact';
    return { column: filled, formula: castLiteral(entry.value, filled.type, mode, entry.place) };
  });
  const buckets = bucketsOf(column, step, (formula) => constantValue(formula, { node, columns }, context));
  const { place } = step;
  return { node: { kind: 'fillGaps', input: node, column, by, buckets, fill, place, output: node.output }, columns };
}

function constantValue(formula: Formula, { node, columns }: Relation, context: StepContext): Literal {
  const bound = new FormulaBinder(context, node, { columns }).bind(formula);
  const folded = placing(formula.place, () => foldFormula(bound, context.binding.runtime, { rethrow: true }));
  if (folded.kind === 'literal') return folded;
  const message =
    'This formula gives one value for all rows, so it cannot read a column or call a registered function.';
  throw new BodkinError('invalid_formula', message, formula.place);
}

/** As in inline values, text may stand for a value of any type. */
function suits(value: Literal, column: ColumnRef): boolean {
  return value.type.kind === 'string' || commonTypeOf([column, value]) !== undefined;
}
