import type { Address } from '../../columns/arena.ts';
import { isAlwaysCoded, isWide } from '../../columns/codec.ts';
import { columnsOf, type Dictionary, type Segment, type WholeEncoding } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { both, type Masks } from '../../kernels/graph.ts';
import { atLeastAndAtMost } from '../../lowering/compare.ts';
import type { ColumnLayout } from '../../lowering/inputs.ts';
import { keyWords, type Ordered, orderedOf } from '../../lowering/key-words.ts';
import type { Coded, Whole } from '../../lowering/lowered.ts';
import type { PipelineLowering } from '../../lowering/pipeline.ts';
import { isNegative, wholeOf } from '../../lowering/whole.ts';
import { isPlainInteger } from '../../optimizer/plan-sifting.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { Work } from '../../scheduling/task.ts';
import { type DataType, limitsOf } from '../../types/data-type.ts';
import type { Piece } from '../relation.ts';
import { columnsTyped, groupByLayout, lowerGroup, piecesOf } from '../scan/layouts.ts';
import { ColumnWriter } from '../write.ts';
import { findEntries } from './find-entries.ts';
import type { Keys } from './key-set.ts';
import { mostPlaces } from './sieves.ts';

// Both sides of a join turn their keys into the same words. The right side decides how: a left value outside its
// ranges or its dictionaries cannot match, so it needs no word.

export interface KeyCoding {
  /** For each key, the right side's dictionary. */
  readonly dictionaries: readonly (Dictionary | undefined)[];
  /** For each number that the keys are made of, the right side's range; undefined for a float. */
  readonly ranges: readonly (Pick<Whole, 'low' | 'high'> | undefined)[];
  /** How many different keys there may be, if they are few enough for a bit each; else they are hashed. */
  readonly directSize: number | undefined;
}

/** The types of a side's first columns: its keys, then for an as-of join the value that is matched to the nearest. */
export interface KeyColumns {
  readonly types: readonly DataType[];
  readonly keyCount: number;
}

/**
 * The keys of a segment's rows. A direct key's place is outside the range where a row cannot match. For a hashed key,
 * `data` has int32s that are 0 there, and 1 elsewhere.
 */
export interface KeyArrays extends Keys {
  /** The words of hashed keys. */
  readonly words: readonly Int32Array[];
}

/** A key as integers and floats that are equal just where it is. `table` is from `findEntries`. */
function numbersOf({ builder, formulas }: PipelineLowering, key: ColumnRef, table: Address | undefined): Ordered[] {
  const { graph } = builder;
  const value = formulas.lower(key);
  const { valid } = value;
  if (value.form === 'real') return [orderedOf(formulas, { ...value, scaled: undefined }) as Ordered];
  if (isWide(key.type)) return int64sOf(formulas, value as Whole | Coded, key.type).map((whole) => ({ whole, valid }));
  const ordered = orderedOf(formulas, value) as Ordered & { whole: Whole };
  if (!table) return [ordered];
  const place = graph.lookUp(
    { kind: 'address', address: table },
    'i32',
    graph.keep([builder.live, ...valid], ordered.whole.node),
  );
  const one = graph.constant('i32', 1);
  const isThere = graph.apply('and', place, one);
  const code = graph.apply('or', graph.shift('shiftRight', place, 1), graph.apply('subtract', isThere, one));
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
 * The keys of segments, which have rows; and their coding, which is the one given or else that of the only segment,
 * against which `testedRows` will be matched. Their first columns have these types and start with the keys. A row with
 * a null in any of those does not match.
 */
export function* writeKeys(
  segments: readonly Segment[],
  { types, keyCount }: KeyColumns,
  { coding: given, testedRows = 0 }: { coding?: KeyCoding; testedRows?: number },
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
  const directSizeOf = (size: number, rows: number): number | undefined =>
    size <= mostPlaces(rows, testedRows, execution) ? size : undefined;
  const groups = groupByLayout(pieces);
  const dictionaries = groups.map(({ layout }) =>
    keys.map(({ type }, n) => (isAlwaysCoded(type) ? layout.columns[n].dictionary : undefined)),
  );
  const tables = yield* translations(dictionaries, given?.dictionaries ?? [], scope);
  const writer = new ColumnWriter();
  for (const [at, group] of groups.entries()) {
    if (keyCount === 1 && isPlainInteger(types[0]) && group.layout.columns.every(isComplete)) {
      const { lane, low, high } = group.layout.columns[0].encoding as WholeEncoding;
      coding ??= {
        dictionaries: [],
        ranges: [{ low, high }],
        directSize: directSizeOf(Number(high - low) + 1, group.rows),
      };
      // The column itself serves.
      if (coding.directSize !== undefined) {
        for (const piece of group.pieces) {
          const { rows, columns } = piece.segment;
          arrays.set(piece, { data: columns[0].data, lane, low: coding.ranges[0]?.low as bigint, rows, words: [] });
        }
        continue;
      }
    }
    const lowering = lowerGroup(group, execution, scope);
    const { builder, formulas } = lowering;
    const { graph } = builder;
    const numbers = keys.flatMap((key, n) => numbersOf(lowering, key, tables[at][n]));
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
    coding ??= { dictionaries: dictionaries[at], ranges, directSize: directSizeOf(size, group.rows) };

    const one = graph.constant('i32', 1);
    const hashed = coding.directSize === undefined ? words.map(({ node }) => node) : [];
    const number = graph.keep(matchable, hashed.length < words.length ? graph.apply('add', words[0].node, one) : one);
    const written = writer.addInt32s(builder, [number, ...hashed], group.pieces, scope);
    for (const [n, [first, ...rest]] of written.entries()) {
      arrays.set(group.pieces[n], { data: first.byteOffset, lane: 'i32', low: 1n, rows: first.length, words: rest });
    }
  }
  yield* writer.write(scope);
  return { arrays: pieces.map((piece) => arrays.get(piece) as KeyArrays), coding: coding as KeyCoding };
}

function isComplete({ nullable, encoding }: ColumnLayout): boolean {
  return !nullable && !(encoding.form === 'float' && encoding.hasNaN);
}

/** For each of `from`, and each key, a table that finds its entries among those of `to`, if the two differ. */
function* translations(
  from: readonly KeyCoding['dictionaries'][],
  to: KeyCoding['dictionaries'],
  scope: Scope,
): Work<(Address | undefined)[][]> {
  const tables: (ReadonlyMap<Address, Address> | undefined)[] = [];
  for (const [n, target] of to.entries()) {
    tables.push(
      target &&
        (yield* findEntries(
          target,
          from.map((dictionaries) => dictionaries[n]),
          scope,
        )),
    );
  }
  return from.map((dictionaries) => dictionaries.map((own, n) => own && tables[n]?.get(own.address)));
}
