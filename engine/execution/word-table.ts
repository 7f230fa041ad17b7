import type { Scope } from '../columns/scope.ts';

const FIRST_CAPACITY = 1024;

/** Numbers distinct keys from 1, in the order in which they come. A key is one int32 from each of some arrays. */
export class WordTable {
  count = 0;
  readonly #scope: Scope;
  /** Each entry is a key's number, or 0 if it is empty, and then the key. At most half are filled. */
  #entries: Int32Array;
  readonly #width: number;

  constructor(words: number, scope: Scope) {
    this.#scope = scope;
    this.#width = 1 + words;
    this.#entries = scope.array(Int32Array, FIRST_CAPACITY * this.#width).fill(0);
  }

  /** Writes the number of each row's key to `numbers`, or 0 where `wanted` is 0. */
  add(words: readonly Int32Array[], wanted: Int8Array | Int32Array, rows: number, numbers: Int32Array): void {
    this.#reserve(this.count + rows);
    hashRows(words, rows, numbers);
    const entries = this.#entries;
    const width = this.#width;
    const shift = Math.clz32(entries.length / width) + 1;
    for (let row = 0; row < rows; row++) {
      if (wanted[row] === 0) {
        numbers[row] = 0;
        continue;
      }
      const at = findEntry(entries, width, (numbers[row] >>> shift) * width, words, row);
      if (entries[at] === 0) {
        entries[at] = ++this.count;
        for (let word = 1; word < width; word++) entries[at + word] = words[word - 1][row];
      }
      numbers[row] = entries[at];
    }
  }

  /** The table as other threads read it, with `findKeys`. It lasts until the next `add`. */
  get entries(): Int32Array {
    return this.#entries;
  }

  #reserve(keys: number): void {
    const old = this.#entries;
    const width = this.#width;
    if (keys * 2 * width <= old.length) return;
    const capacity = 2 ** Math.ceil(Math.log2(keys * 2));
    const entries = this.#scope.array(Int32Array, capacity * width).fill(0);
    const shift = Math.clz32(capacity) + 1;
    for (let from = 0; from < old.length; from += width) {
      if (old[from] === 0) continue;
      let hash = 0;
      for (let word = 1; word < width; word++) hash = mix(hash, old[from + word]);
      let at = (hash >>> shift) * width;
      while (entries[at] !== 0) at = at + width === entries.length ? 0 : at + width;
      for (let word = 0; word < width; word++) entries[at + word] = old[from + word];
    }
    this.#scope.free(old.byteOffset);
    this.#entries = entries;
  }
}

/** Replaces each of `numbers` that is not 0 by the number of the row's key, or by 0 if the table lacks it. */
export function findKeys(entries: Int32Array, words: readonly Int32Array[], numbers: Int32Array): void {
  const width = 1 + words.length;
  const shift = Math.clz32(entries.length / width) + 1;
  const hashes = new Int32Array(numbers.length);
  hashRows(words, numbers.length, hashes);
  for (let row = 0; row < numbers.length; row++) {
    if (numbers[row] !== 0)
      numbers[row] = entries[findEntry(entries, width, (hashes[row] >>> shift) * width, words, row)];
  }
}

/** The top bits of the result depend on all of both arguments. */
function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e37_79b1);
  return Math.imul(product ^ (product >>> 16), 0x85eb_ca6b);
}

/** Hashing a whole block first lets the processor overlap the cache misses of the probes that follow. */
function hashRows(words: readonly Int32Array[], rows: number, hashes: Int32Array): void {
  for (const [n, array] of words.entries()) {
    for (let row = 0; row < rows; row++) hashes[row] = mix(n === 0 ? 0 : hashes[row], array[row]);
  }
}

/** The entry with a row's key, or the empty one where it belongs. */
function findEntry(
  entries: Int32Array,
  width: number,
  start: number,
  words: readonly Int32Array[],
  row: number,
): number {
  for (let at = start; ; at = at + width === entries.length ? 0 : at + width) {
    if (entries[at] === 0) return at;
    let word = 1;
    while (word < width && entries[at + word] === words[word - 1][row]) word++;
    if (word === width) return at;
  }
}
