import { laneFor, widerLane } from '../columns/lane.ts';
import { packFloat } from '../columns/packing.ts';
import { both, type Graph, type Masks, type Node } from '../kernels/graph.ts';
import { EXACT_FLOAT_SCALE, powerOfTen } from '../types/exact.ts';
import type { Emitter, Real, Scaled, Whole } from './lowered.ts';
import * as wholes from './whole.ts';

/** A float that is never NaN where `valid` holds. */
export function realOf(node: Node, low: number, high: number, valid: Masks = []): Real {
  return { form: 'real', node, low, high, valid };
}

/** A float that may be anything. It is null where it is NaN. */
export function anyReal(graph: Graph, node: Node, valid: Masks = []): Real {
  return realOf(node, -Infinity, Infinity, both(valid, [graph.compare('equal', node, node)]));
}

export function realConstant(graph: Graph, value: number): Real {
  const real = realOf(graph.constant('f64', value), value, value);
  const packed = packFloat(value);
  if (!packed) return real;
  const whole = wholes.wholeConstant(graph, BigInt(packed.whole));
  return { ...real, scaled: { whole, scale: packed.scale, exact: true } };
}

/**
 * Division is slow, so `k / 10 ** scale` is computed as `k * m * (1 / (m * 10 ** scale))`. For these `m` the first
 * product of an int32 is exact, and the reciprocal is so nearly exact that the second rounds as the quotient does.
 */
export const UNPACKING_MULTIPLIERS: readonly number[] = [1, 31, 503, 367, 5319, 69_739, 75_425];

/** Integers below this stay distinct as floats, after division by a power of ten too. */
const SCALED_LIMIT = 2n ** 50n;

/** The float nearest to `whole / 10 ** scale`; or undefined if that takes more than one rounding. */
export function realFromWhole(graph: Graph, whole: Whole, scale = 0): Real | undefined {
  const magnitude = wholes.magnitudeOf(whole);
  if (scale !== 0 && (magnitude > 2n ** 53n || scale < 0 || scale > EXACT_FLOAT_SCALE)) return undefined;
  const power = Number(powerOfTen(scale));
  const multiplier = UNPACKING_MULTIPLIERS[scale];
  let node = wholes.floatOf(graph, whole);
  if (scale > 0 && multiplier && magnitude < 2n ** 31n) {
    node = graph.apply(
      'multiply',
      multipleOf(graph, whole, multiplier),
      graph.constant('f64', 1 / (multiplier * power)),
    );
  } else if (scale > 0) {
    node = graph.apply('divide', node, graph.constant('f64', power));
  }
  const real = realOf(node, Number(whole.low) / power, Number(whole.high) / power, whole.valid);
  return magnitude < SCALED_LIMIT ? { ...real, scaled: { whole, scale, exact: true } } : real;
}

/**
 * An exact product, as a float. It is taken in integer lanes where those hold it, since they take more rows at once.
 */
function multipleOf(graph: Graph, whole: Whole, multiplier: number): Node {
  const [low, high] = [whole.low * BigInt(multiplier), whole.high * BigInt(multiplier)];
  const lane = widerLane('i16', laneFor(low, high));
  if (lane === 'i64') return graph.apply('multiply', wholes.floatOf(graph, whole), graph.constant('f64', multiplier));
  const product = graph.apply('multiply', graph.resize(whole.node, lane), graph.constant(lane, multiplier));
  return wholes.floatOf(graph, wholes.wholeOf(product, low, high));
}

export function add(emitter: Emitter, a: Real, b: Real): Real {
  const sum = combine(emitter.graph, 'add', a, b, [a.low + b.low, a.high + b.high]);
  return { ...sum, scaled: scaledSum(emitter, a, b, a.low >= 0 && b.low >= 0, wholes.add) };
}

export function subtract(emitter: Emitter, a: Real, b: Real): Real {
  const difference = combine(emitter.graph, 'subtract', a, b, [a.low - b.high, a.high - b.low]);
  return { ...difference, scaled: scaledSum(emitter, a, b, a.low >= 0 && b.high <= 0, wholes.subtract) };
}

export function multiply(emitter: Emitter, a: Real, b: Real): Real {
  const corners = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
  const product = combine(emitter.graph, 'multiply', a, b, corners);
  if (!a.scaled || !b.scaled) return product;
  const [x, y] = [a.scaled.whole, b.scaled.whole];
  const scale = a.scaled.scale + b.scaled.scale;
  if (x.node.lane === 'i64' || y.node.lane === 'i64' || scale > EXACT_FLOAT_SCALE) return product;
  return { ...product, scaled: { whole: wholes.multiply(emitter, x, y), scale, exact: false } };
}

/** Null where `b` is zero. */
export function divide(graph: Graph, a: Real, b: Real): Real {
  if (b.low > 0 || b.high < 0) {
    return combine(graph, 'divide', a, b, [a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high]);
  }
  const divisor = { ...b, valid: both(b.valid, [graph.not([wholes.isZero(graph, b.node)])]) };
  return combine(graph, 'divide', a, divisor, [-Infinity, Infinity]);
}

export function negate(graph: Graph, a: Real): Real {
  return realOf(graph.apply('negate', a.node), -a.high, -a.low, a.valid);
}

/** Rounding keeps order, so the results at the corners of the ranges bound every result. */
function combine(
  graph: Graph,
  op: 'add' | 'subtract' | 'multiply' | 'divide',
  a: Real,
  b: Real,
  corners: number[],
): Real {
  const node = graph.apply(op, a.node, b.node);
  const valid = both(a.valid, b.valid);
  const finite = [a.low, a.high, b.low, b.high].every(Number.isFinite);
  return finite ? realOf(node, Math.min(...corners), Math.max(...corners), valid) : anyReal(graph, node, valid);
}

/** Two scaled values at the finer of their scales, unless that makes either too large. */
export function atOneScale(emitter: Emitter, a: Scaled, b: Scaled): [Whole, Whole, number] | undefined {
  const scale = Math.max(a.scale, b.scale);
  const [x, y] = [a, b].map(({ whole, scale: own }) => {
    const factor = powerOfTen(scale - own);
    if (wholes.greater(wholes.magnitudeOf(whole), 1n) * factor >= SCALED_LIMIT) return undefined;
    if (whole.low === whole.high)
      return { ...wholes.wholeConstant(emitter.graph, whole.low * factor), valid: whole.valid };
    return factor === 1n ? whole : wholes.multiply(emitter, whole, wholes.wholeConstant(emitter.graph, factor));
  });
  return x && y && [x, y, scale];
}

/** Cancellation among terms this small magnifies their rounding errors no further than the last few bits. */
const CANCELLING_LIMIT = 1024n;

function scaledSum(emitter: Emitter, a: Real, b: Real, oneSign: boolean, sum: typeof wholes.add): Scaled | undefined {
  const terms = a.scaled && b.scaled && atOneScale(emitter, a.scaled, b.scaled);
  if (!terms) return undefined;
  const [x, y, scale] = terms;
  const small = wholes.magnitudeOf(x) <= CANCELLING_LIMIT && wholes.magnitudeOf(y) <= CANCELLING_LIMIT;
  const mild = a.scaled?.exact && b.scaled?.exact && (small || scale === 0);
  return oneSign || mild ? { whole: sum(emitter, x, y), scale, exact: false } : undefined;
}
