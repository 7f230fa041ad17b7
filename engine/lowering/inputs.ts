import type { Dictionary, Encoding } from '../columns/column.ts';
import { fitsInt64, INT64_MAX, INT64_MIN, type Lane, laneFor } from '../columns/lane.ts';
import type { Graph, Masks, Node } from '../kernels/graph.ts';
import type { Operand } from '../kernels/operand.ts';
import type { Literal } from '../plan/expression.ts';
import { decided, derived } from '../templates/trace.ts';
import { type DataType, isCounted, TICKS_PER_SECOND } from '../types/data-type.ts';
import { truthFromWhole, truthOf } from './choice.ts';
import type { Lowered, Pool, Real } from './lowered.ts';
import { anyReal, realConstant, realFromWhole, realOf } from './real.ts';
import { isZero, wholeConstant, wholeOf } from './whole.ts';

/** What kernels need to know of an input column. Segments that agree in this share a program. */
export interface ColumnLayout {
  readonly encoding: Encoding;
  readonly nullable: boolean;
  readonly dictionary?: Dictionary;
}

/** A column as it lies in memory, or will. A NaN is valid here. */
export interface Stored {
  readonly node: Node;
  readonly valid: Masks;
  readonly encoding: Encoding;
  readonly dictionary?: Dictionary;
  /** Set for int32 codes that have no dictionary yet. */
  readonly pool?: Pool;
}

/** Reads the arrays of a column: in order, or at the rows that `index` names. */
export function readStored(graph: Graph, layout: ColumnLayout, data: Operand, validity: Operand, index?: Node): Stored {
  const read = (lane: Lane, array: Operand): Node =>
    index ? graph.lookUp(array, lane, index) : graph.node('load', lane, [], array);
  const valid = layout.nullable ? [graph.not([isZero(graph, read('i8', validity))])] : [];
  return { node: read(layout.encoding.lane, data), valid, encoding: layout.encoding, dictionary: layout.dictionary };
}

/** The values of a stored column. `input` is its position among the inputs. */
export function lowerStored(graph: Graph, type: DataType, stored: Stored, input?: number): Lowered {
  const { node, valid, encoding, dictionary } = stored;
  if (encoding.form === 'float') {
    const float = encoding.lane === 'f64' ? node : graph.node('toFloat', 'f64', [node]);
    const present = encoding.hasNaN ? anyReal(graph, float, valid).valid : valid;
    return { ...realOf(float, encoding.low, encoding.high, present), input };
  }
  if (encoding.form === 'coded') {
    const { size } = dictionary as Dictionary;
    const codes = { ...wholeOf(node, 0n, BigInt(Math.max(0, size - 1)), valid), input };
    const pool: Pool = { kind: 'dictionary', type, dictionary: dictionary as Dictionary, size };
    return { form: 'coded', codes, pool, valid, input };
  }
  const whole = { ...wholeOf(node, encoding.low, encoding.high, valid), input };
  if (type.kind === 'float') return { ...(realFromWhole(graph, whole, encoding.scale) as Real), input };
  if (type.kind !== 'bool') return whole;
  return { ...truthFromWhole(graph, whole), input, bounds: input === undefined ? [] : [{ input, range: [1, 1] }] };
}

/** A param is known only to be in one of these ranges, so that kernels do not depend on its value. */
const SMALL_PARAM = 2n ** 31n - 2n;
/** A timestamp moved by up to two years still has few enough days for a table of them. */
const USUAL_SECONDS = 2n ** 26n;
const FINITE_PARAM = 1e100;

export function lowerLiteral(graph: Graph, literal: Literal): Lowered {
  const range = literal.param ? decided([literal], ([given]) => rangeOfParam(given), isSameRange) : undefined;
  if (range) {
    const [low, high] = range;
    const lane = typeof low === 'number' ? 'f64' : laneFor(low, high as bigint);
    const operand = derived(
      literal,
      'operand',
      ['value'],
      ({ value }) => ({ kind: 'constant', lane, value }) as Operand,
    );
    const node = graph.node('constant', lane, [], operand);
    return typeof low === 'number' ? realOf(node, low, high as number) : wholeOf(node, low, high as bigint);
  }
  if (decided([literal], ([{ value }]) => typeof value === 'string')) return lowerEntry(graph, literal);
  const { type, value, param } = literal;
  if (value === null || Number.isNaN(value)) return lowerNull(graph, type);
  if (typeof value === 'boolean') {
    return truthOf(param ? [graph.argument('i8', value ? -1 : 0)] : value ? [] : [graph.never]);
  }
  if (typeof value === 'number') return realConstant(graph, value);
  if (typeof value === 'bigint' && fitsInt64(value, value)) return wholeConstant(graph, value);
  return lowerEntry(graph, literal);
}

function lowerEntry(graph: Graph, literal: Literal): Lowered {
  const pool = derived(
    literal,
    'pool',
    ['value'],
    ({ type, value }): Pool => ({ kind: 'constant', type, value, size: 1 }),
  );
  return { form: 'coded', codes: wholeConstant(graph, 0n), pool, valid: [] };
}

type ParamRange = readonly [number, number] | readonly [bigint, bigint] | undefined;

/** Undefined unless it is a number that a lane holds. */
function rangeOfParam({ type, value }: Literal): ParamRange {
  if (typeof value === 'number' && !Number.isNaN(value)) {
    return Math.abs(value) <= FINITE_PARAM ? [-FINITE_PARAM, FINITE_PARAM] : [-Infinity, Infinity];
  }
  if (typeof value !== 'bigint' || !fitsInt64(value, value)) return undefined;
  const usual = type.kind === 'duration' ? USUAL_SECONDS * TICKS_PER_SECOND[type.unit] : SMALL_PARAM;
  return value >= -usual && value <= usual ? [-usual, usual] : [INT64_MIN, INT64_MAX];
}

function isSameRange(a: ParamRange, b: ParamRange): boolean {
  return a?.[1] === b?.[1];
}

function lowerNull(graph: Graph, type: DataType): Lowered {
  const valid = [graph.never];
  if (type.kind === 'bool') return truthOf(valid, valid);
  if (type.kind === 'float') return { ...realConstant(graph, 0), valid };
  const zero = { ...wholeConstant(graph, 0n), valid };
  if (isCounted(type) || type.kind === 'null') return zero;
  return { form: 'coded', codes: zero, pool: { kind: 'constant', type, value: null, size: 1 }, valid };
}
