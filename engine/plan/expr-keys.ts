import { StandIn } from '../templates/trace.ts';
import { typeName } from '../types/data-type.ts';
import type { Expr } from './expression.ts';

/** Numbers formulas so that two with the same structure get the same number. */
export class ExprKeys {
  readonly #byExpr = new Map<Expr, number>();
  readonly #byText = new Map<string, number>();

  of(expr: Expr): number {
    let key = this.#byExpr.get(expr);
    if (key !== undefined) return key;
    const text = this.#describe(expr);
    key = this.#byText.get(text) ?? this.#byText.size;
    this.#byText.set(text, key);
    this.#byExpr.set(expr, key);
    return key;
  }

  #describe(expr: Expr): string {
    switch (expr.kind) {
      case 'column':
        return `#${expr.id}`;
      case 'cast':
        return `${expr.mode} ${this.of(expr.input)} ${typeName(expr.type)}`;
      case 'call':
        return `${expr.name}/${expr.overload}(${expr.args.map((arg) => this.of(arg))})`;
      case 'literal': {
        const name = StandIn.nameOf(expr);
        if (name) return `param ${name}`;
        const { value } = expr;
        if (typeof value === 'object' && value !== null) return `literal ${this.#byText.size}`;
        const text = typeof value === 'string' ? `"${value}` : Object.is(value, -0) ? '-0' : String(value);
        return `$${JSON.stringify(expr.param ?? '')} ${typeName(expr.type)} ${text}`;
      }
    }
  }
}
