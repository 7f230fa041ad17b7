import { Body, elementAddress, int32, load, store, type Wat } from './wat.ts';

// Linear probing, which is several times faster here than in TypeScript. A table has a power of two of entries. An
// entry is int32s: a key's number, or 0 if it is empty, and then the key's words. The top bits of a key's hash are its
// first entry, so entries keep their order when a table grows.

/**
 * Takes `rows` int32s at `numbers`, and gives each that is not 0 the number of its row's key. `arrays` lists the
 * address of each word's array, whose rows are `stride` bytes apart. The table has `2 ** bits` entries and `keys` keys,
 * and the count of keys afterwards is returned.
 */
export type Probe = (
  table: number,
  bits: number,
  keys: number,
  arrays: number,
  words: number,
  stride: number,
  numbers: number,
  rows: number,
) => number;

const PARAMS = ['table', 'bits', 'keys', 'arrays', 'words', 'stride', 'numbers', 'rows'] as const;
const [TABLE, BITS, KEYS, ARRAYS, WORDS, STRIDE, NUMBERS, ROWS] = PARAMS.map((name): Wat => ['local.get', `$${name}`]);

/** What happens to a key that the table lacks: `find` gives it 0, `add` the next number, and `move` keeps its own. */
export type ProbeKind = 'find' | 'add' | 'move';

/** Keys of up to this many words have loops of their own. */
const UNROLLED_WORDS = 3;
/** So many rows' entries are fetched before any is compared, which overlaps their cache misses. */
const BATCH_ROWS = 64;
/** A table of up to `2 ** CACHED_BITS` entries stays in the cache anyway. */
const CACHED_BITS = 14;

export function probeName(kind: ProbeKind, words: number): string {
  return `${kind} ${words > UNROLLED_WORDS ? 'many' : words}`;
}

export function probeFunctions(): Wat[] {
  const widths = Array.from({ length: UNROLLED_WORDS + 1 }, (_, n) => n + 1);
  return (['find', 'add', 'move'] as const).flatMap((kind) => widths.map((words) => probeFunction(kind, words)));
}

const add = (a: Wat, b: Wat): Wat => ['i32.add', a, b];
const multiply = (a: Wat, b: Wat): Wat => ['i32.mul', a, b];

/** Emits a loop in which `index` goes from `from` up to `to`, in steps. It runs at least once. */
function repeat(body: Body, from: Wat, to: Wat, step: number, turn: (index: Wat) => void): void {
  const index = body.define('i32', from);
  const statements = body.nested(() => {
    turn(index);
    body.assign(index, add(index, int32(step)));
  });
  body.emit(['loop', ...statements, ['br_if', 0, ['i32.lt_u', index, to]]]);
}

function probeFunction(kind: ProbeKind, words: number): Wat {
  const body = new Body();
  const unrolled = words <= UNROLLED_WORDS;
  const entryBytes = unrolled ? int32(4 * (words + 1)) : body.define('i32', multiply(add(WORDS, int32(1)), int32(4)));
  const end = body.define('i32', add(TABLE, ['i32.shl', entryBytes, BITS]));
  const arrayOf = (word: Wat): Wat => load('i32', elementAddress(ARRAYS, 'i32', word));
  const arrays = Array.from({ length: unrolled ? words : 0 }, (_, word) => body.define('i32', arrayOf(int32(word))));

  /** Visits each word of a row's key, with the word's place in an entry. */
  function eachWord(row: Wat, visit: (value: Wat, index: Wat) => void): void {
    const valueIn = (array: Wat): Wat => load('i32', add(array, multiply(row, STRIDE)));
    for (const [word, array] of arrays.entries()) visit(valueIn(array), int32(word + 1));
    if (!unrolled) repeat(body, int32(0), WORDS, 1, (word) => visit(valueIn(arrayOf(word)), add(word, int32(1))));
  }

  function firstEntryOf(row: Wat): Wat {
    const hash = body.define('i32', int32(0));
    eachWord(row, (value) => {
      body.assign(hash, multiply(['i32.xor', hash, value], int32(0x9e37_79b1 | 0)));
      body.assign(hash, multiply(['i32.xor', hash, ['i32.shr_u', hash, int32(16)]], int32(0x85eb_ca6b | 0)));
    });
    return body.define('i32', add(TABLE, multiply(['i32.shr_u', hash, ['i32.sub', int32(32), BITS]], entryBytes)));
  }

  function claim(row: Wat, entry: Wat, number: Wat, own: Wat): void {
    body.assign(KEYS, add(KEYS, int32(1)));
    body.assign(number, kind === 'move' ? own : KEYS);
    body.emit(store('i32', entry, number));
    eachWord(row, (value, index) => body.emit(store('i32', elementAddress(entry, 'i32', index), value)));
  }

  function search(row: Wat, result: Wat, own: Wat): void {
    const entry = firstEntryOf(row);
    const steps = body.nested(() => {
      const number = body.define('i32', load('i32', entry));
      const difference = body.define('i32', int32(0));
      eachWord(row, (value, index) => {
        body.assign(difference, [
          'i32.or',
          difference,
          ['i32.xor', value, load('i32', elementAddress(entry, 'i32', index))],
        ]);
      });
      const next = add(entry, entryBytes);
      const onwards = body.nested(() => body.assign(entry, ['select', TABLE, next, ['i32.eq', next, end]]));
      body.emit(['if', ['select', difference, int32(0), number], ['then', ...onwards, ['br', '$entries']]]);
      if (kind !== 'find')
        body.emit(['if', ['i32.eqz', number], ['then', ...body.nested(() => claim(row, entry, number, own))]]);
      body.emit(store('i32', result, number));
    });
    body.emit(['loop', '$entries', ...steps]);
  }

  // In a table that is being moved, a row's number lies right before its words.
  const resultOf = (row: Wat): Wat =>
    kind === 'move' ? add(NUMBERS, multiply(row, STRIDE)) : elementAddress(NUMBERS, 'i32', row);
  const fetched = body.define('i32', int32(0));
  repeat(body, int32(0), ROWS, BATCH_ROWS, (first) => {
    const last = add(first, int32(BATCH_ROWS));
    const to = body.define('i32', ['select', last, ROWS, ['i32.lt_u', last, ROWS]]);
    const fetch = (row: Wat): void => body.assign(fetched, ['i32.or', fetched, load('i32', firstEntryOf(row))]);
    if (kind !== 'move') {
      body.emit([
        'if',
        ['i32.gt_u', BITS, int32(CACHED_BITS)],
        ['then', ...body.nested(() => repeat(body, first, to, 1, fetch))],
      ]);
    }
    repeat(body, first, to, 1, (row) => {
      const result = body.define('i32', resultOf(row));
      const own = body.define('i32', load('i32', result));
      body.emit(['if', own, ['then', ...body.nested(() => search(row, result, own))]]);
    });
  });

  // No number is negative. Using what was fetched keeps the compiler from dropping those loads.
  const keys = add(KEYS, ['i32.shr_u', fetched, int32(31)]);
  const signature = [...PARAMS.map((name) => ['param', `$${name}`, 'i32']), ['result', 'i32']];
  return ['func', ['export', `"${probeName(kind, words)}"`], ...signature, ...body.locals, ...body.statements, keys];
}
