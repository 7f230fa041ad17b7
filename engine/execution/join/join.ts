import { columnsOf, rowsIn, type Segment } from '../../columns/column.ts';
import { columnsRead } from '../../plan/expression.ts';
import type { JoinNode, PlanNode, Sifting } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { collect, collectTogether, collectWave, distinctFormulas } from '../collect.ts';
import { gather } from '../gathering/gather.ts';
import { reachesRegistered } from '../materialize.ts';
import { extended, pipelineOver, type Relation, relationOver, sliceRelation } from '../relation.ts';
import { wavesOf } from '../waves.ts';
import { type Indexed, indexRight } from './build.ts';
import { constantsOf, nulls } from './constants.ts';
import { keepsRight, keepsUnmatched } from './pairs.ts';
import { Probe } from './probe.ts';
import { type Sieve, sievesOfSide, valuesIn } from './sieves.ts';

type Opener = (node: PlanNode, execution: Execution, sieves: readonly Sieve[]) => Work<Relation>;

/** A left side that is read first takes at most this share of the arena, at about this size a value. */
const HELD_SHARE = 1 / 16;
const CELL_BYTES = 8;
/** A whole table seldom thins another, so its keys become a sieve only if the other has this many rows for each. */
const ROWS_PER_SIEVE_KEY = 32;

/**
 * The right side is indexed in memory. The left streams through it, a wave at a time, and keeps its order. Whichever is
 * read first sifts the other.
 */
export function* join(node: JoinNode, sieves: readonly Sieve[], open: Opener, execution: Execution): Work<Relation> {
  const [leftSieves, rightSieves] = [sievesOfSide(node, 'left', sieves), sievesOfSide(node, 'right', sieves)];
  let left: Relation | undefined;
  if (node.sifting?.first === 'left') {
    const read = yield* readLeft(yield* open(node.left, execution, leftSieves), node, execution);
    if (read.relation.every(({ parts }) => parts.length === 0)) return [];
    left = read.relation;
    rightSieves.push(...read.sieves);
  }

  const keys = [...node.keys, ...(node.nearest ? [node.nearest] : [])];
  const wanted = columnsRead(node.condition ? [...node.output, node.condition] : node.output);
  const [leftColumns, rightColumns] = [node.left, node.right].map(({ output }) =>
    output.filter(({ id }) => wanted.has(id)),
  );
  const rightFormulas = [...keys.map((key) => key.right), ...rightColumns];
  const rightRows = yield* open(node.right, execution, rightSieves);
  const table = yield* collectTogether(rightRows, rightFormulas, execution, execution.scope);
  if (table.rows === 0 && !keepsUnmatched(node.how)) return [];
  const constants =
    table.rows === 0 ? nulls(rightColumns) : node.how === 'cross' && constantsOf(table, rightColumns, execution);
  if (constants) {
    left ??= yield* open(node.left, execution, leftSieves);
    return left.map((branch) => extended(branch, { definitions: constants }));
  }

  const right = yield* indexRight(table, node, execution);
  left ??= yield* open(node.left, execution, [...(yield* sievesOfRight(right, node, execution)), ...leftSieves]);

  const columns = [...leftColumns, ...rightColumns];
  const leftFormulas = [...keys.map((key) => key.left), ...leftColumns];
  const probe = new Probe(node, leftFormulas, columns, right, execution);
  const joined = left.map((branch) => ({
    ...branch,
    feeds: [...branch.feeds, { pipeline: branch.pipeline, pass: probe.pass.bind(probe) }],
    pipeline: pipelineOver(columns),
  }));
  if (!keepsRight(node.how) && !reachesRegistered(left, leftFormulas, execution)) return joined;

  const stored = relationOver(columns, yield* collect(joined, columns, execution, execution.scope));
  if (!keepsRight(node.how)) return stored;
  const unmatched = yield* gather(columnsOf(table, keys.length), probe.unmatchedRows(), execution.scope);
  return [...stored, extended(relationOver(rightColumns, [unmatched])[0], { definitions: nulls(leftColumns) })];
}

/**
 * Holds the left side in memory, and makes sieves of its keys. If it proves large, the rest of it is left to stream.
 */
function* readLeft(
  left: Relation,
  node: JoinNode,
  execution: Execution,
): Work<{ relation: Relation; sieves: Sieve[] }> {
  const { scope, runtime } = execution;
  const { output } = node.left;
  const { keys, rightRows } = node.sifting as Sifting;
  const formulas = [...output, ...keys.map(({ key }) => node.keys[key].left)];
  if (reachesRegistered(left, formulas, execution)) return { relation: left, sieves: [] };

  const { distinct, places } = distinctFormulas(formulas);
  const fitting = (runtime.arena.capacityBytes * HELD_SHARE) / (CELL_BYTES * distinct.length);
  // Holding the right side whole would take more memory still, unless the left is the larger after all.
  const mostRows = node.isLeftSmall ? rightRows : Math.min(rightRows, fitting);
  const segments: Segment[] = [];
  const picked = (from: number, to?: number): Segment[] =>
    segments.map(({ rows, columns }) => ({ rows, columns: places.slice(from, to).map((place) => columns[place]) }));
  const held = (): Relation => relationOver(output, picked(0, output.length));
  let readRows = 0;
  for (const wave of wavesOf(left, execution)) {
    if (rowsIn(segments) > mostRows) {
      return { relation: [...held(), ...sliceRelation(left, readRows, Infinity)], sieves: [] };
    }
    segments.push(...(yield* collectWave(wave, distinct, execution, scope)));
    readRows += rowsIn(wave.map(({ part }) => part));
  }
  const values =
    segments.length > 0 && rowsIn(segments) <= rightRows
      ? yield* valuesIn(picked(output.length), rightRows, execution, scope)
      : [];
  return { relation: held(), sieves: values.map(({ set, low }, n) => ({ set, low, column: keys[n].column })) };
}

/** Sieves for the left side. The index of a single key is one already. */
function* sievesOfRight({ table, index, coding }: Indexed, node: JoinNode, execution: Execution): Work<Sieve[]> {
  if (!node.sifting) return [];
  const { keys, isFiltered, leftRows } = node.sifting;
  const set = 'kept' in index.keys ? undefined : index.keys;
  const low = coding.ranges[0]?.low as bigint;
  if (set && node.keys.length === 1) return keys.map(({ column }) => ({ set, low, column }));
  if (!isFiltered && table.rows * ROWS_PER_SIEVE_KEY > leftRows) return [];
  const columns = keys.map(({ key }) => table.columns[key]);
  const values = yield* valuesIn([{ rows: table.rows, columns }], leftRows, execution, execution.scope);
  return values.map(({ set, low }, n) => ({ set, low, column: keys[n].column }));
}
