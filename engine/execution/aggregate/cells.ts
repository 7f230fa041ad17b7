import type { Address, Arena } from '../../columns/arena.ts';
import { zeroBytes } from '../../columns/copy.ts';
import { identityOf } from '../../kernels/folds.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import { repeatBytes } from '../../kernels/slots.ts';
import { VECTOR_BYTES } from '../../kernels/wat.ts';
import type { Cell } from './plan.ts';

export function slotBytes(cells: readonly Cell[]): number {
  return cells.length * CELL_BYTES;
}

/** The bytes of one copy of direct slots, without their front. */
export function copyBytesOf(cells: readonly Cell[], slots: number): number {
  return cells.length > 0 ? slots * slotBytes(cells) : Math.ceil(slots / (8 * VECTOR_BYTES)) * VECTOR_BYTES;
}

/** So many slots are cleared one by one, and the rest are copies. */
const PATTERN_SLOTS = 16;

/** It may clear the first cell of the next slot too. */
export function clearSlots(arena: Arena, cells: readonly Cell[], address: Address, slots: number): void {
  const end = address + slots * slotBytes(cells);
  if (cells.every(({ fold }) => fold === 'sum')) {
    zeroBytes(arena)({ to: address, count: end - address });
    return;
  }
  const length = Math.min(slots, PATTERN_SLOTS) * cells.length;
  const views = { i64: arena.view(BigInt64Array, address, length), f64: arena.view(Float64Array, address, length) };
  views.f64.fill(0);
  for (const [index, { fold, lane }] of cells.entries()) {
    if (fold === 'sum') continue;
    const identity = identityOf(fold, lane);
    for (let at = index; at < length; at += cells.length) views[lane][at] = identity;
  }
  if (slots > PATTERN_SLOTS) repeatBytes(arena)({ start: address, period: length * CELL_BYTES, end });
}
