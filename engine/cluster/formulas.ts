import type { Registry } from '../functions/registry.ts';
import { sqlCast } from '../functions/sql/casts.ts';
import { sqlLiteral, sqlType } from '../functions/sql/values.ts';
import { isHarmlessItself } from '../optimizer/formulas.ts';
import { type Call, type ColumnId, childrenOf, type Expr } from '../plan/expression.ts';

/** Forms repeat their arguments, so a deep formula could grow without bound. */
const LONGEST_FORMULA = 400_000;

export interface Written {
  readonly sql: string;
  readonly mayFail: boolean;
}

/** Writes formulas over named columns as SQL. It gives undefined for one that has a part with no exact form. */
export class FormulaWriter {
  readonly #registry: Registry;
  readonly #names: ReadonlyMap<ColumnId, string>;
  readonly #written = new Map<Expr, Written | undefined>();

  constructor(registry: Registry, names: ReadonlyMap<ColumnId, string>) {
    this.#registry = registry;
    this.#names = names;
  }

  write(expr: Expr): Written | undefined {
    if (!this.#written.has(expr)) this.#written.set(expr, this.#writeAfresh(expr));
    return this.#written.get(expr);
  }

  /** A call whose arguments are written already. */
  call(call: Call, args: readonly Written[], position = '0'): string | undefined {
    if (!sqlType(call.type) || call.args.some(({ type }) => type.kind === 'null' || !sqlType(type))) return undefined;
    const raw = args.map(({ sql }) => sql);
    const present = call.args.map((arg, n) => withoutNaN(raw[n], arg));
    return this.#registry
      .get(call.name)
      .sql?.(present, call, { raw, mayFail: args.map((arg) => arg.mayFail), position });
  }

  #writeAfresh(expr: Expr): Written | undefined {
    const args: Written[] = [];
    let length = 0;
    for (const child of childrenOf(expr)) {
      const arg = this.write(child);
      length += arg?.sql.length ?? Infinity;
      if (!arg || length > LONGEST_FORMULA) return undefined;
      args.push(arg);
    }
    const sql = this.#sqlOf(expr, args);
    if (sql === undefined || sql.length > LONGEST_FORMULA) return undefined;
    return { sql, mayFail: !isHarmlessItself(expr, this.#registry) || args.some((arg) => arg.mayFail) };
  }

  #sqlOf(expr: Expr, args: readonly Written[]): string | undefined {
    switch (expr.kind) {
      case 'column':
        return this.#names.get(expr.id);
      case 'literal':
        return sqlLiteral(expr.type, expr.value);
      case 'cast':
        if (!sqlType(expr.type) || !sqlType(expr.input.type)) return undefined;
        return sqlCast(expr.type.kind === 'float' ? args[0].sql : withoutNaN(args[0].sql, expr.input), expr);
      case 'call':
        return this.call(expr, args);
    }
  }
}

/** NaN is a value to Trino, and null to Bodkin. */
export function withoutNaN(sql: string, expr: Expr): string {
  return mayBeNaN(expr) ? `IF(NOT is_nan(${sql}), ${sql})` : sql;
}

function mayBeNaN(expr: Expr): boolean {
  if (expr.kind === 'literal') return Number.isNaN(expr.value);
  return expr.type.kind === 'float' && (expr.kind !== 'cast' || mayBeNaN(expr.input));
}
