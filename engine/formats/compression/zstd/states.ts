import { damaged } from '../../input/faults.ts';
import type { Fields } from './bits.ts';

// Finite state entropy: each state names a code, and how many bits to read for the next state.

/** What the codes stand for: `least` plus the least values of those before, plus so many further bits. */
export interface Alphabet {
  readonly least: number;
  readonly extraBits: readonly number[];
  /** A table has at most 2 to this many states. */
  readonly mostBits: number;
}

/** Where a state's parts lie in its eight bytes. */
export const STATE = { BYTES: 8, VALUE: 0, EXTRA_BITS: 4, NEXT_BITS: 5, NEXT: 6 };

/** The count of a code that is too rare for a whole state. It gets one of the last. */
export const RARE = -1;

/** Reads each code's count of states. */
export function readCounts(fields: Fields, { extraBits, mostBits }: Alphabet): number[] {
  const bits = 5 + fields.take(4);
  const counts: number[] = [];
  let left = 1 << bits;
  while (left > 0 && counts.length < extraBits.length) {
    // Of the values that are possible, the small ones are written a bit shorter.
    const width = 31 - Math.clz32(left + 1);
    const short = (2 << width) - (left + 2);
    const low = fields.take(width);
    const count = (low >= short && fields.take(1) ? low + (1 << width) - short : low) - 1;
    counts.push(count);
    left -= Math.abs(count);
    for (let zeros = count === 0 ? 3 : 0; zeros === 3 && counts.length <= extraBits.length; ) {
      zeros = fields.take(2);
      for (let n = 0; n < zeros; n++) counts.push(0);
    }
  }
  if (left !== 0 || bits > mostBits) throw damaged('a ZSTD table does not add up');
  fields.takeBytes(0);
  return counts;
}

const CODES = new Uint8Array(512);

/** The counts add up to a power of two. Gives its exponent: the bits of a first state. */
export function fillStates(table: Int32Array, counts: readonly number[], { least, extraBits }: Alphabet): number {
  const size = counts.reduce((sum, count) => sum + Math.abs(count), 0);
  let common = size;
  for (const [code, count] of counts.entries()) if (count === RARE) CODES[--common] = code;
  const step = (size >> 1) + (size >> 3) + 3;
  let place = 0;
  for (const [code, count] of counts.entries()) {
    for (let n = 0; n < count; n++) {
      CODES[place] = code;
      do place = (place + step) & (size - 1);
      while (place >= common);
    }
  }

  const values = [least];
  for (const bits of extraBits) values.push(values[values.length - 1] + (1 << bits));
  const ranks = counts.map(Math.abs);
  for (let state = 0; state < size; state++) {
    const code = CODES[state];
    const rank = ranks[code]++;
    const nextBits = Math.clz32(rank) - Math.clz32(size);
    table[2 * state] = values[code];
    table[2 * state + 1] = extraBits[code] | (nextBits << 8) | (((rank << nextBits) - size) << 16);
  }
  return 31 - Math.clz32(size);
}
