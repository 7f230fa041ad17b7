import { routine } from '../kernels/routine.ts';
import { holdsAt } from '../kernels/spans.ts';
import type { Arena } from './arena.ts';
import { firstWhere } from './binary-search.ts';
import type { Column, Dictionary, Segment } from './column.ts';
import { checkedSize, compareEntries, type Entries } from './entries.ts';
import type { Scope } from './scope.ts';

export function entriesOf(arena: Arena, { address, size, byteLength }: Dictionary): Entries {
  const offsets = arena.view(Int32Array, address, size + 1);
  return { offsets, bytes: arena.view(Uint8Array, address + offsets.byteLength, byteLength - offsets.byteLength) };
}

/** A dictionary that is yet to be filled with so many entries, and so many bytes of them. */
export function allocateDictionary(scope: Scope, size: number, entryBytes: number): Dictionary {
  const byteLength = (size + 1) * Int32Array.BYTES_PER_ELEMENT + checkedSize(entryBytes);
  const address = scope.allocate(byteLength);
  scope.arena.view(Int32Array, address, 1)[0] = 0;
  return { address, size, byteLength };
}

/** The same rows, where a dictionary that equals the one before it is replaced by that, so both share a plan. */
export function withSharedDictionaries(arena: Arena, segments: readonly Segment[]): Segment[] {
  const shared: Segment[] = [];
  for (const { rows, columns } of segments) {
    const before = shared.at(-1)?.columns;
    const share = (column: Column, index: number): Column => {
      const [own, dictionary] = [column.dictionary, before?.[index].dictionary];
      if (!own || !dictionary || own.address === dictionary.address || !haveSameEntries(arena, own, dictionary))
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

const areSameBytes = routine({
  name: 'areSameBytes',
  params: { a: 'i32', b: 'i32', length: 'i32' },
  result: 'i32',
  write: ({ a, b, length }) => holdsAt(a, { start: b, end: b.plus(length) }),
});

function haveSameEntries(arena: Arena, a: Dictionary, b: Dictionary): boolean {
  if (a.size !== b.size || a.byteLength !== b.byteLength || a.byteLength >= 2 ** 31) return false;
  return areSameBytes(arena)({ a: a.address, b: b.address, length: a.byteLength }) === 1;
}

/** The first code whose entry is at least `bytes`, and the first whose entry is greater. */
export function locateEntry(arena: Arena, dictionary: Dictionary, bytes: Uint8Array): [number, number] {
  const entries = entriesOf(arena, dictionary);
  const wanted = { offsets: Int32Array.of(0, bytes.length), bytes };
  const low = firstWhere(0, dictionary.size, (code) => compareEntries(entries, code, wanted, 0) >= 0);
  return [low, low < dictionary.size && compareEntries(entries, low, wanted, 0) === 0 ? low + 1 : low];
}
