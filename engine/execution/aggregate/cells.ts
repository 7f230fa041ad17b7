import type { Address, Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { identityOf } from '../../kernels/folds.ts';
import { CELL_BYTES, type Fold } from '../../kernels/sink.ts';

// A group's state is a slot of consecutive cells. Slot 0 takes the rows that a filter removed, so that kernels need no
// branch for them. Int64 cells are read as pairs of int32s, since bigints are slow.

export interface Cell {
  readonly fold: Fold;
  readonly lane: 'i64' | 'f64';
}

export function slotBytes(cells: readonly Cell[]): number {
  return cells.length * CELL_BYTES;
}

export function clearSlots(arena: Arena, cells: readonly Cell[], address: Address, slots: number): void {
  const floats = arena.view(Float64Array, address, slots * cells.length).fill(0);
  const words = wordsOf(floats);
  for (const [index, { fold, lane }] of cells.entries()) {
    if (fold === 'sum') continue;
    const identity = identityOf(fold, lane);
    const [low, high] = wordsOf(
      lane === 'f64' ? Float64Array.of(Number(identity)) : BigInt64Array.of(BigInt(identity)),
    );
    for (let at = 2 * index; at < words.length; at += 2 * cells.length) {
      words[at] = low;
      words[at + 1] = high;
    }
  }
}

/** Folds every slot at `from` into the one at the same place of `into`. */
export function mergeSlots(arena: Arena, cells: readonly Cell[], into: Address, from: Address, slots: number): void {
  const [target, source] = [into, from].map((address) => arena.view(Float64Array, address, slots * cells.length));
  for (const [index, { fold, lane }] of cells.entries()) {
    if (lane === 'f64') mergeFloats(fold, target, source, index, cells.length);
    else if (fold === 'sum') addInt64s(wordsOf(target), wordsOf(source), 2 * index, 2 * cells.length);
    else pickInt64s(fold === 'min', wordsOf(target), wordsOf(source), 2 * index, 2 * cells.length);
  }
}

function mergeFloats(fold: Fold, target: Float64Array, source: Float64Array, first: number, step: number): void {
  for (let at = first; at < target.length; at += step) {
    if (fold === 'sum') target[at] += source[at];
    else target[at] = fold === 'min' ? Math.min(target[at], source[at]) : Math.max(target[at], source[at]);
  }
}

function addInt64s(target: Int32Array, source: Int32Array, first: number, step: number): void {
  for (let at = first; at < target.length; at += step) {
    const low = (target[at] + source[at]) | 0;
    const carry = low >>> 0 < source[at] >>> 0 ? 1 : 0;
    target[at] = low;
    target[at + 1] += source[at + 1] + carry;
  }
}

function pickInt64s(least: boolean, target: Int32Array, source: Int32Array, first: number, step: number): void {
  for (let at = first; at < target.length; at += step) {
    const less =
      source[at + 1] === target[at + 1] ? source[at] >>> 0 < target[at] >>> 0 : source[at + 1] < target[at + 1];
    if (less !== least) continue;
    target[at] = source[at];
    target[at + 1] = source[at + 1];
  }
}

/** The slots after slot 0 whose cell number `counter` is not zero. */
export function occupiedSlots(
  scratch: Scope,
  cells: readonly Cell[],
  address: Address,
  slots: number,
  counter: number,
): Int32Array {
  const words = scratch.arena.view(Int32Array, address, 2 * slots * cells.length);
  const occupied = scratch.array(Int32Array, slots);
  let count = 0;
  for (let slot = 1, at = 2 * (cells.length + counter); slot < slots; slot++, at += 2 * cells.length) {
    if ((words[at] | words[at + 1]) !== 0) occupied[count++] = slot;
  }
  return occupied.subarray(0, count);
}

/** One cell of each of some slots. Int64s come as floats too, unless one of them would be rounded. */
export function readCell(
  scratch: Scope,
  cells: readonly Cell[],
  address: Address,
  slots: Int32Array,
  index: number,
): BigInt64Array | Float64Array {
  const floats = scratch.arena.view(Float64Array, address, ((slots.at(-1) ?? 0) + 1) * cells.length).subarray(index);
  const read = scratch.array(Float64Array, slots.length);
  if (cells[index].lane === 'f64') return readFloats(floats, cells.length, slots, read);
  if (readSafeIntegers(wordsOf(floats), 2 * cells.length, slots, read)) return read;
  const int64s = new BigInt64Array(floats.buffer, floats.byteOffset, floats.length);
  return BigInt64Array.from(slots, (slot) => int64s[slot * cells.length]);
}

function readFloats(floats: Float64Array, step: number, slots: Int32Array, read: Float64Array): Float64Array {
  for (let row = 0; row < slots.length; row++) read[row] = floats[slots[row] * step];
  return read;
}

function readSafeIntegers(words: Int32Array, step: number, slots: Int32Array, read: Float64Array): boolean {
  for (let row = 0; row < slots.length; row++) {
    const upper = words[slots[row] * step + 1];
    if (upper >= 2 ** 21 || upper <= -(2 ** 21)) return false;
    read[row] = upper * 2 ** 32 + (words[slots[row] * step] >>> 0);
  }
  return true;
}

function wordsOf({ buffer, byteOffset, length }: Float64Array | BigInt64Array): Int32Array {
  return new Int32Array(buffer, byteOffset, length * 2);
}
