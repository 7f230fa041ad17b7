import { encodeValue } from '../columns/codec.ts';
import { locateEntry } from '../columns/dictionary.ts';
import { INT64_MAX, INT64_MIN } from '../columns/lane.ts';
import type { Graph, Masks, Node } from '../kernels/graph.ts';
import type { Operand } from '../kernels/operand.ts';
import { type Expr, type Literal, literal } from '../plan/expression.ts';
import { decided, derived } from '../templates/trace.ts';
import { INT64, type Value } from '../types/data-type.ts';
import { powerOfTen } from '../types/exact.ts';
import { bitOf, truthOf } from './choice.ts';
import type { Bound, Emitter, Lowered, Pool, Truth, Whole } from './lowered.ts';
import { atOneScale } from './real.ts';
import { aligned, greater, lesser } from './whole.ts';

export type Relation = 'equal' | 'less' | 'atMost';

/** Integers that are in the same order as the values that they stand for. */
export interface Ordinal {
  readonly whole: Whole;
  /** The first integer whose value is at least this one, and the first whose value is greater. */
  locate(value: Value): readonly [bigint, bigint];
}

/** Lets a comparison with a constant run on the stored integers: on cents, or on dictionary codes. */
export function ordinalOf(emitter: Emitter, value: Lowered): Ordinal | undefined {
  switch (value.form) {
    case 'whole':
    case 'truth': {
      const whole = value.form === 'whole' ? value : { ...bitOf(emitter.graph, value.masks), input: value.input };
      return { whole, locate: locateWhole };
    }
    case 'real': {
      if (!value.scaled?.exact) return undefined;
      const { whole, scale } = value.scaled;
      return { whole, locate: (constant) => locateFloat(whole, Number(powerOfTen(scale)), constant as number) };
    }
    case 'coded': {
      const [{ pool, codes }, { arena }] = [value, emitter];
      if (pool.kind !== 'dictionary') return undefined;
      const locate: Ordinal['locate'] = (constant) => {
        const [from, to] = locateEntry(arena, pool.dictionary, encodeValue(pool.type, constant));
        return [BigInt(from), BigInt(to)];
      };
      return { whole: codes, locate };
    }
  }
}

function locateWhole(constant: Value): [bigint, bigint] {
  return [BigInt(constant as bigint), BigInt(constant as bigint) + 1n];
}

function locateFloat({ low, high }: Whole, power: number, float: number): [bigint, bigint] {
  if (float < Number(low) / power) return [low, low];
  if (float > Number(high) / power) return [high + 1n, high + 1n];
  let first = Math.floor(float * power) - 1;
  while (first / power < float) first++;
  return [BigInt(first), BigInt(first / power === float ? first + 1 : first)];
}

/** `left relation right`, for formulas of one type; or undefined if their values have no order in kernels. */
export function compare(emitter: Emitter, relation: Relation, left: Expr, right: Expr): Truth | undefined {
  const flipped = !isPresentLiteral(right);
  const [other, constant] = flipped ? [right, left] : [left, right];
  const truth = isPresentLiteral(constant) && compareConstant(emitter, relation, flipped, other, constant as Literal);
  if (truth) return truth;
  const nodes = comparableNodes(emitter, emitter.lower(left), emitter.lower(right));
  return nodes && truthOf([emitter.graph.compare(relation, nodes[0], nodes[1])]);
}

function isPresentLiteral(expr: Expr): boolean {
  return expr.kind === 'literal' && decided([expr], ([{ value }]) => value !== null && !Number.isNaN(value));
}

/** When `flipped`, the constant is on the left. */
function compareConstant(
  emitter: Emitter,
  relation: Relation,
  flipped: boolean,
  other: Expr,
  constant: Literal,
): Truth | undefined {
  const { graph } = emitter;
  const lowered = emitter.lower(other);
  const ordinal = ordinalOf(emitter, lowered);
  if (ordinal) return compareOrdinal(graph, relation, flipped, ordinal, constant);
  if (lowered.form !== 'real' || lowered.input === undefined) return undefined;
  const limit = emitter.real(constant).node;
  const [a, b] = flipped ? [limit, lowered.node] : [lowered.node, limit];
  const bounds = boundsOf(lowered.input, constant, rangeAround(relation, flipped));
  return { ...truthOf([graph.compare(relation, a, b)]), bounds };
}

function comparableNodes(emitter: Emitter, a: Lowered, b: Lowered): readonly Node[] | undefined {
  const { graph } = emitter;
  if (a.form === 'whole' && b.form === 'whole') return aligned(graph, a, b);
  if (a.form === 'coded' && b.form === 'coded')
    return areOneDictionary(a.pool, b.pool) ? aligned(graph, a.codes, b.codes) : undefined;
  if (a.form === 'truth' && b.form === 'truth') return [bitOf(graph, a.masks).node, bitOf(graph, b.masks).node];
  if (a.form !== 'real' || b.form !== 'real') return undefined;
  const wholes = a.scaled?.exact && b.scaled?.exact ? atOneScale(emitter, a.scaled, b.scaled) : undefined;
  return wholes ? aligned(graph, wholes[0], wholes[1]) : [a.node, b.node];
}

function areOneDictionary(a: Pool, b: Pool): boolean {
  if (a.kind !== 'dictionary' || b.kind !== 'dictionary') return false;
  return a.type.kind === 'string' && a.dictionary.address === b.dictionary.address;
}

function rangeOf(relation: Relation, flipped: boolean, least: number, greatest: number): [number, number] {
  if (relation === 'equal') return [least, greatest];
  return flipped ? [least, Infinity] : [-Infinity, greatest];
}

function rangeAround(relation: Relation, flipped: boolean): (float: Value) => [number, number] {
  return (float) => rangeOf(relation, flipped, float as number, float as number);
}

function boundsOf(input: number | undefined, constant: Literal, rangeFor: (value: Value) => [number, number]): Bound[] {
  if (input === undefined) return [];
  return [derived(constant, 'bound', ['range'], ({ value }) => ({ input, range: rangeFor(value) }))];
}

function compareOrdinal(
  graph: Graph,
  relation: Relation,
  flipped: boolean,
  { whole, locate }: Ordinal,
  constant: Literal,
): Truth {
  const { lane } = whole.node;
  const endsFor = (value: Value): [least: bigint, greatest: bigint] => {
    const [from, to] = locate(value);
    return relation === 'less' ? [to, from - 1n] : [from, to - 1n];
  };
  const operand = derived(constant, 'limit', ['value'], (given): Operand | undefined => {
    const [least, greatest] = endsFor(given.value);
    const isAbsent = relation === 'equal' && least > greatest;
    const value = clamped(whole, isAbsent ? whole.high + 1n : flipped ? least : greatest);
    return value === undefined ? undefined : { kind: 'constant', lane, value };
  });
  if (!operand && relation !== 'equal')
    return truthOf(flipped === endsFor(constant.value)[0] < 0n ? [] : [graph.never]);
  const bounds = boundsOf(whole.input, constant, (value) => {
    const [least, greatest] = endsFor(value);
    return rangeOf(relation, flipped, Number(least), Number(greatest));
  });
  if (!operand) return { ...truthOf([graph.never]), bounds };
  const limit = graph.node('constant', lane, [], operand);
  const [a, b] = flipped && relation !== 'equal' ? [limit, whole.node] : [whole.node, limit];
  return { ...truthOf([graph.compare(relation === 'equal' ? 'equal' : 'atMost', a, b)]), bounds };
}

/** Whether text in a dictionary begins with a constant: such entries are neighbours. Undefined for other text. */
export function hasPrefix(emitter: Emitter, text: Expr, prefix: string): Truth | undefined {
  const { pool, codes } = emitter.coded(text);
  if (pool.kind !== 'dictionary') return undefined;
  const bytes = encodeValue(pool.type, prefix);
  // No UTF-8 has the byte 255.
  const [from, to] = [bytes, Uint8Array.from([...bytes, 255])].map(
    (key) => locateEntry(emitter.arena, pool.dictionary, key)[0],
  );
  const masks = atLeastAndAtMost(emitter.graph, codes, BigInt(from), BigInt(to - 1));
  const bounds = codes.input === undefined ? [] : [{ input: codes.input, range: [from, to - 1] as const }];
  return { ...truthOf(masks), bounds };
}

/** Where a whole lies in a range, with both ends. */
export function atLeastAndAtMost(graph: Graph, whole: Whole, low: bigint, high: bigint): Masks {
  const within = (flipped: boolean, end: bigint): Masks =>
    compareOrdinal(graph, 'atMost', flipped, { whole, locate: locateWhole }, literal(INT64, end)).masks;
  return [...(whole.low >= low ? [] : within(true, low)), ...(whole.high <= high ? [] : within(false, high))];
}

/** Where a whole is the constant. Undefined stands for a constant that it cannot be. */
export function equals(graph: Graph, whole: Whole, constant: bigint | undefined): Masks {
  const limit = clamped(whole, constant ?? whole.high + 1n);
  return [
    limit === undefined ? graph.never : graph.compare('equal', whole.node, graph.argument(whole.node.lane, limit)),
  ];
}

/** A constant moved to at most one step outside a whole's range, which its lane has room for, except in 64 bits. */
function clamped(whole: Whole, constant: bigint): bigint | undefined {
  const limit = lesser(greater(constant, whole.low - 1n), whole.high + 1n);
  return limit < INT64_MIN || limit > INT64_MAX ? undefined : limit;
}
