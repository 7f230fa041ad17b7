import type { Address } from '../columns/arena.ts';
import type { Lane } from '../columns/lane.ts';

/** What a kernel is told when it is called. No operand is compiled into it, so one kernel serves any values. */
export type Operand =
  | { readonly kind: 'constant'; readonly lane: Lane; readonly value: number | bigint }
  | { readonly kind: 'address'; readonly address: Address }
  /** The current block of an input column. */
  | { readonly kind: 'data' | 'validity'; readonly input: number }
  /** The position of the block's first row plus an offset, as an int64. */
  | { readonly kind: 'position'; readonly offset: number }
  /** Memory of the running thread. Each such object is one piece. */
  | { readonly kind: 'scratch'; readonly bytes: number }
  /** An address that the operator sets before each block, plus an offset. */
  | { readonly kind: 'port'; readonly port: number; readonly offset: number };

/** A kernel reads its operands from a frame with a slot of this size for each. */
export const SLOT_BYTES = 8;

/** The size of a scratch operand. */
export function bytesOf(operand: Operand): number {
  return operand.kind === 'scratch' ? operand.bytes : 0;
}

export function port(number: number, offset = 0): Operand {
  return { kind: 'port', port: number, offset };
}
