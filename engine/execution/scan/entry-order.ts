import type { Address } from '../../columns/arena.ts';
import { placeRun, runOf } from '../../columns/merge-entries.ts';
import { addToEach } from '../../kernels/arrays.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { holdsInOrder, Outcome } from '../../kernels/value-routine.ts';
import type { CallStep } from '../../lowering/program.ts';
import { listed } from './call-routines.ts';
import type { CallContext } from './calls.ts';

// Comparing the texts of two columns reads both dictionaries at random. Where many rows will, one dictionary's entries
// are first placed among the other's, in order, and rows compare numbers. The table has each place plus one, and 0 where
// another thread is still at work.

/** Merging takes this many entries in the time that comparing takes one row. */
const ENTRIES_PER_ROW = 6;
const CHUNK_ENTRIES = 8192;
const PLACE_BYTES = Int32Array.BYTES_PER_ELEMENT;

const comparePlaces = routine({
  name: 'compare places',
  params: { list: 'i32', count: 'i32', table: 'i32', left: 'i32', right: 'i32', orders: 'i32', outcomes: 'i32' },
  result: 'i32',
  write: ({ list, count, table, left, right, orders, outcomes }) =>
    listed(list, count, (index) => {
      const row = arrayAt('i32', list).get(index);
      const own = arrayAt('i32', table).get(arrayAt('i32', left).get(row));
      const other = arrayAt('i32', right).get(row).plus(1).times(2);
      arrayAt('u8', outcomes).set(row, holdsInOrder(own.minus(other), orders).plus(Outcome.present));
      return [row, own.isZero()];
    }),
});

/** Answers for those of a list's rows that it can, and gives the count of those left in it. `expected` more will come. */
type Shortcut = (list: Address, count: number, expected: number) => number;

/** Undefined unless the step compares the entries of two dictionaries, row by row. */
export function orderByPlaces(step: CallStep, position: number, context: CallContext): Shortcut | undefined {
  const { arena, arrays, scratch, memo } = context;
  const [a, b, orders] = step.args;
  if (!step.routine?.testsOrder || a.kind !== 'array' || b.kind !== 'array' || orders.kind !== 'constant') return;
  if (a.pool?.kind !== 'dictionary' || b.pool?.kind !== 'dictionary') return;
  const [source, target] = [a.pool.dictionary, b.pool.dictionary];
  const [left, right, outcomes] = [a.data, b.data, step.outcomes].map((array) => arrays(Uint8Array, array).byteOffset);

  const filledTable = (): Address => {
    const { claimed, address } = memo.sharedBy(position, source.size * PLACE_BYTES);
    while (claimed[0] < source.size) {
      const first = Math.min(source.size, Atomics.add(claimed, 0, CHUNK_ENTRIES));
      const count = Math.min(CHUNK_ENTRIES, source.size - first);
      scratch.briefly((brief) => {
        const from = placeRun(brief, runOf(brief, source, first, first + count), target).byteOffset;
        addToEach(arena)({ from, to: address + first * PLACE_BYTES, count, amount: 1 });
      });
    }
    return address;
  };
  let table: Address | undefined;
  return (list, count, expected) => {
    if (!table && (expected * ENTRIES_PER_ROW >= source.size + target.size || memo.has(position)))
      table = filledTable();
    return table
      ? comparePlaces(arena)({ list, count, table, left, right, orders: Number(orders.value), outcomes })
      : count;
  };
}
