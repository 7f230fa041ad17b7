import type { TableSource } from '../columns/table-source.ts';
import type { Place } from '../errors.ts';
import type { Rewriter } from '../functions/definition.ts';
import type { Registry } from '../functions/registry.ts';
import type { Expr, Literal } from '../plan/expression.ts';
import type { JoinKind } from '../plan/node.ts';
import type { DataType, Field, Value } from '../types/data-type.ts';

/** A query whose names and types are not yet resolved. Every front end gives one, and only the binder reads it. */
export interface Query {
  readonly from: Source;
  readonly steps: readonly Step[];
  /** For these steps alone: a nested query has its own. */
  readonly environment?: Environment;
}

/** What formulas may name, besides columns and built-ins. */
export interface Environment {
  readonly params: ReadonlyMap<string, Param>;
  /** They take the place of any params of these names that a plan gives. */
  readonly pinned?: ReadonlyMap<string, Param>;
  /** By name in lower case. */
  readonly functions: ReadonlyMap<string, PlanFunction>;
}

export interface Param {
  readonly value: Literal;
  /** A list's items, each with its own type and digits, for `in`. */
  readonly items?: readonly Literal[];
  /** A token pinned it, and no plan declared it: a bare name never means it. */
  readonly dollarOnly?: boolean;
}

interface Placed {
  readonly place: Place;
}

export interface PlanFunction extends Placed {
  readonly name: string;
  readonly args: readonly string[];
  readonly body: Formula;
}

export interface TableRef extends Placed {
  readonly name: string;
  readonly version?: number;
  /** If nothing has just this name, one that differs only in case will do. */
  readonly anyCase?: boolean;
  /** A table of this name will not do. */
  readonly isView?: boolean;
  /** For a view. */
  readonly params?: ReadonlyMap<string, Param>;
}

export type Source = Placed &
  (
    | ({ readonly kind: 'table' } & TableRef)
    /** A table that the caller already holds. */
    | { readonly kind: 'given'; readonly name: string; readonly table: TableSource }
    | ({ readonly kind: 'values' } & InlineTable)
    | { readonly kind: 'timeTable'; readonly period: string; readonly start: string; readonly end?: string }
    | { readonly kind: 'query'; readonly query: Query }
    /** A saved view's query, which keeps what it computes. */
    | {
        readonly kind: 'view';
        readonly name: string;
        readonly query: Query;
        /** For its `lazyUpdate` steps. */
        readonly remembered: Map<string, Map<string, Value>>;
      }
    | { readonly kind: 'merge'; readonly sources: readonly Source[] }
    /** A query that can be written only once its sources' columns are known, as SQL's `SELECT *`. */
    | {
        readonly kind: 'dependent';
        readonly sources: readonly Source[];
        readonly read: (sources: readonly Source[], inspector: Inspector) => Query;
      }
  );

/** What a front end may ask before it writes its query. */
export interface Inspector {
  readonly registry: Registry;
  shapeOf(source: Source): Shape;
}

export interface Shape {
  readonly fields: readonly Field[];
  /** Roughly the rows. It guides the order of joins, and never the result. */
  readonly rows: number;
  /** Its rows come from the cluster, in no order. */
  readonly isUnordered?: boolean;
  /** Roughly the most different values in the field at a position, where that is known. */
  distinct(field: number): number | undefined;
}

export interface InlineTable {
  readonly rows: number;
  readonly fields: readonly Field[];
  readonly values: readonly (readonly Value[])[];
}

/** `select` and `view` are the same within one query, and so are `update` and `updateView`. */
export type SelectionOp = 'select' | 'view' | 'update' | 'updateView' | 'lazyUpdate';

export type Step = Placed & {
  /** Takes the place of the query's, as when each library call brings its own params. */
  readonly environment?: Environment;
} & (
    | {
        readonly op: SelectionOp;
        readonly columns: readonly NamedFormula[];
        /** For `lazyUpdate`: results of registered functions. Give an empty map to keep them between runs. */
        readonly remembered?: Map<string, Map<string, Value>>;
      }
    | { readonly op: 'filter'; readonly where: Formula }
    | { readonly op: 'agg'; readonly by: readonly NamedFormula[]; readonly columns: readonly NamedFormula[] }
    /** With no columns, it takes them all. */
    | { readonly op: 'distinct'; readonly columns: readonly Name[] }
    | { readonly op: 'merge'; readonly with: readonly Source[] }
    | { readonly op: 'sort'; readonly by: readonly Ordering[] }
    | { readonly op: 'head'; readonly n: number; readonly offset: number }
    | { readonly op: 'tail'; readonly n: number }
    | { readonly op: 'drop'; readonly columns: readonly Name[] }
    | { readonly op: 'rename'; readonly columns: readonly (Name & { readonly to: string })[] }
    | {
        readonly op: 'join';
        readonly with: Source;
        readonly how: JoinKind;
        readonly on: readonly JoinCondition[];
        /** What a pair of rows must also meet to match. It reads both sides, and may stand without `on`. */
        readonly where?: Formula;
        readonly suffix?: string;
        /** The left side is likely to have fewer rows than the right. */
        readonly isLeftSmall?: boolean;
      }
    | {
        readonly op: 'window';
        readonly columns: readonly NamedFormula[];
        readonly by: readonly Formula[];
        readonly orderBy: readonly Ordering[];
      }
    | {
        readonly op: 'fillGaps';
        readonly column: Name;
        /** It reads no column, and neither do `start` and `end`. */
        readonly every: Formula;
        readonly by: readonly Name[];
        readonly start?: Formula;
        readonly end?: Formula;
        readonly zone?: string;
        readonly fill: readonly (Name & { readonly value: Literal })[];
      }
    | {
        readonly op: 'unpivot';
        readonly columns?: readonly Name[];
        readonly keep?: readonly Name[];
        readonly name: Name;
        readonly value: Name;
      }
  );

export type StepOf<Op extends Step['op']> = Step & { readonly op: Op };

export interface Name extends Placed {
  readonly name: string;
}

export interface NamedFormula extends Name {
  readonly formula: Formula;
}

export interface Ordering {
  readonly formula: Formula;
  readonly descending: boolean;
  readonly nullsFirst?: boolean;
}

/** Each formula reads its own side of the join. */
export interface JoinCondition extends Placed {
  readonly left: Formula;
  readonly right: Formula;
  /** Absent where one name stands for both sides. */
  readonly operator?: '==' | '>=' | '>' | '<=' | '<';
  /** The sides convert as those of a comparison do, even where that rounds. */
  readonly compared?: { readonly nullsMatch: boolean };
}

export type Formula = Placed &
  (
    | { readonly kind: 'constant'; readonly value: Literal; readonly doubleQuoted?: boolean }
    /** A plan function's argument, else a column, else a param, else a built-in name. */
    | { readonly kind: 'name'; readonly name: string }
    | { readonly kind: 'column'; readonly name: string }
    | { readonly kind: 'param'; readonly name: string }
    /** Operators are calls too, with the `symbol` that was written. */
    | { readonly kind: 'call'; readonly name: string; readonly args: readonly Formula[]; readonly symbol?: string }
    | { readonly kind: 'cast'; readonly input: Formula; readonly type: DataType }
    /** Calls that are chosen by the types of their arguments, as for SQL's `/`. */
    | {
        readonly kind: 'rewrite';
        readonly args: readonly Formula[];
        readonly symbol?: string;
        readonly rewrite: Rewrite;
      }
    /** An item that is a list stands for its own items. */
    | { readonly kind: 'in'; readonly input: Formula; readonly items: readonly Formula[]; readonly ignoreCase: boolean }
    /** Text whose syntax depends on which columns exist, such as `(long) - 1`. */
    | { readonly kind: 'ambiguous'; readonly read: (isColumn: (name: string) => boolean) => Formula }
  );

export type Rewrite = (args: readonly Expr[], rewriter: Rewriter) => Expr;

export type FormulaOf<Kind extends Formula['kind']> = Extract<Formula, { kind: Kind }>;
