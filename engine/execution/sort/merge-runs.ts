import type { Address, Arena } from '../../columns/arena.ts';
import { firstWhere } from '../../columns/binary-search.ts';
import type { Scope } from '../../columns/scope.ts';
import { countUp } from '../../kernels/arrays.ts';
import { forRange, loopWhile, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { blend, variable } from '../../kernels/scalar.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { arrayIn, compareRows, tieOf, WORD_BYTES, type Words } from './words.ts';

/** A thread merges up to this many rows of each run at a time. */
const SLICE_ROWS = 32_768;
/** Roughly the nanoseconds that a row takes for each run. */
const MERGE_COST = 1;

/** Merges the rows listed from `left` up to `middle` with those from there up to `end`. */
const mergeLists = routine({
  name: 'mergeLists',
  params: { table: 'i32', depth: 'i32', source: 'i32', target: 'i32', left: 'i32', middle: 'i32', end: 'i32' },
  write({ table, depth, source, target, left, middle, end }) {
    const [first, listed, merged] = [arrayIn(table, 0), arrayAt('i32', source), arrayAt('i32', target)];
    const [right, place] = [variable(middle), variable(left)];
    loopWhile(
      () => left.below(middle).and(right.below(end)),
      () => {
        const [a, b] = [listed.get(left), listed.get(right)];
        const [ofA, ofB] = [first.get(a), first.get(b)];
        const takesRight = variable(ofA.above(ofB, 'unsigned'));
        when(ofA.equals(ofB), () => takesRight.set(compareRows(table, depth, a, b).isAfter));
        merged.set(place, blend(takesRight, b, a));
        place.advance();
        right.advance(takesRight);
        left.advance(takesRight.xor(1));
      },
    );
    const shift = end.minus(middle);
    forRange(left, middle, 1, (at) => merged.set(at.plus(shift), listed.get(at)));
    forRange(right, end, 1, (at) => merged.set(at, listed.get(at)));
  },
});

const markTies = routine({
  name: 'markTies',
  params: { table: 'i32', depth: 'i32', grouping: 'i32', order: 'i32', ties: 'i32', from: 'i32', to: 'i32' },
  write({ table, depth, grouping, order, ties, from, to }) {
    const rows = arrayAt('i32', order);
    forRange(from, to, 1, (place) => {
      const { shared } = compareRows(table, depth, rows.get(place.minus(1)), rows.get(place));
      arrayAt('u8', ties).set(place, tieOf(shared, grouping, depth));
    });
  },
});

interface Merging {
  readonly words: Words;
  readonly order: Address;
  /** For each slice of the order, the row of each run at which it starts. The last entry has the runs' ends. */
  readonly cuts: readonly (readonly number[])[];
}

export const MERGE_RUNS: Task<Merging, void> = {
  name: 'mergeRuns',
  run({ words: { table, arrays, rows }, order, cuts }, { arena, scratch, units }) {
    const runs = cuts[0].length;
    const spare = scratch.allocate(Math.min(rows, runs * SLICE_ROWS) * WORD_BYTES);
    for (const slice of units()) {
      const own = order + cuts[slice].reduce((place, row, run) => place + row - cuts[0][run], 0) * WORD_BYTES;
      let [source, target] = Math.ceil(Math.log2(runs)) % 2 === 0 ? [own, spare] : [spare, own];
      const bounds = [0];
      for (const [run, first] of cuts[slice].entries()) {
        const count = cuts[slice + 1][run] - first;
        countUp(arena)({ target: source + bounds[run] * WORD_BYTES, first, count });
        bounds.push(bounds[run] + count);
      }
      for (let width = 1; width < runs; width *= 2) {
        for (let run = 0; run < runs; run += 2 * width) {
          const [left, middle, end] = [0, 1, 2].map((half) => bounds[Math.min(runs, run + half * width)]);
          mergeLists(arena)({ table, depth: arrays.length, source, target, left, middle, end });
        }
        [source, target] = [target, source];
      }
    }
  },
};

export const MARK_TIES: Task<{ words: Words; order: Address; ties: Address }, void> = {
  name: 'markTies',
  run({ words: { table, arrays, grouping, rows }, order, ties }, { arena, units }) {
    for (const slice of units()) {
      const [from, to] = [Math.max(1, slice * SLICE_ROWS), Math.min(rows, (slice + 1) * SLICE_ROWS)];
      markTies(arena)({ table, depth: arrays.length, grouping, order, ties, from, to });
    }
  },
};

/** The order of rows that are sorted between the `breaks`. It fills `ties`, but for the first, unless that is 0. */
export function* mergeRuns(words: Words, breaks: readonly number[], ties: Address, scope: Scope): Work<Int32Array> {
  const { rows } = words;
  const merged = scope.array(Int32Array, rows);
  const order = merged.byteOffset;
  const cuts = cutsOf(scope.arena, words, [0, ...breaks], [...breaks, rows]);
  const cost = rows * (breaks.length + 1) * MERGE_COST;
  yield* perform({ task: MERGE_RUNS, input: { words, order, cuts }, units: cuts.length - 1, cost, scope });
  const units = ties ? Math.ceil(rows / SLICE_ROWS) : 0;
  yield* perform({ task: MARK_TIES, input: { words, order, ties }, units, cost, scope });
  return merged;
}

/** Each cut is at the first row, in the stable order, that lies a whole slice past its run's last cut. */
function cutsOf(arena: Arena, { arrays, rows }: Words, starts: number[], ends: number[]): number[][] {
  const views = arrays.map((array) => arena.view(Uint32Array, array, rows));
  const isBefore = (a: number, b: number): boolean => {
    const differing = views.find((view) => view[a] !== view[b]);
    return differing ? differing[a] < differing[b] : a < b;
  };
  const cuts = [starts];
  for (let last = starts; ; cuts.push(last)) {
    const reached = last.map((row) => row + SLICE_ROWS).filter((row, run) => row < ends[run]);
    if (reached.length === 0) return [...cuts, ends];
    const pivot = reached.reduce((a, b) => (isBefore(a, b) ? a : b));
    last = last.map((row, run) => firstWhere(row, ends[run], (candidate) => !isBefore(candidate, pivot)));
  }
}
