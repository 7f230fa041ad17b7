import type { Expr } from '../../plan/expression.ts';
import { type DataType, STRING, TIMESTAMP, type TypeOf } from '../../types/data-type.ts';
import { unambiguous, zoneName } from '../../types/zone.ts';
import type { Overload, Parameter, TypeClass } from '../definition.ts';
import { constantOf } from '../signatures.ts';

export const ZONE: Parameter = { name: 'zone', type: STRING, optional: true, constant: true };

/** The type of a time in the zone that a calendar function works in: the one given, else the time's own. */
export function timestampTypeOf(time: Expr, zone: Expr | undefined): TypeOf<'timestamp'> {
  const own = (time.type.kind === 'timestamp' ? time.type : TIMESTAMP) as TypeOf<'timestamp'>;
  const given = constantOf<string>(zone);
  return given === undefined ? own : { ...own, zone: zoneName(unambiguous(given)) };
}

/** The overload that reads text, or a date, as a timestamp in the zone given, and calls the function with that. */
export function viaTimestamp(
  name: string,
  from: 'string' | 'date',
  returns: DataType | TypeClass,
  rest: readonly Parameter[] = [],
): Overload {
  const first: Parameter =
    from === 'date' ? { name: 'date', type: from } : { name: 'text', type: from, constant: true };
  return {
    kind: 'rewrite',
    params: [first, ...rest, ZONE],
    returns,
    rewrite: ([time, ...others], rewriter) =>
      rewriter.call(name, rewriter.call('timestamp', time, ...others.slice(rest.length)), ...others),
  };
}
