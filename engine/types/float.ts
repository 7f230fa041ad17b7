import type { TypeOf } from './data-type.ts';

type FloatBits = TypeOf<'float'>['bits'];

const GREATEST_FLOAT16 = 65_504;

function roundToFloat16(x: number): number {
  const size = Math.abs(x);
  if (size === 0 || !Number.isFinite(size)) return x;
  // Adding a number whose last bit is the float16's last bit lets the hardware round, halves to even.
  const shifter = 2 ** (Math.max(Math.floor(Math.log2(size)), -14) + 42);
  const rounded = size + shifter - shifter;
  return Math.sign(x) * (rounded <= GREATEST_FLOAT16 ? rounded : Number.POSITIVE_INFINITY);
}

/** Rounds a float64 to the nearest float of a width. */
export const ROUND_TO_FLOAT: Readonly<Record<FloatBits, (x: number) => number>> = {
  16: roundToFloat16,
  32: Math.fround,
  64: (x) => x,
};

/** A float32 times any of these is exact as a float64. */
const POWERS_OF_TEN = Array.from({ length: 13 }, (_, exponent) => Number(`1e${exponent}`));

/** Rounds a narrow float to so many significant digits, without making text where it can. */
function toDigits(x: number, digits: number): number {
  const size = Math.abs(x);
  const exponent = digits - 1 - Math.floor(Math.log10(size));
  if (exponent < 0 || exponent >= POWERS_OF_TEN.length) return Number(x.toPrecision(digits));
  return (Math.sign(x) * Math.round(size * POWERS_OF_TEN[exponent])) / POWERS_OF_TEN[exponent];
}

/** The float64 with the fewest digits that stands for a narrower float: 0.1, not 0.10000000149011612. */
export function asWritten(x: number, bits: FloatBits): number {
  if (bits === 64 || x === 0 || !Number.isFinite(x)) return x;
  const round = ROUND_TO_FLOAT[bits];
  for (let digits = bits === 32 ? 6 : 3; digits <= 9; digits++) {
    const short = toDigits(x, digits);
    if (round(short) === x) return short;
  }
  return x;
}
