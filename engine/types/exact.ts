/** Arithmetic on bigints that stand for whole numbers and decimal digits. Every divisor is positive. */

export function powerOfTen(exponent: number): bigint {
  return 10n ** BigInt(exponent);
}

export function magnitude(n: bigint): bigint {
  return n < 0n ? -n : n;
}

export function floorMod(n: bigint, divisor: bigint): bigint {
  const rest = n % divisor;
  return rest < 0n ? rest + divisor : rest;
}

export function floorDiv(n: bigint, divisor: bigint): bigint {
  return (n < 0n ? n - divisor + 1n : n) / divisor;
}

export function truncateDiv(n: bigint, divisor: bigint): bigint {
  return n / divisor;
}

/** Takes halves away from zero. */
export function roundDiv(n: bigint, divisor: bigint): bigint {
  const half = divisor / 2n;
  return (n < 0n ? n - half : n + half) / divisor;
}

/** The number `unscaled / 10 ** scale`. */
export interface Digits {
  readonly unscaled: bigint;
  readonly scale: number;
}

const NUMBER = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,3}))?$/i;
const LONGEST_NUMBER = 1100;

/** The exact value of text such as `-12.50` or `1e3`; undefined for any other text. */
export function readDigits(text: string): Digits | undefined {
  const parts = text.length <= LONGEST_NUMBER ? NUMBER.exec(text) : null;
  if (!parts) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = parts;
  return { unscaled: BigInt(sign + whole + fraction), scale: fraction.length - Number(exponent) };
}

/** The digits at another scale. Extra ones are rounded by `divide`; without it, losing any gives undefined. */
export function atScale(digits: Digits, scale: number, divide?: typeof roundDiv): bigint | undefined {
  if (scale >= digits.scale) return digits.unscaled * powerOfTen(scale - digits.scale);
  const divisor = powerOfTen(digits.scale - scale);
  if (divide) return divide(digits.unscaled, divisor);
  return digits.unscaled % divisor === 0n ? digits.unscaled / divisor : undefined;
}

export function writeDigits(unscaled: bigint, scale: number): string {
  if (scale <= 0) return String(scale === 0 ? unscaled : unscaled * powerOfTen(-scale));
  const digits = String(magnitude(unscaled)).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The greatest power of ten that a float64 holds exactly. */
export const EXACT_FLOAT_SCALE = 22;

/** Gives the float64 nearest to digits at this scale. */
export function nearestFloat(scale: number): (unscaled: bigint) => number {
  if (scale === 0) return Number;
  const divisor = Number(`1e${scale}`);
  const divisorIsExact = scale > 0 && scale <= EXACT_FLOAT_SCALE;
  return (unscaled) => {
    const whole = Number(unscaled);
    return divisorIsExact && Number.isSafeInteger(whole) ? whole / divisor : Number(`${unscaled}e${-scale}`);
  };
}
