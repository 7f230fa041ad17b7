import { ASCII } from '../text/ascii.ts';

// Each function writes ASCII at `at`, and gives the position after it.

const { ZERO, MINUS, POINT } = ASCII;
const BILLION = 1e9;

const POWERS = Array.from({ length: 23 }, (_, n) => Number(`1e${n}`));

/** The two digits of each number below 100, as one little-endian word. */
const PAIRS = Uint16Array.from({ length: 100 }, (_, n) => (ZERO + Math.floor(n / 10)) | ((ZERO + (n % 10)) << 8));

/** The most that any function here writes. */
export const MAX_NUMBER_BYTES = 26;

export function writePair(out: DataView, at: number, number: number): number {
  out.setUint16(at, PAIRS[number], true);
  return at + 2;
}

/** A number below 2^31 in exactly `width` digits. */
export function writePadded(out: DataView, at: number, number: number, width: number): number {
  let rest = number | 0;
  let end = at + width;
  for (; end - at >= 2; end -= 2) {
    const next = (rest / 100) | 0;
    out.setUint16(end - 2, PAIRS[rest - next * 100], true);
    rest = next;
  }
  if (end > at) out.setUint8(at, ZERO + rest);
  return at + width;
}

/** A whole number from 0 to 2^53. */
function writeWhole(out: DataView, at: number, whole: number): number {
  if (whole < 10) {
    out.setUint8(at, ZERO + whole);
    return at + 1;
  }
  if (whole >= BILLION) {
    const upper = Math.floor(whole / BILLION);
    return writePadded(out, writeWhole(out, at, upper), whole - upper * BILLION, 9);
  }
  const small = whole | 0;
  let width = 2;
  for (let bound = 100; small >= bound; bound *= 10) width++;
  return writePadded(out, at, small, width);
}

/** `unscaled / 10 ** scale`, for a scale of at most 9. With `trim`, the fraction loses its last zeros. */
export function writeScaled(out: DataView, start: number, unscaled: number, scale: number, trim: boolean): number {
  out.setUint8(start, MINUS);
  const at = unscaled < 0 ? start + 1 : start;
  const size = Math.abs(unscaled);
  if (scale === 0) return writeWhole(out, at, size);
  const whole = Math.floor(size / POWERS[scale]);
  const point = writeWhole(out, at, whole);
  out.setUint8(point, POINT);
  const end = writePadded(out, point + 1, size - whole * POWERS[scale], scale);
  return trim ? trimmed(out, end) : end;
}

/** The int64 that is `billions * 10 ** 9 + rest`, where `rest` is not negative. */
export function writeLong(out: DataView, at: number, billions: number, rest: number): number {
  if (Math.abs(billions) < 1e6) return writeScaled(out, at, billions * BILLION + rest, 0, false);
  const borrows = billions < 0 && rest > 0;
  return writePadded(
    out,
    writeScaled(out, at, borrows ? billions + 1 : billions, 0, false),
    borrows ? BILLION - rest : rest,
    9,
  );
}

/** The end of a number that has a point, without its last zeros, nor the point if nothing follows it. */
function trimmed(out: DataView, end: number): number {
  let last = end - 1;
  while (out.getUint8(last) === ZERO) last--;
  return out.getUint8(last) === POINT ? last : last + 1;
}

export function writeAscii(out: DataView, at: number, text: string): number {
  for (let n = 0; n < text.length; n++) out.setUint8(at + n, text.charCodeAt(n));
  return at + text.length;
}

const bits = new DataView(new ArrayBuffer(8));
const HALF_GAPS = Float64Array.from({ length: 2048 }, (_, exponent) => 2 ** (exponent - 1076));

/** Multiplying by this parts a float into two halves whose products are exact (Dekker). */
const SPLITTER = 2 ** 27 + 1;
const DOUBT = 1e-6;

/**
 * Writes what `String` would for a finite float, several times faster. It scales the float exactly to 17 digits, and
 * takes the roundest number that is nearer to it than to its neighbours. It gives -1 for a float that is very small,
 * very large, a power of two, or too close to call.
 */
export function writeShortest(out: DataView, start: number, float: number): number {
  const size = Math.abs(float);
  if (!(size >= 1e-5 && size < 1e15)) return -1;
  bits.setFloat64(0, size);
  const head = bits.getInt32(0);
  if (((head & 0xf_ffff) | bits.getInt32(4)) === 0) return -1;
  let wholeDigits = ((((head >> 20) - 1023) * 1233) >> 12) + 1;
  if (size * POWERS[17 - wholeDigits] >= 1e17) wholeDigits++;
  const power = POWERS[17 - wholeDigits];

  const product = size * power;
  const sizeHigh = size * SPLITTER - (size * SPLITTER - size);
  const powerHigh = power * SPLITTER - (power * SPLITTER - power);
  const sizeLow = size - sizeHigh;
  const powerLow = power - powerHigh;
  const error = sizeHigh * powerHigh - product + sizeHigh * powerLow + sizeLow * powerHigh + sizeLow * powerLow;
  let upper = Math.floor(product / 1e8);
  const exact = product - upper * 1e8 + error;

  const reach = HALF_GAPS[head >> 20] * power;
  let lower = 0;
  for (let step = 100; step >= 1; step /= 10) {
    lower = Math.floor(exact / step + 0.5) * step;
    const distance = Math.abs(lower - exact);
    if (Math.abs(distance - reach) < DOUBT) return -1;
    if (distance > reach) continue;
    if (step / 2 - distance < DOUBT) return -1;
    break;
  }
  const carry = Math.floor(lower / 1e8);
  upper += carry;
  if (upper < 1e8 || upper >= BILLION) return -1;

  out.setUint8(start, MINUS);
  const at = float < 0 ? start + 1 : start;
  const digits = wholeDigits > 0 ? at + 1 : writePadded(out, at, 0, 2 - wholeDigits);
  const end = writePadded(out, writePadded(out, digits, upper, 9), lower - carry * 1e8, 8);
  for (let n = 0; n < wholeDigits; n++) out.setUint8(at + n, out.getUint8(at + n + 1));
  out.setUint8(at + Math.max(1, wholeDigits), POINT);
  return trimmed(out, end);
}
