import { forEach, forRange, loop, when } from './control.ts';
import { type ArenaArray, arrayAt } from './memory.ts';
import { combinations, routine } from './routine.ts';
import { choose, type Scalar, scalar, variable } from './scalar.ts';
import { splat, type Vector, vectorVariable } from './vector.ts';
import { times } from './wat.ts';

// Linear probing. A table has `2 ** bits` entries. An entry is int32s: a key's number, or 0 if it is empty, and then
// the key's words. The top bits of a key's hash are its first entry, so entries keep their order when a table grows.

/** Keys of up to this many words have loops of their own. */
const UNROLLED_WORDS = 5;
const WIDTHS = [...times(UNROLLED_WORDS, (n) => n + 1), 'many' as const];
type Width = (typeof WIDTHS)[number];

export function widthOf(words: number): Width {
  return words > UNROLLED_WORDS ? 'many' : words;
}

/** The factor is `HASH_FACTOR`. V8 would build a constant again at each use. */
const TABLE = { table: 'i32', bits: 'i32', words: 'i32', factor: 'i32' } as const;
/**
 * `arrays` lists the address of each word's array. `numbers` has an int32 for each row, and `pending` room for as many.
 */
const ROWS = { ...TABLE, arrays: 'i32', numbers: 'i32', pending: 'i32' } as const;

/** Visits each word of a key, with its index. */
type Key = (visit: (word: Scalar, index: Scalar | number) => void) => void;

export const HASH_FACTOR = 0x9e37_79b1;
const HASH_SHIFT = 15;
/** The number of a row that is still to be looked up. */
const PENDING = -1;

/** A table, in a routine that is being written. */
class Table {
  readonly entryBytes: Scalar;
  readonly #start: Scalar;
  readonly end: Scalar;
  readonly #shift: Scalar;
  readonly #factor: Scalar;
  readonly #words: Scalar;
  readonly #width: Width;

  constructor({ table, bits, words, factor }: Record<keyof typeof TABLE, Scalar>, width: Width) {
    this.#words = width === 'many' ? words : scalar('i32', width);
    this.#width = width;
    this.entryBytes = this.#words.plus(1).times(4);
    this.#start = table;
    this.end = table.plus(this.entryBytes.shiftLeft(bits));
    this.#shift = scalar('i32', 32).minus(bits);
    this.#factor = factor;
  }

  eachWord(visit: (index: Scalar | number) => void): void {
    if (this.#width === 'many') forEach(this.#words, visit);
    else times(this.#width, visit);
  }

  keyOf(wordAt: (index: Scalar | number) => Scalar): Key {
    const wordOf = this.#readOnce(wordAt);
    return (visit) => this.eachWord((index) => visit(wordOf(index), index));
  }

  /** The array of each word, from a list of their addresses. */
  arraysIn(list: Scalar): (index: Scalar | number) => ArenaArray {
    return this.#readOnce((index) => arrayAt('i32', arrayAt('i32', list).get(index)));
  }

  /** Reads each word's item now, unless the words are many. */
  #readOnce<Item>(read: (index: Scalar | number) => Item): (index: Scalar | number) => Item {
    const known = times(this.#width === 'many' ? 0 : this.#width, read);
    return (index) => (typeof index === 'number' ? known[index] : read(index));
  }

  /** The first entries of four keys. It hashes as `search` does. */
  firstEntries(): (words: readonly Vector[], wanted: Vector) => Vector {
    const [factor, start, entryBytes] = [this.#factor, this.#start, this.entryBytes].map((value) =>
      splat('i32', value),
    );
    return (words, wanted) => {
      const mixed = words.reduce((hash: Vector | undefined, word) => {
        const product = (hash?.bitwise('xor', word) ?? word).apply('mul', factor);
        return product.bitwise('xor', product.shift('shr_u', HASH_SHIFT));
      }, undefined) as Vector;
      const index = mixed.apply('mul', factor).shift('shr_u', this.#shift).bitwise('and', wanted);
      return index.apply('mul', entryBytes).apply('add', start);
    };
  }

  /** The key's entry, or the empty one where it belongs. */
  search(key: Key): Scalar {
    const hash = variable(0);
    key((word) => {
      const product = hash.xor(word).times(this.#factor);
      hash.set(product.xor(product.shiftRight(HASH_SHIFT)));
    });
    const entry = variable(this.#start.plus(hash.times(this.#factor).shiftRight(this.#shift).times(this.entryBytes)));
    loop(({ leave }) => {
      const own = arrayAt('i32', entry);
      const difference = variable(0);
      key((word, index) => difference.set(difference.or(word.xor(own.get(index, 1)))));
      leave(difference.isZero().or(own.get().isZero()));
      const next = entry.plus(this.entryBytes);
      entry.set(choose(next.equals(this.end), this.#start, next));
    });
    return entry;
  }
}

function claim(entry: Scalar, number: Scalar, key: Key): void {
  arrayAt('i32', entry).set(0, number);
  key((word, index) => arrayAt('i32', entry).set(index, word, 1));
}

/** Two rounds of interleaving, each shuffle of which is one instruction. */
function transposed(rows: readonly Vector[]): Vector[] {
  const zipped = (a: Vector, b: Vector): Vector[] => [a.shuffle([0, 4, 1, 5], b), a.shuffle([2, 6, 3, 7], b)];
  const round = ([a, b, c, d]: readonly Vector[]): Vector[] => [...zipped(a, c), ...zipped(b, d)];
  return round(round(rows));
}

/**
 * Looks at only the first entry of each wanted row, four at a time and without branches, and counts those rows. It
 * leaves pending the ones that meet another key, or an empty entry if it `adds`.
 */
export const probeFirst = routine({
  name: 'probe first entries',
  params: { ...ROWS, from: 'i32', to: 'i32' },
  result: 'i32',
  variants: combinations(WIDTHS, [false, true]),
  write({ arrays, numbers: address, pending, from, to, ...params }, width, adds) {
    const numbers = arrayAt('i32', address);
    const counts = vectorVariable(splat('i32', 0));
    const end = width === 'many' ? from : to.minus(to.minus(from).and(3));
    if (width !== 'many') {
      const entriesOf = new Table(params, width).firstEntries();
      const columns = times(width, (word) => arrayAt('i32', arrayAt('i32', arrays).get(word)));
      const firstEntries = arrayAt('i32', pending.minus(from.times(4)));
      const eachFour = (visit: (row: Scalar, words: Vector[], wanted: Vector) => void): void =>
        forRange(from, end, 4, (row) =>
          visit(
            row,
            columns.map((column) => column.getVector(row)),
            numbers.getVector(row).apply('ne', 0),
          ),
        );
      // Two short loops keep more rows in flight than one long one.
      eachFour((row, words, wanted) => firstEntries.setVector(row, entriesOf(words, wanted)));
      eachFour((row, words, wanted) => {
        const entries = firstEntries.getVector(row);
        const found = times(4, (lane) => arrayAt('i32', entries.at(lane)));
        const [number, ...own] = times(Math.ceil((width + 1) / 4), (part) =>
          transposed(found.map((entry) => entry.getVector(4 * part))),
        ).flat();
        const differs = words.map((word, n) => word.apply('ne', own[n])).reduce((a, b) => a.bitwise('or', b));
        const isEmpty = number.apply('eq', 0);
        const isPending = adds ? differs.bitwise('or', isEmpty) : differs.bitwise('andnot', isEmpty);
        numbers.setVector(row, number.bitwise('or', isPending).bitwise('and', wanted));
        counts.set(counts.apply('sub', wanted));
      });
    }
    const count = variable(counts.reduce((a, b) => a.plus(b)));
    forRange(end, to, 1, (row) => {
      const wanted = numbers.get(row).differs(0);
      numbers.set(row, wanted.times(PENDING));
      count.advance(wanted);
    });
    return count;
  },
});

/** Lists the pending rows, and counts them. It reads whole vectors, and may write as many more. */
export const listPending = routine({
  name: 'list pending keys',
  params: { numbers: 'i32', from: 'i32', to: 'i32', pending: 'i32' },
  result: 'i32',
  write({ numbers, from, to, pending }) {
    const [rows, count] = [arrayAt('i32', pending), variable(0)];
    forRange(from, to, 8, (first, { next }) => {
      const signs = arrayAt('i32', numbers)
        .getVector(first)
        .convert('i16', 'narrow', arrayAt('i32', numbers).getVector(first, 4));
      const flags = signs.convert('i8', 'narrow', signs).as('i64').at(0).and(0x8080_8080_8080_8080n);
      next(flags.isZero());
      for (let n = 0; n < 8; n++) {
        rows.set(count, first.plus(n));
        count.advance(
          flags
            .shiftRight(8 * n + 7)
            .to('i32')
            .and(1),
        );
      }
    });
    loop(({ leave }) => {
      leave(count.isZero());
      leave(rows.get(count.minus(1)).below(to));
      count.advance(-1);
    });
    return count;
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
    const arrayOf = table.arraysIn(arrays);
    forEach(count, (at) => {
      const row = arrayAt('i32', pending).get(at);
      const key = table.keyOf((index) => arrayOf(index).get(row));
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

/** Writes each key's words to the arrays, at its number. Place 0 gets anything. */
export const listKeys = routine({
  name: 'list keys',
  params: { ...TABLE, arrays: 'i32' },
  variants: combinations(WIDTHS),
  write({ arrays, ...params }, width) {
    const table = new Table(params, width);
    const arrayOf = table.arraysIn(arrays);
    forRange(params.table, table.end, table.entryBytes, (address) => {
      const entry = arrayAt('i32', address);
      const number = entry.get();
      table.eachWord((index) => arrayOf(index).set(number, entry.get(index, 1)));
    });
  },
});
