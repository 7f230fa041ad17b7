import { type Ranges, rangesOf } from '../../columns/entries.ts';
import { numbersIn, type Vector } from './vector.ts';

export function halvesToFloats(bytes: Uint8Array): Float32Array {
  return Float32Array.from(numbersIn(Uint16Array, bytes), (half) => {
    const [exponent, fraction] = [(half >> 10) & 0x1f, half & 0x3ff];
    const normal = exponent === 0 ? fraction * 2 ** -24 : (fraction + 0x400) * 2 ** (exponent - 25);
    const magnitude = exponent < 0x1f ? normal : fraction === 0 ? Infinity : NaN;
    return half & 0x8000 ? -magnitude : magnitude;
  });
}

/** Little-endian integers of `width` bytes, a multiple of 8. They become bigints only if one passes 64 bits. */
export function wideIntegers(bytes: Uint8Array, width: number, validity?: Uint8Array): Vector {
  const words = numbersIn(Int32Array, bytes);
  const stride = width / 4;
  const narrow = new Int32Array((words.length / stride) * 2);
  let excess = 0;
  for (let row = 0, at = 0; at < words.length; row++, at += stride) {
    if (validity !== undefined && validity[row] === 0) continue;
    narrow[2 * row] = words[at];
    narrow[2 * row + 1] = words[at + 1];
    for (let word = 2; word < stride; word++) excess |= words[at + word] ^ (words[at + 1] >> 31);
  }
  if (excess === 0) return { form: 'numbers', numbers: new BigInt64Array(narrow.buffer), validity };
  const parts = numbersIn(BigUint64Array, bytes);
  const values = Array.from({ length: bytes.length / width }, (_, row) => {
    let value = 0n;
    for (let part = width / 8 - 1; part >= 0; part--) value = (value << 64n) | parts[(row * width) / 8 + part];
    return BigInt.asIntN(width * 8, value);
  });
  return { form: 'values', values, validity };
}

/** `count` strings of `width` bytes each. */
export function evenRanges(bytes: Uint8Array, count: number, width: number): Ranges {
  return rangesOf({ offsets: new Int32Array(count + 1).map((_, entry) => entry * width), bytes });
}
