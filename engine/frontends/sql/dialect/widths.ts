import { type DataType, INT32, limitsOf } from '../../../types/data-type.ts';

/**
 * What PostgreSQL would type a number as. Integers are all alike here, but there `/` keeps the fraction of a `numeric`,
 * which is what a sum of `bigint` is.
 */
export const Width = { integer: 0, bigint: 1, numeric: 2 } as const;

interface Typed {
  /** A `Width`, or absent for `integer`. It means nothing for what is no integer here. */
  readonly width?: number;
}

export function widest(terms: readonly Typed[]): number {
  return terms.reduce((most, { width = Width.integer }) => Math.max(most, width), 0);
}

export function widthOfType(type: DataType): number {
  return type.kind === 'int' && limitsOf(type)[1] > limitsOf(INT32)[1] ? Width.bigint : Width.integer;
}

/** That of an aggregate or a window function. */
export function widthOver(name: string, args: readonly Typed[]): number {
  if (/^(count|countDistinct|approxDistinct|row_number|rank|dense_rank)$/i.test(name)) return Width.bigint;
  if (name === 'lag' || name === 'lead') return widest(args.toSpliced(1, 1));
  return Math.min(Width.numeric, widest(args.slice(0, 1)) + Number(name === 'sum'));
}
