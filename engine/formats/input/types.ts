import { BodkinError } from '../../errors.ts';
import { type DataType, decimal, type TimeUnit } from '../../types/data-type.ts';
import { zoneNamed } from '../../types/zone.ts';
import { damaged } from './faults.ts';

/** The digits of the widest decimal, which has 256 bits. */
export const MAX_DECIMAL_DIGITS = 76;

export function checkedDecimal(column: string, precision: number, scale: number, mostDigits: number): DataType {
  if (precision >= 1 && precision <= mostDigits && Math.abs(scale) <= MAX_DECIMAL_DIGITS)
    return decimal(precision, scale);
  throw damaged(`the column "${column}" is a decimal(${precision},${scale}), which its width cannot hold`);
}

/** The zone must be known, and keeps the file's spelling. */
export function checkedTimestamp(column: string, unit: TimeUnit, zone: string | undefined): DataType {
  if (zone === undefined) return { kind: 'timestamp', unit };
  try {
    zoneNamed(zone);
    return { kind: 'timestamp', unit, zone };
  } catch (error) {
    throw new BodkinError('invalid_file', `In the column "${column}", ${(error as Error).message}`, { column });
  }
}
