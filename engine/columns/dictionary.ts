import type { Arena } from './arena.ts';
import type { Column, Dictionary, Segment } from './column.ts';
import { compareEntries, type Entries, rangesOf } from './entries.ts';
import { Interner, translate } from './interner.ts';
import { sortByWords } from './radix-sort.ts';
import type { Scope } from './scope.ts';

export function entriesOf(arena: Arena, { address, size, byteLength }: Dictionary): Entries {
  const offsets = arena.view(Int32Array, address, size + 1);
  return { offsets, bytes: arena.view(Uint8Array, address + offsets.byteLength, byteLength - offsets.byteLength) };
}

/** Comparing larger dictionaries would cost more than planning their segments apart. */
const SHARED_BYTES = 65_536;

/** The same rows, where a small dictionary that equals the one before it is replaced by that, so both share a plan. */
export function withSharedDictionaries(arena: Arena, segments: readonly Segment[]): Segment[] {
  const shared: Segment[] = [];
  for (const { rows, columns } of segments) {
    const before = shared.at(-1)?.columns;
    const share = (column: Column, index: number): Column => {
      const [own, dictionary] = [column.dictionary, before?.[index].dictionary];
      if (!own || !dictionary || own.address === dictionary.address || !isSameSmall(arena, own, dictionary))
        return column;
      return {
        ...column,
        dictionary,
        owners: column.owners.map((owner) => (owner === own.address ? dictionary.address : owner)),
      };
    };
    shared.push({ rows, columns: columns.map(share) });
  }
  return shared;
}

function isSameSmall(arena: Arena, a: Dictionary, b: Dictionary): boolean {
  if (a.size !== b.size || a.byteLength !== b.byteLength || a.byteLength > SHARED_BYTES) return false;
  const [left, right] = [a, b].map(({ address, byteLength }) => arena.view(Uint8Array, address, byteLength));
  return left.every((byte, at) => byte === right[at]);
}

/** The first code whose entry is at least `bytes`, and the first whose entry is greater. */
export function locateEntry(arena: Arena, dictionary: Dictionary, bytes: Uint8Array): [number, number] {
  const entries = entriesOf(arena, dictionary);
  const wanted = { offsets: Int32Array.of(0, bytes.length), bytes };
  const code = firstNotBefore(entries, 0, dictionary.size, wanted, 0);
  return [code, code < dictionary.size && compareEntries(entries, code, wanted, 0) === 0 ? code + 1 : code];
}

/** Writes, for each code of one dictionary, the code of the same entry in another, or -1. */
export function translateCodes(arena: Arena, from: Dictionary, to: Dictionary, codes: Int32Array): void {
  const [source, target] = [entriesOf(arena, from), entriesOf(arena, to)];
  let low = 0;
  for (let code = 0; code < from.size; code++) {
    // Both are sorted, so the search gallops on from where the last one ended.
    let step = 1;
    while (low + step <= to.size && compareEntries(target, low + step - 1, source, code) < 0) {
      low += step;
      step *= 2;
    }
    low = firstNotBefore(target, low, Math.min(to.size, low + step - 1), source, code);
    codes[code] = low < to.size && compareEntries(target, low, source, code) === 0 ? low : -1;
  }
}

/** The first of `sorted[from..to)` that is not less than an entry of `other`, or `to`. */
function firstNotBefore(sorted: Entries, from: number, to: number, other: Entries, entry: number): number {
  let [low, high] = [from, to];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compareEntries(sorted, middle, other, entry) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A dictionary of the entries, and each entry's code in it. */
export function buildDictionary(scope: Scope, entries: Entries): { dictionary: Dictionary; codes: Int32Array } {
  return scope.briefly((scratch) => {
    const [interner, codes] = [new Interner(scratch), scratch.array(Int32Array, entries.offsets.length - 1)];
    interner.add(rangesOf(entries), undefined, codes);
    const { dictionary, ranks } = sortedDictionary(scope, interner.finish());
    translate(scratch, codes, ranks);
    return { dictionary, codes: codes.slice() };
  });
}

/** A dictionary of entries that are distinct and in the arena, and each entry's code in it. */
export function sortedDictionary(scope: Scope, distinct: Entries): { dictionary: Dictionary; ranks: Int32Array } {
  const offsets = distinct.offsets as Int32Array;
  const ranks = new Int32Array(offsets.length - 1);
  const sorted = ranks.map((_, entry) => entry);
  sortEntries(sorted, offsets, distinct.bytes);
  for (let rank = 0; rank < sorted.length; rank++) ranks[sorted[rank]] = rank;
  return { dictionary: storeEntries(scope, sorted, offsets, distinct.bytes), ranks };
}

/** A word is three bytes and a count of those that exist, so that a prefix sorts first and distinct entries part. */
function sortEntries(entries: Int32Array, offsets: Int32Array, bytes: Uint8Array): void {
  sortByWords(entries, (depth, items, from, to, words) => {
    for (let at = from; at < to; at++) {
      const start = offsets[items[at]] + depth * 3;
      const left = Math.min(3, offsets[items[at] + 1] - start);
      let word = left;
      for (let byte = 0; byte < left; byte++) word |= bytes[start + byte] << (24 - 8 * byte);
      words[at] = word;
    }
    return true;
  });
}

function storeEntries(scope: Scope, entries: Int32Array, offsets: Int32Array, bytes: Uint8Array): Dictionary {
  let byteLength = (entries.length + 1) * Int32Array.BYTES_PER_ELEMENT;
  for (let code = 0; code < entries.length; code++) byteLength += offsets[entries[code] + 1] - offsets[entries[code]];
  const dictionary = { address: scope.allocate(byteLength), size: entries.length, byteLength };
  const stored = entriesOf(scope.arena, dictionary);
  let end = 0;
  stored.offsets[0] = 0;
  for (let code = 0; code < entries.length; code++) {
    for (let at = offsets[entries[code]]; at < offsets[entries[code] + 1]; at++) stored.bytes[end++] = bytes[at];
    stored.offsets[code + 1] = end;
  }
  return dictionary;
}
