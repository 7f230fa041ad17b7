import { isWide } from '../columns/codec.ts';
import { BodkinError } from '../errors.ts';
import { evaluateConstant } from '../execution/constant.ts';
import { type Call, type Cast, childrenOf, type Expr, type Literal, literal } from '../plan/expression.ts';
import type { PlanNode } from '../plan/node.ts';
import { mapFormulas, mapInputs, withOutput } from '../plan/tree.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import { limitsOf } from '../types/data-type.ts';
import { powerOfTen } from '../types/exact.ts';
import { isRegistered, rewriteFormula } from './formulas.ts';

/** Replaces what reads no column with its value, and drops the branches and filters that this settles. */
export function foldConstants(root: PlanNode, runtime: Runtime): PlanNode {
  const visit = (node: PlanNode): PlanNode => {
    const folded = mapFormulas(mapInputs(node, visit), (formula) => foldFormula(formula, runtime));
    if (folded.kind !== 'filter' || !isWritten(folded.condition)) return folded;
    const { input, condition, output } = folded;
    return condition.value
      ? withOutput(input, output)
      : { kind: 'values', rows: 0, values: output.map(() => []), output };
  };
  return visit(root);
}

/** What fails is left in place, since only a row that reaches it may raise the error; unless `rethrow` is set. */
export function foldFormula(formula: Expr, runtime: Runtime, { rethrow = false } = {}): Expr {
  if (formula.kind === 'literal' || formula.kind === 'column') return formula;
  const finish = (expr: Call | Cast): Expr => {
    const children = childrenOf(expr);
    if (!children.every((child) => child.kind === 'literal') || isRegistered(expr, runtime.registry))
      return withoutRescaling(settled(expr));
    try {
      const param = children.find((child) => child.param !== undefined)?.param;
      return { kind: 'literal', type: expr.type, value: evaluateConstant(expr, runtime), param };
    } catch (error) {
      if (rethrow || !(error instanceof BodkinError)) throw error;
      return expr;
    }
  };
  return rewriteFormula(formula, { finish });
}

/** Takes the branch that a written `true` or `false` picks. */
function settled(expr: Call | Cast): Expr {
  if (expr.kind !== 'call' || expr.args.length < 2) return expr;
  const [first, second, third] = expr.args;
  if (expr.name === 'ifElse' && isWritten(first)) return first.value === true ? second : third;
  if ((expr.name !== 'and' && expr.name !== 'or') || third) return expr;
  const neutral = expr.name === 'and';
  if (isWritten(first) && first.value !== null) return first.value === neutral ? second : first;
  return isWritten(second) && second.value === neutral ? first : expr;
}

/** For a constant on the right, whether it may be rounded up rather than down without changing the comparison. */
const ROUNDS_UP = new Map([
  ['less', true],
  ['greaterOrEqual', true],
  ['greater', false],
  ['lessOrEqual', false],
]);

/** Compares a decimal with a constant at its own scale. More digits could take it past 64 bits, which is far slower. */
function withoutRescaling(expr: Expr): Expr {
  const roundsUp = expr.kind === 'call' ? ROUNDS_UP.get(expr.name) : undefined;
  if (expr.kind !== 'call' || roundsUp === undefined) return expr;
  const [cast, constant] = expr.args;
  if (cast.kind !== 'cast' || cast.mode === 'try' || !isWritten(constant) || typeof constant.value !== 'bigint')
    return expr;
  const [from, to] = [cast.input.type, cast.type];
  if (from.kind !== 'decimal' || to.kind !== 'decimal' || to.scale <= from.scale || !isWide(to)) return expr;
  const power = powerOfTen(to.scale - from.scale);
  const rest = constant.value % power;
  const value = constant.value / power + (roundsUp ? BigInt(rest > 0n) : -BigInt(rest < 0n));
  const [least, greatest] = limitsOf(from);
  return value < least || value > greatest ? expr : { ...expr, args: [cast.input, literal(from, value)] };
}

/** A param's value must not shape the plan, or each value would need its own kernel. */
function isWritten(expr: Expr): expr is Literal {
  return expr.kind === 'literal' && expr.param === undefined;
}
