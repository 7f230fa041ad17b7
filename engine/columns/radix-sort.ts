/**
 * Writes word number `depth` of the key of each item in `items[from..to)` to the same places of `words`, or answers
 * false if keys have no such word. Words compare as unsigned, and the first is the most significant.
 */
export type WordReader = (depth: number, items: Int32Array, from: number, to: number, words: Int32Array) => boolean;

const INSERTION_LIMIT = 32;
const SIGN = 1 << 31;
const counts = new Int32Array(1 << 11);

/** Sorts items in place, stably, a word at a time. Only items that are still tied have their next word read. */
export function sortByWords(items: Int32Array, readWords: WordReader): void {
  const words = new Int32Array(items.length);
  const spareItems = new Int32Array(items.length > INSERTION_LIMIT ? items.length : 0);
  const spareWords = new Int32Array(spareItems.length);
  const pending = [0, items.length, 0];
  while (pending.length > 0) {
    const depth = pending.pop() as number;
    const to = pending.pop() as number;
    const from = pending.pop() as number;
    if (!readWords(depth, items, from, to, words)) continue;
    if (to - from <= INSERTION_LIMIT) insertionSort(items, words, from, to);
    else digitSort(items, words, spareItems, spareWords, from, to);
    for (let start = from, end = from + 1; start < to; start = end++) {
      while (end < to && words[end] === words[start]) end++;
      if (end - start > 1) pending.push(start, end, depth + 1);
    }
  }
}

function insertionSort(items: Int32Array, words: Int32Array, from: number, to: number): void {
  for (let next = from + 1; next < to; next++) {
    const word = words[next];
    const item = items[next];
    let place = next;
    for (; place > from && (words[place - 1] ^ SIGN) > (word ^ SIGN); place--) {
      words[place] = words[place - 1];
      items[place] = items[place - 1];
    }
    words[place] = word;
    items[place] = item;
  }
}

/** Least significant digit first, over only the bits in which the words differ. */
function digitSort(
  items: Int32Array,
  words: Int32Array,
  spareItems: Int32Array,
  spareWords: Int32Array,
  from: number,
  to: number,
): void {
  let differing = 0;
  for (let at = from + 1; at < to; at++) differing |= words[at] ^ words[from];
  if (differing === 0) return;
  const lowest = 31 - Math.clz32(differing & -differing);
  const bits = 32 - Math.clz32(differing) - lowest;
  const passes = Math.ceil(bits / Math.min(11, 32 - Math.clz32(to - from)));
  const digitBits = Math.ceil(bits / passes);
  for (let pass = 0; pass < passes; pass++) {
    const shift = lowest + pass * digitBits;
    if (pass % 2 === 0) distribute(items, words, spareItems, spareWords, from, to, shift, digitBits);
    else distribute(spareItems, spareWords, items, words, from, to, shift, digitBits);
  }
  if (passes % 2 === 0) return;
  for (let at = from; at < to; at++) {
    items[at] = spareItems[at];
    words[at] = spareWords[at];
  }
}

function distribute(
  items: Int32Array,
  words: Int32Array,
  sortedItems: Int32Array,
  sortedWords: Int32Array,
  from: number,
  to: number,
  shift: number,
  bits: number,
): void {
  const mask = shift < 32 ? (1 << bits) - 1 : 0;
  counts.fill(0, 0, mask + 1);
  for (let at = from; at < to; at++) counts[(words[at] >>> shift) & mask]++;
  for (let digit = 0, start = from; digit <= mask; digit++) {
    const count = counts[digit];
    counts[digit] = start;
    start += count;
  }
  for (let at = from; at < to; at++) {
    const word = words[at];
    const place = counts[(word >>> shift) & mask]++;
    sortedWords[place] = word;
    sortedItems[place] = items[at];
  }
}
