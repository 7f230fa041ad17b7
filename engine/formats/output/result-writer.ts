import type { Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Work } from '../../scheduling/task.ts';
import { chunkOf } from './chunks.ts';

/** One result in one format. Rows are encoded in slices on any thread, and framed in order on the calling one. */
export interface ResultWriter<Encoded> {
  /** Roughly the most that it wants in a slice, if that is more than usual. */
  readonly sliceBytes?: number;
  start(scope: Scope): Uint8Array[];
  encode(slices: readonly Segment[], scope: Scope): Work<Encoded[]>;
  add(encoded: Encoded): Uint8Array[];
  finish(rowCount: number): Uint8Array[];
}

/** Encoding one value, in the scheduler's units of cost. */
const ENCODE_COST = 10;

export function encodingCost(slices: readonly Segment[]): number {
  return slices.reduce((cost, { rows, columns }) => cost + rows * columns.length * ENCODE_COST, 0);
}

/** Bytes on their way between threads. The arena takes fewer copies than a message does. */
export interface Handed {
  readonly address: number;
  readonly length: number;
}

/** An unshared copy. */
export function takeOver(scope: Scope, { address, length }: Handed): Uint8Array {
  return chunkOf(scope.arena.view(Uint8Array, address, length));
}
