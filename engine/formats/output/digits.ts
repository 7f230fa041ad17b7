import { ASCII } from '../text/ascii.ts';

// Each function writes ASCII at `at`, and gives the position after it.

const { ZERO, MINUS, POINT } = ASCII;
const BILLION = 1e9;

const POWERS = Float64Array.from({ length: 23 }, (_, n) => Number(`1e${n}`));
const WHOLE_POWERS = Int32Array.from(POWERS.subarray(0, 10));

/** The four digits of each number below 10,000, as one little-endian word. */
const QUADS = new Int32Array(10_000).map((_, n) => {
  const digitAt = (place: number): number => ZERO + (Math.floor(n / place) % 10);
  return digitAt(1000) | (digitAt(100) << 8) | (digitAt(10) << 16) | (digitAt(1) << 24);
});

/** The most that any function here writes. Each may also write up to three bytes past its end. */
export const MAX_NUMBER_BYTES = 26;

export function writePair(out: DataView, at: number, number: number): number {
  out.setUint16(at, QUADS[number] >> 16, true);
  return at + 2;
}

/** A number in exactly `width` digits, from 1 to 9. */
export function writePadded(out: DataView, start: number, number: number, width: number): number {
  let at = start;
  let rest = number | 0;
  let left = width;
  if (left > 8) {
    const first = (rest / 100_000_000) | 0;
    out.setUint8(at++, ZERO + first);
    rest -= first * 100_000_000;
    left = 8;
  }
  if (left > 4) {
    const upper = (rest / 10_000) | 0;
    out.setInt32(at, QUADS[upper] >> (64 - 8 * left), true);
    at += left - 4;
    rest -= upper * 10_000;
    left = 4;
  }
  out.setInt32(at, QUADS[rest] >> (32 - 8 * left), true);
  return start + width;
}

/** A whole number from 0 to 2^53. */
function writeWhole(out: DataView, at: number, whole: number): number {
  if (whole < BILLION) return writePadded(out, at, whole | 0, digitCount(whole | 0));
  const upper = Math.floor(whole / BILLION) | 0;
  return writePadded(out, writePadded(out, at, upper, digitCount(upper)), (whole - upper * BILLION) | 0, 9);
}

/** The count of bits gives it to within one, and the sign of a difference settles that without a branch. */
function digitCount(number: number): number {
  const guess = ((32 - Math.clz32(number | 1)) * 1233) >> 12;
  return guess + 1 + (((number | 1) - WHOLE_POWERS[guess]) >> 31);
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
  const end = writePadded(out, point + 1, (size - whole * POWERS[scale]) | 0, scale);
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
  const upper = Math.floor(product / 1e8) | 0;
  const exact = product - upper * 1e8 + error;
  if (upper < 1e8 || upper >= BILLION || exact < 0) return -1;

  const reach = HALF_GAPS[head >> 20] * power;
  let step = 100;
  let lower = ((((exact + 50) | 0) / 100) | 0) * 100;
  let distance = Math.abs(lower - exact);
  if (distance > reach + DOUBT) {
    step = 10;
    lower = ((((exact + 5) | 0) / 10) | 0) * 10;
    distance = Math.abs(lower - exact);
  }
  if (distance > reach + DOUBT) {
    step = 1;
    lower = (exact + 0.5) | 0;
    distance = Math.abs(lower - exact);
  }
  if (distance > Math.min(reach, step / 2) - DOUBT || lower >= 1e8) return -1;

  out.setUint8(start, MINUS);
  const at = float < 0 ? start + 1 : start;
  const digits = wholeDigits > 0 ? at + 1 : writePadded(out, at, 0, 2 - wholeDigits);
  const end = writePadded(out, writePadded(out, digits, upper, 9), lower, 8);
  for (let n = 0; n < wholeDigits; n++) out.setUint8(at + n, out.getUint8(at + n + 1));
  out.setUint8(at + Math.max(1, wholeDigits), POINT);
  return trimmed(out, end);
}
