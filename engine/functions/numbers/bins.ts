import { BodkinError } from '../../errors.ts';
import type { Node } from '../../kernels/graph.ts';
import { choose } from '../../lowering/choice.ts';
import { floorRemainder } from '../../lowering/division.ts';
import type { Emitter, Real, Whole } from '../../lowering/lowered.ts';
import { anyReal, atOneScale, realConstant, realFromWhole } from '../../lowering/real.ts';
import * as wholes from '../../lowering/whole.ts';
import type { Call, Expr } from '../../plan/expression.ts';
import { daysFromCivil, SECONDS_PER_DAY } from '../../types/calendar.ts';
import { finerUnit } from '../../types/clock.ts';
import {
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  MAX_PRECISION,
  TICKS_PER_SECOND,
  type TimeUnit,
} from '../../types/data-type.ts';
import { floorMod, readDigits } from '../../types/exact.ts';
import { textFormatter } from '../../types/format-value.ts';
import { asDecimal, commonTypeOf, convertsImplicitly, typeOfText } from '../coercion.ts';
import type { FunctionFamily, Overload, Parameter, Signature } from '../definition.ts';
import { checked, constantOf, wholeArgument } from '../signatures.ts';
import type { SqlForm } from '../sql/form.ts';
import { sqlExactBin, sqlFloatBin } from '../sql/numbers.ts';
import { timestampTypeOf } from '../time/arguments.ts';

type Edge = 'lower' | 'upper';

const BAD_WIDTH = { code: 'invalid_value', message: 'The width of a bin must be above zero.' } as const;

/** Time bins count from this Monday's midnight in UTC, as those of DuckDB and TimescaleDB do. */
const FIRST_MONDAY_SECONDS = BigInt(daysFromCivil(2000, 1, 3) * SECONDS_PER_DAY);

function originOf(type: DataType): bigint {
  return type.kind === 'timestamp' ? FIRST_MONDAY_SECONDS * TICKS_PER_SECOND[type.unit] : 0n;
}

/** It works on remainders, so nothing overflows unless the edge itself does. */
function edgeOfWhole(emitter: Emitter, [x, given, offset]: readonly Whole[], origin: bigint, edge: Edge): Whole {
  const { graph } = emitter;
  const [zero, one] = [0n, 1n].map((n) => wholes.wholeConstant(graph, n));
  if (given.low <= 0n) emitter.check([graph.compare('atMost', ...wholes.aligned(graph, given, zero))], BAD_WIDTH);
  const width = given.low > 0n ? given : wholes.greatest(graph, given, one);
  const restOf = (whole: Whole): Whole =>
    whole.low === whole.high && width.low === width.high
      ? wholes.wholeConstant(graph, floorMod(whole.low, width.low))
      : floorRemainder(graph, whole, width);
  const minus = (a: Whole, b: Whole): Whole => {
    if (b.high === 0n) return a;
    const gap = wholes.subtract(emitter, a, b);
    const turn = choose(emitter, [wholes.isNegative(graph, gap.node)], width, zero);
    return wholes.bounded(wholes.add(emitter, gap, turn), 0n, width.high - 1n);
  };
  const shifts = [wholes.wholeConstant(graph, origin), offset ?? zero].filter((shift) => shift.low || shift.high);
  const past = shifts.map(restOf).reduce(minus, restOf(x));
  const result = edge === 'lower' ? wholes.subtract(emitter, x, past) : wholes.add(emitter, x, minus(zero, past));
  const isRegular = width.low === width.high && offset?.low === offset?.high;
  return isRegular ? { ...result, spacing: width.low } : result;
}

function prepareExact(call: Call, edge: Edge): (x: bigint, width: bigint, offset?: bigint) => bigint {
  return checked(call, (x: bigint, width: bigint, offset: bigint = 0n) => {
    if (width <= 0n) throw new BodkinError(BAD_WIDTH.code, BAD_WIDTH.message);
    const distance = x - offset - originOf(call.type);
    return edge === 'lower' ? x - floorMod(distance, width) : x + floorMod(-distance, width);
  });
}

/** The power of ten that makes constants whole, if they are as short as people write them; else 1. */
function wholeningPower(args: readonly Expr[]): number {
  const scales = args.map((arg) => readDigits(String(constantOf(arg)))?.scale ?? Number.POSITIVE_INFINITY);
  const scale = Math.max(0, ...scales);
  const power = Number(`1e${scale}`);
  return scale <= 12 && args.every((arg) => Math.abs(Number(constantOf(arg))) * power < 1e13) ? power : 1;
}

/** Packed floats are binned as integers, which gives the same edges and keeps sums and keys in integer lanes. */
function emitPacked(emitter: Emitter, { args: [value, ...sizes] }: Call, edge: Edge): Real | undefined {
  const { graph } = emitter;
  const constants = sizes.map((size) => constantOf<number>(size)).filter((size) => size !== undefined);
  const reals = [emitter.real(value), ...constants.map((size) => realConstant(graph, size))];
  const given = reals.flatMap(({ scaled }) => (scaled?.exact ? [scaled] : []));
  if (given.length <= sizes.length) return undefined;
  const finest = given.reduce((a, b) => (a.scale < b.scale ? b : a));
  const digits = given.map((each) => atOneScale(emitter, each, finest)?.[0]);
  if (!digits.every((each) => each !== undefined) || digits.some((each) => wholes.magnitudeOf(each) > 2n ** 40n))
    return undefined;
  return realFromWhole(graph, edgeOfWhole(emitter, digits, 0n, edge), finest.scale);
}

/** Edges are worked out in whole numbers and divided once, so the third bin of width 0.1 starts at 0.3 exactly. */
function emitFloat(emitter: Emitter, { args }: Call, edge: Edge): Real {
  const { graph } = emitter;
  const constant = (value: number): Node => graph.constant('f64', value);
  const power = wholeningPower(args.slice(1));
  const [x, given] = args.map((arg) => emitter.real(arg));
  if (given.low <= 0) emitter.check([graph.compare('atMost', given.node, constant(0))], BAD_WIDTH);
  const [width, offset = constant(0)] = args
    .slice(1)
    .map((arg) =>
      power === 1 ? emitter.real(arg).node : graph.argument('f64', Math.round(Number(constantOf(arg)) * power)),
    );
  const scaled = (op: 'multiply' | 'divide', node: Node): Node =>
    power === 1 ? node : graph.apply(op, node, constant(power));
  const edgeAt = (bin: Node): Node => scaled('divide', graph.apply('add', graph.apply('multiply', bin, width), offset));
  const position = graph.apply('divide', graph.apply('subtract', scaled('multiply', x.node), offset), width);
  const nearest = graph.apply('floor', graph.apply('add', position, constant(0.5)));
  const [near, isLower] = [edgeAt(nearest), edge === 'lower'];
  const overshoots = isLower ? graph.compare('less', x.node, near) : graph.compare('less', near, x.node);
  const found = graph.select([overshoots], edgeAt(graph.apply('add', nearest, constant(isLower ? -1 : 1))), near);
  // Where bins are finer than floats, every float is an edge.
  const isCountable = graph.compare('less', graph.apply('abs', position), constant(2 ** 52));
  return anyReal(graph, graph.select([isCountable], found, x.node));
}

/** An edge may lie a bin outside the range of the values' type. */
function unifyExact(args: readonly Expr[]): DataType[] | undefined {
  const common = commonTypeOf(args);
  if (!common || common.kind === 'float') return undefined;
  if (common.kind === 'null' || (common.kind === 'int' && (common.signed || common.bits < 64)))
    return args.map(() => INT64);
  const { precision, scale } = asDecimal(common);
  return args.map(() => decimal(Math.min(precision + 1, MAX_PRECISION), scale));
}

/** The value keeps its unit, unless the width or offset needs a finer one. */
function unifyTimes([x, ...spans]: readonly Expr[]): DataType[] | undefined {
  const type = x.type.kind === 'duration' ? x.type : timestampTypeOf(x, undefined);
  const wanted: DataType = { kind: 'duration', unit: type.unit };
  if (!convertsImplicitly(x, type) || !spans.every((span) => convertsImplicitly(span, wanted))) return undefined;
  const unit = spans.reduce((finest: TimeUnit, span) => {
    const value = constantOf(span);
    const needed = value === undefined ? span.type : typeOfText(textFormatter(span.type)(value), wanted);
    return 'unit' in needed ? finerUnit(finest, needed.unit) : finest;
  }, type.unit);
  return [{ ...type, unit }, ...spans.map(() => ({ ...wanted, unit }))];
}

function paramsOf(value: Parameter['type'], span: Parameter['type']): Parameter[] {
  return [
    { name: 'x', type: value },
    { name: 'width', type: span },
    { name: 'offset', type: span, optional: true },
  ];
}

function overloadsOf(edge: Edge): Overload[] {
  const exact = (signature: Signature): Overload => ({
    kind: 'scalar',
    ...signature,
    returns: ([x]) => x.type,
    emit: (emitter, call) =>
      edgeOfWhole(
        emitter,
        call.args.map((arg) => wholeArgument(emitter, arg)),
        originOf(call.type),
        edge,
      ),
    prepare: (call) => prepareExact(call, edge),
  });
  return [
    exact({ params: paramsOf('number', 'number'), unify: unifyExact }),
    {
      kind: 'scalar',
      params: paramsOf(FLOAT64, FLOAT64),
      returns: FLOAT64,
      neverFails: false,
      emit: (emitter, call) => emitPacked(emitter, call, edge) ?? emitFloat(emitter, call, edge),
    },
    exact({
      params: paramsOf('any', 'any').map((param, n) => ({ ...param, shownAs: n ? 'duration' : 'timestamp' })),
      unify: unifyTimes,
    }),
  ];
}

function sqlBin(edge: Edge): SqlForm {
  return (_, call, { raw: [x] }) =>
    call.type.kind === 'float'
      ? sqlFloatBin(x, call, edge, wholeningPower(call.args.slice(1)))
      : sqlExactBin(x, call, edge, originOf(call.type));
}

export const BINS: FunctionFamily = {
  title: 'Bins',
  functions: [
    {
      name: 'lowerBin',
      description:
        'The start of the bin that holds `x`. Edges lie at `offset` plus multiples of `width`. For a timestamp, date ' +
        "or duration both are durations, and bins count from a Monday's midnight in UTC; `dayStart` gives local days.",
      example: { formula: "lowerBin(timestamp('2024-03-01T09:38Z'), '15m')", result: '2024-03-01T09:30:00.000000Z' },
      sql: sqlBin('lower'),
      overloads: overloadsOf('lower'),
    },
    {
      name: 'upperBin',
      description: 'The first edge at or after `x`, among those of `lowerBin`.',
      example: { formula: 'upperBin(42, 10)', result: 50 },
      sql: sqlBin('upper'),
      overloads: overloadsOf('upper'),
    },
  ],
};
