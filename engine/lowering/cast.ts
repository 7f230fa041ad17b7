import { isWide } from '../columns/codec.ts';
import { fitsInt64, INT64_MAX, INT64_MIN } from '../columns/lane.ts';
import { both, type Masks } from '../kernels/graph.ts';
import { type Cast, literal } from '../plan/expression.ts';
import { scaleOf } from '../types/convert.ts';
import { type DataType, INT64, isCounted, isNumeric, limitsOf, typeName } from '../types/data-type.ts';
import { powerOfTen } from '../types/exact.ts';
import { bitOf, truthFromWhole } from './choice.ts';
import { floorQuotient, quotient } from './division.ts';
import type { Emitter, Lowered, Real, Whole } from './lowered.ts';
import { READ_EXACT, READ_FLOAT, WRITE_INTEGER } from './number-text.ts';
import { realFromWhole, realOf } from './real.ts';
import { bounded, greater, lesser, magnitudeOf, multiply, wholeConstant, wholeFromFloat } from './whole.ts';

/** The casts between numbers, and between units of time, that SIMD does exactly, and those of plain digits. `converter` does the others. */
export function emitCast(emitter: Emitter, cast: Cast): Lowered | undefined {
  const [from, to] = [cast.input.type, cast.type];
  if (from.kind === 'null') return emitter.lower(literal(to, null));
  const input = emitter.lower(cast.input);
  if (input.form === 'coded') return from.kind === 'string' ? fromText(emitter, cast, input) : undefined;
  if (from.kind === 'int' && to.kind === 'string') return emitter.callRoutine(WRITE_INTEGER, [cast.input]);
  if (input.form === 'real') return fromReal(emitter, cast, input);
  if (input.form === 'truth' && to.kind === 'bool') return input;
  const whole = input.form === 'truth' ? bitOf(emitter.graph, input.masks, input.valid) : input;
  const isNumber = isNumeric(from) || from.kind === 'bool';
  if (isNumber && to.kind === 'bool') return truthFromWhole(emitter.graph, whole);
  if (isNumber && to.kind === 'float') {
    const mayRound = cast.mode === 'exact' && magnitudeOf(whole) > 10n ** 15n;
    const real = mayRound ? undefined : realFromWhole(emitter.graph, whole, scaleOf(from));
    return real && (to.bits === 64 ? real : fromReal(emitter, cast, real));
  }
  const related = isNumber ? isNumeric(to) : isCounted(to) && from.kind === to.kind;
  return related ? rescaled(emitter, cast, whole) : undefined;
}

function fromText(emitter: Emitter, { input, type, mode }: Cast, text: Lowered): Lowered | undefined {
  if (type.kind === 'string') return text;
  if (type.kind === 'float') return type.bits === 64 ? emitter.callRoutine(READ_FLOAT, [input]) : undefined;
  if (!isNumeric(type) || isWide(type)) return undefined;
  const details = [BigInt(scaleOf(type)), ...limitsOf(type)].map((number) => literal(INT64, number));
  const number = emitter.callRoutine(READ_EXACT, [input, ...details]);
  return mode === 'try' ? number : { ...number, valid: [] };
}

function rescaled(emitter: Emitter, cast: Cast, whole: Whole): Whole | undefined {
  const { graph } = emitter;
  const digits = scaleOf(cast.type) - scaleOf(cast.input.type);
  const factor = powerOfTen(Math.abs(digits));
  if (digits === 0) return fitted(emitter, cast, whole);
  if (!fitsInt64(factor, factor)) return undefined;
  if (digits > 0) {
    if (!fitsInt64(whole.low * factor, whole.high * factor)) return undefined;
    return fitted(emitter, cast, multiply(emitter, whole, wholeConstant(graph, factor)), whole);
  }
  if (cast.mode === 'exact' || cast.type.kind === 'decimal') return undefined;
  const divide = cast.type.kind === 'timestamp' ? floorQuotient : quotient;
  return fitted(emitter, cast, divide(graph, whole, wholeConstant(graph, factor)), whole);
}

/** Keeps a whole within its type, by an error or, under `try`, by null. */
export function fitted(
  emitter: Emitter,
  target: Pick<Cast, 'type' | 'mode'> & { readonly input?: { readonly type: DataType } },
  whole: Whole,
  shown: Whole = whole,
): Whole {
  const { graph } = emitter;
  const [least, greatest] = limitsOf(target.type);
  if (whole.low >= least && whole.high <= greatest) return whole;
  const node = graph.resize(whole.node, 'i64');
  const inside = [
    graph.compare('atMost', graph.constant('i64', greater(least, INT64_MIN)), node),
    graph.compare('atMost', node, graph.constant('i64', lesser(greatest, INT64_MAX))),
  ];
  const valid = refuseOutside(emitter, target, inside, shown, (target.input ?? target).type);
  return { ...bounded(whole, least, greatest), valid, input: undefined };
}

function refuseOutside(
  emitter: Emitter,
  { type, mode }: Pick<Cast, 'type' | 'mode'>,
  inside: Masks,
  value: Whole | Real,
  shownType: DataType,
): Masks {
  if (mode === 'try') return both(value.valid, inside);
  emitter.check([...value.valid, emitter.graph.not(inside)], {
    code: 'overflow',
    message: `Overflow: {} is out of range for ${typeName(type)}.`,
    shown: { value, type: shownType },
  });
  return value.valid;
}

const GREATEST_FLOAT32 = 3.4028234663852886e38;

function fromReal(emitter: Emitter, cast: Cast, real: Real): Lowered | undefined {
  const { graph } = emitter;
  const to = cast.type;
  if (to.kind === 'float' && to.bits === 64) return real;
  if (cast.mode === 'exact') return undefined;
  if (to.kind === 'float') {
    if (to.bits !== 32 || Math.max(-real.low, real.high) > GREATEST_FLOAT32) return undefined;
    const node = graph.node('toFloat', 'f64', [graph.node('toFloat32', 'f32', [real.node])]);
    return realOf(node, Math.fround(real.low), Math.fround(real.high), real.valid);
  }
  if (to.kind !== 'int' || !fitsInt64(...limitsOf(to))) return undefined;
  if (real.scaled?.exact) {
    const { whole, scale } = real.scaled;
    const power = powerOfTen(scale);
    const [low, high] = limitsOf(to);
    if (power < 2n ** 31n && whole.low / power >= low && whole.high / power <= high) {
      const truncated = scale === 0 ? whole : quotient(graph, whole, wholeConstant(graph, power));
      return { ...truncated, valid: real.valid, input: undefined };
    }
  }

  // Both limits are powers of two, so they are exact as floats.
  const [least, greatest] = limitsOf(to);
  const [start, end] = [Number(least), Number(greatest + 1n)];
  const node = graph.apply('truncate', real.node);
  const inside = [
    graph.compare('atMost', graph.constant('f64', start), node),
    graph.compare('less', node, graph.constant('f64', end)),
  ];
  const safe = real.low >= start && real.high < end;
  const valid = safe ? real.valid : refuseOutside(emitter, cast, inside, real, cast.input.type);
  const clamped = (bound: number): bigint =>
    bound < start ? least : bound < end ? BigInt(Math.trunc(bound)) : greatest;
  return wholeFromFloat(graph, node, clamped(real.low), clamped(real.high), valid);
}
