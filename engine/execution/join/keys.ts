import type { Address } from '../../columns/arena.ts';
import { isAlwaysCoded, isWide } from '../../columns/codec.ts';
import { columnsOf, type Dictionary, type Segment } from '../../columns/column.ts';
import { translateCodes } from '../../columns/dictionary.ts';
import type { Scope } from '../../columns/scope.ts';
import { both, type Masks } from '../../kernels/graph.ts';
import { atLeastAndAtMost } from '../../lowering/compare.ts';
import { keyWords, type Ordered, orderedOf } from '../../lowering/key-words.ts';
import type { Coded, Whole } from '../../lowering/lowered.ts';
import type { PipelineLowering } from '../../lowering/pipeline.ts';
import { isNegative, wholeOf } from '../../lowering/whole.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import { type DataType, limitsOf } from '../../types/data-type.ts';
import type { Piece } from '../relation.ts';
import { columnsTyped, groupByLayout, lowerGroup, piecesOf } from '../scan/layouts.ts';
import { writeInt32s } from '../write.ts';

// Both sides of a join turn their keys into the same words. The right side decides how: a left value outside its
// ranges or its dictionaries cannot match, so it needs no word.

export interface KeyCoding {
  /** For each key, the right side's dictionary. */
  readonly dictionaries: readonly (Dictionary | undefined)[];
  /** For each number that the keys are made of, the right side's range; undefined for a float. */
  readonly ranges: readonly (Pick<Whole, 'low' | 'high'> | undefined)[];
  /** How many different keys there may be, if they are few enough to index an array; else they are hashed. */
  readonly directSize: number | undefined;
}

/** The keys of a segment's rows, in the arena. */
export interface KeyArrays {
  /** 0 where a row cannot match. Elsewhere, a direct key's number from 1, or just 1 for a hashed key. */
  readonly numbers: Int32Array;
  /** The words of hashed keys. */
  readonly words: readonly Int32Array[];
}

export const TRANSLATE_CODES = itemTask<{ from: Dictionary; to: Dictionary }, Address>(
  'translateCodes',
  ({ from, to }, { arena, scope }) => {
    const codes = scope.array(Int32Array, from.size);
    translateCodes(arena, from, to, codes);
    return codes.byteOffset;
  },
);

/** An array for so many keys a row costs less than hashing them; or this many, for a small table. */
const KEYS_PER_ROW = 8;
const FEW_KEYS = 65_536;
/** A filter leaves a table's keys sparse. An array for them still pays, where it takes little of the arena. */
const SPARSE_KEYS_PER_ROW = 128;
const BYTES_PER_SPARSE_KEY = 128;
/** Roughly the nanoseconds that finding one entry takes. */
const ENTRY_COST = 50;

/** A key as integers and floats that are equal just where it is. `table` translates the codes of its dictionary. */
function numbersOf({ builder, formulas }: PipelineLowering, key: ColumnRef, table: Address | undefined): Ordered[] {
  const { graph } = builder;
  const value = formulas.lower(key);
  const { valid } = value;
  if (value.form === 'real') return [orderedOf(formulas, { ...value, scaled: undefined }) as Ordered];
  if (isWide(key.type)) return int64sOf(formulas, value as Whole | Coded, key.type).map((whole) => ({ whole, valid }));
  const ordered = orderedOf(formulas, value) as Ordered & { whole: Whole };
  if (!table) return [ordered];
  const code = graph.lookUp(
    { kind: 'address', address: table },
    'i32',
    graph.keep([builder.live, ...valid], ordered.whole.node),
  );
  return [{ whole: wholeOf(code, -1n, 2n ** 31n - 2n), valid }];
}

/** The 64-bit words of a number that may be wider, whether or not this segment's are. */
function int64sOf(formulas: PipelineLowering['formulas'], value: Whole | Coded, type: DataType): Whole[] {
  const length = Math.ceil((limitsOf(type)[1].toString(2).length + 1) / 64);
  return Array.from({ length }, (_, word) => {
    if (value.form === 'coded') return formulas.tabulate(value, (wide) => BigInt.asIntN(64, wide >> BigInt(64 * word)));
    return word === 0 ? value : wholeOf(isNegative(formulas.graph, value.node), value.low < 0n ? -1n : 0n, 0n);
  });
}

/**
 * The keys of segments, which have rows; and their coding, which is the one given or else that of the only segment.
 * Their first columns have these types and start with the keys. A row with a null in any of those does not match.
 */
export function* writeKeys(
  segments: readonly Segment[],
  { types, keyCount }: { types: readonly DataType[]; keyCount: number },
  given: KeyCoding | undefined,
  execution: Execution,
  scope: Scope,
): Work<{ arrays: KeyArrays[]; coding: KeyCoding }> {
  const columns = columnsTyped(types);
  const keys = columns.slice(0, keyCount);
  const pieces = piecesOf(
    columns,
    segments.map((segment) => columnsOf(segment, 0, types.length)),
  );
  const arrays = new Map<Piece, KeyArrays>();
  let coding = given;
  for (const group of groupByLayout(pieces)) {
    const dictionaries = keys.map(({ type }, n) =>
      isAlwaysCoded(type) ? group.layout.columns[n].dictionary : undefined,
    );
    const tables = yield* translations(dictionaries, coding?.dictionaries ?? dictionaries, scope);
    const lowering = lowerGroup(group, execution, scope);
    const { builder, formulas } = lowering;
    const { graph } = builder;
    const numbers = keys.flatMap((key, n) => numbersOf(lowering, key, tables[n]));
    const ranges = coding?.ranges ?? numbers.map(({ whole }) => whole && { low: whole.low, high: whole.high });

    let matchable: Masks = columns.map((column) => formulas.lower(column).valid).reduce(both, []);
    const bounded = numbers.map((number, n): Ordered => {
      const range = ranges[n];
      if (!number.whole || !range) return { ...number, valid: [] };
      matchable = both(matchable, atLeastAndAtMost(graph, number.whole, range.low, range.high));
      return { whole: { ...number.whole, ...range }, valid: [] };
    });
    const words = keyWords(
      graph,
      bounded.map((value) => ({ value, descending: false, nullsFirst: false })),
    );
    const size = words.length > 1 ? Infinity : words.length === 0 ? 1 : (words[0].size ?? Infinity);
    const sparseKeys = Math.min(
      SPARSE_KEYS_PER_ROW * group.rows,
      execution.runtime.arena.capacityBytes / BYTES_PER_SPARSE_KEY,
    );
    coding ??= {
      dictionaries,
      ranges,
      directSize: size <= Math.max(FEW_KEYS, KEYS_PER_ROW * group.rows, sparseKeys) ? size : undefined,
    };

    const one = graph.constant('i32', 1);
    const hashed = coding.directSize === undefined ? words.map(({ node }) => node) : [];
    const number = graph.keep(matchable, hashed.length < words.length ? graph.apply('add', words[0].node, one) : one);
    const written = yield* writeInt32s(builder, [number, ...hashed], group.pieces, scope);
    for (const [n, [first, ...rest]] of written.entries()) arrays.set(group.pieces[n], { numbers: first, words: rest });
  }
  return { arrays: pieces.map((piece) => arrays.get(piece) as KeyArrays), coding: coding as KeyCoding };
}

function* translations(
  from: KeyCoding['dictionaries'],
  to: KeyCoding['dictionaries'],
  scope: Scope,
): Work<(Address | undefined)[]> {
  const pairs = from.map((own, n) => own && to[n] && own.address !== to[n].address && { from: own, to: to[n] });
  const items = pairs.filter((pair) => typeof pair === 'object');
  const cost = items.reduce((sum, item) => sum + item.from.size * ENTRY_COST, 0);
  const tables = yield* performEach(TRANSLATE_CODES, items, { cost, scope });
  return pairs.map((pair) => (pair ? tables[items.indexOf(pair)] : undefined));
}
