import type { Call } from '../../plan/expression.ts';

/**
 * A function in Trino's SQL, with exactly Bodkin's meaning; or undefined for arguments that have no such form, which
 * leaves the call to run locally. `args` are written as `values.ts` holds them, with null in place of NaN. The result
 * must be safe as an operand, so an operator takes brackets.
 */
export type SqlForm = (args: readonly string[], call: Call, more: SqlContext) => string | undefined;

export interface SqlContext {
  /** The arguments with any NaN left in, for a form that gives NaN for NaN anyway. */
  readonly raw: readonly string[];
  /** Whether each argument can raise an error, and so must be evaluated only where Bodkin would. */
  readonly mayFail: readonly boolean[];
  /** For an aggregate that picks a row: a number that grows along its group's order. */
  readonly position: string;
}

/** The most that Trino lets one call have. */
export const MOST_ARGUMENTS = 127;

export function sqlFunction(name: string): SqlForm {
  return (args) => `${name}(${args.join(', ')})`;
}

export function sqlOperator(symbol: string): SqlForm {
  return ([a, b]) => `(${a} ${symbol} ${b})`;
}
