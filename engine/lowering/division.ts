import { INT64_MAX, laneFor, widerLane } from '../columns/lane.ts';
import { both, type Graph, type Masks, type Node } from '../kernels/graph.ts';
import type { Whole } from './lowered.ts';
import {
  aligned,
  floatOf,
  greater,
  isNegative,
  isZero,
  lesser,
  magnitudeOf,
  wholeConstant,
  wholeFromFloat,
  wholeOf,
} from './whole.ts';

/** Below this, the rounded quotient of two floats has the same whole part as the true one. */
const FLOAT_DIVISION_LIMIT = 2n ** 51n;

const RECIPROCAL_BITS = 29;
const RECIPROCAL_LIMIT = 2n ** BigInt(RECIPROCAL_BITS);

/** The reciprocal is rounded up, with enough digits that the excess never reaches the next integer. */
function timesReciprocal(graph: Graph, a: Whole, divisor: bigint): Node {
  const bits = RECIPROCAL_BITS + divisor.toString(2).length;
  const reciprocal = graph.argument('i32', ((1n << BigInt(bits)) + divisor - 1n) / divisor);
  const product = graph.node('multiplyWidening', 'i64', [graph.resize(a.node, 'i32'), reciprocal]);
  return graph.resize(graph.shift('shiftRight', product, bits), 'i32');
}

/** `a / b` toward zero, and null where `b` is zero. The least int64 divided by -1 wraps. */
export function quotient(graph: Graph, a: Whole, b: Whole): Whole {
  const reach = lesser(magnitudeOf(a), INT64_MAX);
  const [low, high] =
    b.low > 0n
      ? [a.low / (a.low < 0n ? b.low : b.high), a.high / (a.high < 0n ? b.high : b.low)]
      : [-magnitudeOf(a), reach];
  const valid = both(both(a.valid, b.valid), nonZero(graph, b));
  if (a.low >= 0n && a.high < RECIPROCAL_LIMIT && b.low === b.high && b.low > 0n && b.low < RECIPROCAL_LIMIT) {
    return wholeOf(timesReciprocal(graph, a, b.low), low, high, valid);
  }
  if (dividesAsFloats(a, b)) return wholeFromFloat(graph, floatQuotient(graph, a, b, 'truncate'), low, high, valid);

  // The instruction traps on 0 and may on -1, even in a row that does not count.
  const [x, y] = aligned(graph, a, b, 'i64');
  if (y.op === 'constant' && b.low > 0n) return wholeOf(graph.apply('divide', x, y), low, high, valid);
  const byMinusOne = [graph.compare('equal', y, graph.constant('i64', -1))];
  const divisor = graph.select(graph.either(byMinusOne, [isZero(graph, y)]), graph.constant('i64', 1), y);
  const negated = graph.apply('subtract', graph.constant('i64', 0), x);
  return wholeOf(graph.select(byMinusOne, negated, graph.apply('divide', x, divisor)), low, high, valid);
}

/** What is left of `a`, with its sign; and null where `b` is zero. */
export function remainder(graph: Graph, a: Whole, b: Whole): Whole {
  const reach = greater(0n, magnitudeOf(b) - 1n);
  const [low, high] = [greater(lesser(a.low, 0n), -reach), lesser(greater(a.high, 0n), reach)];
  return leftOver(graph, a, b, quotient(graph, a, b), low, high);
}

/** `a / b` rounded down. `b` is positive in the rows that count. */
export function floorQuotient(graph: Graph, a: Whole, b: Whole): Whole {
  const divisor = { ...b, low: greater(b.low, 1n), high: greater(b.high, 1n) };
  const toZero = quotient(graph, a, divisor);
  if (a.low >= 0n) return toZero;
  const low = toZero.low * divisor.low === a.low ? toZero.low : toZero.low - 1n;
  if (dividesAsFloats(a, b)) {
    return wholeFromFloat(graph, floatQuotient(graph, a, b, 'floor'), low, toZero.high, toZero.valid);
  }
  // The mask is -1 where the quotient was rounded up.
  const roundedUp = graph.resize(isNegative(graph, remainder(graph, a, divisor).node), 'i64');
  return wholeOf(graph.apply('add', toZero.node, roundedUp), low, toZero.high, toZero.valid);
}

/** Divides by a constant and rounds down. Its factors of two go first, which keeps nanoseconds on the fast path. */
export function floorBy(graph: Graph, whole: Whole, divisor: bigint): Whole {
  if (divisor === 1n) return whole;
  const bits = magnitudeOf(whole) < FLOAT_DIVISION_LIMIT ? 0n : BigInt(Math.log2(Number(divisor & -divisor)));
  const node = graph.shift('shiftRight', whole.node, Number(bits));
  const shifted = wholeOf(node, whole.low >> bits, whole.high >> bits, whole.valid);
  return floorQuotient(graph, shifted, wholeConstant(graph, divisor >> bits));
}

/** What `floorQuotient` leaves: from 0 up to `b`. */
export function floorRemainder(graph: Graph, a: Whole, b: Whole): Whole {
  return leftOver(graph, a, b, floorQuotient(graph, a, b), 0n, greater(0n, b.high - 1n));
}

/** The product may wrap, but the difference is small, so it is right. */
function leftOver(graph: Graph, a: Whole, b: Whole, times: Whole, low: bigint, high: bigint): Whole {
  const [x, y] = aligned(graph, a, b, 'i32');
  const product = graph.apply('multiply', graph.resize(times.node, x.lane as 'i32' | 'i64'), y);
  const left = graph.resize(graph.apply('subtract', x, product), widerLane('i32', laneFor(low, high)));
  return wholeOf(left, low, high, times.valid);
}

function nonZero(graph: Graph, whole: Whole): Masks {
  return whole.low > 0n || whole.high < 0n ? [] : [graph.not([isZero(graph, whole.node)])];
}

function dividesAsFloats(a: Whole, b: Whole): boolean {
  return magnitudeOf(a) < FLOAT_DIVISION_LIMIT && magnitudeOf(b) < FLOAT_DIVISION_LIMIT;
}

function floatQuotient(graph: Graph, a: Whole, b: Whole, rounding: 'truncate' | 'floor'): Node {
  return graph.apply(rounding, graph.apply('divide', floatOf(graph, a), floatOf(graph, b)));
}
