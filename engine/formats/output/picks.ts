import type { Address } from '../../columns/arena.ts';
import type { Column } from '../../columns/column.ts';
import { entriesOf } from '../../columns/dictionary.ts';
import type { Scope } from '../../columns/scope.ts';
import { unpacked } from '../../columns/unpack.ts';
import { forEach, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { type Scalar, variable } from '../../kernels/scalar.ts';
import { entriesAt, lengthOf, type Span } from '../../kernels/spans.ts';

/** Rows that each name an entry by an int32 code. The entries are in Arrow's layout. */
export const PICK_PARAMS = { rows: 'i32', validity: 'i32', codes: 'i32', offsets: 'i32', bytes: 'i32' } as const;

export type Picks<Type = Address> = { readonly [Name in keyof typeof PICK_PARAMS]: Type };

/** For a column of text or binary. One with no dictionary is all null. */
export function picksOf(scratch: Scope, column: Column, rows: number): Picks {
  const entries = column.dictionary && entriesOf(scratch.arena, column.dictionary);
  const [offsets, bytes] = [entries?.offsets.byteOffset ?? 0, entries?.bytes.byteOffset ?? 0];
  return { rows, validity: column.validity, codes: unpacked(scratch, column, rows, 'i32'), offsets, bytes };
}

export function pickedEntry({ codes, offsets, bytes }: Picks<Scalar>, row: Scalar): Span {
  return entriesAt(offsets, bytes)(arrayAt('i32', codes).get(row));
}

/** Emits a loop over the rows, which visits the entries of those that are not null. */
export function eachPicked(
  picks: Picks<Scalar>,
  visit: (row: Scalar, entry: Span) => void,
  visitNull?: (row: Scalar) => void,
): void {
  forEach(picks.rows, (row, { next }) => {
    when(picks.validity, () =>
      when(arrayAt('u8', picks.validity).get(row).isZero(), () => {
        visitNull?.(row);
        next();
      }),
    );
    visit(row, pickedEntry(picks, row));
  });
}

/** The total length of the rows' entries. */
export const pickedLength = routine({
  name: 'pickedLength',
  params: PICK_PARAMS,
  result: 'f64',
  write(picks) {
    const total = variable(0n);
    eachPicked(picks, (_row, entry) => total.advance(lengthOf(entry).to('i64')));
    return total.to('f64');
  },
});
