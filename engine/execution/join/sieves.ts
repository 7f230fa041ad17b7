import { rowsIn, type Segment, type WholeEncoding } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { siftedColumn } from '../../optimizer/plan-sifting.ts';
import type { ColumnId, ColumnRef } from '../../plan/expression.ts';
import type { Definition, JoinKind, JoinNode, PlanNode } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import { spanning } from '../scan/layouts.ts';
import { type KeySet, type Keys, keySetOf } from './key-set.ts';

// Once a join has read one side, it knows which rows of the other cannot match. A sieve carries that down the other
// side's plan, so that they are dropped where they are first read.

/** The values that one side's key has, or more. `low` is the one at place 0. */
export interface KeyValues {
  readonly set: KeySet;
  readonly low: bigint;
}

/** Rows whose `column` is not among the values are of no use. Dropping them is allowed, and never required. */
export interface Sieve extends KeyValues {
  readonly column: ColumnId;
}

/** A set may have this many places for each of its keys, or for each row that is tested against it. */
const PLACES_PER_KEY = 256;
const PLACES_PER_TESTED_ROW = 8;
const FEW_PLACES = 65_536;
/** Past this many, a set of few keys is better hashed, since that stays in the cache. */
const CACHED_PLACES = 2 ** 24;
/** A set takes at most this share of the arena, at four places a byte. */
const ARENA_SHARE = 1 / 32;
/** One absent key in so many passes a hashed set, or fewer where the set is small anyway. */
const HASHED_PLACES_PER_KEY = 16;
const SMALL_HASHED_PLACES = 2 ** 20;
/** Roughly the nanoseconds that adding a key takes. */
const KEY_COST = 2;

/** The widest range for which a set of so many keys is worth a bit for each place. */
export function mostPlaces(keys: number, testedRows: number, { runtime }: Execution): number {
  const forTests = Math.min(CACHED_PLACES, PLACES_PER_TESTED_ROW * testedRows);
  return Math.min(Math.max(FEW_PLACES, PLACES_PER_KEY * keys, forTests), 4 * ARENA_SHARE * runtime.arena.capacityBytes);
}

export const COLLECT_KEYS = itemTask<{ parts: readonly Keys[]; size: number; hashed: boolean }, KeySet>(
  'collectKeys',
  ({ parts, size, hashed }, context) => keySetOf(parts, size, hashed, context),
);

/** The values in each column of segments that have rows. All are plain integers. A null may add any value. */
export function* valuesIn(
  segments: readonly Segment[],
  testedRows: number,
  execution: Execution,
  scope: Scope,
): Work<KeyValues[]> {
  const keys = rowsIn(segments);
  const items = segments[0].columns.map((_, n) => {
    const { low, high } = segments.map(({ columns }) => columns[n].encoding).reduce(spanning) as WholeEncoding;
    const parts = segments.map(({ rows, columns }): Keys => {
      const { data, encoding } = columns[n];
      return { data, lane: (encoding as WholeEncoding).lane, low, rows };
    });
    const [span, most] = [Number(high - low) + 1, mostPlaces(keys, testedRows, execution)];
    const hashed = span > most;
    const wanted = Math.max(keys * HASHED_PLACES_PER_KEY, Math.min(keys * PLACES_PER_KEY, SMALL_HASHED_PLACES));
    const size = hashed ? 2 ** Math.ceil(Math.log2(Math.min(most, wanted))) : span;
    return { parts, size, hashed };
  });
  const sets = yield* performEach(COLLECT_KEYS, items, { cost: keys * items.length * KEY_COST, scope });
  return sets.map((set, n) => ({ set, low: items[n].parts[0].low }));
}

/** Whether sieves are better handed to the node's inputs than applied to its rows. */
export function passesSieves(node: PlanNode): boolean {
  if (node.kind === 'filter' || node.kind === 'compute') return passesSieves(node.input);
  return node.kind === 'join' || (node.kind === 'aggregate' && !node.kept && !node.shared);
}

/** The sieves that the one input of a node can take, given that it `passesSieves`. */
export function sievesBelow(node: PlanNode, sieves: readonly Sieve[]): readonly Sieve[] {
  if (sieves.length === 0 || !('input' in node)) return sieves;
  const definitions = node.kind === 'compute' ? node.definitions : node.kind === 'aggregate' ? node.keys : [];
  return sievesOn(node.input.output, beforeDefinitions(sieves, definitions));
}

/** The same sieves, on the columns that definitions only give new names. */
export function beforeDefinitions(sieves: readonly Sieve[], definitions: readonly Definition[]): Sieve[] {
  return sieves.map((sieve) => {
    let { column } = sieve;
    for (const definition of definitions.toReversed()) {
      if (definition.column.id === column) column = siftedColumn(definition.formula)?.id ?? column;
    }
    return { ...sieve, column };
  });
}

/** The sides whose rows can be dropped without changing any other row of the join. */
const UNPADDED: Readonly<Record<'left' | 'right', readonly JoinKind[]>> = {
  left: ['inner', 'cross', 'semi', 'anti', 'left', 'asof'],
  right: ['inner', 'cross', 'right'],
};

/** The sieves on a join's rows that one side can take: those on its own columns, and on the keys that they equal. */
export function sievesOfSide(node: JoinNode, side: 'left' | 'right', sieves: readonly Sieve[]): Sieve[] {
  const own = UNPADDED[side].includes(node.how) ? sievesOn(node[side].output, sieves) : [];
  const keys = node.how === 'inner' || node.how === 'semi' ? node.keys : [];
  const implied = keys.flatMap((key) => {
    const [column, other] = [key[side], key[side === 'left' ? 'right' : 'left']].map(siftedColumn);
    return sieves.flatMap((sieve) => (column && sieve.column === other?.id ? { ...sieve, column: column.id } : []));
  });
  return [...own, ...implied].slice(0, MOST_SIEVES);
}

/** Keys that equal each other would otherwise double the sieves at each join. */
const MOST_SIEVES = 16;

function sievesOn(columns: readonly ColumnRef[], sieves: readonly Sieve[]): Sieve[] {
  return sieves.filter(({ column }) => columns.some(({ id }) => id === column));
}
