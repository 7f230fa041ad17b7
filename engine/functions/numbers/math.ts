import { INT64_MAX, INT64_MIN, laneFor } from '../../columns/lane.ts';
import type { Graph, Node } from '../../kernels/graph.ts';
import { bitOf } from '../../lowering/choice.ts';
import type { Emitter, Real, Whole } from '../../lowering/lowered.ts';
import * as reals from '../../lowering/real.ts';
import * as wholes from '../../lowering/whole.ts';
import { literal } from '../../plan/expression.ts';
import { comparerOf } from '../../types/compare.ts';
import { BOOL, FLOAT64, INT64, type Value } from '../../types/data-type.ts';
import { magnitude } from '../../types/exact.ts';
import { commonTypeOf } from '../coercion.ts';
import type { FunctionDefinition, FunctionFamily, Overload, ScalarOverload } from '../definition.ts';
import { emitExtreme, lowerOrdered } from '../extremes.ts';
import { checked, constantOf, sharedType, widened } from '../signatures.ts';
import { sqlAbs, sqlSquare, widenedArguments } from '../sql/numbers.ts';
import { emitExp, emitLog, emitPower, emitSine, TO_BASE_2, TO_BASE_10 } from './elementary.ts';
import { ROUNDING } from './rounding.ts';

/** A function of float64s. Outside its domain it gives NaN, which is null. */
function ofFloats(names: readonly string[], how: Pick<ScalarOverload, 'emit' | 'prepare'>): ScalarOverload {
  const params = names.map((name) => ({ name, type: FLOAT64 }));
  return { kind: 'scalar', params, returns: FLOAT64, neverFails: true, ...how };
}

function unary(
  name: string,
  description: string,
  argument: string,
  result: number,
  run: (x: number) => number,
  emitUsual?: (emitter: Emitter, x: Real) => Real,
): FunctionDefinition {
  const example = { formula: `${name}(${argument})`, result };
  const emit: ScalarOverload['emit'] = (emitter, { args: [x] }) => emitUsual?.(emitter, emitter.real(x));
  return { name, description, example, overloads: [ofFloats(['x'], { emit, prepare: () => run })] };
}

function absOfWhole(emitter: Emitter, x: Whole): Whole {
  const { graph } = emitter;
  if (x.low >= 0n) return x;
  if (x.low === INT64_MIN) emitter.pastInt64(() => [graph.compare('equal', x.node, graph.constant('i64', INT64_MIN))]);
  return wholes.wholeOf(graph.apply('abs', x.node), 0n, wholes.lesser(wholes.magnitudeOf(x), INT64_MAX), x.valid);
}

function absOfReal(emitter: Emitter, x: Real): Real {
  const real = reals.realOf(emitter.graph.apply('abs', x.node), 0, Math.max(-x.low, x.high), x.valid);
  return { ...real, scaled: x.scaled && { ...x.scaled, whole: absOfWhole(emitter, x.scaled.whole) } };
}

function exactAbs(type: 'exact' | 'duration'): Overload {
  return {
    kind: 'scalar',
    params: [{ name: 'x', type }],
    returns: ([x]) => widened(x.type),
    emit: (emitter, call) => absOfWhole(emitter, emitter.whole(call.args[0])),
    prepare: (call) => checked(call, magnitude),
  };
}

function emitSign(emitter: Emitter, node: Node): Whole {
  const { graph } = emitter;
  const isPositive = graph.compare('less', graph.constant(node.lane, 0), node);
  return wholes.subtract(emitter, bitOf(graph, [isPositive]), bitOf(graph, [wholes.isNegative(graph, node)]));
}

function signum(type: 'number' | 'duration'): Overload {
  return {
    kind: 'scalar',
    params: [{ name: 'x', type }],
    returns: INT64,
    neverFails: true,
    emit: (emitter, { args }) => {
      const x = lowerOrdered(emitter, args)?.[0];
      return x && emitSign(emitter, x.node);
    },
    prepare: () => (n: bigint) => BigInt(Math.sign(Number(n))),
  };
}

function emitRoot(graph: Graph, x: Real): Real {
  const root = graph.apply('sqrt', x.node);
  return x.low < 0
    ? reals.anyReal(graph, root, x.valid)
    : reals.realOf(root, Math.sqrt(x.low), Math.sqrt(x.high), x.valid);
}

const POW: Overload = ofFloats(['base', 'exponent'], {
  // A square is by far the commonest power, and the only one that a single SIMD operation gives.
  emit: (emitter, { args: [base, exponent] }) =>
    constantOf(exponent) === 2
      ? reals.multiply(emitter, emitter.real(base), emitter.real(base))
      : emitPower(emitter, emitter.real(base), emitter.real(exponent)),
  prepare: () => Math.pow,
});

const CLAMP: Overload = {
  kind: 'scalar',
  params: ['x', 'low', 'high'].map((name) => ({ name, type: 'any' })),
  unify: sharedType,
  returns: ([x]) => x.type,
  neverFails: true,
  emit: (emitter, call) => {
    const [x, low, high] = lowerOrdered(emitter, call.args)?.map((each) => ({ ...each, valid: [] })) ?? [];
    return x && emitExtreme(emitter, 'min', emitExtreme(emitter, 'max', x, low), high);
  },
  prepare: (call) => {
    const compare = comparerOf(call.type);
    return (x: Value, low: Value, high: Value) => {
      const raised = compare(x, low) < 0 ? low : x;
      return compare(raised, high) > 0 ? high : raised;
    };
  },
};

function emitXor(graph: Graph, a: Whole, b: Whole): Whole {
  const greatestBits = wholes.greater(wholes.greater(a.high, ~a.low), wholes.greater(b.high, ~b.low));
  const ones = (1n << BigInt(greatestBits.toString(2).length)) - 1n;
  const low = a.low < 0n || b.low < 0n ? ~ones : 0n;
  return wholes.wholeOf(graph.apply('xor', ...wholes.aligned(graph, a, b, laneFor(low, ones))), low, ones);
}

const XOR: readonly Overload[] = [
  {
    kind: 'scalar',
    params: ['a', 'b'].map((name) => ({ name, type: 'int' })),
    unify: (args) => {
      const type = commonTypeOf(args);
      return args.map(() => (type?.kind === 'int' ? widened(type) : INT64));
    },
    returns: ([a]) => a.type,
    neverFails: true,
    emit: (emitter, { args: [a, b] }) => emitXor(emitter.graph, emitter.whole(a), emitter.whole(b)),
    prepare: () => (a: bigint, b: bigint) => a ^ b,
  },
  {
    kind: 'rewrite',
    params: ['a', 'b'].map((name) => ({ name, type: BOOL })),
    returns: BOOL,
    rewrite: (args, rewriter) => rewriter.call('notEqual', ...args),
  },
];

export const MATH: FunctionFamily = {
  title: 'Math',
  functions: [
    {
      name: 'abs',
      description: 'A number or duration without its sign.',
      example: { formula: 'abs(-7)', result: 7 },
      sql: sqlAbs,
      overloads: [
        exactAbs('exact'),
        ofFloats(['x'], { emit: (emitter, call) => absOfReal(emitter, emitter.real(call.args[0])) }),
        exactAbs('duration'),
      ],
    },
    {
      name: 'signum',
      aliases: ['sign'],
      description: '-1 below zero, 0 at zero, and 1 above it.',
      example: { formula: 'signum(-0.5)', result: -1 },
      sql: ([x]) => `CAST(sign(${x}) AS bigint)`,
      overloads: [signum('number'), signum('duration')],
    },
    ...ROUNDING,
    {
      name: 'clamp',
      description: '`x`, raised to at least `low` and then lowered to at most `high`.',
      example: { formula: 'clamp(120, 0, 100)', result: 100 },
      sql: ([x, low, high]) => `least(greatest(${x}, ${low}), ${high})`,
      overloads: [CLAMP],
    },
    {
      name: 'sqrt',
      description: 'The square root; null below zero.',
      example: { formula: 'sqrt(6.25)', result: 2.5 },
      sql: (_, __, { raw: [x] }) => `sqrt(${x})`,
      overloads: [ofFloats(['x'], { emit: (emitter, call) => emitRoot(emitter.graph, emitter.real(call.args[0])) })],
    },
    unary('cbrt', 'The cube root.', '-27', -3, Math.cbrt),
    {
      name: 'pow',
      aliases: ['power'],
      description: '`base` to the power of `exponent`. Also written `base ^ exponent`.',
      example: { formula: 'pow(2, 10)', result: 1024 },
      sql: sqlSquare,
      overloads: [POW],
    },
    unary('exp', 'e to the power of `x`.', '0', 1, Math.exp, emitExp),
    { ...unary('log', 'The natural logarithm; null below zero.', 'exp(2)', 2, Math.log, emitLog), aliases: ['ln'] },
    unary('log2', 'The logarithm to base 2; null below zero.', '8', 3, Math.log2, (emitter, x) =>
      emitLog(emitter, x, TO_BASE_2),
    ),
    unary('log10', 'The logarithm to base 10; null below zero.', '1000', 3, Math.log10, (emitter, x) =>
      emitLog(emitter, x, TO_BASE_10),
    ),
    {
      name: 'PI',
      description: 'The number π. Also written without brackets.',
      example: { formula: 'PI()', result: Math.PI },
      overloads: [{ kind: 'rewrite', params: [], returns: FLOAT64, rewrite: () => literal(FLOAT64, Math.PI) }],
    },
    unary('sin', 'The sine of an angle in radians.', 'PI / 2', 1, Math.sin, (emitter, x) => emitSine(emitter, x, 0)),
    unary('cos', 'The cosine of an angle in radians.', 'PI', -1, Math.cos, (emitter, x) => emitSine(emitter, x, 1)),
    unary('tan', 'The tangent of an angle in radians.', '0', 0, Math.tan),
    unary('asin', 'The angle in radians whose sine is `x`; null outside -1 to 1.', '1', Math.PI / 2, Math.asin),
    unary('acos', 'The angle in radians whose cosine is `x`; null outside -1 to 1.', '-1', Math.PI, Math.acos),
    unary('atan', 'The angle in radians whose tangent is `x`.', '1', Math.PI / 4, Math.atan),
    {
      name: 'atan2',
      description: 'The angle in radians from the x axis to the point (`x`, `y`).',
      example: { formula: 'atan2(1, 0)', result: Math.PI / 2 },
      overloads: [ofFloats(['y', 'x'], { prepare: () => Math.atan2 })],
    },
    {
      name: 'xor',
      description: 'The exclusive or of two integers, bit by bit, or of two booleans.',
      example: { formula: 'xor(6, 3)', result: 5 },
      sql: (args, call) => `bitwise_xor(${widenedArguments(args, call).join(', ')})`,
      overloads: XOR,
    },
  ],
};
