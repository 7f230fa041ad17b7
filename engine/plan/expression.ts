import type { Place } from '../errors.ts';
import type { DataType, Value } from '../types/data-type.ts';

/** Names a column within one bound plan. No two definitions share one, so rewrites need no renaming. */
export type ColumnId = number;

/** A typed formula with every name resolved. It is plain data, so it passes to other threads. */
export type Expr = ColumnRef | Literal | Cast | Call;

export interface ColumnRef {
  readonly kind: 'column';
  readonly type: DataType;
  readonly id: ColumnId;
  /** For messages and `explain` only. */
  readonly name: string;
}

export interface Literal {
  readonly kind: 'literal';
  readonly type: DataType;
  readonly value: Value;
  /** Set when the value comes from a param or the clock, so that kernels are not shaped by it. */
  readonly param?: string;
  /** A float's digits as they were written, which make it exact beside a decimal. */
  readonly digits?: string;
}

export interface Cast {
  readonly kind: 'cast';
  readonly type: DataType;
  readonly input: Expr;
  /** A value that does not fit is an error, or null under `try`. Under `exact`, so is one that would be rounded. */
  readonly mode: 'strict' | 'try' | 'exact';
  readonly place?: Place;
}

export interface Call {
  readonly kind: 'call';
  readonly type: DataType;
  /** The registry entry's own name, never an alias. */
  readonly name: string;
  /** The position of the chosen overload in that entry. */
  readonly overload: number;
  readonly args: readonly Expr[];
  readonly place?: Place;
  /** Under `lazyUpdate`, a registered function's results by its arguments. Whoever keeps the map keeps them. */
  readonly remembered?: Map<string, Value>;
}

export function literal(type: DataType, value: Value): Literal {
  return { kind: 'literal', type, value };
}

export function childrenOf(expr: Expr): readonly Expr[] {
  if (expr.kind === 'call') return expr.args;
  return expr.kind === 'cast' ? [expr.input] : [];
}

export function withChildren(expr: Expr, children: readonly Expr[]): Expr {
  if (expr.kind === 'call') return { ...expr, args: children };
  return expr.kind === 'cast' ? { ...expr, input: children[0] } : expr;
}

/** Every distinct node of some formulas. Subtrees may be shared, and are visited once. */
export function nodesOf(exprs: readonly Expr[]): Set<Expr> {
  const nodes = new Set(exprs);
  for (const node of nodes) for (const child of childrenOf(node)) nodes.add(child);
  return nodes;
}

/** A filter keeps only true, so each side of its `&&` is a filter of its own, which needs no third truth value. */
export function conjunctsOf(condition: Expr): Expr[] {
  return condition.kind === 'call' && condition.name === 'and' ? condition.args.flatMap(conjunctsOf) : [condition];
}

export function columnsRead(exprs: readonly Expr[]): Set<ColumnId> {
  const ids = new Set<ColumnId>();
  for (const node of nodesOf(exprs)) if (node.kind === 'column') ids.add(node.id);
  return ids;
}
