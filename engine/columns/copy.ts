import { forRange } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import { splat } from '../kernels/vector.ts';
import type { Arena, ArrayType } from './arena.ts';
import type { Scope } from './scope.ts';

export type IntegerArray = Int8Array | Uint8Array | Int16Array | Uint16Array | Int32Array | Uint32Array;
export type NumberArray = IntegerArray | Float32Array | Float64Array | BigInt64Array | BigUint64Array;

/** Below this, a plain `set` costs less than a call of anything faster. */
const SHORT_BYTES = 512;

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

/** Like `target.set(source)`, for a target in the arena. V8 copies shared memory by bytes unless both agree modulo 8. */
export function copyInto(arena: Arena, target: Uint8Array, source: Uint8Array): void {
  if (source.length < SHORT_BYTES || source.length > target.length) target.set(source);
  else if (arena.holds(source))
    moveBytes(arena)({ to: target.byteOffset, from: source.byteOffset, count: source.length });
  else arena.copyIn(target, source);
}

/** Like `fill(0)`, which V8 does one element at a time in shared memory. */
export function zero<View extends NumberArray>(arena: Arena, array: View): View {
  zeroBytes(arena)({ to: array.byteOffset, count: array.byteLength });
  return array;
}

export const zeroBytes = routine({
  name: 'zeroBytes',
  params: { to: 'i32', count: 'i32' },
  write({ to, count }) {
    const [target, whole, zeros] = [arrayAt('u8', to), count.and(-64), splat('i8', 0)];
    forRange(0, whole, 64, (at) => {
      for (const ahead of [0, 16, 32, 48]) target.setVector(at, zeros, ahead);
    });
    forRange(whole, count, 1, (at) => target.set(at, 0));
  },
});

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
