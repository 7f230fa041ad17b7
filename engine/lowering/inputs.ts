import type { Dictionary, Encoding } from '../columns/column.ts';
import { fitsInt64, INT64_MAX, INT64_MIN, type Lane, laneFor } from '../columns/lane.ts';
import type { Graph, Masks, Node } from '../kernels/graph.ts';
import type { Operand } from '../kernels/operand.ts';
import type { Literal } from '../plan/expression.ts';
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

export function lowerLiteral(graph: Graph, { type, value, param }: Literal): Lowered {
  if (value === null || Number.isNaN(value)) return lowerNull(graph, type);
  if (typeof value === 'boolean') {
    return truthOf(param ? [graph.argument('i8', value ? -1 : 0)] : value ? [] : [graph.never]);
  }
  if (typeof value === 'number') {
    if (!param) return realConstant(graph, value);
    const reach = Math.abs(value) <= FINITE_PARAM ? FINITE_PARAM : Infinity;
    return realOf(graph.argument('f64', value), -reach, reach);
  }
  if (typeof value === 'bigint' && fitsInt64(value, value)) {
    if (!param) return wholeConstant(graph, value);
    const usual = type.kind === 'duration' ? USUAL_SECONDS * TICKS_PER_SECOND[type.unit] : SMALL_PARAM;
    const [low, high] = value >= -usual && value <= usual ? [-usual, usual] : [INT64_MIN, INT64_MAX];
    return wholeOf(graph.argument(laneFor(low, high), value), low, high);
  }
  return {
    form: 'coded',
    codes: wholeConstant(graph, 0n),
    pool: { kind: 'constant', type, value, size: 1 },
    valid: [],
  };
}

function lowerNull(graph: Graph, type: DataType): Lowered {
  const valid = [graph.never];
  if (type.kind === 'bool') return truthOf(valid, valid);
  if (type.kind === 'float') return { ...realConstant(graph, 0), valid };
  const zero = { ...wholeConstant(graph, 0n), valid };
  if (isCounted(type) || type.kind === 'null') return zero;
  return { form: 'coded', codes: zero, pool: { kind: 'constant', type, value: null, size: 1 }, valid };
}
