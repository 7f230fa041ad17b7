import { MAX_PRECISION } from '../../types/data-type.ts';
import type { SqlForm } from './form.ts';
import { sqlAs } from './values.ts';

export const sqlCount: SqlForm = ([x = '*'], { args }) =>
  `${args[0]?.type.kind === 'bool' ? 'count_if' : 'count'}(${x})`;

/** Beside another aggregate, Trino 434 counts a constant once for each row. It cannot tell that this is one. */
export const sqlCountDistinct: SqlForm = ([x]) => `count(DISTINCT IF(rand() >= 0, ${x}))`;

/** 64-bit terms are added as decimals, since only the total has to fit. */
export const sqlSum: SqlForm = ([x], { args: [{ type }], type: result }) => {
  const isWide = type.kind === 'duration' || (type.kind === 'int' && type.bits === 64);
  const total = isWide ? sqlAs(`sum(CAST(${x} AS decimal(${MAX_PRECISION},0)))`, result) : `sum(${x})`;
  return `IF(count(*) = 0, ${sqlAs('0', result)}, ${total})`;
};

export const sqlCorrelation: SqlForm = ([x, y]) =>
  `IF(abs(corr(${x}, ${y})) > 1, sign(corr(${x}, ${y})), corr(${x}, ${y}))`;

/** The first argument in the row that comes first or last: by the second argument if there is one, then by position. */
export function sqlPick(end: 'min' | 'max'): SqlForm {
  return ([x, by], { args }, { position }) => {
    const key = args[1]?.type.kind === 'float' ? `${by} + 0E0` : by;
    const order = by ? `ROW(${key}, ${end === 'max' ? '-' : ''}${position})` : position;
    return `${end}_by(${x}, ${order}) FILTER (WHERE ${x} IS NOT NULL${by ? ` AND ${by} IS NOT NULL` : ''})`;
  };
}
