import type { LogicalType, ParquetType, SchemaElement } from 'hyparquet';
import { BOOL, DATE, type DataType, FLOAT64, INT32, INT64, NULL, STRING } from '../../types/data-type.ts';
import { damaged, unsupportedColumn } from '../input/faults.ts';
import { checkedDecimal, checkedTimestamp, MAX_DECIMAL_DIGITS } from '../input/types.ts';

export const UUID_BYTES = 16;

const UNITS = { MILLIS: 'ms', MICROS: 'us', NANOS: 'ns' } as const;
const DECIMAL_DIGITS: Partial<Record<ParquetType, number>> = {
  INT32: 10,
  INT64: 19,
  BYTE_ARRAY: MAX_DECIMAL_DIGITS,
  FIXED_LEN_BYTE_ARRAY: MAX_DECIMAL_DIGITS,
};

/** The type of a leaf's values. Spark's INT96 timestamps are read in microseconds, as they often pass the year 2262. */
export function leafType(
  element: SchemaElement,
  column: string,
  hint: DataType | undefined,
  isSpark: boolean,
): DataType {
  const physical = element.type as ParquetType;
  const logical = element.logical_type?.type ? element.logical_type : olderAnnotation(element);
  const stored = (type: DataType, fits: boolean): DataType => {
    if (fits) return type;
    throw damaged(`the column "${column}" keeps ${logical?.type} values as ${physical}`);
  };
  const hasWidth = (width: number): boolean => physical === 'FIXED_LEN_BYTE_ARRAY' && element.type_length === width;
  const zone = hint?.kind === 'timestamp' ? hint.zone : undefined;
  if (physical === 'INT64' && hint?.kind === 'duration') return hint;
  if (physical === 'INT96') return checkedTimestamp(column, isSpark ? 'us' : 'ns', zone);
  switch (logical?.type) {
    case 'NULL':
      return NULL;
    case 'STRING':
    case 'ENUM':
    case 'JSON':
      return stored(STRING, physical === 'BYTE_ARRAY');
    case 'UUID':
      return stored(STRING, hasWidth(UUID_BYTES));
    case 'FLOAT16':
      return stored({ kind: 'float', bits: 16 }, hasWidth(2));
    case 'DATE':
      return stored(DATE, physical === 'INT32');
    case 'DECIMAL':
      return checkedDecimal(column, logical.precision, logical.scale, DECIMAL_DIGITS[physical] ?? 0);
    case 'INTEGER': {
      const bits = ([8, 16, 32, 64] as const).find((width) => width === logical.bitWidth);
      const type: DataType = { kind: 'int', bits: bits ?? 64, signed: logical.isSigned === true };
      return stored(type, bits !== undefined && physical === (bits === 64 ? 'INT64' : 'INT32'));
    }
    case 'TIME':
      return stored({ kind: 'time', unit: UNITS[logical.unit] }, physical === 'INT32' || physical === 'INT64');
    case 'TIMESTAMP': {
      const type = checkedTimestamp(column, UNITS[logical.unit], logical.isAdjustedToUTC ? (zone ?? 'UTC') : undefined);
      return stored(type, physical === 'INT64');
    }
    case 'INTERVAL':
      throw unsupportedColumn(column, 'interval');
    default:
      return plainType(physical, element.type_length);
  }
}

function plainType(physical: ParquetType, width: number | undefined): DataType {
  switch (physical) {
    case 'BOOLEAN':
      return BOOL;
    case 'INT32':
      return INT32;
    case 'INT64':
      return INT64;
    case 'FLOAT':
      return { kind: 'float', bits: 32 };
    case 'DOUBLE':
      return FLOAT64;
    default:
      return physical === 'BYTE_ARRAY' ? { kind: 'binary' } : { kind: 'binary', width };
  }
}

/** What the annotation that came before logical types means. */
function olderAnnotation({ converted_type: name, precision = 0, scale = 0 }: SchemaElement): LogicalType | undefined {
  if (name === 'UTF8') return { type: 'STRING' };
  if (name === 'DECIMAL') return { type: name, precision, scale };
  if (name === 'ENUM' || name === 'JSON' || name === 'DATE' || name === 'INTERVAL') return { type: name };
  const [type, detail] = name?.split('_') ?? [];
  if (type === 'INT' || type === 'UINT') return { type: 'INTEGER', bitWidth: Number(detail), isSigned: type === 'INT' };
  if (type !== 'TIME' && type !== 'TIMESTAMP') return undefined;
  return { type, unit: detail as 'MILLIS' | 'MICROS', isAdjustedToUTC: true };
}
