import { forRange, loop, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import { choose, variable } from '../kernels/scalar.ts';
import { compareSpans, dictionaryAt, holdsAt } from '../kernels/spans.ts';
import type { Address, Arena } from './arena.ts';
import { firstWhere } from './binary-search.ts';
import { BLOCK_ROWS, type Column, type Dictionary, type Segment } from './column.ts';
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

/** Both are sorted, so each search gallops on from where the last one ended. It gives where that is. */
const translateSome = routine({
  name: 'translateEntries',
  params: {
    source: 'i32',
    sourceSize: 'i32',
    target: 'i32',
    targetSize: 'i32',
    from: 'i32',
    to: 'i32',
    low: 'i32',
    codes: 'i32',
  },
  result: 'i32',
  write({ source, sourceSize, target, targetSize, from, to, low, codes }) {
    const [own, other] = [dictionaryAt(source, sourceSize), dictionaryAt(target, targetSize)];
    forRange(from, to, 1, (code, { next }) => {
      const [sought, high, step] = [own(code), variable(targetSize), variable(1)];
      loop(({ leave }) => {
        leave(low.equals(high));
        const tried = low.plus(step.minus(1).min(high.minus(low).shiftRight(1)));
        const order = compareSpans(other(tried), sought);
        when(order.isZero(), () => {
          arrayAt('i32', codes).set(code, tried);
          low.set(tried.plus(1));
          next();
        });
        low.set(choose(order.below(0), tried.plus(1), low));
        high.set(choose(order.below(0), high, tried));
        step.set(step.shiftLeft(1).min(targetSize));
      });
      arrayAt('i32', codes).set(code, -1);
    });
    return low;
  },
});

/** Writes, for each code of one dictionary, the int32 code of the same entry in another, or -1. */
export function translateCodes(arena: Arena, source: Dictionary, target: Dictionary, codes: Address): void {
  const both = { source: source.address, sourceSize: source.size, target: target.address, targetSize: target.size };
  for (let from = 0, low = 0; from < source.size; from += BLOCK_ROWS) {
    low = translateSome(arena)({ ...both, from, to: Math.min(source.size, from + BLOCK_ROWS), low, codes });
  }
}
