import type { Arena } from '../columns/arena.ts';
import type { Dictionary } from '../columns/column.ts';
import type { IntLane } from '../columns/lane.ts';
import type { ErrorCode } from '../errors.ts';
import type { Graph, Masks, Node } from '../kernels/graph.ts';
import type { Operand } from '../kernels/operand.ts';
import type { ValueRoutine } from '../kernels/value-routine.ts';
import type { Expr } from '../plan/expression.ts';
import type { DataType, Value } from '../types/data-type.ts';

/**
 * A formula as kernel nodes, for one layout of its input columns. A row that is null, or not evaluated, may hold any
 * number, so ranges speak only of the others.
 */
export type Lowered = Whole | Real | Truth | Coded;

interface Nullable {
  /** Where the value is neither null nor NaN. */
  readonly valid: Masks;
  /** The input column whose stored numbers the node holds, if it is one. Filters use its zones. */
  readonly input?: number;
}

/** A value of a counted type. Its lane is at least `laneFor(low, high)`. */
export interface Whole extends Nullable {
  readonly form: 'whole';
  readonly node: Node & { readonly lane: IntLane };
  readonly low: bigint;
  readonly high: bigint;
  /** Unequal values are at least this far apart, which lets grouping index them directly, as it does month starts. */
  readonly spacing?: bigint;
}

/** A float, in an f64 lane. Its bounds may be infinite. */
export interface Real extends Nullable {
  readonly form: 'real';
  readonly node: Node;
  readonly low: number;
  readonly high: number;
  readonly scaled?: Scaled;
}

/** The same value as `whole / 10 ** scale`, which integer lanes handle several times faster. */
export interface Scaled {
  readonly whole: Whole;
  readonly scale: number;
  /**
   * The float is that quotient, rounded once. Otherwise it may differ in its last bits, which only a sum may ignore.
   */
  readonly exact: boolean;
}

export interface Truth extends Nullable {
  readonly form: 'truth';
  readonly masks: Masks;
  /** What must hold in a row for it to be true. */
  readonly bounds: readonly Bound[];
}

/** An input column's stored number lies in a range, with both ends; or, with no range, the column is null. */
export interface Bound {
  readonly input: number;
  readonly range?: readonly [number, number];
}

/** Text, binary, a list, a struct or a number past 64 bits: a position in a pool of values. */
export interface Coded extends Nullable {
  readonly form: 'coded';
  readonly codes: Whole;
  readonly pool: Pool;
}

export type Pool = { readonly size: number } & (
  | { readonly kind: 'dictionary'; readonly type: DataType; readonly dictionary: Dictionary }
  | { readonly kind: 'constant'; readonly type: DataType; readonly value: Value }
  /** What a call gave. With `outcomes` it is lasting; without, its codes mean something else in the next block. */
  | { readonly kind: 'results'; readonly type: DataType; readonly spans: Operand; readonly outcomes?: Operand }
  /** One pool's codes, then the other's. */
  | { readonly kind: 'joined'; readonly parts: readonly [Pool, Pool] }
);

/** An error that a kernel raises. */
export interface Fault {
  readonly code: ErrorCode;
  /** `{}` stands for the value shown. */
  readonly message: string;
  readonly shown?: { readonly value: Whole | Real; readonly type: DataType };
}

/**
 * What a function's `emit` builds with, together with the arithmetic in `whole.ts` and `real.ts`. Unless the function
 * takes nulls, its result is made null wherever an argument is, and no check fires there.
 */
export interface Emitter {
  readonly graph: Graph;
  readonly arena: Arena;
  /** The rows that the program will run over. */
  readonly rows: number;
  /** Lowers a formula, once however often it is asked for. */
  lower(expr: Expr): Lowered;
  /** Lowers a counted formula. If it passes 64 bits, `emit` ends here and the function's `prepare` takes over. */
  whole(expr: Expr): Whole;
  real(expr: Expr): Real;
  truth(expr: Expr): Truth;
  /** Lowers a formula of any type to codes. */
  coded(expr: Expr): Coded;
  /**
   * Computes the function by a routine, whose arguments are coded or counted. Where that defers, `prepare` gets the same.
   * One that never defers may give another `type`, as a step on the way.
   */
  callRoutine(routine: ValueRoutine, args: readonly (Expr | Lowered)[], type?: DataType): Lowered;
  /** Computes the function by its `prepare`, in the rows that are evaluated. */
  callScript(): Lowered;
  /** Builds what is evaluated only in the rows where the masks hold. */
  within<Result>(masks: Masks, build: () => Result): Result;
  /** Raises the fault if the masks hold in a row that is evaluated. */
  check(failing: Masks, fault: Fault): void;
  /**
   * Says that a result may not fit int64, and where it does not. That is an overflow, unless the function works on
   * decimals or uint64: then `emit` ends here and its `prepare` takes over.
   */
  pastInt64(failing: () => Masks): void;
  /**
   * A pure function of an integer, which has an int64 result for everything in the integer's range. It is a table
   * lookup where that range is small beside the rows.
   */
  tabulate(input: Whole, compute: (input: bigint) => bigint): Whole;
  /** The same for a costly function of a float, which is built from operations and gives some float for any. */
  tabulateFloat(input: Real, compute: (graph: Graph, x: Node) => Node): Node;
  /** Where an integer is one of these, by a table lookup. Undefined if its range is too wide for that. */
  isAmong(input: Whole, members: readonly bigint[]): Masks | undefined;
}
