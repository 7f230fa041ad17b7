import type { Dictionary } from '../columns/column.ts';
import type { Graph, Masks, Node } from '../kernels/graph.ts';
import { ordinalOf } from './compare.ts';
import type { Emitter, Lowered, Whole } from './lowered.ts';
import { offsetInRange } from './small-range.ts';

/** A value as a number in the same order: an integer, with what it stands for; or a float that is never -0. */
export type Ordered = { readonly valid: Masks } & (
  | { readonly whole: Whole; readonly scale?: number; readonly dictionary?: Dictionary }
  | { readonly whole?: undefined; readonly float: Node }
);

/** Undefined for codes that have no dictionary yet, since those are in no order. */
export function orderedOf(emitter: Emitter, value: Lowered): Ordered | undefined {
  const { graph } = emitter;
  const { valid } = value;
  const whole = ordinalOf(emitter, value)?.whole;
  if (value.form === 'real') {
    if (whole) return { whole, scale: value.scaled?.scale, valid };
    return { float: graph.apply('add', value.node, graph.constant('f64', 0)), valid };
  }
  const dictionary = value.form === 'coded' && value.pool.kind === 'dictionary' ? value.pool.dictionary : undefined;
  return whole && { whole, dictionary, valid };
}

export interface Key {
  readonly value: Ordered;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** An int32 node that compares as unsigned. If it has a `size`, it is below that. */
export interface Word {
  readonly node: Node;
  readonly size?: number;
}

const WORD_SIZE_LIMIT = 2 ** 31;

/** How many values a key may have, null included. */
export function sizeOf({ whole, valid }: Ordered): bigint {
  return whole ? whole.high - whole.low + (valid.length > 0 ? 2n : 1n) : 2n ** 64n;
}

/**
 * Words that, read from the first, sort rows as the keys do, and are all equal just where the keys are. Keys with few
 * values share a word, as the digits of a number do.
 */
export function keyWords(graph: Graph, keys: readonly Key[]): Word[] {
  const words: Word[] = [];
  for (const word of keys.flatMap((key) => wordsOf(graph, key))) {
    const last = words.at(-1);
    const size = (last?.size ?? Infinity) * (word.size ?? Infinity);
    if (last && size < WORD_SIZE_LIMIT) {
      const shifted = graph.apply('multiply', last.node, graph.argument('i32', word.size as number));
      words[words.length - 1] = { node: graph.apply('add', shifted, word.node), size };
    } else {
      words.push(word);
    }
  }
  return words;
}

function wordsOf(graph: Graph, key: Key): Word[] {
  const { value, descending, nullsFirst } = key;
  const { whole, valid } = value;
  if (!whole) return halvesOf(graph, floatRank(graph, key, value.float));
  const size = sizeOf(value);
  if (size > 2n ** 64n) {
    const [present, absent] = nullsFirst ? [1, 0] : [0, 1];
    const flag = graph.select(valid, graph.constant('i32', present), graph.constant('i32', absent));
    const words = wordsOf(graph, { ...key, value: { whole, valid: [] } });
    return [{ node: flag, size: 2 }, ...words.map(({ node }) => ({ node: graph.keep(valid, node) }))];
  }

  const lane = size < WORD_SIZE_LIMIT ? 'i32' : 'i64';
  const number = (constant: bigint): Node => graph.argument(lane, BigInt.asIntN(64, constant));
  const offset =
    lane === 'i32'
      ? offsetInRange(graph, whole)
      : graph.apply('subtract', graph.resize(whole.node, lane), number(whole.low));
  let rank = descending ? graph.apply('subtract', number(whole.high - whole.low), offset) : offset;
  if (valid.length > 0) {
    rank = nullsFirst
      ? graph.keep(valid, graph.apply('add', rank, number(1n)))
      : graph.select(valid, rank, number(size - 1n));
  }
  if (lane === 'i32') return [{ node: rank, size: Number(size) }];
  // With the bits at the top, the first word tells rows apart best.
  return halvesOf(graph, graph.shift('shiftLeft', rank, 64 - (size - 1n).toString(2).length));
}

/**
 * A float's bits sort as it does once the sign is flipped, and the rest too if it is negative. NaNs leave both ends
 * free.
 */
function floatRank(graph: Graph, { value, descending, nullsFirst }: Key, float: Node): Node {
  const bits = graph.node('reinterpret', 'i64', [float]);
  const flipped = graph.apply('or', graph.shift('shiftRight', bits, 63), graph.constant('i64', -(2n ** 63n)));
  const rank = graph.apply('xor', bits, flipped);
  return graph.select(
    value.valid,
    descending ? graph.apply('not', rank) : rank,
    graph.constant('i64', nullsFirst ? 0 : -1),
  );
}

function halvesOf(graph: Graph, rank: Node): Word[] {
  return [graph.shift('shiftRight', rank, 32), rank].map((half) => ({ node: graph.resize(half, 'i32') }));
}
