import type { Registry } from '../functions/registry.ts';
import {
  type Call,
  type Cast,
  type ColumnId,
  childrenOf,
  type Expr,
  nodesOf,
  withChildren,
} from '../plan/expression.ts';
import { scaleOf } from '../types/convert.ts';
import { isCounted, isNumeric, limitsOf } from '../types/data-type.ts';
import { powerOfTen } from '../types/exact.ts';

export interface Rewrite {
  /** Asked first. What it gives takes the subtree's place, and is not entered. */
  readonly replace?: (expr: Expr) => Expr | undefined;
  /** Applied to a call or cast once its children are rewritten. */
  readonly finish?: (expr: Call | Cast) => Expr;
}

/** Rewrites a formula. Shared subtrees stay shared, and unchanged ones stay the same objects. */
export function rewriteFormula(formula: Expr, { replace, finish }: Rewrite): Expr {
  let done: Map<Expr, Expr> | undefined;
  const visit = (expr: Expr): Expr => {
    const replaced = done?.get(expr) ?? replace?.(expr);
    if (replaced || expr.kind === 'column' || expr.kind === 'literal') return replaced ?? expr;
    const before = childrenOf(expr);
    const after = before.map(visit);
    const rebuilt = after.every((child, n) => child === before[n]) ? expr : (withChildren(expr, after) as Call | Cast);
    const result = finish ? finish(rebuilt) : rebuilt;
    done ??= new Map();
    done.set(expr, result);
    return result;
  };
  return visit(formula);
}

export function substitute(formula: Expr, columns: ReadonlyMap<ColumnId, Expr>): Expr {
  return rewriteFormula(formula, { replace: (expr) => (expr.kind === 'column' ? columns.get(expr.id) : undefined) });
}

export function isRegistered(expr: Expr, registry: Registry): boolean {
  return expr.kind === 'call' && 'registered' in registry.overloadOf(expr);
}

/** Whether a formula may run on rows that it was not meant for: it cannot fail, and calls no code of the host. */
export function isHarmless(formula: Expr, registry: Registry): boolean {
  return [...nodesOf([formula])].every((expr) => isHarmlessItself(expr, registry));
}

/** As `isHarmless`, leaving the children aside. */
export function isHarmlessItself(expr: Expr, registry: Registry): boolean {
  if (expr.kind === 'cast') return expr.mode === 'try' || alwaysFits(expr);
  if (expr.kind !== 'call') return true;
  const overload = registry.overloadOf(expr);
  if (overload.kind !== 'scalar') return false;
  // Kernels raise only overflows, which floats and booleans do not have.
  const cannotOverflow = expr.type.kind === 'bool' || expr.type.kind === 'float';
  return overload.neverFails ?? (overload.emit !== undefined && cannotOverflow);
}

function alwaysFits({ input: { type: from }, type: to, mode }: Cast): boolean {
  if (from.kind === 'null' || (to.kind === 'string' && from.kind !== 'binary')) return true;
  if (!isNumeric(from) || !isNumeric(to)) return false;
  if (to.kind === 'float') return to.bits === 64 && (mode !== 'exact' || ('bits' in from && from.bits < 64));
  const [fromScale, toScale] = [from, to].map(scaleOf);
  if (!isCounted(from) || fromScale > toScale) return false;
  const [[least, greatest], [low, high]] = [limitsOf(from), limitsOf(to)];
  const power = powerOfTen(toScale - fromScale);
  return least * power >= low && greatest * power <= high;
}
