import type { Address, Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach, forRange, loop, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { choose, type Scalar, variable } from '../../kernels/scalar.ts';
import { splat } from '../../kernels/vector.ts';
import { STRIDE_ROWS, times } from '../../kernels/wat.ts';
import { arrayIn, compareRows, WORD_BYTES } from './words.ts';

/** The `size` rows that sort first among those offered, with the last of them on top. A row's last word names it. */
export interface Heap {
  /** Lists an array for each of `depth` words. Each has a spare place after `size`. */
  readonly table: Address;
  readonly depth: number;
  readonly size: number;
}

/** Every word of a place that no row has taken yet. */
export const VACANT = 2 ** 32 - 1;

export function createHeap(depth: number, size: number, scope: Scope): Heap {
  const words = scope.array(Uint32Array, depth + depth * (size + 1)).fill(VACANT);
  for (let word = 0; word < depth; word++) words[word] = words.byteOffset + (depth + word * (size + 1)) * WORD_BYTES;
  return { table: words.byteOffset, depth, size };
}

/** The last word of each place. */
export function namesIn(arena: Arena, { table, depth, size }: Heap): Uint32Array {
  return arena.view(Uint32Array, arena.view(Uint32Array, table, depth)[depth - 1], size);
}

function copyRow(depth: Scalar, source: Scalar, row: Scalar | number, target: Scalar, place: Scalar): void {
  forEach(depth, (word) => arrayIn(target, word).set(place, arrayIn(source, word).get(row)));
}

/** Puts a row of `source` in place of the top one. */
function replaceTop(table: Scalar, depth: Scalar, size: Scalar, source: Scalar, row: Scalar): void {
  const hole = variable(0);
  loop(({ leave }) => {
    const left = hole.times(2).plus(1);
    leave(left.atLeast(size));
    const right = left.plus(1).min(size.minus(1));
    const later = left.plus(compareRows(table, depth, right, left).isAfter);
    leave(compareRows(table, depth, later, row, source).isAfter.isZero());
    copyRow(depth, table, later, table, hole);
    hole.set(later);
  });
  copyRow(depth, source, row, table, hole);
}

/** Offers the rows whose words `source` lists, or only those whose byte in `mask` is set. */
export const offerRows = routine({
  name: 'offerRows',
  params: { table: 'i32', depth: 'i32', size: 'i32', source: 'i32', mask: 'i32', rows: 'i32' },
  write({ table, depth, size, source, mask, rows }) {
    const [first, top] = [arrayIn(source, 0), variable(0)];
    const threshold = variable(arrayIn(table, 0).get(0));
    // Rows that come in the opposite order would each replace the top one.
    const backwards = first.get(rows.minus(1)).below(first.get(0), 'unsigned');
    const lastStart = rows.minus(1).and(-STRIDE_ROWS);
    forRange(0, rows, STRIDE_ROWS, (done, { next }) => {
      const start = choose(backwards, lastStart.minus(done), done);
      const vectors = times(STRIDE_ROWS / 4, (vector) => first.getVector(start, 4 * vector));
      const least = vectors.reduce((a, b) => a.apply('min_u', b));
      next(least.apply('le_u', splat('i32', threshold)).anyTrue().isZero());
      when(mask, () => next(arrayAt('u8', mask).getVector(start).anyTrue().isZero()));
      forEach(STRIDE_ROWS, (step, { next: skip }) => {
        const row = start.plus(choose(backwards, step.xor(STRIDE_ROWS - 1), step));
        skip(first.get(row).above(threshold, 'unsigned').or(row.atLeast(rows)));
        when(mask, () => skip(arrayAt('u8', mask).get(row).isZero()));
        skip(compareRows(table, depth, top, row, source).isAfter.isZero());
        replaceTop(table, depth, size, source, row);
        threshold.set(arrayIn(table, 0).get(0));
      });
    });
  },
});

/** Puts a heap's rows in order, which ends it as a heap. */
export const sortHeap = routine({
  name: 'sortHeap',
  params: { table: 'i32', depth: 'i32', size: 'i32' },
  write({ table, depth, size }) {
    forRange(1, size, 1, (sorted) => {
      const last = size.minus(sorted);
      copyRow(depth, table, last, table, size);
      copyRow(depth, table, 0, table, last);
      replaceTop(table, depth, last, table, size);
    });
  },
});
