import type { Address } from '../../columns/arena.ts';
import { gatherValues } from '../../kernels/arrays.ts';
import type { JoinKind } from '../../plan/node.ts';
import type { Task, TaskContext } from '../../scheduling/task.ts';
import type { RowIndex } from './build.ts';
import { chunkOf, findHashed, writePlaces } from './hashed-keys.ts';
import { CHUNK_ROWS, numberKeys } from './key-set.ts';
import type { KeyArrays } from './keys.ts';
import { type Nearest, nearestFinder } from './nearest.ts';
import { packingsIn } from './packings.ts';
import { countMatched, countPairs, keepMatched, keepsUnmatched, listPairs, markRows } from './pairs.ts';

// Left rows are matched a chunk at a time. Where a row has one match at most, one pass finds the pairs of rows.
// Otherwise it only counts them, and a second pass lists them.

const ROW_BYTES = Int32Array.BYTES_PER_ELEMENT;

/** A segment of the left side. */
export interface Probed {
  readonly keys: KeyArrays;
  /**
   * Takes each row's key number; or, for a single match, each chunk's right rows at the chunk's start. For hashed keys
   * it is their `data`.
   */
  readonly matches: Address;
  /** Likewise takes the left rows of a single match, in each chunk that drops some. */
  readonly leftRows: Address;
  /** The address of its values, for an as-of join. */
  readonly values?: Address;
}

export interface Matching {
  readonly how: JoinKind;
  readonly index: RowIndex;
  readonly segments: readonly Probed[];
  /** For each chunk: its segment, and its first row. */
  readonly chunks: Int32Array;
  readonly single: boolean;
  readonly nearest?: Nearest;
  /** If the keys were dealt, they are numbered here already, at the positions that their `data` has. */
  readonly dealtNumbers?: Address;
  /** For a join that keeps unmatched right rows: the address of a byte for each, which is set once it has matched. */
  readonly marks?: Address;
}

/** Leaves in `counts`, for each chunk, its rows of the result; and after all those, its left rows that matched. */
export const MATCH_ROWS: Task<Matching & { counts: Float64Array }, void> = {
  name: 'matchRows',
  run({ how, index, segments, chunks, single, nearest, dealtNumbers, marks, counts }, context) {
    const { arena } = context;
    const findNearest = nearest && nearestFinder(nearest, context);
    const packings = packingsIn(context.scratch);
    for (const chunk of context.units()) {
      const [{ keys, values = 0, ...arrays }, first] = [segments[chunks[2 * chunk]], chunks[2 * chunk + 1]];
      const count = Math.min(CHUNK_ROWS, keys.rows - first);
      const [matches, leftRows] = [arrays.matches, arrays.leftRows].map((array) => array + first * ROW_BYTES);
      if (dealtNumbers) gatherValues(arena, 'i32')({ from: dealtNumbers, rows: matches, count, to: matches });
      else findNumbers(index, keys, first, count, matches, context);
      if (!single) {
        const ranges = { numbers: matches, starts: addressOf(index.starts), from: 0, to: count };
        counts[chunk] = Number(countPairs(arena)({ ...ranges, least: Number(keepsUnmatched(how)) }));
        continue;
      }
      if (findNearest) findNearest(matches, values, first, count);
      if (index.rows) gatherValues(arena, 'i32')({ from: addressOf(index.rows), rows: matches, count, to: matches });
      if (marks) markRows(arena)({ rightRows: matches, count, marks });

      const matched = countMatched(arena)({ matches, count });
      const kept = how === 'anti' ? count - matched : keepsUnmatched(how) ? count : matched;
      if (kept > 0 && kept < count) {
        keepMatched(arena, how === 'anti' ? 'unmatched' : 'matched')({ matches, count, first, leftRows, packings });
      }
      counts[chunk] = kept;
      counts[counts.length / 2 + chunk] = matched;
    }
  },
};

/** The number of a key that the index lacks. Without `rows`, numbers are the rows themselves. */
export function absentIn({ rows }: RowIndex): number {
  return rows ? 0 : -1;
}

function findNumbers(
  index: RowIndex,
  keys: KeyArrays,
  first: number,
  count: number,
  numbers: Address,
  context: TaskContext,
): void {
  if ('kept' in index.keys) {
    const chunk = chunkOf(keys, first, first + count);
    writePlaces(chunk, index.keys.set.size, context);
    findHashed(index.keys, chunk, absentIn(index), context);
    return;
  }
  const [{ cells, size }, { data, lane, low }] = [index.keys, keys];
  numberKeys(context.arena, lane)({ cells, size, low, data, first, count, numbers, absent: absentIn(index) });
}

export function addressOf(array: Int32Array | undefined): Address {
  return array?.byteOffset ?? 0;
}

/** `lists` has, for each chunk, where its left rows and its right rows go. */
export const PAIR_ROWS: Task<Matching & { lists: Float64Array; counts: Float64Array }, void> = {
  name: 'pairRows',
  run({ how, index, segments, chunks, marks, lists, counts }, { arena, units }) {
    const [starts, rows, least] = [addressOf(index.starts), addressOf(index.rows), Number(keepsUnmatched(how))];
    for (const chunk of units()) {
      const [{ keys, matches: numbers }, from] = [segments[chunks[2 * chunk]], chunks[2 * chunk + 1]];
      const [to, leftRows, rightRows] = [
        Math.min(keys.rows, from + CHUNK_ROWS),
        lists[2 * chunk],
        lists[2 * chunk + 1],
      ];
      listPairs(arena)({ numbers, starts, from, to, least, rows, leftRows, rightRows });
      if (marks) markRows(arena)({ rightRows, count: counts[chunk], marks });
    }
  },
};
