import { type Column, ownersOf, type Segment, sliceSegment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Kept, SegmentCache } from '../../columns/segment-cache.ts';
import { residentSegment, type SegmentSource } from '../../columns/table-source.ts';
import { BodkinError, type ErrorCode } from '../../errors.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import type { KeepNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { collect } from '../collect.ts';
import { concatSegments } from '../concat.ts';
import { type Branch, branchOver, columnsNeeded, type Part, type Relation, slicePart } from '../relation.ts';
import { fingerprintOf, isKeepable } from './fingerprint.ts';

/** The most that a number takes, with its validity. */
const CELL_BYTES = 9;

/** Faults that the query might be spared if it computed only the rows that it reads. */
const AVOIDABLE: ReadonlySet<ErrorCode> = new Set(['invalid_value', 'overflow', 'limit_exceeded']);

/** The same rows, with the node's columns read from the cache. Only rows that no query has met are computed. */
export function* keepColumns(input: Relation, node: KeepNode, execution: Execution): Work<Relation> {
  const branches: Branch[] = [];
  for (const branch of input) {
    if (execution.kept && isKeepable(branch)) branches.push(...(yield* keep(branch, node, execution.kept, execution)));
    else branches.push(branch);
  }
  return branches;
}

/** Some columns of a branch, which are computed and cached together. */
interface ColumnSet {
  readonly branch: Branch;
  readonly columns: readonly ColumnRef[];
  readonly key: string;
}

/** What does not fit in the cache, or fails, is left as it was: to be computed by whatever reads it. */
function* keep(branch: Branch, node: KeepNode, cache: SegmentCache<Kept>, execution: Execution): Work<Branch[]> {
  const { stats } = execution;
  const isFiltered = branch.pipeline.filters.length > 0;
  const own = new Set(node.columns.map(({ id }) => id));
  const others = node.output.filter(({ id }) => !own.has(id));
  const setOf = (columns: readonly ColumnRef[], counted: boolean): ColumnSet => ({
    branch: { ...branch, counted },
    columns,
    key: fingerprintOf(branch, columns),
  });
  const computed = setOf(node.columns, isFiltered && branch.counted);
  // Past a filter, the other columns are copied too. Which of them are read depends on the query, so they go apart.
  const copied = isFiltered && others.length > 0 ? setOf(others, false) : undefined;

  const segments: Segment[] = [];
  for (const part of branch.parts) {
    const mostBytes = part.rows * CELL_BYTES * (node.columns.length + (copied ? others.length : 0));
    if (execution.keptBytes + (isFiltered ? 0 : mostBytes) >= cache.budget || mostBytes > 2 * cache.budget) break;
    const working = execution.scope.child();
    try {
      const [{ rows, columns }, computedRows] = yield* keptPart(computed, part, cache, execution, working);
      const [copies] = copied ? yield* keptPart(copied, part, cache, execution, working) : [];
      const segment = { rows, columns: [...columns, ...(copies?.columns ?? [])] };
      execution.scope.hold(ownersOf([segment]));
      execution.keptBytes += cache.sizeOf([segment]);
      stats.rowsComputed = (stats.rowsComputed ?? 0) + computedRows;
      stats.rowsReused = (stats.rowsReused ?? 0) + part.rows - computedRows;
      segments.push(segment);
    } catch (error) {
      if (error instanceof BodkinError && AVOIDABLE.has(error.code)) break;
      throw error;
    } finally {
      working.release();
    }
  }

  const rest = { ...branch, parts: branch.parts.slice(segments.length) };
  if (segments.length === 0) return [rest];
  const kept = isFiltered
    ? {
        ...branchOver([...node.columns, ...others], segments.map(residentSegment)),
        lineage: `${computed.key} ${copied?.key} ${branch.parts[0].position}`,
      }
    : { ...beside(branch, node, segments), lineage: computed.key };
  return rest.parts.length > 0 ? [kept, rest] : [kept];
}

/**
 * The set's columns for a part, and how many of its rows had to be read. Entries go by the position of their first
 * row, so those of segments that an append has merged are found in turn, and are then merged too.
 */
function* keptPart(
  { branch, columns, key }: ColumnSet,
  part: Part,
  cache: SegmentCache<Kept>,
  execution: Execution,
  scope: Scope,
): Work<[Segment, number]> {
  const found = new Map<string, Segment>();
  let done = 0;
  while (done < part.rows) {
    const place = `${key} ${part.position + done}`;
    const entry = cache.take(place, scope);
    if (!entry) break;
    const [segment] = entry.segments;
    if (entry.inputRows <= part.rows - done) found.set(place, segment);
    else if (done === 0 && segment.rows === entry.inputRows) return [sliceSegment(segment, 0, part.rows), 0];
    else break;
    done += entry.inputRows;
  }
  const segments = [...found.values()];
  if (done === part.rows && segments.length === 1) return [segments[0], 0];

  if (done < part.rows) {
    const fresh = { ...branch, parts: [slicePart(part, done, part.rows)] };
    segments.push(...(yield* collect([fresh], columns, execution, scope)));
  }
  const types = columns.map(({ type }) => type);
  const whole = yield* concatSegments(types, segments, execution, scope);
  for (const place of found.keys()) cache.delete(place);
  cache.add(`${key} ${part.position}`, { inputRows: part.rows, segments: [whole] });
  return [whole, part.rows - done];
}

/** An unfiltered branch that reads the kept columns beside its own, which are still loaded only when they are read. */
function beside(branch: Branch, node: KeepNode, segments: readonly Segment[]): Branch {
  const { inputs, definitions } = branch.pipeline;
  const own = new Set(node.columns.map(({ id }) => id));
  const read = columnsNeeded(definitions, node.output, own);
  const stillRead = [...inputs.keys()].filter((input) => read.has(inputs[input].id));
  const pipeline = {
    ...branch.pipeline,
    inputs: [...node.columns, ...stillRead.map((input) => inputs[input])],
    definitions: definitions.filter(({ column }) => read.has(column.id) && !own.has(column.id)),
  };
  const indexes = [...node.columns.keys(), ...stillRead.map((input) => own.size + branch.indexes[input])];
  const parts = segments.map((segment, n) => {
    const part = branch.parts[n];
    return { ...part, from: 0, source: widened(segment, part) };
  });
  return { ...branch, pipeline, indexes, parts };
}

/** A source of the kept columns and then the part's. Indexes of the kept ones come first. */
function widened(kept: Segment, { source, from, rows }: Part): SegmentSource {
  const count = kept.columns.length;
  const inSource = (indexes: readonly number[]): number[] =>
    indexes.filter((index) => index >= count).map((index) => index - count);
  // Columns that are kept over these in turn may read only some of them.
  const joined = (indexes: readonly number[], columns: readonly Column[]): Column[] => [
    ...indexes.filter((index) => index < count).map((index) => kept.columns[index]),
    ...sliceSegment({ rows: source.rows, columns }, from, from + rows).columns,
  ];
  return {
    rows,
    encoding: (index) => (index < count ? kept.columns[index].encoding : source.encoding(index - count)),
    byteLength: (indexes) => source.byteLength(inSource(indexes)),
    resident(indexes, scope) {
      const columns = source.resident(inSource(indexes), scope);
      return columns && joined(indexes, columns);
    },
    async load(indexes, scope) {
      const { columns, bytesLoaded } = await source.load(inSource(indexes), scope);
      return { columns: joined(indexes, columns), bytesLoaded };
    },
  };
}
