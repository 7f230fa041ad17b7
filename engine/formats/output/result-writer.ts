import type { Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Work } from '../../scheduling/task.ts';

/** One result in one format. Rows are encoded in slices on any thread, and framed in order on the calling one. */
export interface ResultWriter<Encoded> {
  start(): Uint8Array[];
  encode(slices: readonly Segment[], scope: Scope): Work<Encoded[]>;
  add(encoded: Encoded): Uint8Array[];
  finish(rowCount: number): Uint8Array[];
}

/** Encoding one value, in the scheduler's units of cost. */
const ENCODE_COST = 25;

export function encodingCost(slices: readonly Segment[]): number {
  return slices.reduce((cost, { rows, columns }) => cost + rows * columns.length * ENCODE_COST, 0);
}

export function byteLengthOf(parts: readonly Uint8Array[]): number {
  return parts.reduce((sum, part) => sum + part.length, 0);
}

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(byteLengthOf(parts));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}
