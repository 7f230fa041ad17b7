import { childrenOf, type Expr } from '../plan/expression.ts';
import { typeName, type Value } from '../types/data-type.ts';

/** Numbers formulas by their structure: two get the same number if they are the same computation. */
export class Shapes {
  readonly #byExpr = new Map<Expr, number>();
  readonly #byKey = new Map<string, number>();

  of(expr: Expr): number {
    if (expr.kind === 'column') return -1 - expr.id;
    let shape = this.#byExpr.get(expr);
    if (shape === undefined) {
      const key = `${headOf(expr)}(${childrenOf(expr).map((child) => this.of(child))})`;
      shape = this.#byKey.get(key) ?? this.#byKey.size;
      this.#byKey.set(key, shape);
      this.#byExpr.set(expr, shape);
    }
    return shape;
  }
}

function headOf(expr: Exclude<Expr, { kind: 'column' }>): string {
  if (expr.kind === 'call') return `${expr.name}/${expr.overload}${expr.remembered ? '/remembered' : ''}`;
  const type = typeName(expr.type);
  // Two params are two things even when they are equal, so that their values do not change the plan's shape.
  return expr.kind === 'cast' ? `${expr.mode} ${type}` : `${type} ${keyOf(expr.param ?? null)} ${keyOf(expr.value)}`;
}

function keyOf(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(keyOf)}]`;
  return Object.is(value, -0) ? '-0' : `<${value}>`;
}
