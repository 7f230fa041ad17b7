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

/** The float64 with the fewest digits that stands for a narrower float: 0.1, not 0.10000000149011612. */
export function asWritten(x: number, bits: FloatBits): number {
  if (bits === 64 || x === 0 || !Number.isFinite(x)) return x;
  const round = ROUND_TO_FLOAT[bits];
  for (let digits = bits === 32 ? 6 : 3; digits <= 9; digits++) {
    const short = Number(x.toPrecision(digits));
    if (round(short) === x) return short;
  }
  return x;
}
