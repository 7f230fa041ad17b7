import type { Address, Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { forRange, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { variable } from '../../kernels/scalar.ts';
import { splat } from '../../kernels/vector.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { arrayIn, compareRows, WORD_BYTES, type Words } from './words.ts';

// Rows often come in order, or as a few tables that each are. A look at each row's neighbour finds that out, and gives
// up within a few rows if they do not.

/** Merging more runs than this is slower than the radix sort. */
const MOST_RUNS = 8;
const CHUNK_ROWS = 65_536;
/** The calling thread looks at these before the pool is asked. */
const TRIAL_ROWS = 1024;

/** Rows that are sorted but for a few places. */
export interface SortedRuns {
  /** The rows that sort before the one before them, in order. */
  readonly breaks: readonly number[];
  /** Some row ties with the one before it. */
  readonly hasTies: boolean;
}

/** Writes whether there are ties, then up to `most` breaks, and gives the number of those. */
const findBreaks = routine({
  name: 'findBreaks',
  params: { table: 'i32', depth: 'i32', from: 'i32', to: 'i32', most: 'i32', found: 'i32' },
  result: 'i32',
  write({ table, depth, from, to, most, found }) {
    const [first, count, hasTies] = [arrayIn(table, 0), variable(0), variable(0)];
    const zeros = splat('i32', 0);
    forRange(from, to, 4, (four, { next, leave }) => {
      const rises = first.getVector(four.minus(1)).apply('lt_u', first.getVector(four));
      next(rises.apply('eq', zeros).anyTrue().isZero());
      forRange(four, four.plus(4).min(to), 1, (row) => {
        const { shared, isAfter } = compareRows(table, depth, row.minus(1), row);
        hasTies.set(hasTies.or(shared.equals(depth)));
        when(isAfter.and(count.below(most)), () => {
          count.advance();
          arrayAt('i32', found).set(count, row);
        });
      });
      leave(count.equals(most));
    });
    arrayAt('i32', found).set(0, hasTies);
    return count;
  },
});

interface Survey {
  readonly table: Address;
  readonly depth: number;
  readonly rows: number;
  /** So many breaks end the search. */
  readonly most: number;
}

function surveyRows(
  { table, depth, most }: Survey,
  from: number,
  to: number,
  found: Int32Array,
  arena: Arena,
): SortedRuns {
  const count = findBreaks(arena)({ table, depth, most, from: Math.max(1, from), to, found: found.byteOffset });
  return { breaks: [...found.subarray(1, 1 + count)], hasTies: found[0] === 1 };
}

function joined(parts: readonly SortedRuns[]): SortedRuns {
  return {
    breaks: parts.flatMap(({ breaks }) => breaks).sort((a, b) => a - b),
    hasTies: parts.some(({ hasTies }) => hasTies),
  };
}

export const FIND_BREAKS: Task<Survey, SortedRuns> = {
  name: 'findBreaks',
  run(survey, { arena, scratch, units }) {
    const found = scratch.array(Int32Array, survey.most + 1);
    let runs = joined([]);
    for (const chunk of units()) {
      if (runs.breaks.length >= survey.most) continue;
      const to = Math.min(survey.rows, (chunk + 1) * CHUNK_ROWS);
      runs = joined([runs, surveyRows(survey, chunk * CHUNK_ROWS, to, found, arena)]);
    }
    return runs;
  },
};

/** The runs in which rows are sorted by their words from `firstWord` on, unless there are more than `most`. */
export function* sortedRuns(
  { table, arrays, rows }: Words,
  firstWord: number,
  scope: Scope,
  most = MOST_RUNS,
): Work<SortedRuns | undefined> {
  if (firstWord === arrays.length) return { breaks: [], hasTies: true };
  const survey = { table: table + firstWord * WORD_BYTES, depth: arrays.length - firstWord, rows, most };
  let runs = surveyRows(survey, 0, Math.min(rows, TRIAL_ROWS), scope.array(Int32Array, most + 1), scope.arena);
  if (runs.breaks.length < most && rows > TRIAL_ROWS) {
    const units = Math.ceil(rows / CHUNK_ROWS);
    runs = joined(yield* perform({ task: FIND_BREAKS, input: survey, units, cost: rows, scope }));
  }
  return runs.breaks.length < most ? runs : undefined;
}
