import type { Dictionary } from '../../columns/column.ts';
import type { Accumulator } from '../../functions/definition.ts';
import type { Operand } from '../../kernels/operand.ts';
import type { Expr } from '../../plan/expression.ts';
import { type DataType, decimal, FLOAT64, INT64 } from '../../types/data-type.ts';
import type { Cell } from './cells.ts';

/** What to compute for each group. A result has the keys, then a column for each measure. */
export interface Grouping {
  readonly keys: readonly Expr[];
  readonly measures: readonly Measure[];
}

export interface Measure {
  readonly accumulator: Accumulator;
  /** Only `count` may lack one. */
  readonly argument: Expr | undefined;
}

/** Holds any sum of exact numbers, since a sum may pass its type's range on the way and come back. */
export const EXACT_SUM = decimal(76, 0);

export function typeOfMeasure({ accumulator, argument }: Measure): DataType {
  if (accumulator === 'count' || !argument) return INT64;
  if (accumulator !== 'sum') return argument.type;
  return argument.type.kind === 'float' ? FLOAT64 : EXACT_SUM;
}

export function typesOfGrouping({ keys, measures }: Grouping): DataType[] {
  return [...keys.map(({ type }) => type), ...measures.map(typeOfMeasure)];
}

/** How the rows of one layout are grouped, and how a result is read from their slots. It is plain data. */
export interface SlotPlan {
  readonly cells: readonly Cell[];
  /** The cell that counts a slot's rows. */
  readonly counter: number;
  readonly addressing: Direct | Hashed;
  readonly outputs: readonly Output[];
}

/** The keys' one word is a slot's number, less one. So slots are in key order. */
export interface Direct {
  readonly kind: 'direct';
  readonly slots: number;
  /** Rows take turns among this many copies of the slots, so that one need not wait for the row before it. */
  readonly copies: number;
}

/**
 * The program stores the keys' words, and in `slots` a mask of the selected rows. It pauses for those to get a slot.
 */
export interface Hashed {
  readonly kind: 'hashed';
  readonly words: readonly Operand[];
  readonly slots: Operand;
}

export type Output = {
  readonly type: DataType;
  /** What the integers stand for: a float's digits, or codes. */
  readonly scale?: number;
  readonly dictionary?: Dictionary;
} & (
  | {
      readonly kind: 'cells';
      /** More than one are the digits of a sum, each of `DIGIT_BITS`, the lowest first. */
      readonly cells: readonly number[];
      /** The cell that counts the values present, if a result may be null. */
      readonly present?: number;
    }
  /** A digit of the key word. Null is the greatest. */
  | {
      readonly kind: 'digit';
      readonly weight: number;
      readonly size: number;
      readonly low: number;
      readonly nullable: boolean;
    }
);

export const DIGIT_BITS = 32;

/** The port of the slots' address. */
export const SLOTS = 0;
