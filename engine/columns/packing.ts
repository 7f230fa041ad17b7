/** The most decimal places of a float that is stored as an integer. */
export const MAX_PACKED_SCALE = 6;

/** Packed floats fit an int32 lane. */
const PACKED_LIMIT = 2 ** 31 - 2;

/** The fewest decimal places at which every float present comes back exactly from an integer, if there are such. */
export function packingScale(floats: Float64Array, validity?: Uint8Array): number | undefined {
  let scale = 0;
  let power = 1;
  let greatest = 0;
  for (let row = 0; row < floats.length; row++) {
    if (validity !== undefined && validity[row] === 0) continue;
    const float = floats[row];
    while (Math.floor(float * power + 0.5) / power !== float) {
      if (++scale > MAX_PACKED_SCALE) return undefined;
      power *= 10;
    }
    if (float === 0 && Object.is(float, -0)) return undefined;
    if (Math.abs(float) > greatest) greatest = Math.abs(float);
  }
  return greatest * power < PACKED_LIMIT ? scale : undefined;
}

export function packFloats(floats: Float64Array, scale: number): Float64Array {
  if (scale === 0) return floats;
  const power = 10 ** scale;
  const packed = new Float64Array(floats.length);
  for (let row = 0; row < floats.length; row++) packed[row] = Math.floor(floats[row] * power + 0.5);
  return packed;
}

/** The nearest float to each int64, read as pairs of words since bigints are slow. */
export function int64sToFloats(int64s: BigInt64Array): Float64Array {
  const words = new Int32Array(int64s.buffer, int64s.byteOffset, int64s.length * 2);
  const floats = new Float64Array(int64s.length);
  for (let row = 0; row < floats.length; row++) floats[row] = words[2 * row + 1] * 2 ** 32 + (words[2 * row] >>> 0);
  return floats;
}

/** Writes whole floats as int64s. */
export function writeInt64s(wholes: Float64Array, int64s: BigInt64Array): void {
  const words = new Int32Array(int64s.buffer, int64s.byteOffset, int64s.length * 2);
  for (let row = 0; row < wholes.length; row++) {
    const upper = Math.floor(wholes[row] / 2 ** 32);
    words[2 * row] = wholes[row] - upper * 2 ** 32;
    words[2 * row + 1] = upper;
  }
}
