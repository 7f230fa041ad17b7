import { INT64_MAX } from '../../columns/lane.ts';
import type { Graph, Node } from '../../kernels/graph.ts';
import { bitOf } from '../../lowering/choice.ts';
import { floorQuotient, floorRemainder } from '../../lowering/division.ts';
import type { Emitter, Real, Whole } from '../../lowering/lowered.ts';
import { realFromWhole, realOf } from '../../lowering/real.ts';
import { add, aligned, isNegative, multiply, subtract, wholeConstant } from '../../lowering/whole.ts';
import type { Call, Expr } from '../../plan/expression.ts';
import { scaleOf } from '../../types/convert.ts';
import { type DataType, decimal, FLOAT64, INT64, MAX_PRECISION } from '../../types/data-type.ts';
import { floorDiv, powerOfTen, roundDiv } from '../../types/exact.ts';
import type { FunctionDefinition, Overload, Parameter } from '../definition.ts';
import { checked, constantOf, widened } from '../signatures.ts';
import { sqlRounding } from '../sql/numbers.ts';

type Direction = 'floor' | 'ceil' | 'round';

const DIVIDE: Readonly<Record<Direction, typeof roundDiv>> = {
  floor: floorDiv,
  ceil: (n, divisor) => -floorDiv(-n, divisor),
  round: roundDiv,
};

/** No float has digits further from the point than this. */
const FURTHEST_DIGIT = 308;

function digitsOf(args: readonly Expr[]): number {
  return Math.max(-FURTHEST_DIGIT, Math.min(Number(constantOf<bigint>(args[1]) ?? 0n), FURTHEST_DIGIT));
}

function emitDivision(emitter: Emitter, direction: Direction, whole: Whole, divisor: bigint): Whole {
  const { graph } = emitter;
  if (divisor === 1n) return whole;
  const by = wholeConstant(graph, divisor);
  const down = floorQuotient(graph, whole, by);
  if (direction === 'floor') return down;
  let rest = floorRemainder(graph, whole, by);
  // Below zero, a half goes down.
  if (direction === 'round' && whole.low < 0n)
    rest = subtract(emitter, rest, bitOf(graph, [isNegative(graph, whole.node)]));
  const enough = wholeConstant(graph, direction === 'ceil' ? 1n : divisor / 2n);
  return add(emitter, down, bitOf(graph, [graph.compare('atMost', ...aligned(graph, enough, rest))]));
}

/** Exact digits are divided by the first, then multiplied by the second. */
function factorsOf(call: Call): readonly [bigint, bigint] {
  const scale = scaleOf(call.args[0].type);
  const kept = Math.min(digitsOf(call.args), scale);
  return [powerOfTen(scale - kept), powerOfTen(scaleOf(call.type) - kept)];
}

function exactResult(args: readonly Expr[]): DataType {
  const { type } = args[0];
  if (type.kind !== 'decimal') return widened(type);
  const scale = Math.max(0, Math.min(digitsOf(args), type.scale));
  return scale === type.scale ? type : decimal(Math.min(type.precision - type.scale + scale + 1, MAX_PRECISION), scale);
}

/**
 * Compares a float with the float nearest to the half above it, so one that is written 1.005 goes up although it is a
 * little less. One too large to have the digit stays as it is.
 */
function roundFloat(graph: Graph, x: Node, digits: number): Node {
  const constant = (value: number): Node => graph.constant('f64', value);
  const power = constant(Number(`1e${Math.abs(digits)}`));
  const [grow, shrink] = digits > 0 ? (['multiply', 'divide'] as const) : (['divide', 'multiply'] as const);
  const shift = (op: 'multiply' | 'divide', node: Node): Node => (digits === 0 ? node : graph.apply(op, node, power));
  const size = graph.apply('abs', x);
  const down = graph.apply('floor', shift(grow, size));
  const goesUp = graph.compare('atMost', shift(shrink, graph.apply('add', down, constant(0.5))), size);
  const rounded = shift(shrink, graph.apply('add', down, graph.keep([goesUp], constant(1))));
  const signed = graph.select([isNegative(graph, x)], graph.apply('subtract', constant(0), rounded), rounded);
  return graph.select([graph.compare('less', down, constant(digits === 0 ? 2 ** 52 : 2 ** 50))], signed, x);
}

function emitFloat(emitter: Emitter, direction: Direction, x: Real, digits: number): Real {
  const { graph } = emitter;
  // Packed floats round as integers, which gives the same answers and keeps sums and keys in integer lanes.
  if (x.scaled?.exact && digits >= 0 && x.scaled.scale - digits <= 18) {
    const { whole, scale } = x.scaled;
    if (digits >= scale) return x;
    const real = realFromWhole(graph, emitDivision(emitter, direction, whole, powerOfTen(scale - digits)), digits);
    if (real) return { ...real, valid: x.valid };
  }
  // Adding zero turns -0 into 0.
  const node =
    direction === 'round'
      ? roundFloat(graph, x.node, digits)
      : graph.apply('add', graph.apply(direction, x.node), graph.constant('f64', 0));
  const reach = digits < 0 ? Number(`1e${-digits}`) : 0;
  return realOf(node, Math.floor(x.low) - reach, Math.ceil(x.high) + reach, x.valid);
}

function overloadsOf(direction: Direction, ...rest: Parameter[]): Overload[] {
  return [
    {
      kind: 'scalar',
      params: [{ name: 'x', type: 'exact' }, ...rest],
      returns: exactResult,
      emit: (emitter, call) => {
        const [divisor, factor] = factorsOf(call);
        if (divisor > INT64_MAX || factor > INT64_MAX) return undefined;
        const rounded = emitDivision(emitter, direction, emitter.whole(call.args[0]), divisor);
        return factor === 1n ? rounded : multiply(emitter, rounded, wholeConstant(emitter.graph, factor));
      },
      prepare: (call) => {
        const [divisor, factor] = factorsOf(call);
        return checked(call, (n: bigint) => DIVIDE[direction](n, divisor) * factor);
      },
    },
    {
      kind: 'scalar',
      params: [{ name: 'x', type: FLOAT64 }, ...rest],
      returns: FLOAT64,
      neverFails: true,
      emit: (emitter, { args }) => emitFloat(emitter, direction, emitter.real(args[0]), digitsOf(args)),
    },
  ];
}

export const ROUNDING: readonly FunctionDefinition[] = [
  {
    name: 'floor',
    description: 'The greatest whole number that is not above `x`.',
    example: { formula: 'floor(-2.5)', result: -3 },
    sql: sqlRounding('floor', digitsOf),
    overloads: overloadsOf('floor'),
  },
  {
    name: 'ceil',
    aliases: ['ceiling'],
    description: 'The least whole number that is not below `x`.',
    example: { formula: 'ceil(2.1)', result: 3 },
    sql: sqlRounding('ceil', digitsOf),
    overloads: overloadsOf('ceil'),
  },
  {
    name: 'round',
    description:
      'The nearest number with `digits` decimals, or none; negative digits round to tens, hundreds and so on. Halves ' +
      'go away from zero, and a float counts as it is written, so 1.005 is a half.',
    example: { formula: 'round(1.005, 2)', result: 1.01 },
    sql: sqlRounding('round', digitsOf),
    overloads: overloadsOf('round', { name: 'digits', type: INT64, optional: true, constant: true }),
  },
];
