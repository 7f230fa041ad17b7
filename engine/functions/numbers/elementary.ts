import type { Graph, Masks, Node } from '../../kernels/graph.ts';
import { choose } from '../../lowering/choice.ts';
import type { Emitter, Real } from '../../lowering/lowered.ts';
import { realOf } from '../../lowering/real.ts';
import { floatOf, isZero, wholeOf } from '../../lowering/whole.ts';

// Logarithms, powers and sines from SIMD operations, to within a unit in the last place. Each reduces its argument to
// a short range and sums a series there. Unusual arguments, such as infinities, go to the function's `prepare`.

/** A float in a kernel. */
class Float {
  readonly graph: Graph;
  readonly node: Node;

  constructor(graph: Graph, node: Node) {
    this.graph = graph;
    this.node = node;
  }

  plus = (other: Float | number): Float => this.#apply('add', other);
  minus = (other: Float | number): Float => this.#apply('subtract', other);
  times = (other: Float | number): Float => this.#apply('multiply', other);
  over = (other: Float | number): Float => this.#apply('divide', other);

  of(value: Float | number): Float {
    return typeof value === 'number' ? new Float(this.graph, this.graph.constant('f64', value)) : value;
  }

  get bits(): Node {
    return this.graph.node('reinterpret', 'i64', [this.node]);
  }

  withBits(op: 'add' | 'subtract' | 'and' | 'xor', other: Node): Float {
    return new Float(this.graph, this.graph.node('reinterpret', 'f64', [this.graph.apply(op, this.bits, other)]));
  }

  /** The first 26 bits. The product of two such is exact. */
  get head(): Float {
    return this.withBits('and', this.graph.constant('i64', -1n << 27n));
  }

  /** The sum of each coefficient times a power of this, from the 0th. Even and odd terms are summed side by side. */
  series(terms: number, coefficientOf: (power: number) => number): Float {
    const square = this.times(this);
    const from = (power: number): Float =>
      power + 2 < terms
        ? from(power + 2)
            .times(square)
            .plus(coefficientOf(power))
        : this.of(coefficientOf(power));
    return from(0).plus(from(1).times(this));
  }

  #apply(op: 'add' | 'subtract' | 'multiply' | 'divide', other: Float | number): Float {
    return new Float(this.graph, this.graph.apply(op, this.node, this.of(other).node));
  }
}

/** A number with more digits than a float, as a sum. */
type Sum = readonly [large: Float, small: Float];

/** `a + b` and what rounding that lost, where `a` is the larger. */
function exactSum(a: Float, b: Float): Sum {
  const sum = a.plus(b);
  return [sum, a.minus(sum).plus(b)];
}

/** A constant as a sum of floats. All but the last are cut after so many binary places, so their multiples are exact. */
function partsOf(digits: string, ...places: number[]): number[] {
  const [whole, fraction] = digits.split('.');
  let rest = (BigInt(whole + fraction) << 160n) / 10n ** BigInt(fraction.length);
  return [...places, 160].map((kept) => {
    const part = (rest >> BigInt(160 - kept)) << BigInt(160 - kept);
    rest -= part;
    return Number(part) / 2 ** 160;
  });
}

const LN_2 = partsOf('0.693147180559945309417232121458176568', 32);
const HALF_PI = partsOf('1.570796326794896619231321691639751442098584699687', 32, 65);
export const TO_BASE_2 = partsOf('1.442695040888963407359924681001892137', 25);
export const TO_BASE_10 = partsOf('0.434294481903251827651128918916605082', 25);

const FRACTION_BITS = 52;
const ROOT_OF_HALF_BITS = new BigInt64Array(Float64Array.of(Math.SQRT1_2).buffer)[0];
/** Adding it rounds to an integer, which then is in the low bits. */
const ROUNDER = 1.5 * 2 ** 52;

const factorial = (n: number): number => (n < 2 ? 1 : n * factorial(n - 1));

/** `m` near 1 and `k`, such that `x = m * 2 ** k`. */
function reduced(x: Float): [m: Float, k: Float] {
  const { graph } = x;
  const pastRoot = graph.apply('subtract', x.bits, graph.constant('i64', ROOT_OF_HALF_BITS));
  const exponent = graph.shift('shiftRight', pastRoot, FRACTION_BITS);
  const m = x.withBits('subtract', graph.shift('shiftLeft', exponent, FRACTION_BITS));
  return [m, new Float(graph, floatOf(graph, wholeOf(exponent, -2048n, 2048n)))];
}

/** With `ratio = (m - 1) / (m + 1)`, `log m` is `ratio * (2 + this)`: twice the ratio's inverse hyperbolic tangent. */
function logSeries(ratio: Float): Float {
  const square = ratio.times(ratio);
  return square.times(square.series(10, (power) => 2 / (2 * power + 3)));
}

/** Twice the ratio is written in terms of `m - 1`, which is exact, so that rounding it hardly counts. */
function logOf(x: Float): Float {
  const [m, k] = reduced(x);
  const above = m.minus(1);
  const [ratio, half] = [above.over(m.plus(1)), above.times(above).times(0.5)];
  const small = ratio.times(half.plus(logSeries(ratio))).plus(k.times(LN_2[1]));
  return k.times(LN_2[0]).plus(above.minus(half.minus(small)));
}

/** A logarithm with digits to spare for multiplying it. */
function longLogOf(x: Float): Sum {
  const [m, k] = reduced(x);
  const [above, below] = [m.minus(1), m.plus(1)];
  const inverse = x.of(1).over(below);
  const head = above.times(inverse).head;
  const left = above.minus(head.times(below.head)).minus(head.times(m.minus(below.head.minus(1))));
  const rest = left.times(inverse);
  const ratio = head.plus(rest);
  const [large, lost] = exactSum(k.times(LN_2[0]), head.plus(head));
  return [
    large,
    lost
      .plus(rest.plus(rest))
      .plus(k.times(LN_2[1]))
      .plus(ratio.times(logSeries(ratio))),
  ];
}

/** `factor` has its first 26 bits, then the rest. */
function product([large, small]: Sum, factor: readonly (Float | number)[]): Sum {
  const { head } = large.plus(small);
  const rest = large.minus(head).plus(small);
  return [head.times(factor[0]), head.times(factor[1]).plus(rest.times(head.of(factor[0]).plus(factor[1])))];
}

function expOf([large, small]: Sum): Float {
  const rounded = large.times(Math.LOG2E).plus(ROUNDER);
  const k = rounded.minus(ROUNDER);
  const [r, rest] = exactSum(large.minus(k.times(LN_2[0])), small.minus(k.times(LN_2[1])));
  const [first, lost] = exactSum(r.of(1), r);
  const higher = r.times(r).times(r.series(12, (power) => 1 / factorial(power + 2)));
  const near = first.plus(lost.plus(rest.times(first)).plus(higher));
  return near.withBits('add', large.graph.shift('shiftLeft', rounded.bits, FRACTION_BITS));
}

/** The sine of an angle, after so many further quarter turns. */
function sineOf(x: Float, turns: number): Float {
  const { graph } = x;
  const rounded = x.times(2 / Math.PI).plus(ROUNDER);
  const k = rounded.minus(ROUNDER);
  const [near, lost] = exactSum(x.minus(k.times(HALF_PI[0])), k.times(-HALF_PI[1]));
  const [r, rest] = exactSum(near, lost.minus(k.times(HALF_PI[2])));
  const square = r.times(r);
  const [first, firstLost] = exactSum(x.of(1), square.times(-0.5));
  const oddTerms = square.series(8, (power) => (-1) ** (power + 1) / factorial(2 * power + 3));
  const evenTerms = square.series(7, (power) => (-1) ** power / factorial(2 * power + 4));
  const sine = r.plus(r.times(square).times(oddTerms).plus(rest.times(first)));
  const cosine = first.plus(firstLost.plus(square.times(square).times(evenTerms).minus(rest.times(r))));

  const quarter = graph.apply('add', rounded.bits, graph.constant('i64', turns));
  const bit = (value: number): Node => graph.apply('and', quarter, graph.constant('i64', value));
  const size = new Float(graph, graph.select([isZero(graph, bit(1))], sine.node, cosine.node));
  return size.withBits('xor', graph.shift('shiftLeft', bit(2), 62));
}

/** Where a float lies in a range, as far as its bounds leave that open. */
function between(graph: Graph, { node, low, high }: Real, least: number, greatest: number): Masks {
  return [
    ...(low >= least ? [] : [graph.compare('atMost', graph.constant('f64', least), node)]),
    ...(high <= greatest ? [] : [graph.compare('atMost', node, graph.constant('f64', greatest))]),
  ];
}

/** A result where the arguments are usual, and that of `prepare` elsewhere. */
function whereUsual(emitter: Emitter, usual: Masks, node: Node): Real {
  const result = realOf(node, -Number.MAX_VALUE, Number.MAX_VALUE);
  if (usual.length === 0) return result;
  return choose(
    emitter,
    usual,
    result,
    emitter.within([emitter.graph.not(usual)], () => emitter.callScript() as Real),
  );
}

const NORMAL = [2 ** -1022, Number.MAX_VALUE] as const;
const GREATEST_EXPONENT = 700;
/** Past this, the error of a logarithm would show in a power. */
const GREATEST_POWER = 16;
/** So many quarter turns, times a part of `HALF_PI`, are exact. */
const GREATEST_ANGLE = 2 ** 20;

function ofOneFloat(
  emitter: Emitter,
  x: Real,
  [least, greatest]: readonly number[],
  compute: (x: Float) => Float,
): Real {
  const result = emitter.tabulateFloat(x, (graph, node) => compute(new Float(graph, node)).node);
  return whereUsual(emitter, between(emitter.graph, x, least, greatest), result);
}

/** The natural logarithm, or with a factor that to another base. */
export function emitLog(emitter: Emitter, real: Real, factor?: readonly number[]): Real {
  return ofOneFloat(emitter, real, NORMAL, (x) => {
    if (!factor) return logOf(x);
    const [large, small] = product(longLogOf(x), factor);
    return large.plus(small);
  });
}

export function emitExp(emitter: Emitter, real: Real): Real {
  return ofOneFloat(emitter, real, [-GREATEST_EXPONENT, GREATEST_EXPONENT], (x) => expOf([x, x.of(0)]));
}

export function emitPower(emitter: Emitter, base: Real, exponent: Real): Real {
  const { graph } = emitter;
  const y = new Float(graph, exponent.node);
  const reach = Math.exp(GREATEST_EXPONENT / GREATEST_POWER);
  const usual = [
    ...between(graph, base, 1 / reach, reach),
    ...between(graph, exponent, -GREATEST_POWER, GREATEST_POWER),
  ];
  return whereUsual(
    emitter,
    usual,
    expOf(product(longLogOf(new Float(graph, base.node)), [y.head, y.minus(y.head)])).node,
  );
}

export function emitSine(emitter: Emitter, real: Real, quarterTurns: 0 | 1): Real {
  return ofOneFloat(emitter, real, [-GREATEST_ANGLE, GREATEST_ANGLE], (x) => {
    const [{ graph }, sine] = [x, sineOf(x, quarterTurns)];
    // The sine of -0 is -0.
    return quarterTurns === 0 ? new Float(graph, graph.select([isZero(graph, x.node)], x.node, sine.node)) : sine;
  });
}
