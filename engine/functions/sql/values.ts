import { UNIT_DIGITS } from '../../types/clock.ts';
import { type DataType, MAX_PRECISION, type Value } from '../../types/data-type.ts';
import { textFormatter } from '../../types/format-value.ts';

// How Trino holds Bodkin's values. Every float is a double, and a duration is its ticks. An integer under 64 bits has
// any width. A timestamp has at most its unit's digits, and any zone if its type has one. Statements run in UTC, where it
// means the same with that zone and without.

/** Undefined for a type that Trino does not compute with as Bodkin does. */
export function sqlType(type: DataType): string | undefined {
  switch (type.kind) {
    case 'null':
    case 'bool':
      return 'boolean';
    case 'int':
      return type.signed ? 'bigint' : undefined;
    case 'duration':
      return 'bigint';
    case 'float':
      return 'double';
    case 'decimal': {
      const { precision, scale } = type;
      return precision <= MAX_PRECISION && scale >= 0 && scale <= precision
        ? `decimal(${precision},${scale})`
        : undefined;
    }
    case 'string':
      return 'varchar';
    case 'binary':
      return 'varbinary';
    case 'date':
      return 'date';
    case 'time':
      return `time(${UNIT_DIGITS[type.unit]})`;
    case 'timestamp':
      return `timestamp(${UNIT_DIGITS[type.unit]})${type.zone ? ' with time zone' : ''}`;
    default:
      return undefined;
  }
}

/** For a type that has an `sqlType`. */
export function sqlAs(sql: string, type: DataType): string {
  return `CAST(${sql} AS ${sqlType(type)})`;
}

/** A quote is the only character that means anything within quotes. */
export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function sqlName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function sqlDouble(x: number): string {
  return `DOUBLE '${Object.is(x, -0) ? '-0' : x}'`;
}

/** Undefined for a value that Trino has no literal for. */
export function sqlLiteral(type: DataType, value: Value): string | undefined {
  if (!sqlType(type)) return undefined;
  if (value === null) return sqlAs('NULL', type);
  switch (type.kind) {
    case 'bool':
      return String(value);
    case 'int':
    case 'duration':
      return `BIGINT '${value}'`;
    case 'float':
      return sqlDouble(value as number);
    case 'decimal':
      return sqlAs(sqlText(textFormatter(type)(value)), type);
    case 'string':
      return sqlText(value as string);
    case 'binary':
      return `from_base64(${sqlText(textFormatter(type)(value))})`;
    case 'timestamp': {
      const reading = textFormatter({ kind: 'timestamp', unit: type.unit })(value).replace('T', ' ');
      return /^\d/.test(reading) ? `TIMESTAMP '${reading}${type.zone ? ' UTC' : ''}'` : undefined;
    }
    default: {
      const text = textFormatter(type)(value);
      return /^(\d{4}-|[01]\d:|2[0-3]:)/.test(text) ? `${type.kind.toUpperCase()} '${text}'` : undefined;
    }
  }
}
