import { type Column, type Segment, sliceSegment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Field } from '../../types/data-type.ts';
import { pickedLength, picksOf } from './picks.ts';

/** Roughly what one slice encodes to. */
const SLICE_BYTES = 2 ** 20;
/** A larger slice takes at most this share of the arena. */
const SLICE_SHARE = 1 / 32;

/** A number as text, with what stands around it. */
const CELL_BYTES = 12;

/** No entry of a dictionary this small can make a slice much larger than planned. */
const SMALL_DICTIONARY_BYTES = 256;

/** Cuts segments into runs of slices, each run being enough to keep `threads` busy for a moment. */
export function* slicesOf(
  scope: Scope,
  fields: readonly Field[],
  segments: readonly Segment[],
  threads: number,
  wantedBytes = 0,
): Generator<Segment[]> {
  const rowBytes = fields.reduce((sum, field) => sum + CELL_BYTES + field.name.length, 1);
  const sliceBytes = Math.max(SLICE_BYTES, Math.min(wantedBytes, scope.arena.capacityBytes * SLICE_SHARE));
  const stride = Math.ceil(sliceBytes / rowBytes);
  const runRows = 2 * Math.max(stride, threads * Math.ceil(SLICE_BYTES / rowBytes));
  let [run, rows]: [Segment[], number] = [[], 0];
  for (const segment of segments) {
    for (const [slice, weight] of cutSegment(scope, segment, stride, sliceBytes)) {
      run.push(slice);
      rows += slice.rows + weight / rowBytes;
      if (rows < runRows) continue;
      yield run;
      [run, rows] = [[], 0];
    }
  }
  if (run.length > 0) yield run;
}

/** Gives slices of at most so many rows and bytes of text, each with the length of that text. */
export function* cutSegment(
  scope: Scope,
  segment: Segment,
  mostRows: number,
  mostBytes: number,
): Generator<[Segment, number]> {
  for (let from = 0; from < segment.rows; from += mostRows) {
    yield* bounded(scope, sliceSegment(segment, from, Math.min(segment.rows, from + mostRows)), mostBytes);
  }
}

/** Halves a slice until its text is short enough. */
function* bounded(scope: Scope, slice: Segment, mostBytes: number): Generator<[Segment, number]> {
  const weight = slice.columns.reduce((sum, column) => sum + textBytes(scope, column, slice.rows), 0);
  if (weight <= mostBytes || slice.rows === 1) yield [slice, weight];
  else {
    yield* bounded(scope, sliceSegment(slice, 0, slice.rows >> 1), mostBytes);
    yield* bounded(scope, sliceSegment(slice, slice.rows >> 1, slice.rows), mostBytes);
  }
}

function textBytes(scope: Scope, column: Column, rows: number): number {
  if (!column.dictionary || column.dictionary.byteLength <= SMALL_DICTIONARY_BYTES) return 0;
  const picks = picksOf(scope, column, rows);
  const length = pickedLength(scope.arena)(picks);
  scope.free(picks.codes);
  return length;
}
