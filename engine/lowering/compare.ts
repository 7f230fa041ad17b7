import { encodeValue } from '../columns/codec.ts';
import { locateEntry } from '../columns/dictionary.ts';
import { INT64_MAX, INT64_MIN } from '../columns/lane.ts';
import type { Graph, Masks, Node } from '../kernels/graph.ts';
import type { Expr, Literal } from '../plan/expression.ts';
import type { Value } from '../types/data-type.ts';
import { powerOfTen } from '../types/exact.ts';
import { bitOf, truthOf } from './choice.ts';
import type { Emitter, Lowered, Pool, Truth, Whole } from './lowered.ts';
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
      return { whole, locate: (constant) => [BigInt(constant as bigint), BigInt(constant as bigint) + 1n] };
    }
    case 'real': {
      if (!value.scaled?.exact) return undefined;
      const { whole, scale } = value.scaled;
      return { whole, locate: (constant) => locateFloat(whole, Number(powerOfTen(scale)), constant as number) };
    }
    case 'coded': {
      const { pool, codes } = value;
      if (pool.kind !== 'dictionary') return undefined;
      const locate: Ordinal['locate'] = (constant) => {
        const [from, to] = locateEntry(emitter.arena, pool.dictionary, encodeValue(pool.type, constant));
        return [BigInt(from), BigInt(to)];
      };
      return { whole: codes, locate };
    }
  }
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
  const { graph } = emitter;
  const [a, b] = [emitter.lower(left), emitter.lower(right)];
  if (isPresentLiteral(right) || isPresentLiteral(left)) {
    const flipped = !isPresentLiteral(right);
    const { value } = (flipped ? left : right) as Literal;
    const ordinal = ordinalOf(emitter, flipped ? b : a);
    if (ordinal) return compareOrdinal(graph, relation, flipped, ordinal.whole, ordinal.locate(value));
    const { input } = flipped ? b : a;
    if (a.form === 'real' && b.form === 'real' && input !== undefined) {
      const float = value as number;
      const range = rangeOf(relation, flipped, float, float);
      return { ...truthOf([graph.compare(relation, a.node, b.node)]), bounds: [{ input, range }] };
    }
  }
  const nodes = comparableNodes(emitter, a, b);
  return nodes && truthOf([graph.compare(relation, nodes[0], nodes[1])]);
}

function isPresentLiteral(expr: Expr): boolean {
  return expr.kind === 'literal' && expr.value !== null && !Number.isNaN(expr.value);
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

/** The integers from `from` up to `to` stand for the constant. When `flipped`, the constant is on the left. */
function compareOrdinal(
  graph: Graph,
  relation: Relation,
  flipped: boolean,
  whole: Whole,
  [from, to]: readonly [bigint, bigint],
): Truth {
  const inclusive = relation !== 'less';
  const [least, greatest] = inclusive ? [from, to - 1n] : [to, from - 1n];
  const range = rangeOf(relation, flipped, Number(least), Number(greatest));
  const bounds = whole.input === undefined ? [] : [{ input: whole.input, range }];
  if (relation === 'equal') return { ...truthOf(equals(graph, whole, from < to ? from : undefined)), bounds };
  const limit = clamped(graph, whole, flipped ? least : greatest);
  if (!limit) return truthOf(flipped === least < 0n ? [] : [graph.never]);
  return {
    ...truthOf([flipped ? graph.compare('atMost', limit, whole.node) : graph.compare('atMost', whole.node, limit)]),
    bounds,
  };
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
  const { graph } = emitter;
  const [above, below] = [
    compareOrdinal(graph, 'atMost', true, codes, [BigInt(from), BigInt(to)]),
    compareOrdinal(graph, 'atMost', false, codes, [BigInt(from), BigInt(to)]),
  ];
  const bounds = codes.input === undefined ? [] : [{ input: codes.input, range: [from, to - 1] as const }];
  return { ...truthOf([...above.masks, ...below.masks]), bounds };
}

/** Where a whole lies in a range, with both ends. */
export function atLeastAndAtMost(graph: Graph, whole: Whole, low: bigint, high: bigint): Masks {
  const above = whole.low >= low ? [] : compareOrdinal(graph, 'atMost', true, whole, [low, low + 1n]).masks;
  const below = whole.high <= high ? [] : compareOrdinal(graph, 'atMost', false, whole, [high, high + 1n]).masks;
  return [...above, ...below];
}

/** Where a whole is the constant. Undefined stands for a constant that it cannot be. */
export function equals(graph: Graph, whole: Whole, constant: bigint | undefined): Masks {
  const limit = clamped(graph, whole, constant ?? whole.high + 1n);
  return [limit ? graph.compare('equal', whole.node, limit) : graph.never];
}

/** A constant moved to at most one step outside a whole's range, which its lane has room for, except in 64 bits. */
function clamped(graph: Graph, whole: Whole, constant: bigint): Node | undefined {
  const limit = lesser(greater(constant, whole.low - 1n), whole.high + 1n);
  return limit < INT64_MIN || limit > INT64_MAX ? undefined : graph.argument(whole.node.lane, limit);
}
