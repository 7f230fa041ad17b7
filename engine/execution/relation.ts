import { rowsIn, type Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import { residentSegment, type SegmentSource } from '../columns/table-source.ts';
import type { Pipeline } from '../lowering/pipeline.ts';
import { type ColumnId, type ColumnRef, columnsRead, type Expr } from '../plan/expression.ts';
import type { Definition } from '../plan/node.ts';
import type { Work } from '../scheduling/task.ts';

/** Rows that have not been computed yet: each branch's in turn. All branches define the columns that are read. */
export type Relation = readonly Branch[];

/** A pipeline over segments that may still have to be loaded. */
export interface Branch {
  /** What the segments pass through, in order, before they reach the pipeline. */
  readonly feeds: readonly Feed[];
  readonly pipeline: Pipeline;
  /** For each input of the first pipeline, its column in the segments. */
  readonly indexes: readonly number[];
  readonly parts: readonly Part[];
  /** It reads a table that the plan names, so its rows count in the query's stats. */
  readonly counted: boolean;
  /** That of the table, whose rows the parts' positions count. */
  readonly lineage?: string;
  /** Drops loaded rows that a later join has no use for, and may apply the first pipeline's filters too. */
  readonly sift?: (pieces: Piece[], scope: Scope) => Work<Piece[]>;
}

/** An operator that streams, such as the probe of a join: it turns a pipeline's rows into the next one's inputs. */
export interface Feed {
  readonly pipeline: Pipeline;
  pass(pieces: readonly Piece[], scope: Scope): Work<Segment[]>;
}

/** A segment in memory, whose columns are a pipeline's inputs. */
export interface Piece {
  readonly pipeline: Pipeline;
  readonly segment: Segment;
  readonly position: number;
  readonly counted: boolean;
}

/** Consecutive rows of a segment. */
export interface Part {
  readonly source: SegmentSource;
  readonly from: number;
  readonly rows: number;
  /** That of its first row, for the pipeline's `positions`. */
  readonly position: number;
}

export function pipelineOver(inputs: readonly ColumnRef[]): Pipeline {
  return { inputs, definitions: [], positions: [], filters: [] };
}

export function branchOver(
  inputs: readonly ColumnRef[],
  sources: readonly SegmentSource[],
  indexes: readonly number[] = inputs.map((_, index) => index),
): Branch {
  let end = 0;
  const parts = sources.map((source) => {
    end += source.rows;
    return { source, from: 0, rows: source.rows, position: end - source.rows };
  });
  return {
    feeds: [],
    pipeline: pipelineOver(inputs),
    indexes,
    parts: parts.filter((part) => part.rows > 0),
    counted: false,
    lineage: undefined,
  };
}

/** Segments that are in memory, and stay there until the query ends. */
export function relationOver(columns: readonly ColumnRef[], segments: readonly Segment[]): Relation {
  return [branchOver(columns, segments.map(residentSegment))];
}

export function extended(branch: Branch, more: Partial<Omit<Pipeline, 'inputs'>>): Branch {
  const { inputs, definitions, positions, filters } = branch.pipeline;
  const pipeline = {
    inputs,
    definitions: definitions.concat(more.definitions ?? []),
    positions: positions.concat(more.positions ?? []),
    filters: filters.concat(more.filters ?? []),
  };
  return { ...branch, pipeline };
}

export function firstPipeline({ feeds, pipeline }: Branch): Pipeline {
  return feeds[0]?.pipeline ?? pipeline;
}

/** Whether a branch's rows may differ from its input rows. */
export function isFiltered({ feeds, pipeline, sift }: Branch): boolean {
  return feeds.length > 0 || sift !== undefined || pipeline.filters.length > 0;
}

/** The rows before any filter. */
export function inputRows(relation: Relation): number {
  return rowsIn(relation.flatMap((branch) => branch.parts));
}

export function slicePart(part: Part, from: number, to: number): Part {
  return { source: part.source, from: part.from + from, rows: to - from, position: part.position + from };
}

/** The input rows from `from` up to `to`, counted across branches. Nothing is loaded or copied. */
export function sliceRelation(relation: Relation, from: number, to: number): Relation {
  let start = 0;
  return relation.map((branch) => {
    const parts = branch.parts.flatMap((part) => {
      const [first, last] = [Math.max(from - start, 0), Math.min(to - start, part.rows)];
      start += part.rows;
      return first < last ? [slicePart(part, first, last)] : [];
    });
    return { ...branch, parts };
  });
}

/** The columns that formulas read, themselves or through definitions, except through those that are `given`. */
export function columnsNeeded(
  definitions: readonly Definition[],
  formulas: readonly Expr[],
  given?: ReadonlySet<ColumnId>,
): Set<ColumnId> {
  const needed = columnsRead(formulas);
  for (const { column, formula } of definitions.toReversed()) {
    if (needed.has(column.id) && !given?.has(column.id)) for (const id of columnsRead([formula])) needed.add(id);
  }
  return needed;
}
