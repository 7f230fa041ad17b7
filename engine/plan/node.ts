import type { Statement } from '../cluster/remote-table.ts';
import type { TableSource } from '../columns/table-source.ts';
import type { Place } from '../errors.ts';
import type { Value } from '../types/data-type.ts';
import type { Call, ColumnId, ColumnRef, Expr, Literal } from './expression.ts';

/** A bound query. Its result has the root's `output`, under these `names`. */
export interface BoundPlan {
  readonly root: PlanNode;
  readonly names: readonly string[];
}

export type PlanNode =
  | ScanNode
  | ValuesNode
  | FilterNode
  | ComputeNode
  | KeepNode
  | NumberNode
  | AggregateNode
  | SortNode
  | LimitNode
  | UnionNode
  | JoinNode
  | WindowNode
  | FillGapsNode
  | UnpivotNode;

interface Node {
  /** The columns that the parent may read: any of the input's and the node's own, in any order, maybe none. */
  readonly output: readonly ColumnRef[];
}

interface UnaryNode extends Node {
  readonly input: PlanNode;
}

export interface Definition<Formula extends Expr = Expr> {
  readonly column: ColumnRef;
  readonly formula: Formula;
}

export interface SortKey {
  readonly formula: Expr;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export interface ScanNode extends Node {
  readonly kind: 'scan';
  readonly name: string;
  readonly table: TableSource;
  /** For each output column, its position in the table. */
  readonly indexes: readonly number[];
  /** The rows come from the cluster, and `table` has none until they are fetched. */
  readonly statement?: Statement;
}

/** Rows written in the plan. With no columns, it is a number of empty rows. */
export interface ValuesNode extends Node {
  readonly kind: 'values';
  readonly rows: number;
  /** For each output column, its values. */
  readonly values: readonly (readonly Value[])[];
}

export interface FilterNode extends UnaryNode {
  readonly kind: 'filter';
  readonly condition: Expr;
}

/** Defines columns. A formula may read those defined before it. */
export interface ComputeNode extends UnaryNode {
  readonly kind: 'compute';
  readonly definitions: readonly Definition[];
}

/** Passes its input on. A saved view caches these of its columns, which are then all computed for every row. */
export interface KeepNode extends UnaryNode {
  readonly kind: 'keep';
  readonly columns: readonly ColumnRef[];
}

/** Defines an int64 column with each row's position, from 0. */
export interface NumberNode extends UnaryNode {
  readonly kind: 'number';
  readonly position: ColumnRef;
}

/** One row a group, in key order with nulls last; one row in all if there are no keys. */
export interface AggregateNode extends UnaryNode {
  readonly kind: 'aggregate';
  readonly keys: readonly Definition[];
  readonly aggregates: readonly Definition<Call>[];
  /** A saved view caches its partial results. */
  readonly kept?: boolean;
  /**
   * Others in the plan have the same `groups`. Where their keys and aggregates have the same numbers, so do the values.
   */
  readonly shared?: { readonly groups: number; readonly columns: readonly number[] };
}

export interface SortNode extends UnaryNode {
  readonly kind: 'sort';
  readonly keys: readonly SortKey[];
  /** Only this many first rows are wanted: a top-k. */
  readonly limit?: number;
}

export interface LimitNode extends UnaryNode {
  readonly kind: 'limit';
  readonly offset: number;
  /** May be Infinity. */
  readonly count: number;
  /** Takes the last `count` rows, and has no offset. */
  readonly fromEnd: boolean;
}

/** Stacks its inputs. Each input's `output` matches this node's by position, with the same types. */
export interface UnionNode extends Node {
  readonly kind: 'union';
  readonly inputs: readonly PlanNode[];
}

export type JoinKind = 'inner' | 'left' | 'right' | 'full' | 'semi' | 'anti' | 'cross' | 'asof';

/** Formulas of one type, each over its own side. */
export interface JoinKey {
  readonly left: Expr;
  readonly right: Expr;
}

/** `output` picks from both sides' columns. A side's columns are null where it has no match. */
export interface JoinNode extends Node {
  readonly kind: 'join';
  readonly how: JoinKind;
  readonly left: PlanNode;
  readonly right: PlanNode;
  /** Matched by equality. */
  readonly keys: readonly JoinKey[];
  /** What a pair of rows must also meet to match. It reads both sides. Never with `asof` or `cross`. */
  readonly condition?: Expr;
  /** For `asof`: the nearest right row for which `left operator right` holds. */
  readonly nearest?: JoinKey & { readonly operator: '>=' | '>' | '<=' | '<' };
  /** A front end expects the left side to have fewer rows than the right. */
  readonly isLeftSmall?: boolean;
  readonly sifting?: Sifting;
  readonly place?: Place;
}

/** Which side of a join is read first, so that its keys can thin the other. */
export interface Sifting {
  readonly first: 'left' | 'right';
  /** Positions among the join's keys, each with the other side's column that must have one of its values. */
  readonly keys: readonly { readonly key: number; readonly column: ColumnId }[];
  /** Filters thin the first side. */
  readonly isFiltered: boolean;
  /** Those of the largest table that each side reads. */
  readonly leftRows: number;
  readonly rightRows: number;
}

/** Defines columns by window functions and aggregates, and keeps its input's rows and order. */
export interface WindowNode extends UnaryNode {
  readonly kind: 'window';
  readonly partition: readonly Expr[];
  readonly order: readonly SortKey[];
  readonly calls: readonly Definition<Call>[];
  /** Its calls are all ranks, and it may leave out rows for which they all pass this. */
  readonly limit?: number;
}

/** Adds a row for each missing bucket of each group. Its columns keep their ids. */
export interface FillGapsNode extends UnaryNode {
  readonly kind: 'fillGaps';
  readonly column: ColumnRef;
  readonly by: readonly ColumnRef[];
  /** The buckets in order, given the least and greatest value in `column`, which are null if it has none. */
  readonly buckets: (least: bigint | null, greatest: bigint | null) => readonly bigint[];
  /** The value of a column in the added rows, where it is not null. */
  readonly fill: readonly Definition<Literal>[];
  readonly place?: Place;
}

/** Gives its input's rows once for each of `copies`, in turn. Each defines the same columns, from the input's. */
export interface UnpivotNode extends UnaryNode {
  readonly kind: 'unpivot';
  readonly copies: readonly (readonly Definition[])[];
  readonly place?: Place;
}
