import { commonTypeOf } from '../../engine/functions/coercion.ts';
import type { Expr } from '../../engine/plan/expression.ts';
import { scaleOf } from '../../engine/types/convert.ts';
import { type DataType, limitsOf, TICKS_PER_SECOND, type TypeOf, type Value } from '../../engine/types/data-type.ts';

/** One formula, in Bodkin's syntax and in SQL with the same meaning. The SQL never gives NaN, but null. */
export interface Term {
  readonly formula: string;
  readonly sql: string;
  readonly type: DataType;
  /** Set for a literal or a param, whose type adapts to what it meets. */
  readonly constant?: Value;
  /** Set for a bare column. */
  readonly column?: Column;
  /** The SQL gives `{value, slack}`, since last bits may differ. No other formula may read such a result. */
  readonly inexact?: true;
}

export interface Column {
  readonly name: string;
  readonly type: DataType;
  /** A `stored` float must come back bit for bit; a `computed` one may be NaN for null, and either zero. */
  readonly fidelity: 'stored' | 'computed' | 'inexact';
  /** Some of its values, from which literals are drawn so that comparisons meet their boundaries. */
  readonly samples: readonly Value[];
}

export function termOf(column: Column): Term {
  const { name, type } = column;
  return { formula: name, sql: type.kind === 'float' ? `known(${name})` : name, type, column };
}

export function term(type: DataType, formula: string, sql: string): Term {
  if (type.kind === 'float') return { type, formula, sql: `known(${sql})` };
  return { type, formula, sql: type.kind === 'int' ? `(${sql})::HUGEINT` : `(${sql})` };
}

export function call(type: DataType, name: string, args: readonly (Term | string | number)[], sql: string): Term {
  return term(type, `${name}(${args.map((arg) => (typeof arg === 'object' ? arg.formula : arg)).join(', ')})`, sql);
}

export function infix(type: DataType, left: Term, operator: string, right: Term, sql: string): Term {
  return term(type, `(${left.formula} ${operator} ${right.formula})`, sql);
}

/** A float that may be off by a few last bits, and by `slack` besides. */
export function inexact({ formula, sql, type }: Term, slack = '0'): Term {
  return { formula, type, sql: `{value: ${sql}, slack: (${slack})::DOUBLE}`, inexact: true };
}

/** SQL that is a fault if it leaves the type's range. */
export function fitted(type: DataType, sql: string): string {
  return `fitted(${sql}, ${limitsOf(type).map(hugeint)})`;
}

export function hugeint(value: bigint | number): string {
  return `'${value}'::HUGEINT`;
}

export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function perSecond(type: DataType): bigint {
  return TICKS_PER_SECOND[(type as TypeOf<'timestamp'>).unit];
}

export function zoneOf(type: DataType): string {
  return (type as TypeOf<'timestamp'>).zone ?? 'UTC';
}

/** Whether a term is a float made of written numbers alone, which is exact beside a decimal. */
export function isWrittenFloat({ type, formula }: Term): boolean {
  return type.kind === 'float' && /^([-+*(). \d]|\de|\$p|double)+$/.test(formula);
}

export function asDouble({ type, sql }: Term): string {
  return type.kind === 'float' ? sql : `nearest_double(${sql}, ${scaleOf(type)})`;
}

/** The term's value in a type at least as wide. */
export function widened(from: Term, to: DataType): string {
  if (to.kind === 'float') return to.bits === 32 ? `${asDouble(from)}::FLOAT::DOUBLE` : asDouble(from);
  if (from.type.kind === 'date' && to.kind === 'timestamp') {
    return `ticks_at(midnight(${from.sql}), ${perSecond(to)}, '${zoneOf(to)}')`;
  }
  const digits = scaleOf(to) - scaleOf(from.type);
  return digits === 0 ? from.sql : `scaled(${from.sql}, ${hugeint(10n ** BigInt(digits))})`;
}

/** The terms' SQL in the type in which they are compared or chosen between. Only the type comes from the engine. */
export function unified(terms: readonly Term[]): { type: DataType; sql: string[] } {
  const exprs = terms.map(({ type, constant, formula }, id): Expr => {
    const isCastLiteral = ['timestamp', 'int', 'float'].includes(type.kind) && /^(cast\()*('|null)/.test(formula);
    const adapts = isCastLiteral || typeof constant === 'number' || typeof constant === 'bigint';
    return adapts ? { kind: 'literal', type, value: constant ?? null } : { kind: 'column', type, id, name: '' };
  });
  const type = commonTypeOf(exprs) as DataType;
  return { type, sql: terms.map((each) => widened(each, type)) };
}
