import type { Address } from '../columns/arena.ts';
import type { Column, Segment } from '../columns/column.ts';
import type { Numbers, OrderedRows } from '../columns/ordered-rows.ts';
import type { ColumnLayout } from '../lowering/inputs.ts';
import type { Emitter, Lowered } from '../lowering/lowered.ts';
import type { Call, Expr } from '../plan/expression.ts';
import type { DataType, Value } from '../types/data-type.ts';
import type { SqlForm } from './sql/form.ts';

/** Everything about one function. The binder, the executor, `/v1/functions` and the reference page read this. */
export interface FunctionDefinition {
  readonly name: string;
  readonly aliases?: readonly string[];
  readonly description: string;
  readonly example: Example;
  /** How Trino runs it. Without one, it runs locally on the rows that Trino sends. */
  readonly sql?: SqlForm;
  /** An aggregate whose result depends on the order of its rows, which Trino's tables lack. */
  readonly needsOrder?: true;
  /** The first that fits the arguments is used. */
  readonly overloads: readonly Overload[];
}

export interface FunctionFamily {
  readonly title: string;
  readonly functions: readonly FunctionDefinition[];
}

export interface Example {
  readonly formula: string;
  /** Inline columns for the formula to read. Without them it runs on one empty row. */
  readonly given?: Readonly<Record<string, readonly (string | number | boolean | null)[]>>;
  /** The result as JSON shows it: one value, or a list with one a row for a window function. */
  readonly result: unknown;
}

/** The types that a parameter takes as they are. `exact` is an integer or a decimal, and `number` those or a float. */
export type TypeClass = DataType['kind'] | 'exact' | 'number' | 'any';

export interface Parameter {
  readonly name: string;
  /** An argument is converted to a DataType, where that is implicit. */
  readonly type: DataType | TypeClass;
  /** What the reference shows in place of `type`, where `unify` is what narrows it. */
  readonly shownAs?: TypeClass;
  readonly optional?: true;
  /** The last parameter may take any number of further arguments. */
  readonly repeats?: true;
  /** The argument must be a literal or a param. */
  readonly constant?: true;
}

export interface Signature {
  readonly params: readonly Parameter[];
  /** The types to convert the arguments to, where these depend on each other; undefined if they do not go together. */
  readonly unify?: (args: readonly Expr[]) => readonly DataType[] | undefined;
}

interface Typed extends Signature {
  /** A rule sees the converted arguments, and may throw a BodkinError to refuse them. */
  readonly returns: DataType | ((args: readonly Expr[]) => DataType);
}

/** Computes one row. It throws a BodkinError for a bad value, and is called only for rows that are evaluated. */
export type RowFunction = (...values: never[]) => Value;

/** One value a row. A null or NaN argument gives null, unless the overload `takesNulls`. */
export interface ScalarOverload extends Typed {
  readonly kind: 'scalar';
  /** Builds the function from SIMD operations or a routine; or gives undefined for arguments that have neither. */
  readonly emit?: (emitter: Emitter, call: Call) => Lowered | undefined;
  /** The function in TypeScript, for what `emit` does not cover. It runs once for each distinct text where it can. */
  readonly prepare?: (call: Call) => RowFunction;
  /** It handles nulls itself, and may leave any argument but the first unevaluated. */
  readonly takesNulls?: true;
  /** Its last arguments are `constant` and `prepare` reads them from the call, so they are not passed for each row. */
  readonly readsConstants?: true;
  /** No value makes it throw, so the optimizer may run it on rows that a filter or join would have removed. */
  readonly neverFails?: boolean;
  /** It is a closure of the host program: it runs on the calling thread, and is never folded or run unasked. */
  readonly registered?: true;
}

/** What a rewrite may ask of the binder. */
export interface Rewriter {
  /** Binds a call of another function, an aggregate too. */
  call(name: string, ...args: Expr[]): Expr;
  cast(input: Expr, type: DataType, mode?: 'strict' | 'try' | 'exact'): Expr;
  /** The time at which the query began, in milliseconds. Asking marks the plan as one that reads the clock. */
  now(): number;
}

/** A function that is written in terms of others. */
export interface RewriteOverload extends Signature {
  readonly kind: 'rewrite';
  /** What the reference shows as the result. */
  readonly returns: DataType | TypeClass;
  /** It expands to aggregates, so it belongs where they do. */
  readonly aggregates?: true;
  readonly rewrite: (args: readonly Expr[], rewriter: Rewriter) => Expr;
}

/** A running value that kernels keep for each group. `count` with no argument counts rows. */
export type Accumulator = 'count' | 'sum' | 'min' | 'max';

/** Takes a count of rows, and the sums of the squares and products of their distances from the means. NaN is null. */
export type MomentFunction = (count: number, xx: number, yy: number, xy: number) => number;

export type AggregateOverload = Typed & { readonly kind: 'aggregate' } & (
    | { readonly accumulator: Accumulator }
    /** Counts the distinct values of its argument. */
    | { readonly distinct: true }
    /** Computes a float from the rows that have each of its one or two arguments. */
    | { readonly moments: MomentFunction }
    /** Gives the value at this fraction of the sorted values. */
    | { readonly quantile: (call: Call) => number }
    /** Gives its first argument in the first row where the second, or else the row's place, is least or greatest. */
    | { readonly pick: 'min' | 'max' }
  );

/** Some whole groups of a window, in order. */
export interface WindowRows extends OrderedRows {
  /** The arguments that vary by row, for all of the window's rows. `order` counts into them. */
  readonly args: Segment;
  /** The first `orderBy` key, likewise. */
  readonly firstKey?: { readonly type: DataType; readonly column: Column; readonly descending: boolean };
}

interface WindowSignature extends Typed {
  readonly kind: 'window';
  /** It reads `Tie.allKeys`, which costs the sort more. */
  readonly readsPeers?: true;
  /** It reads `firstKey`. */
  readonly readsKey?: true;
  /** It depends only on the rows up to its own, and is at least their count of distinct `orderBy` keys. */
  readonly ranks?: true;
}

interface GivesNumbers {
  /** How its results are stored. */
  readonly layout: (args: Segment) => ColumnLayout;
  /** The stored numbers; or undefined if they might not fit, which leaves the whole call to `values`. */
  readonly numbers: (call: Call, window: WindowRows) => Numbers | undefined;
  readonly values?: (call: Call, window: WindowRows) => Value[];
}

interface PicksRows {
  /** Gives int32s: for each place, the place whose first argument is its result, or -1 for null. */
  readonly picks: (call: Call, window: WindowRows) => Address;
}

export type WindowOverload = WindowSignature & (GivesNumbers | PicksRows);

export type Overload = ScalarOverload | RewriteOverload | AggregateOverload | WindowOverload;
