import type { Address } from '../../columns/arena.ts';
import { copyOf } from '../../columns/copy.ts';
import { type Entries, EntriesBuilder } from '../../columns/entries.ts';
import type { Scope } from '../../columns/scope.ts';
import { forEach, forRange, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { type Amount, type Scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { append, lengthOf } from '../../kernels/spans.ts';
import { VECTOR_BYTES } from '../../kernels/wat.ts';
import { ASCII } from '../text/ascii.ts';
import type { Handed } from './result-writer.ts';

// Each row of text gets a slot with room to spare, and a cursor. One column after another adds its cells, in a loop that
// knows its type. Then the rows are moved together.

/** The params of every routine that writes cells. */
export const CELL_PARAMS = {
  cursors: 'i32',
  rows: 'i32',
  validity: 'i32',
  /** What comes before each cell. */
  before: 'i32',
  beforeLength: 'i32',
  /** What stands for null, as `wordOf` gives it. */
  nothing: 'i64',
  nothingLength: 'i32',
  /** 1 to put quotes around each value. */
  quoted: 'i32',
} as const;

export type CellParams<Type = number> = {
  readonly [Name in keyof typeof CELL_PARAMS]: Type extends number ? (Name extends 'nothing' ? bigint : number) : Type;
};

/** Writes one column's values as `jsonFormatter` or `textFormatter` would, but straight to bytes. */
export interface Cells {
  readonly validity: Address;
  readonly quoted?: boolean;
  /** The most that any cell takes, beyond what `measure` adds. */
  readonly bytes: number;
  /** Adds to the int32 of each row at `sizes`, and gives the total. */
  measure?(sizes: Address): number;
  write(params: CellParams): void;
}

export interface Punctuation {
  /** What comes before each column's cells. */
  readonly before: Entries;
  readonly nothing: bigint;
  readonly nothingLength: number;
  readonly ending: bigint;
  readonly endingLength: number;
}

/** Whole words and vectors are written, so this much past a row's end may be touched. */
const OVERRUN_BYTES = 2 * VECTOR_BYTES;

/** What stands for null, and what ends a row, are up to eight ASCII characters. */
export function punctuation(before: readonly string[], nothing: string, ending: string): Punctuation {
  return {
    before: textEntries(before.length, (column) => before[column]),
    nothing: wordOf(nothing),
    nothingLength: nothing.length,
    ending: wordOf(ending),
    endingLength: ending.length,
  };
}

export function textEntries(count: number, textAt: (entry: number) => string): Entries {
  const entries = new EntriesBuilder();
  for (let entry = 0; entry < count; entry++) {
    entries.writeText(textAt(entry));
    entries.endEntry();
  }
  return entries.finish();
}

/** Up to eight ASCII characters, as the int64 that spells them in memory. */
export function wordOf(text: string): bigint {
  return [...text].reduceRight((word, character) => (word << 8n) | BigInt(character.charCodeAt(0)), 0n);
}

/** Writes an int64, of which `length` bytes count. */
export function appendWord(at: Variable, word: Amount, length: Amount): void {
  arrayAt('i64', at).set(0, word);
  at.advance(length);
}

/** Emits the loop over a column. `write` adds a value that is not null, and moves `at` past it. */
export function eachCell(params: CellParams<Scalar>, write: (row: Scalar, at: Variable) => void): void {
  const { cursors, rows, validity, before, beforeLength, nothing, nothingLength, quoted } = params;
  const firstBefore = arrayAt('u8', before).getVector();
  forEach(rows, (row, { next }) => {
    const cursor = arrayAt('i32', arrayAt('i32', cursors).addressOf(row));
    const at = variable(cursor.get());
    arrayAt('u8', at).setVector(0, firstBefore);
    forRange(VECTOR_BYTES, beforeLength, VECTOR_BYTES, (done) =>
      arrayAt('u8', at).setVector(done, arrayAt('u8', before).getVector(done)),
    );
    at.advance(beforeLength);
    when(validity, () =>
      when(arrayAt('u8', validity).get(row).isZero(), () => {
        appendWord(at, nothing, nothingLength);
        cursor.set(0, at);
        next();
      }),
    );
    const quote = (): void => when(quoted, () => appendWord(at, ASCII.QUOTE, 1));
    quote();
    write(row, at);
    quote();
    cursor.set(0, at);
  });
}

/** Turns each row's size, with `shared` added, into the start of its slot. */
const placeSlots = routine({
  name: 'placeSlots',
  params: { sizes: 'i32', rows: 'i32', shared: 'i32', start: 'i32', cursors: 'i32' },
  write({ sizes, rows, shared, start, cursors }) {
    forEach(rows, (row) => {
      const size = arrayAt('i32', sizes).get(row);
      for (const array of [sizes, cursors]) arrayAt('i32', array).set(row, start);
      start.advance(size.plus(shared));
    });
  },
});

/** Gives the length of the rows with their endings, and writes them at `to` unless that is 0. */
const joinRows = routine({
  name: 'joinRows',
  params: { starts: 'i32', cursors: 'i32', rows: 'i32', ending: 'i64', endingLength: 'i32', to: 'i32' },
  result: 'f64',
  write({ starts, cursors, rows, ending, endingLength, to }) {
    const at = variable(to);
    forEach(rows, (row) => {
      const text = { start: arrayAt('i32', starts).get(row), end: arrayAt('i32', cursors).get(row) };
      when(
        to,
        () => {
          append(at, text);
          appendWord(at, ending, endingLength);
        },
        () => at.advance(lengthOf(text).plus(endingLength)),
      );
    });
    return at.minus(to).to('f64', 'unsigned');
  },
});

/** The text of the rows, in `scope`. */
export function writeRows(
  columns: readonly Cells[],
  rows: number,
  marks: Punctuation,
  scratch: Scope,
  scope: Scope,
): Handed {
  const { arena } = scope;
  const { nothing, nothingLength, ending, endingLength } = marks;
  const { offsets, bytes } = marks.before;
  const befores = copyOf(scratch, bytes).byteOffset;
  const starts = scratch.array(Int32Array, rows).fill(0).byteOffset;
  const cursors = scratch.array(Int32Array, rows).byteOffset;
  let [shared, measured] = [OVERRUN_BYTES + bytes.length, 0];
  for (const cells of columns) {
    shared += Math.max(cells.bytes, nothingLength);
    measured += cells.measure?.(starts) ?? 0;
  }
  placeSlots(arena)({ sizes: starts, rows, shared, start: scratch.allocate(rows * shared + measured), cursors });

  for (const [n, { validity, quoted, write }] of columns.entries()) {
    const [before, beforeLength] = [befores + offsets[n], offsets[n + 1] - offsets[n]];
    write({ cursors, rows, validity, before, beforeLength, nothing, nothingLength, quoted: quoted ? 1 : 0 });
  }

  const join = (to: Address): number => joinRows(arena)({ starts, cursors, rows, ending, endingLength, to });
  const address = scope.allocate(join(0));
  return { address, length: join(address) };
}
