import type { Scope } from '../../columns/scope.ts';
import { forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { variable } from '../../kernels/scalar.ts';
import { viewOf } from '../bytes.ts';
import { damaged } from '../input/faults.ts';
import { inBlocks } from '../input/row-loops.ts';

/** The range of items that some rows' offsets span. */
export function spanOfOffsets(bytes: Uint8Array, width: number): [start: number, end: number] {
  const view = viewOf(bytes);
  const [start, end] = [0, bytes.length - width].map((at) =>
    width === 4 ? view.getInt32(at, true) : Number(view.getBigInt64(at, true)),
  );
  if (end < start) throw damaged('an offset runs backwards');
  if (start < 0 || end - start >= 2 ** 31 || end > Number.MAX_SAFE_INTEGER) throw damaged('an offset is out of range');
  return [start, end];
}

/** Checked offsets from the arena, as that span and their positions within it. */
export function readOffsets(
  scratch: Scope,
  bytes: Uint8Array,
  width: number,
): { start: number; end: number; offsets: Int32Array } {
  const [start, end] = spanOfOffsets(bytes, width);
  const offsets = scratch.array(Int32Array, bytes.length / width).fill(0, 0, 1);
  const run = rebase(scratch.arena, width === 4 ? 'i32' : 'i64');
  inBlocks(offsets.length - 1, (from, to) => {
    if (run({ stored: bytes.byteOffset, offsets: offsets.byteOffset, from, to }))
      throw damaged('an offset runs backwards');
  });
  return { start, end, offsets };
}

/** Writes where each row ends, and tells whether one ends before it starts. */
const rebase = routine({
  name: 'rebaseOffsets',
  params: { stored: 'i32', offsets: 'i32', from: 'i32', to: 'i32' },
  result: 'i32',
  variants: combinations(['i32', 'i64']),
  write({ stored, offsets, from, to }, lane) {
    const source = arrayAt(lane, stored);
    const [first, isBackwards] = [source.get(), variable(0)];
    forRange(from, to, 1, (row) => {
      const end = source.get(row, 1);
      isBackwards.set(isBackwards.or(end.below(source.get(row))));
      arrayAt('i32', offsets).set(row, end.minus(first), 1);
    });
    return isBackwards;
  },
});
