import { laneFor } from '../columns/lane.ts';
import { BodkinError } from '../errors.ts';
import type { Emitter, Whole } from '../lowering/lowered.ts';
import { wholeOf } from '../lowering/whole.ts';
import type { Call, Expr } from '../plan/expression.ts';
import { type DataType, INT64, limitsOf, NULL, typeName, type Value } from '../types/data-type.ts';
import { commonTypeOf } from './coercion.ts';

/** What the families share when they declare parameters and results. */

/** A `unify` that gives all the arguments one type. */
export function sharedType(args: readonly Expr[]): DataType[] | undefined {
  const type = commonTypeOf(args);
  return type && args.map(() => type);
}

export function itemTypeOf(list: Expr): DataType {
  return list.type.kind === 'list' ? list.type.item : NULL;
}

/** The value of a `constant` argument; undefined if it was left out or is null. */
export function constantOf<Result extends Value>(arg: Expr | undefined): Result | undefined {
  return arg?.kind === 'literal' ? ((arg.value ?? undefined) as Result | undefined) : undefined;
}

export function overflowIn(call: Call): BodkinError {
  return new BodkinError(
    'overflow',
    `Overflow: the result of ${call.name} is out of range for ${typeName(call.type)}.`,
  );
}

/** Makes a result that the call's type cannot hold an error. */
export function checked<Args extends unknown[], Result extends bigint | null>(
  call: Call,
  compute: (...args: Args) => Result,
): (...args: Args) => Result {
  const [least, greatest] = limitsOf(call.type);
  return (...args) => {
    const result = compute(...args);
    if (result !== null && (result < least || result > greatest)) throw overflowIn(call);
    return result;
  };
}

/** Functions of small integers give int64, as arithmetic does. Any other type stays as it is. */
export function widened(type: DataType): DataType {
  return type.kind === 'null' || (type.kind === 'int' && type.bits < 64) ? INT64 : type;
}

/** A param's own value bounds a result far more tightly than its type does. */
export function wholeArgument(emitter: Emitter, arg: Expr): Whole {
  const whole = emitter.whole(arg);
  const value = constantOf<bigint>(arg);
  return value === undefined ? whole : wholeOf(emitter.graph.argument(laneFor(value, value), value), value, value);
}
