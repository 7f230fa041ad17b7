import type { Dictionary, Encoding } from '../../columns/column.ts';
import type { Operand } from '../../kernels/operand.ts';
import type { CellLane, Fold } from '../../kernels/sink.ts';

// How the rows of one layout are grouped, and how a result is read from their slots. All of it is plain data.

/**
 * A group's state is a slot of consecutive cells. Slot 0 takes the rows that are left out, so kernels need no branch.
 */
export interface SlotPlan {
  /** Those that kernels fold, then those of the summaries, and those of the quantiles. */
  readonly cells: readonly Cell[];
  /** A cell that every row changes. Direct slots have one, unless they have no cells and are only bits. */
  readonly witness: number | undefined;
  readonly summaries: readonly SummaryPlan[];
  readonly quantiles: readonly QuantilePlan[];
  readonly addressing: Direct | Hashed;
  /** For each column of the result. More than one are the digits of a sum, each of `DIGIT_BITS`, the lowest first. */
  readonly outputs: readonly (readonly Output[])[];
}

/** It starts as the identity of its fold. */
export interface Cell {
  readonly fold: Fold;
  readonly lane: CellLane;
}

/** The program stores each row's slot in the first of `arrays` and its inputs in the rest, for a routine to fold. */
export interface SummaryPlan {
  readonly firstCell: number;
  readonly arrays: readonly Operand[];
  readonly routine: { readonly takes: 'rows' | 'oneGroup' | 'summaries' } & (
    | { readonly kind: 'moments'; readonly variables: 1 | 2 }
    | { readonly kind: 'pick'; readonly fold: 'min' | 'max'; readonly by: CellLane | 'place' }
  );
}

/**
 * The program stores each row's slot and its float. Each fraction has two cells: the result, and whether there is one.
 */
export interface QuantilePlan {
  readonly firstCell: number;
  readonly arrays: readonly Operand[];
  readonly fractions: readonly number[];
}

/** The keys' one word is a slot's number, less one. So slots are in key order. */
export interface Direct {
  readonly kind: 'direct';
  readonly slots: number;
  readonly copies: number;
  /** A packed word for each slot follows them and the spare ones. */
  readonly isPacked?: boolean;
}

/**
 * The program stores the keys' words, and in `slots` a mask of the selected rows. It pauses for those to get a slot.
 */
export interface Hashed {
  readonly kind: 'hashed';
  readonly words: readonly Operand[];
  readonly slots: Operand;
}

export interface Output {
  /** Its bounds are found as it is written. */
  readonly encoding: Encoding;
  readonly dictionary?: Dictionary;
  /** The decimal places of integers that become floats. */
  readonly scale?: number;
  readonly source: FromCell | FromDigit | FromWordPair;
}

interface FromCell {
  readonly kind: 'cell';
  readonly cell: number;
  /** A cell that is 0 where the result is null. */
  readonly present?: number;
}

/** A digit of one of the keys' words. Null is the greatest. */
interface FromDigit {
  readonly kind: 'digit';
  readonly word: number;
  readonly weight: number;
  readonly size: number;
  readonly low: bigint;
  readonly nullable: boolean;
}

/** A key of more values than one word holds, at the top of `word` and the next. Null is the greatest. */
interface FromWordPair {
  readonly kind: 'wordPair';
  readonly word: number;
  readonly size: bigint;
  readonly low: bigint;
  readonly nullable: boolean;
}

/** So many slots follow the direct ones, for rows that are left out. */
export const SPARE_SLOTS = 16;

export const DIGIT_BITS = 32;

/** The port of the slots' address. */
export const SLOTS = 0;
