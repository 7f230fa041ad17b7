import { type Literal, literal } from '../plan/expression.ts';
import { type DataType, decimal, FLOAT64, INT64, limitsOf, MAX_PRECISION } from '../types/data-type.ts';

const WHOLE = /^-?\d+$/;

const WHOLE_TYPES: readonly DataType[] = [INT64, { kind: 'int', bits: 64, signed: false }, decimal(MAX_PRECISION, 0)];
const WHOLE_RANGES = WHOLE_TYPES.map(limitsOf);

/** The first of int64, uint64 and decimal(38,0) that holds the range. */
export function wholeTypeFor(least: bigint, greatest: bigint): DataType | undefined {
  return WHOLE_TYPES[WHOLE_RANGES.findIndex(([low, high]) => least >= low && greatest <= high)];
}

/** A number as it was written: whole where it has no point or exponent, else a float that keeps its digits. */
export function numberLiteral(digits: string): Literal {
  if (digits.length <= MAX_PRECISION + 1 && WHOLE.test(digits)) {
    const value = BigInt(digits);
    const type = wholeTypeFor(value, value);
    if (type) return literal(type, value);
  }
  return floatLiteral(digits);
}

export function floatLiteral(digits: string): Literal {
  return { kind: 'literal', type: FLOAT64, value: Number(digits), digits };
}
