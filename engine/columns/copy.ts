import { forRange } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import type { Arena, ArrayType } from './arena.ts';
import type { Scope } from './scope.ts';

export type IntegerArray = Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;
export type NumberArray = IntegerArray | Float32Array | Float64Array | BigInt64Array | BigUint64Array;

/** V8 copies shared memory by words where both sides agree modulo this, and otherwise five times slower, by bytes. */
const WORD_BYTES = 8;
const SHORT_BYTES = 512;
/** What is moved twice is still in the cache the second time. */
const STEP_BYTES = 65_536;

/** Forwards, so the target may overlap the source from below. */
export const moveBytes = routine({
  name: 'moveBytes',
  params: { to: 'i32', from: 'i32', count: 'i32' },
  write({ to, from, count }) {
    const [target, source] = [arrayAt('u8', to), arrayAt('u8', from)];
    const whole = count.and(-16);
    forRange(0, whole, 16, (at) => target.setVector(at, source.getVector(at)));
    forRange(whole, count, 1, (at) => target.set(at, source.get(at)));
  },
});

/** Like `target.set(source)`, for a target in the arena, but fast at any alignment. */
export function copyInto(arena: Arena, target: Uint8Array, source: Uint8Array): void {
  const shift = (source.byteOffset - target.byteOffset) & (WORD_BYTES - 1);
  const shifted = shift === 0 || source.length < SHORT_BYTES ? 0 : source.length - WORD_BYTES;
  for (let at = 0; at < shifted; at += STEP_BYTES) {
    const step = source.subarray(at, Math.min(shifted, at + STEP_BYTES));
    const to = target.byteOffset + at;
    const isInside = arena.holds(source);
    if (!isInside) target.set(step, at + shift);
    moveBytes(arena)({ to, from: isInside ? step.byteOffset : to + shift, count: step.length });
  }
  target.set(source.subarray(shifted), shifted);
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export function typeOf<View extends NumberArray>(array: View): ArrayType<View> {
  return (array instanceof Uint8Array ? Uint8Array : array.constructor) as unknown as ArrayType<View>;
}

export function copyOf<View extends NumberArray>(scope: Scope, array: View): View {
  const copy = scope.array(typeOf(array), array.length);
  copyInto(scope.arena, bytesOf(copy), bytesOf(array));
  return copy;
}

/** The array itself if routines can reach it, and otherwise a copy. */
export function inArena<View extends NumberArray>(scope: Scope, array: View): View {
  return scope.arena.holds(array) ? array : copyOf(scope, array);
}
