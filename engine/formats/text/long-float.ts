export const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

const SPLITTER = 2 ** 27 + 1;
/** Far more than the error of the arithmetic below, so that a close call is left to the slow way. */
const MARGIN = 1e-6;

/**
 * The float64 that prints as the digits `(head * shift + tail) / divisor`, or NaN if there is none or it is too close
 * to call. pandas writes most floats with 16 or 17 digits, and asking `Number` and `String` costs ten times as much.
 */
export function floatPrintedAs(head: number, shift: number, tail: number, divisor: number): number {
  const high = head * shift;
  const guess = high / divisor;
  const rest = high - guess * divisor - productError(guess, divisor) + productError(head, shift) + tail;
  const float = guess + rest / divisor;
  // How far the digits lie above the float, in units of the last digit.
  const excess = rest - (float - guess) * divisor;
  const unit = (1 + MARGIN) / divisor;
  if (Math.abs(excess) > 0.5 - MARGIN || float + excess * unit !== float) return Number.NaN;

  const lastDigit = tail % 10;
  const smallUnit = (1 - MARGIN) / divisor;
  const fewerDigitsDo =
    float + (excess - lastDigit) * smallUnit === float || float + (excess + 10 - lastDigit) * smallUnit === float;
  return fewerDigitsDo ? Number.NaN : float;
}

/** What rounding takes from `a * b`, exactly, by Dekker's method. */
function productError(a: number, b: number): number {
  const aHigh = a * SPLITTER - (a * SPLITTER - a);
  const bHigh = b * SPLITTER - (b * SPLITTER - b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow;
}
