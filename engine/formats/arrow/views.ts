import type { Ranges } from '../../columns/entries.ts';
import type { Scope } from '../../columns/scope.ts';
import { forRange, returnWith, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { blend, scalar, variable } from '../../kernels/scalar.ts';
import { damaged } from '../input/faults.ts';
import type { Budget } from '../input/limits.ts';
import { inBlocks } from '../input/row-loops.ts';
import { numbersIn } from '../input/vector.ts';
import { INLINE_VIEW_BYTES, VIEW_BYTES, type Window } from './layout.ts';

// A view's words: its length, then either its bytes, or a prefix, a buffer's number and an offset into that buffer.
const VIEW_WORDS = VIEW_BYTES / 4;
const PREFIX = 1;
const BUFFER = 2;
const OFFSET = 3;

/** A window is described by its address, its first offset and its length. */
const WINDOW_WORDS = 3;
const [OUTSIDE, DISAGREES] = [-1n, -2n];

/** Where in the arena each view's text lies. */
export function rangesFromViews(
  scratch: Scope,
  views: Uint8Array,
  windows: readonly Window[],
  validity: Uint8Array | undefined,
  budget: Budget,
): Ranges {
  const rows = views.length / VIEW_BYTES;
  const [starts, ends] = [scratch.array(Uint32Array, rows), scratch.array(Uint32Array, rows)];
  // An empty window comes last, for a view that names none of the others.
  const described = scratch.array(Uint32Array, (windows.length + 1) * WINDOW_WORDS).fill(0);
  for (const [n, { address, from, to }] of windows.entries()) {
    if (from < 2 ** 31) described.set([address, from, to - from], n * WINDOW_WORDS);
  }
  const arrays = { views: views.byteOffset, starts: starts.byteOffset, ends: ends.byteOffset };
  const checks = { validity: validity?.byteOffset ?? 0, windows: described.byteOffset, windowCount: windows.length };
  inBlocks(rows, (from, to) => {
    const total = locateViews(scratch.arena)({ ...arrays, ...checks, from, to });
    if (total === OUTSIDE) throw damaged('a string view points outside its buffer');
    if (total === DISAGREES) throw damaged('a string view disagrees with its buffer');
    budget.spend(Number(total));
  });
  return { bytes: new Uint8Array(ends.buffer), starts, ends };
}

/** Gives the total length. Short and long texts mix at random, so it does not branch on them. */
const locateViews = routine({
  name: 'locateViews',
  params: {
    ...{ views: 'i32', validity: 'i32', windows: 'i32', windowCount: 'i32' },
    ...{ starts: 'i32', ends: 'i32', from: 'i32', to: 'i32' },
  },
  result: 'i64',
  write({ views, validity, windows, windowCount, starts, ends, from, to }) {
    const total = variable(0n);
    forRange(from, to, 1, (row) => {
      const view = arrayAt('i32', views.plus(row.times(VIEW_BYTES)));
      const length = variable(view.get());
      when(validity, () => length.set(length.times(arrayAt('u8', validity).get(row))));
      const isLong = length.above(INLINE_VIEW_BYTES, 'unsigned');
      const buffer = view.get(BUFFER).times(isLong).min(windowCount, 'unsigned');
      const window = arrayAt('i32', arrayAt('i32', windows).addressOf(buffer.times(WINDOW_WORDS)));
      const within = view.get(OFFSET).to('i64').minus(window.get(1).to('i64'));
      const reach = within.plus(length.to('i64', 'unsigned'));
      const isOutside = within.below(0).or(reach.above(window.get(2).to('i64', 'unsigned')));
      when(isLong.and(isOutside), () => returnWith(scalar('i64', OUTSIDE)));
      const inline = view.addressOf(PREFIX);
      const start = blend(isLong, window.get().plus(within.to('i32')), inline);
      when(arrayAt('i32', start).get().differs(view.get(PREFIX)), () => returnWith(scalar('i64', DISAGREES)));
      arrayAt('i32', starts).set(row, start);
      arrayAt('i32', ends).set(row, start.plus(length));
      total.advance(length.to('i64', 'unsigned'));
    });
    return total;
  },
});

/** The range of each buffer that the views show, within its length. Those of null rows may only widen it. */
export function rangesOfViews(views: Uint8Array, lengths: readonly number[]): [number, number][] {
  const words = numbersIn(Int32Array, views);
  const ranges = lengths.map((length): [number, number] => [length, 0]);
  for (let view = 0; view < words.length; view += VIEW_WORDS) {
    const range = words[view] > INLINE_VIEW_BYTES && ranges[words[view + BUFFER]];
    if (!range) continue;
    range[0] = Math.min(range[0], Math.max(0, words[view + OFFSET]));
    range[1] = Math.max(range[1], Math.min(lengths[words[view + BUFFER]], words[view + OFFSET] + words[view]));
  }
  return ranges.map(([from, to]) => (from < to ? [from, to] : [0, 0]));
}
