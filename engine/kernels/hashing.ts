import { forEach, forRange, loop, when } from './control.ts';
import { arrayAt } from './memory.ts';
import { combinations, routine } from './routine.ts';
import { choose, type Scalar, scalar, variable } from './scalar.ts';
import { times } from './wat.ts';

// Linear probing. A table has `2 ** bits` entries. An entry is int32s: a key's number, or 0 if it is empty, and then the
// key's words. The top bits of a key's hash are its first entry, so entries keep their order when a table grows.

/** Keys of up to this many words have loops of their own. */
const UNROLLED_WORDS = 4;
const WIDTHS = [...times(UNROLLED_WORDS, (n) => n + 1), 'many' as const];
type Width = (typeof WIDTHS)[number];

export function widthOf(words: number): Width {
  return words > UNROLLED_WORDS ? 'many' : words;
}

const TABLE = { table: 'i32', bits: 'i32', words: 'i32' } as const;
/** `arrays` lists the address of each word's array. `numbers` has an int32 for each row. */
const ROWS = { ...TABLE, arrays: 'i32', numbers: 'i32', pending: 'i32' } as const;

/** Visits each word of a key, with its place in an entry. */
type Key = (visit: (word: Scalar, place: Scalar | number) => void) => void;

const MULTIPLIER = 0x9e37_79b9_7f4a_7c15n;

/** A table, in a routine that is being written. */
class Table {
  readonly entryBytes: Scalar;
  readonly #start: Scalar;
  readonly #end: Scalar;
  readonly #shift: Scalar;
  readonly #words: Scalar;
  readonly #width: Width;

  constructor({ table, bits, words }: Record<keyof typeof TABLE, Scalar>, width: Width) {
    this.#words = width === 'many' ? words : scalar('i32', width);
    this.#width = width;
    this.entryBytes = this.#words.plus(1).times(4);
    this.#start = table;
    this.#end = table.plus(this.entryBytes.shiftLeft(bits));
    this.#shift = scalar('i32', 64).minus(bits);
  }

  keyOf(wordAt: (index: Scalar | number) => Scalar): Key {
    if (this.#width === 'many') return (visit) => forEach(this.#words, (index) => visit(wordAt(index), index.plus(1)));
    const words = times(this.#width, wordAt);
    return (visit) => {
      for (const [index, word] of words.entries()) visit(word, index + 1);
    };
  }

  /** Reads the keys of rows from the arrays that `arrays` lists. */
  keysIn(arrays: Scalar): (row: Scalar) => Key {
    const listed = arrayAt('i32', arrays);
    const known = times(this.#width === 'many' ? 0 : this.#width, (index) => listed.get(index));
    return (row) =>
      this.keyOf((index) => arrayAt('i32', typeof index === 'number' ? known[index] : listed.get(index)).get(row));
  }

  firstEntryOf(key: Key): Scalar {
    const sum = variable(0n);
    key((word) => sum.set(sum.plus(word.to('i64', 'unsigned')).times(MULTIPLIER)));
    const hash = sum.xor(sum.shiftRight(32)).times(MULTIPLIER);
    return this.#start.plus(hash.shiftRight(this.#shift).to('i32').times(this.entryBytes));
  }

  /** An entry's number, and whether that is of another key. */
  compare(entry: Scalar, key: Key): { number: Scalar; isOther: Scalar } {
    const own = arrayAt('i32', entry);
    const difference = variable(0);
    key((word, place) => difference.set(difference.or(word.xor(own.get(place)))));
    const number = own.get();
    return { number, isOther: choose(number, difference, 0).differs(0) };
  }

  /** The key's entry, or the empty one where it belongs. */
  search(key: Key): Scalar {
    const entry = variable(this.firstEntryOf(key));
    loop(({ leave }) => {
      leave(this.compare(entry, key).isOther.isZero());
      const next = entry.plus(this.entryBytes);
      entry.set(choose(next.equals(this.#end), this.#start, next));
    });
    return entry;
  }
}

function claim(entry: Scalar, number: Scalar, key: Key): void {
  arrayAt('i32', entry).set(0, number);
  key((word, place) => arrayAt('i32', entry).set(place, word));
}

/** Lists the rows from `from` up to `to` whose number is not 0, and counts them. It reads whole vectors. */
export const listWanted = routine({
  name: 'list wanted keys',
  params: { numbers: 'i32', from: 'i32', to: 'i32', pending: 'i32' },
  result: 'i32',
  write({ numbers, from, to, pending }) {
    const count = variable(0);
    forRange(from, to, 8, (first, { next }) => {
      const wanted = arrayAt('i32', arrayAt('i32', numbers).addressOf(first));
      next(wanted.getVector(0).bitwise('or', wanted.getVector(4)).anyTrue().isZero());
      for (let n = 0; n < 8; n++) {
        arrayAt('i32', pending).set(count, first.plus(n));
        count.advance(wanted.get(n).differs(0));
      }
    });
    loop(({ leave }) => {
      leave(count.isZero());
      leave(arrayAt('i32', pending).get(count.minus(1)).below(to));
      count.advance(-1);
    });
    return count;
  },
});

/**
 * Looks at only the first entry of each of the `count` pending rows. It has no branch, so its cache misses overlap.
 * Gives the count of the rows that are still pending: those that met another key, or an empty entry if it `adds`.
 */
export const probeFirst = routine({
  name: 'probe first entries',
  params: { ...ROWS, count: 'i32' },
  result: 'i32',
  variants: combinations(WIDTHS, [false, true]),
  write({ arrays, numbers, pending, count, ...params }, width, adds) {
    const table = new Table(params, width);
    const [keyAt, rows, left] = [table.keysIn(arrays), arrayAt('i32', pending), variable(0)];
    // A store whose address waits for a miss would hold up the loads after it, so the list is thinned afterwards.
    forEach(count, (at) => {
      const row = rows.get(at);
      const key = keyAt(row);
      const { number, isOther } = table.compare(table.firstEntryOf(key), key);
      arrayAt('i32', numbers).set(row, choose(isOther, adds ? 0 : -1, number));
    });
    forEach(count, (at) => {
      const row = rows.get(at);
      rows.set(left, row);
      left.advance(
        arrayAt('i32', numbers)
          .get(row)
          .equals(adds ? 0 : -1),
      );
    });
    return left;
  },
});

/** Gives each pending row its key's number. A key that is lacking gets 0, or the next number if it `adds`. */
export const probeRest = routine({
  name: 'probe further entries',
  params: { ...ROWS, count: 'i32', keys: 'i32' },
  result: 'i32',
  variants: combinations(WIDTHS, [false, true]),
  write({ arrays, numbers, pending, count, keys, ...params }, width, adds) {
    const table = new Table(params, width);
    const keyAt = table.keysIn(arrays);
    forEach(count, (at) => {
      const row = arrayAt('i32', pending).get(at);
      const key = keyAt(row);
      const entry = table.search(key);
      if (adds) {
        when(arrayAt('i32', entry).get().isZero(), () => {
          keys.advance();
          claim(entry, keys, key);
        });
      }
      arrayAt('i32', numbers).set(row, arrayAt('i32', entry).get());
    });
    return keys;
  },
});

/** Puts the entries from `from` up to `to`, which are those of a smaller table, into this one. */
export const moveEntries = routine({
  name: 'move entries',
  params: { ...TABLE, from: 'i32', to: 'i32' },
  variants: combinations(WIDTHS),
  write({ from, to, ...params }, width) {
    const table = new Table(params, width);
    forRange(from, to, table.entryBytes, (address, { next }) => {
      const old = arrayAt('i32', address);
      next(old.get().isZero());
      const key = table.keyOf((index) => old.get(index, 1));
      claim(table.search(key), old.get(), key);
    });
  },
});
