import type { Address } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach, forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { blend, type Scalar, variable } from '../../kernels/scalar.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import { rangesOf } from './partition.ts';
import { WORD_BYTES, type Words } from './words.ts';

// To rank only the first `places` of each group, a table keeps each group's least distinct first words. A row beyond
// the last of them has that many different rows before it. Each chunk of rows has its own table.

const MOST_PLACES = 32;
const MOST_CHUNKS = 4;
/** Roughly the nanoseconds that either pass takes for a row. */
const PASS_COST = 2;

/** A row's group is its word in `groups`, masked, so that a mask of 0 makes one group of all. */
const LEADING = { groups: 'i32', groupMask: 'i32', words: 'i32', places: 'i32', from: 'i32', to: 'i32' } as const;

function lastPlaceOf(row: Scalar, { groups, groupMask, places }: Record<keyof typeof LEADING, Scalar>): Scalar {
  return arrayAt('i32', groups).get(row).and(groupMask).plus(1).times(places).minus(1);
}

const keepLeast = routine({
  name: 'keepLeast',
  params: { ...LEADING, table: 'i32' },
  write(params) {
    const least = arrayAt('i32', params.table);
    forRange(params.from, params.to, 1, (row, { next }) => {
      const [end, word] = [lastPlaceOf(row, params).plus(1), variable(arrayAt('i32', params.words).get(row))];
      next(word.atLeast(least.get(end.minus(1)), 'unsigned'));
      forRange(end.minus(params.places), end, 1, (place) => {
        const kept = least.get(place);
        const lesser = blend(word.below(kept, 'unsigned'), word, kept);
        least.set(place, lesser);
        word.set(blend(kept.equals(word), -1, kept.xor(word).xor(lesser)));
      });
    });
  },
});

const markWithin = routine({
  name: 'markWithin',
  params: { ...LEADING, tables: 'i32', tableLength: 'i32', chunks: 'i32', marks: 'i32' },
  write(params) {
    forRange(params.from, params.to, 1, (row) => {
      const [last, word, isWithin] = [lastPlaceOf(row, params), arrayAt('i32', params.words).get(row), variable(1)];
      forEach(params.chunks, (chunk) => {
        const threshold = arrayAt('i32', params.tables).get(chunk.times(params.tableLength).plus(last));
        isWithin.set(isWithin.and(word.atMost(threshold, 'unsigned')));
      });
      arrayAt('u8', params.marks).set(row, isWithin);
    });
  },
});

interface Leading extends Readonly<Record<Exclude<keyof typeof LEADING, 'from' | 'to'>, number>> {
  readonly rows: number;
  readonly chunks: number;
  readonly tables: Address;
  readonly tableLength: number;
  readonly marks: Address;
}

export const KEEP_LEADERS: Task<Leading, void> = {
  name: 'keepLeaders',
  run(input, { arena, units }) {
    for (const chunk of units()) {
      const table = input.tables + chunk * input.tableLength * WORD_BYTES;
      arena.view(Int32Array, table, input.tableLength).fill(-1);
      for (const { from, to } of rangesOf(input.rows, input.chunks, chunk))
        keepLeast(arena)({ table, from, to, ...input });
    }
  },
};

export const MARK_LEADERS: Task<Leading, void> = {
  name: 'markLeaders',
  run(input, { arena, units }) {
    for (const chunk of units()) {
      for (const { from, to } of rangesOf(input.rows, input.chunks, chunk)) markWithin(arena)({ from, to, ...input });
    }
  },
};

/**
 * A byte for each row: 1 for a first part of each group's order, which has all rows that rank within `places`.
 * Undefined if the groups cannot index a table, or are too short for this to pay.
 */
export function* markLeaders(
  { rows, arrays, sizes, grouping }: Words,
  places: number,
  execution: Execution,
  scope: Scope,
): Work<Address | undefined> {
  const tableLength = (grouping === 0 ? 1 : sizes[0]) * places;
  if (grouping > 1 || grouping === arrays.length || places > MOST_PLACES || tableLength > rows / 2) return undefined;
  const chunks = Math.min(execution.runtime.seats, MOST_CHUNKS);
  const [tables, marks] = [scope.allocate(chunks * tableLength * WORD_BYTES), scope.allocate(rows)];
  const keys = { groups: arrays[0], groupMask: -grouping, words: arrays[grouping] };
  const job = {
    input: { places, rows, chunks, tables, tableLength, marks, ...keys },
    units: chunks,
    cost: rows * PASS_COST,
    scope,
  };
  yield* perform({ task: KEEP_LEADERS, ...job });
  yield* perform({ task: MARK_LEADERS, ...job });
  return marks;
}
