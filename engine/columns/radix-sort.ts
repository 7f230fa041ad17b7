/**
 * Writes word number `depth` of the key of each item in `items[from..to)` to the same places of `words`, or answers
 * false if keys have no such word. Words compare as unsigned, and the first is the most significant.
 */
export type WordReader = (depth: number, items: Int32Array, from: number, to: number, words: Int32Array) => boolean;

const INSERTION_LIMIT = 32;
const SIGN = 1 << 31;
const DIGIT_BITS = 11;
const counts = new Int32Array(1 << DIGIT_BITS);

/** Sorts items in place, stably, a word at a time. They are all tied before `firstDepth`. */
export function sortByWords(items: Int32Array, readWords: WordReader, firstDepth = 0): void {
  const own = { items, words: new Int32Array(items.length) };
  const spareLength = items.length > INSERTION_LIMIT ? items.length : 0;
  const spare = { items: new Int32Array(spareLength), words: new Int32Array(spareLength) };
  const pending = [0, items.length, firstDepth];
  while (pending.length > 0) {
    const depth = pending.pop() as number;
    const to = pending.pop() as number;
    const from = pending.pop() as number;
    if (!readWords(depth, items, from, to, own.words)) continue;
    if (to - from <= INSERTION_LIMIT) insertionSort(items, own.words, from, to);
    else digitSort(own, spare, from, to);
    pushTies(own.words, from, to, depth + 1, pending);
  }
}

function pushTies(words: Int32Array, from: number, to: number, depth: number, pending: number[]): void {
  for (let start = from, end = from + 1; start < to; start = end++) {
    while (end < to && words[end] === words[start]) end++;
    if (end - start > 1) pending.push(start, end, depth);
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

// Each long loop below has a function of its own. Code after it would undo V8's optimizing of the running loop.

/** Items with their words. */
interface Keyed {
  readonly items: Int32Array;
  readonly words: Int32Array;
}

/** Least significant digit first, over only the bits in which the words differ. */
function digitSort(own: Keyed, spare: Keyed, from: number, to: number): void {
  const differing = differingBits(own.words, from, to);
  if (differing === 0) return;
  const lowest = 31 - Math.clz32(differing & -differing);
  const bits = 32 - Math.clz32(differing) - lowest;
  const passes = Math.ceil(bits / Math.min(DIGIT_BITS, 32 - Math.clz32(to - from)));
  const digitBits = Math.ceil(bits / passes);
  const mask = (1 << digitBits) - 1;
  let [source, target] = [own, spare];
  for (let shift = lowest; shift < lowest + bits; shift += digitBits) {
    counts.fill(0, 0, mask + 1);
    countDigits(source.words, from, to, shift, mask);
    sumToStarts(from, mask);
    distribute(source, target, from, to, shift, mask);
    [source, target] = [target, source];
  }
  if (source !== own) copy(spare, own, from, to);
}

function differingBits(words: Int32Array, from: number, to: number): number {
  let differing = 0;
  for (let at = from + 1; at < to; at++) differing |= words[at] ^ words[from];
  return differing;
}

function countDigits(words: Int32Array, from: number, to: number, shift: number, mask: number): void {
  for (let at = from; at < to; at++) counts[(words[at] >>> shift) & mask]++;
}

function sumToStarts(from: number, mask: number): void {
  for (let digit = 0, start = from; digit <= mask; digit++) {
    const count = counts[digit];
    counts[digit] = start;
    start += count;
  }
}

function distribute(
  { items, words }: Keyed,
  target: Keyed,
  from: number,
  to: number,
  shift: number,
  mask: number,
): void {
  const { items: sortedItems, words: sortedWords } = target;
  for (let at = from; at < to; at++) {
    const word = words[at];
    const place = counts[(word >>> shift) & mask]++;
    sortedWords[place] = word;
    sortedItems[place] = items[at];
  }
}

function copy({ items, words }: Keyed, target: Keyed, from: number, to: number): void {
  for (let at = from; at < to; at++) {
    target.items[at] = items[at];
    target.words[at] = words[at];
  }
}
