import type { Address, Arena } from '../columns/arena.ts';
import { columnFromInterned } from '../columns/build.ts';
import { type Column, type Dictionary, rowsIn, type Segment, validityOf } from '../columns/column.ts';
import { copyInto, moveBytes } from '../columns/copy.ts';
import { allocateDictionary, entriesOf, locateEntry } from '../columns/dictionary.ts';
import { compareEntries, type Entries, entryAt } from '../columns/entries.ts';
import { Interner } from '../columns/interner.ts';
import { dictionaryOfRun, mergeRuns, type Run, runOf } from '../columns/merge-entries.ts';
import type { Scope } from '../columns/scope.ts';
import { unpacked } from '../columns/unpack.ts';
import { addToEach } from '../kernels/arrays.ts';
import { itemTask, performEach, type Work } from '../scheduling/task.ts';
import { columnFromPool } from './intern.ts';

// Dictionaries are sorted, so they can all be cut at the same values. The entries between two cuts fit the cache while
// they are merged, however many dictionaries there are; and threads share the cuts.

/** One dictionary for several, and for each of those a table from its codes to the new ones, as int32s. */
export interface Unified {
  readonly dictionary: Dictionary;
  readonly tables: ReadonlyMap<Address, Address>;
}

/** Roughly the nanoseconds that one entry takes to merge, and to copy. */
export const MERGING_COST = 40;
const PLACING_COST = 4;

/** A dictionary with this many times more entries than rows is thinned first. */
const SPARSE_ENTRIES = 2;
/** With this many, hashing and sorting the rows' values is faster than a pass over all the entries. */
const VERY_SPARSE_ENTRIES = 256;

export const KEEP_USED_ENTRIES = itemTask<{ column: Column; rows: number }, Column>(
  'keepUsedEntries',
  ({ column, rows }, { arena, scope, scratch }) =>
    scratch.briefly((brief) => {
      const dictionary = column.dictionary as Dictionary;
      const { size, address: source } = dictionary;
      const codes = arena.view(Int32Array, unpacked(brief, column, rows, 'i32'), rows);
      const validity = validityOf(arena, column, rows);
      if (size < rows * VERY_SPARSE_ENTRIES)
        return columnFromPool(scope, brief, [{ kind: 'dictionary', first: 0, size, source }], codes, validity);
      const { offsets, bytes } = entriesOf(arena, dictionary);
      const [starts, ends] = [0, 1].map((ahead) => codes.map((code) => offsets[code + ahead]));
      const interner = new Interner(brief);
      interner.add({ bytes, starts, ends }, validity, codes);
      return columnFromInterned(scope, interner.finish(), codes, validity);
    }),
);

/** The same columns, with dictionaries of only the entries that their rows use. */
export function keepUsedEntries(items: readonly { column: Column; rows: number }[], scope: Scope): Work<Column[]> {
  return performEach(KEEP_USED_ENTRIES, items, { cost: rowsIn(items) * MERGING_COST, scope });
}

/** The same rows. Where a column's dictionaries differ, those that few rows use have only the entries in use. */
export function* withUsedEntries(segments: readonly Segment[], scope: Scope): Work<Segment[]> {
  const copies = segments.map(({ rows, columns }) => ({ rows, columns: [...columns] }));
  const sparse = copies[0].columns.flatMap((_, index) => {
    const rowsOf = new Map<Address | undefined, number>();
    for (const { rows, columns } of copies) {
      const address = columns[index].dictionary?.address;
      rowsOf.set(address, (rowsOf.get(address) ?? 0) + rows);
    }
    const isSparse = ({
      columns: {
        [index]: { dictionary },
      },
    }: Segment): boolean =>
      dictionary !== undefined && dictionary.size > SPARSE_ENTRIES * (rowsOf.get(dictionary.address) as number);
    return rowsOf.size > 1 ? copies.filter(isSparse).map((segment) => ({ segment, index })) : [];
  });
  const items = sparse.map(({ segment: { rows, columns }, index }) => ({ column: columns[index], rows }));
  const thinned = yield* keepUsedEntries(items, scope);
  for (const [n, { segment, index }] of sparse.entries()) segment.columns[index] = thinned[n];
  return copies;
}

/** A dictionary with the address of its table. */
export interface Source extends Dictionary {
  readonly table: Address;
}

/** The entries of some dictionaries from one value up to another, or from their start or up to their end. */
export interface Cut {
  readonly sources: readonly Source[];
  readonly from?: Uint8Array;
  readonly to?: Uint8Array;
}

/** The address and length of a cut's part of a table. */
type Stretch = readonly [Address, number];

/** A cut's distinct entries, and its stretch of each table. */
interface Merged {
  readonly dictionary: Dictionary;
  readonly stretches: readonly Stretch[];
}

/** A cut's distinct entries, and for each source their positions among those and its stretch of its table. */
export function mergeCut(
  { sources, from, to }: Cut,
  scope: Scope,
): { run: Run; ranks: Int32Array[]; stretches: Stretch[] } {
  const { arena } = scope;
  const stretches: Stretch[] = [];
  const runs = sources.map((source) => {
    const first = from ? locateEntry(arena, source, from)[0] : 0;
    const end = to ? locateEntry(arena, source, to)[0] : source.size;
    stretches.push([source.table + first * Int32Array.BYTES_PER_ELEMENT, end - first]);
    return runOf(scope, source, first, end);
  });
  return { ...mergeRuns(scope, runs), stretches };
}

export const MERGE_ENTRIES = itemTask<Cut, Merged>('mergeEntries', (cut, { arena, scope, scratch }) =>
  scratch.briefly((brief) => {
    const { run, ranks, stretches } = mergeCut(cut, brief);
    for (const [n, [to]] of stretches.entries())
      moveBytes(arena)({ to, from: ranks[n].byteOffset, count: ranks[n].byteLength });
    return { dictionary: dictionaryOfRun(scope, run), stretches };
  }),
);

/** Where a cut's entries go in the whole dictionary. */
interface Placing extends Merged {
  readonly whole: Dictionary;
  readonly firstCode: number;
  readonly firstByte: number;
}

export const PLACE_ENTRIES = itemTask<Placing, void>(
  'placeEntries',
  ({ dictionary, stretches, whole, firstCode, firstByte }, { arena, scope }) => {
    const [part, all] = [entriesOf(arena, dictionary), entriesOf(arena, whole)];
    copyInto(arena, all.bytes.subarray(firstByte, firstByte + part.bytes.length), part.bytes);
    const [from, to] = [part.offsets.subarray(1).byteOffset, all.offsets.subarray(firstCode + 1).byteOffset];
    addToEach(arena)({ from, to, count: dictionary.size, amount: firstByte });
    for (const [table, count] of stretches) addToEach(arena)({ from: table, to: table, count, amount: firstCode });
    scope.free(dictionary.address);
  },
);

/** Every so many entries of each dictionary are sampled, and so many samples lie between two cuts. */
const SAMPLE_STEP = 2048;
const SAMPLES_PER_CUT = 16;

export function cutsOf(arena: Arena, sources: readonly Source[]): Cut[] {
  const samples: [Entries, number][] = [];
  let code = SAMPLE_STEP;
  for (const source of sources) {
    for (const entries = entriesOf(arena, source); code < source.size; code += SAMPLE_STEP)
      samples.push([entries, code]);
    code -= source.size;
  }
  samples.sort((a, b) => compareEntries(...a, ...b));
  // A cut takes a search of each dictionary, so with very many of those the cuts are fewer.
  const step = Math.max(SAMPLES_PER_CUT, sources.length >> 3);
  const values = samples.filter((_, n) => n % step === step - 1).map((sample) => entryAt(...sample));
  return [...values, undefined].map((to, n) => ({ sources, from: values[n - 1], to }));
}

export function distinctOf(dictionaries: readonly (Dictionary | undefined)[]): Dictionary[] {
  return [...new Map(dictionaries.flatMap((own) => (own ? [[own.address, own]] : []))).values()];
}

export function withTables(dictionaries: readonly Dictionary[], scope: Scope): Source[] {
  return dictionaries.map((own) => ({ ...own, table: scope.array(Int32Array, own.size).byteOffset }));
}

export function tablesOf(sources: readonly Source[]): Unified['tables'] {
  return new Map(sources.map(({ address, table }) => [address, table]));
}

/** For each list of columns, one dictionary, if they have several. */
export function* unifyDictionaries(
  byColumn: readonly (readonly Column[])[],
  scope: Scope,
): Work<(Unified | undefined)[]> {
  const { arena } = scope;
  const sourcesOf = byColumn.map((columns) => {
    const dictionaries = distinctOf(columns.map(({ dictionary }) => dictionary));
    return dictionaries.length < 2 ? [] : withTables(dictionaries, scope);
  });
  const cuts = sourcesOf.map((sources) => (sources.length > 0 ? cutsOf(arena, sources) : []));
  const entries = sourcesOf.flat().reduce((sum, { size }) => sum + size, 0);
  const merged = yield* performEach(MERGE_ENTRIES, cuts.flat(), { cost: entries * MERGING_COST, scope });

  const placings: Placing[] = [];
  const unified = sourcesOf.map((sources, index): Unified | undefined => {
    const parts = merged.splice(0, cuts[index].length);
    const tables = tablesOf(sources);
    if (parts.length < 2) return parts[0] && { dictionary: parts[0].dictionary, tables };
    let [size, bytes] = [0, 0];
    const places = parts.map((part) => {
      const place = { ...part, firstCode: size, firstByte: bytes };
      size += part.dictionary.size;
      bytes += entriesOf(arena, part.dictionary).bytes.length;
      return place;
    });
    const whole = allocateDictionary(scope, size, bytes);
    for (const place of places) placings.push({ ...place, whole });
    return { dictionary: whole, tables };
  });
  yield* performEach(PLACE_ENTRIES, placings, { cost: entries * PLACING_COST, scope });
  return unified;
}
