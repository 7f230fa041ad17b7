import type { Address } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { arrayAt } from '../../kernels/memory.ts';
import type { Scalar } from '../../kernels/scalar.ts';
import type { Vector } from '../../kernels/vector.ts';
import { times, VECTOR_BYTES } from '../../kernels/wat.ts';

const MASKS = 16;
const COUNTS = MASKS * VECTOR_BYTES;

/** For each choice among four int32s, the swizzle that moves them to the front; and after those, their bytes. */
const PACKINGS = new Uint8Array(COUNTS + MASKS);
for (let mask = 0; mask < MASKS; mask++) {
  const bytes = times(VECTOR_BYTES, Number).filter((byte) => mask & (1 << (byte >> 2)));
  PACKINGS.set(bytes, mask * VECTOR_BYTES);
  PACKINGS[COUNTS + mask] = bytes.length;
}

export function packingsIn(scope: Scope): Address {
  const copy = scope.array(Uint8Array, PACKINGS.length);
  copy.set(PACKINGS);
  return copy.byteOffset;
}

/** In a routine, moves to the front the int32s that the four bits of `mask` choose. */
export function packer(packings: Scalar, mask: Scalar): { pack(values: Vector): Vector; packedBytes: Scalar } {
  const table = arrayAt('u8', packings);
  const swizzle = table.getVector(mask.times(VECTOR_BYTES));
  return { pack: (values) => values.as('i8').apply('swizzle', swizzle), packedBytes: table.get(mask, COUNTS) };
}
