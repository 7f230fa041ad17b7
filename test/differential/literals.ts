import { fitsInt64 } from '../../engine/columns/lane.ts';
import { type DataType, FLOAT64, INT64, typeName, type Value } from '../../engine/types/data-type.ts';
import { textFormatter } from '../../engine/types/format-value.ts';
import type { Dice } from '../support/dice.ts';
import { sqlType } from './oracle.ts';
import { hugeint, sqlText, type Term } from './term.ts';
import { drawFor } from './values.ts';

export function nullOf(type: DataType): Term {
  return { type, formula: `cast(null, '${typeName(type)}')`, sql: `NULL::${sqlType(type)}` };
}

function quoted(text: string): string {
  return text.includes("'") ? `\`${text}\`` : `'${text}'`;
}

export function literalOf(type: DataType, value: Value): Term {
  const signed = (text: string): string => (text.startsWith('-') ? `(${text})` : text);
  if (typeof value === 'boolean') return { type, formula: `${value}`, sql: `${value}`, constant: value };
  if (typeof value === 'string') return { type, formula: quoted(value), sql: sqlText(value), constant: value };
  if (typeof value === 'number' && Number.isFinite(value)) {
    const digits = /[.e]/.test(`${value}`) ? `${value}` : `${value}.0`;
    return { type: FLOAT64, formula: signed(digits), sql: `'${digits}'::DOUBLE`, constant: value + 0 };
  }
  if (typeof value !== 'bigint') return nullOf(type);
  if (type.kind === 'int' && fitsInt64(value, value)) {
    return { type: INT64, formula: signed(`${value}`), sql: hugeint(value), constant: value };
  }
  return { type, formula: `cast('${textFormatter(type)(value)}', '${typeName(type)}')`, sql: hugeint(value) };
}

/** As `literalOf`, but written bare, for a place where it takes the type of a column that it meets. */
export function adaptingLiteral(type: DataType, value: Value): Term {
  const typed = literalOf(type, value);
  if (typeof value !== 'bigint' || type.kind === 'int') return typed;
  const text = textFormatter(type)(value);
  return { ...typed, formula: type.kind === 'decimal' ? `(${text})` : `'${text}'` };
}

/** A value that `like` has, or one just beside it; else any of its type. */
export function valueNear({ type, column }: Pick<Term, 'type' | 'column'>, dice: Dice): Value {
  const sample = column?.samples.length && dice.chance(0.8) ? dice.pick(column.samples) : undefined;
  const value = sample ?? drawFor(type, dice, dice.chance(0.1))(dice.int(16, 40));
  if (!dice.chance(0.3)) return value;
  if (typeof value === 'number') return value + dice.pick([0.005, -0.005, value * Number.EPSILON]);
  return typeof value === 'bigint' ? value - (value > 0n ? 1n : -1n) : value;
}
