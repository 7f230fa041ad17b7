import {
  fitsInt64,
  INT_LANES,
  INT64_MAX,
  INT64_MIN,
  type IntLane,
  LANE_BYTES,
  laneFor,
  widerLane,
} from '../columns/lane.ts';
import { both, type Graph, type Masks, type Node } from '../kernels/graph.ts';
import type { Emitter, Whole } from './lowered.ts';

// Exact integer arithmetic. Ranges choose the narrowest lanes, and only a result that may pass int64 is checked.

export function wholeOf(node: Node, low: bigint, high: bigint, valid: Masks = []): Whole {
  return { form: 'whole', node: node as Whole['node'], low, high, valid };
}

/** `value` fits int64. */
export function wholeConstant(graph: Graph, value: bigint): Whole {
  return wholeOf(graph.constant(laneFor(value, value), value), value, value);
}

/** The same value with tighter bounds, which the caller knows to hold. */
export function bounded(whole: Whole, low: bigint, high: bigint): Whole {
  const least = greater(whole.low, lesser(low, whole.high));
  return { ...whole, low: least, high: greater(least, lesser(whole.high, high)) };
}

export function magnitudeOf({ low, high }: Pick<Whole, 'low' | 'high'>): bigint {
  return greater(-low, high);
}

export function lesser(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}

export function greater(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}

/** The nodes of two wholes in one lane, which is at least `lane`. */
export function aligned(graph: Graph, a: Whole, b: Whole, lane: IntLane = 'i8'): [Node, Node] {
  const common = widerLane(lane, widerLane(a.node.lane, b.node.lane));
  return [graph.resize(a.node, common), graph.resize(b.node, common)];
}

export function isNegative(graph: Graph, node: Node): Node {
  return graph.compare('less', node, graph.constant(node.lane, 0));
}

export function isZero(graph: Graph, node: Node): Node {
  return graph.compare('equal', node, graph.constant(node.lane, 0));
}

export function add(emitter: Emitter, a: Whole, b: Whole): Whole {
  const { graph } = emitter;
  const [low, high] = [a.low + b.low, a.high + b.high];
  const [x, y] = aligned(graph, a, b, laneFor(low, high));
  const sum = graph.apply('add', x, y);
  // A sum has wrapped when its sign differs from both of its terms'.
  const wrapped = (): Node => graph.apply('and', graph.apply('xor', x, sum), graph.apply('xor', y, sum));
  return checked(emitter, wholeOf(sum, low, high, both(a.valid, b.valid)), () => isNegative(graph, wrapped()));
}

export function subtract(emitter: Emitter, a: Whole, b: Whole): Whole {
  const { graph } = emitter;
  const [low, high] = [a.low - b.high, a.high - b.low];
  const [x, y] = aligned(graph, a, b, laneFor(low, high));
  const difference = graph.apply('subtract', x, y);
  const wrapped = (): Node => graph.apply('and', graph.apply('xor', x, y), graph.apply('xor', x, difference));
  return checked(emitter, wholeOf(difference, low, high, both(a.valid, b.valid)), () => isNegative(graph, wrapped()));
}

/** A product that needed no check remembers its factors, the wider first. */
type Product = Whole & { readonly factors?: { readonly of: Node; readonly wide: Whole; readonly narrow: Whole } };

export function multiply(emitter: Emitter, a: Product, b: Product): Product {
  const [wide, narrow] = isNarrower(a, b) ? [b, a] : [a, b];
  const inner = wide.factors?.of === wide.node ? wide.factors : undefined;
  // Narrow factors meet first, where an instruction takes more rows.
  if (inner && isNarrower(inner.narrow, inner.wide) && isNarrower(narrow, inner.wide)) {
    const [small, reach] = [magnitudeOf(inner.narrow) * magnitudeOf(narrow), magnitudeOf(inner.wide)];
    if (small < 2n ** 15n && small * reach <= INT64_MAX) {
      const product = multiply(emitter, inner.wide, multiplyPair(emitter, inner.narrow, narrow));
      return { ...product, valid: both(a.valid, b.valid) };
    }
  }
  const product = multiplyPair(emitter, wide, narrow);
  const unchecked = magnitudeOf(wide) * magnitudeOf(narrow) <= INT64_MAX;
  return unchecked ? { ...product, factors: { of: product.node, wide, narrow } } : product;
}

function isNarrower(a: Whole, b: Whole): boolean {
  return LANE_BYTES[a.node.lane] < LANE_BYTES[b.node.lane];
}

function multiplyPair(emitter: Emitter, a: Whole, b: Whole): Whole {
  const { graph } = emitter;
  const corners = [a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high];
  const [low, high] = [corners.reduce(lesser), corners.reduce(greater)];
  // Multiplying 64-bit lanes is slow, so factors are narrowed if they can be.
  const lane = widerLane(...([a, b].map((factor) => factorLane(factor)) as [IntLane, IntLane]));
  const factors = [graph.resize(a.node, lane), graph.resize(b.node, lane)];
  const product =
    lane === 'i8' || widerLane(lane, laneFor(low, high)) !== lane
      ? graph.node('multiplyWidening', INT_LANES[INT_LANES.indexOf(lane) + 1], factors)
      : graph.apply('multiply', ...factors);
  const whole = wholeOf(product, low, high, both(a.valid, b.valid));
  // Wrapping moves a product by a multiple of 2^64, far more than rounding moves the product of floats.
  return checked(emitter, whole, () => {
    const rounded = graph.apply('multiply', floatOf(graph, a), floatOf(graph, b));
    const gap = graph.apply('abs', graph.apply('subtract', rounded, floatOf(graph, whole)));
    return graph.compare('less', graph.constant('f64', 2 ** 62), gap);
  });
}

function factorLane(factor: Whole): IntLane {
  return factor.node.lane === 'i64' ? laneFor(factor.low, factor.high) : factor.node.lane;
}

function checked(emitter: Emitter, whole: Whole, wrapped: () => Node): Whole {
  if (fitsInt64(whole.low, whole.high)) return whole;
  emitter.pastInt64(() => [...whole.valid, wrapped()]);
  const clamp = (bound: bigint): bigint => lesser(greater(bound, INT64_MIN), INT64_MAX);
  return { ...whole, low: clamp(whole.low), high: clamp(whole.high) };
}

export function least(graph: Graph, a: Whole, b: Whole): Whole {
  const [x, y] = aligned(graph, a, b);
  return wholeOf(graph.apply('min', x, y), lesser(a.low, b.low), lesser(a.high, b.high), both(a.valid, b.valid));
}

export function greatest(graph: Graph, a: Whole, b: Whole): Whole {
  const [x, y] = aligned(graph, a, b);
  return wholeOf(graph.apply('max', x, y), greater(a.low, b.low), greater(a.high, b.high), both(a.valid, b.valid));
}

/** Adding 1.5 × 2^52 to an integer below 2^51 leaves that integer in the low bits of the float. */
const MAGIC = 1.5 * 2 ** 52;
const MAGIC_BITS = 0x4338_0000_0000_0000n;
const MAGIC_LIMIT = 2n ** 51n;

/** The nearest float, as a bare node. */
export function floatOf(graph: Graph, whole: Whole): Node {
  const { node } = whole;
  if (node.op === 'constant' && whole.low === whole.high) return graph.constant('f64', Number(whole.low));
  if (node.lane !== 'i64') {
    const word = graph.resize(node, 'i32');
    if (whole.low < 0n) return graph.node('toFloat', 'f64', [word]);
    const shifted = graph.node('floatFromWords', 'f64', [word, graph.constant('i32', MAGIC_BITS >> 32n)]);
    return graph.apply('subtract', shifted, graph.constant('f64', MAGIC));
  }
  if (magnitudeOf(whole) >= MAGIC_LIMIT) return graph.node('toFloat', 'f64', [node]);
  const shifted = graph.node('reinterpret', 'f64', [graph.apply('add', node, graph.constant('i64', MAGIC_BITS))]);
  return graph.apply('subtract', shifted, graph.constant('f64', MAGIC));
}

/** The integer that an f64 node holds. It has no fraction, and lies in the range given, which fits int64. */
export function wholeFromFloat(graph: Graph, float: Node, low: bigint, high: bigint, valid: Masks = []): Whole {
  if (magnitudeOf({ low, high }) >= MAGIC_LIMIT) return wholeOf(graph.node('toInt', 'i64', [float]), low, high, valid);
  const shifted = graph.node('reinterpret', 'i64', [graph.apply('add', float, graph.constant('f64', MAGIC))]);
  const lane = widerLane('i32', laneFor(low, high));
  // The magic number's low word is zero, so narrowing removes it.
  const node = lane === 'i64' ? graph.apply('subtract', shifted, graph.constant('i64', MAGIC_BITS)) : shifted;
  return wholeOf(graph.resize(node, lane), low, high, valid);
}
