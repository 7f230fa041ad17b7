import { BLOCK_ROWS, type Segment } from '../columns/column.ts';
import type { ScalarOverload } from '../functions/definition.ts';
import { type ColumnId, type ColumnRef, type Expr, nodesOf } from '../plan/expression.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Work } from '../scheduling/task.ts';
import { collectWave } from './collect.ts';
import {
  type Branch,
  columnsNeeded,
  extended,
  inputRows,
  isFiltered,
  type Piece,
  type Relation,
  relationOver,
  sliceRelation,
} from './relation.ts';
import type { RowWindow } from './select.ts';
import { wavesOf } from './waves.ts';

/** A search for the first rows starts with one block, and takes this many times more in each further wave. */
const WAVE_GROWTH = 8;

/**
 * The same branch without filters: the rows that pass them are copied. Only what `needed` reads is kept, and
 * definitions stay uncomputed unless they are `fixed`.
 */
function* materialize(
  branch: Branch,
  needed: readonly Expr[],
  execution: Execution,
  { fixed = [], window }: { fixed?: readonly ColumnRef[]; window?: RowWindow },
): Work<Branch> {
  const { inputs, positions, definitions } = branch.pipeline;
  const given = new Set<ColumnId>(fixed.map(({ id }) => id));
  const read = columnsNeeded(definitions, needed, given);
  const columns = [...inputs, ...positions.map(({ column }) => column), ...fixed].filter(({ id }) => read.has(id));
  let waveRows = BLOCK_ROWS / WAVE_GROWTH;
  const nextLimit = (): number => {
    waveRows *= WAVE_GROWTH;
    return window && window.take < Infinity ? waveRows : Infinity;
  };
  const segments: Segment[][] = [];
  for (const wave of wavesOf([branch], execution, nextLimit)) {
    if (window?.take === 0) break;
    segments.push(yield* collectWave(wave, columns, execution, execution.scope, window));
  }
  const [copied] = relationOver(columns, segments.flat());
  return extended(copied, {
    definitions: definitions.filter(({ column }) => read.has(column.id) && !given.has(column.id)),
  });
}

/** A relation whose input rows are its rows, so that they can be numbered and sliced. */
export function* withoutFilters(relation: Relation, needed: readonly Expr[], execution: Execution): Work<Relation> {
  const branches: Branch[] = [];
  for (const branch of relation)
    branches.push(isFiltered(branch) ? yield* materialize(branch, needed, execution, {}) : branch);
  return branches;
}

/** The rows in a window. No more of the input is read than it takes to find them. */
export function* rowsInWindow(
  relation: Relation,
  window: RowWindow,
  needed: readonly Expr[],
  execution: Execution,
): Work<Relation> {
  const branches: Branch[] = [];
  for (const branch of relation) {
    if (isFiltered(branch)) {
      branches.push(yield* materialize(branch, needed, execution, { window }));
      continue;
    }
    const sliced = sliceRelation([branch], window.skip, window.skip + window.take);
    window.skip = Math.max(0, window.skip - inputRows([branch]));
    window.take -= inputRows(sliced);
    branches.push(...sliced);
  }
  return branches;
}

/** The last rows. The search for them starts at the end. */
export function* lastRows(
  relation: Relation,
  count: number,
  needed: readonly Expr[],
  execution: Execution,
): Work<Relation> {
  let found: Relation = [];
  for (
    let end = inputRows(relation), rows = Math.max(count, BLOCK_ROWS);
    end > 0 && inputRows(found) < count;
    rows *= WAVE_GROWTH
  ) {
    const start = Math.max(0, Math.floor((end - rows) / BLOCK_ROWS) * BLOCK_ROWS);
    found = [...(yield* withoutFilters(sliceRelation(relation, start, end), needed, execution)), ...found];
    end = start;
  }
  return sliceRelation(found, inputRows(found) - count, Infinity);
}

// Operators may evaluate a formula twice. A registered function must be called once for a row, though, and need not
// give the same result again. So what it gives is stored first, wherever it would be.

/** Stores the definitions that a filter reads, if they call a registered function: a collect computes them again. */
export function* beforeFilter(
  relation: Relation,
  condition: Expr,
  needed: readonly Expr[],
  execution: Execution,
): Work<Relation> {
  const branches: Branch[] = [];
  for (const branch of relation) {
    const fixed = registeredColumns(branch, [condition], execution);
    branches.push(fixed.length > 0 ? yield* materialize(branch, [condition, ...needed], execution, { fixed }) : branch);
  }
  return branches;
}

/** A relation to read many times over. Joins and registered functions run now, once; other filters are run again. */
export function* rereadable(relation: Relation, needed: readonly Expr[], execution: Execution): Work<Relation> {
  const branches: Branch[] = [];
  for (const branch of relation) {
    const isStored = branch.feeds.length > 0 || branch.sift || reachesRegistered([branch], needed, execution);
    const fixed = registeredColumns(branch, needed, execution);
    branches.push(isStored ? yield* materialize(branch, needed, execution, { fixed }) : branch);
  }
  return branches;
}

/** The columns that formulas read, and whose definitions call a registered function. */
function registeredColumns({ pipeline }: Branch, formulas: readonly Expr[], execution: Execution): ColumnRef[] {
  const read = columnsNeeded(pipeline.definitions, formulas);
  return pipeline.definitions
    .filter(({ column, formula }) => read.has(column.id) && callsRegistered([formula], execution))
    .map(({ column }) => column);
}

/** Whether evaluating formulas over a relation calls a registered function. */
export function reachesRegistered(
  relation: readonly Pick<Piece, 'pipeline'>[],
  formulas: readonly Expr[],
  execution: Execution,
): boolean {
  return relation.some(({ pipeline: { definitions, filters } }) => {
    const read = columnsNeeded(definitions, formulas);
    const reached = definitions.filter(({ column }) => read.has(column.id)).map(({ formula }) => formula);
    return callsRegistered([...formulas, ...reached, ...filters], execution);
  });
}

function callsRegistered(formulas: readonly Expr[], { runtime }: Execution): boolean {
  for (const node of nodesOf(formulas)) {
    if (node.kind === 'call' && (runtime.registry.overloadOf(node) as ScalarOverload).registered) return true;
  }
  return false;
}
