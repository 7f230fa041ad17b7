import type { Place } from '../errors.ts';
import { commonType, decimalOfLiteral } from '../functions/coercion.ts';
import type { Expr } from '../plan/expression.ts';
import { type DataType, NULL } from '../types/data-type.ts';
import type { Binding } from './binding.ts';
import { castLiteral } from './casts.ts';

/** Beside a decimal, a choice between written numbers is a decimal too: `price * (member ? 0.9 : 1)` stays exact. */
export function withExactChoices(args: readonly Expr[], binding: Binding, place: Place): readonly Expr[] {
  if (!args.some((arg) => arg.type.kind === 'decimal')) return args;
  const retyped = (outcome: Expr, type: DataType): Expr => {
    const expr = unwidened(outcome);
    if (expr.kind !== 'call') return expr.kind === 'literal' ? castLiteral(expr, type, 'exact', place) : expr;
    const [condition, ...branches] = expr.args;
    return binding.admit({ ...expr, type, args: [condition, ...branches.map((each) => retyped(each, type))] }, place);
  };
  return args.map((arg) => {
    const type = arg.kind === 'call' && arg.type.kind === 'float' ? decimalOfChoice(arg) : undefined;
    return type?.kind === 'decimal' ? retyped(arg, type) : arg;
  });
}

/** The decimal that holds every outcome, if all are written numbers. */
function decimalOfChoice(choice: Expr): DataType | undefined {
  let common: DataType | undefined = NULL;
  const outcomes = new Set([choice]);
  for (const outcome of outcomes) {
    if (outcome.kind === 'call' && outcome.name === 'ifElse') {
      for (const branch of outcome.args.slice(1)) outcomes.add(unwidened(branch));
      continue;
    }
    if (outcome.kind !== 'literal') return undefined;
    const type = outcome.value === null ? NULL : decimalOfLiteral(outcome);
    common = common && type && commonType(common, type);
  }
  return common;
}

/** A choice between integers was cast when it met a float in the other branch. */
function unwidened(expr: Expr): Expr {
  return expr.kind === 'cast' && expr.input.type.kind === 'int' && expr.type.kind === 'float' ? expr.input : expr;
}
