import type { Cast } from '../../plan/expression.ts';
import { scaleOf } from '../../types/convert.ts';
import { type DataType, INT64, sameType, type TypeOf } from '../../types/data-type.ts';
import { powerOfTen } from '../../types/exact.ts';
import { sqlReading, sqlStartOfDay } from './times.ts';
import { sqlAs, sqlType } from './values.ts';

const INTEGER_NAMES = { 8: 'tinyint', 16: 'smallint', 32: 'integer', 64: 'bigint' } as const;
/** A decimal of up to so many digits is a double exactly, before it is divided by its power of ten. */
const FLOAT_DIGITS = 15;

/** As an `SqlForm`. Text is read, and floats and times are written, by other rules in Trino, so those casts have none. */
export function sqlCast(x: string, { input: { type: from }, type: to, mode }: Cast): string | undefined {
  if (from.kind === 'null') return sqlAs('NULL', to);
  if (sameType(from, to)) return x;
  switch (from.kind) {
    case 'bool':
    case 'int':
    case 'decimal':
    case 'float':
      return fromNumber(x, from, to, mode);
    case 'date':
      return to.kind === 'timestamp' && mode !== 'try' ? sqlStartOfDay(x, to) : undefined;
    case 'timestamp':
      return mode === 'try' ? undefined : fromTimestamp(x, from, to, mode === 'exact');
    case 'time':
    case 'duration': {
      const digits = scaleOf(to) - scaleOf(from);
      if (to.kind !== from.kind || digits < 0 || mode === 'try') return undefined;
      return from.kind === 'time' ? x : `(${x} * ${powerOfTen(digits)})`;
    }
    default:
      return undefined;
  }
}

function fromNumber(x: string, from: DataType, to: DataType, mode: Cast['mode']): string | undefined {
  const isFloat = from.kind === 'float';
  const cast = (value: string, type = sqlType(to)): string =>
    `${mode === 'try' ? 'TRY_CAST' : 'CAST'}(${value} AS ${type})`;
  const dropsDigits = isFloat || scaleOf(from) > scaleOf(to);
  switch (to.kind) {
    case 'bool':
      return `(${x} <> 0)`;
    case 'string':
      return isFloat ? undefined : sqlAs(x, to);
    case 'int':
      return dropsDigits && mode === 'exact'
        ? undefined
        : cast(dropsDigits ? `truncate(${x})` : x, INTEGER_NAMES[to.bits]);
    case 'decimal':
      return isFloat || (dropsDigits && mode === 'exact')
        ? undefined
        : cast(from.kind === 'bool' ? sqlAs(x, INT64) : x);
    case 'float': {
      const mayRound =
        from.kind === 'decimal' ? from.precision > FLOAT_DIGITS : from.kind === 'int' && from.bits === 64;
      if (to.bits < 64 || (mayRound && mode === 'exact')) return undefined;
      return sqlAs(mayRound && from.kind === 'decimal' ? `CAST(${x} AS varchar)` : x, to);
    }
    default:
      return undefined;
  }
}

function fromTimestamp(x: string, from: TypeOf<'timestamp'>, to: DataType, exact: boolean): string | undefined {
  if (to.kind !== 'timestamp') return to.kind === 'date' && !exact ? sqlAs(sqlReading(x, from), to) : undefined;
  const moment = from.zone && !to.zone ? sqlReading(x, { ...from, zone: 'UTC' }) : x;
  if (scaleOf(to) >= scaleOf(from)) return moment;
  if (exact || to.unit === 'us') return undefined;
  return `date_trunc('${to.unit === 's' ? 'second' : 'millisecond'}', ${moment})`;
}
