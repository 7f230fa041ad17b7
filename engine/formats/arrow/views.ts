import type { Arena } from '../../columns/arena.ts';
import type { Entries } from '../../columns/entries.ts';
import { damaged } from '../input/faults.ts';
import type { Budget } from '../input/limits.ts';
import { numbersIn } from '../input/vector.ts';
import { INLINE_VIEW_BYTES, VIEW_BYTES, type Window } from './layout.ts';

// A view's words: its length, then either its bytes, or a prefix, a buffer's number and an offset into that buffer.
const VIEW_WORDS = VIEW_BYTES / 4;
const PREFIX = 1;
const BUFFER = 2;
const OFFSET = 3;

/** Copies what string views show into one run of bytes. */
export function entriesFromViews(
  arena: Arena,
  views: Uint8Array,
  windows: readonly Window[],
  validity: Uint8Array | undefined,
  budget: Budget,
): Entries {
  const words = numbersIn(Int32Array, views);
  const offsets = new Int32Array(words.length / VIEW_WORDS + 1);
  let total = 0;
  for (let row = 0; row < offsets.length - 1; row++) {
    const view = row * VIEW_WORDS;
    const length = validity !== undefined && validity[row] === 0 ? 0 : words[view] >>> 0;
    if (length > INLINE_VIEW_BYTES) {
      const [window, start] = [windows[words[view + BUFFER]], words[view + OFFSET]];
      if (!window || start < window.from || start + length > window.to)
        throw damaged('a string view points outside its buffer');
    }
    total += length;
    offsets[row + 1] = total;
  }
  budget.spend(total);

  // Words are copied whole, so there is room for three bytes too many. The arena leaves as much after each allocation.
  const bytes = new Uint8Array(total + 3);
  const target = new DataView(bytes.buffer);
  const sources = windows.map(
    ({ address, from, to }) => new DataView(arena.view(Uint8Array, address, to - from + 3).buffer),
  );
  for (let row = 0; row < offsets.length - 1; row++) {
    const [view, at] = [row * VIEW_WORDS, offsets[row]];
    const length = offsets[row + 1] - at;
    if (length <= INLINE_VIEW_BYTES) {
      for (let n = 0; n < length; n += 4) target.setInt32(at + n, words[view + PREFIX + (n >> 2)], true);
      continue;
    }
    const [source, window] = [sources[words[view + BUFFER]], windows[words[view + BUFFER]]];
    const start = window.address + words[view + OFFSET] - window.from;
    if (source.getInt32(start, true) !== words[view + PREFIX]) throw damaged('a string view disagrees with its buffer');
    for (let n = 0; n < length; n += 4) target.setInt32(at + n, source.getInt32(start + n, true), true);
  }
  return { offsets, bytes: bytes.subarray(0, total) };
}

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
