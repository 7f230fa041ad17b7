import type { Arena } from '../../../columns/arena.ts';
import type { Scope } from '../../../columns/scope.ts';
import { block, forRange, returnWith } from '../../../kernels/control.ts';
import { arrayAt } from '../../../kernels/memory.ts';
import { routine } from '../../../kernels/routine.ts';
import { type Scalar, scalar } from '../../../kernels/scalar.ts';
import { times } from '../../../kernels/wat.ts';
import { damaged } from '../../input/faults.ts';
import { BackwardBits, bitLengthOf, bitsAt, Fields, OVERRUN } from './bits.ts';
import { type Alphabet, fillStates, readCounts } from './states.ts';

const MAX_BLOCK_BYTES = 131_072;

/** How a block's literals are stored. The fourth kind uses the Huffman code of an earlier block. */
const [RAW, REPEATED, CODED] = [0, 1, 2];
const MAX_CODE_BITS = 11;
const CODES_PER_REFILL = 5;
const WEIGHTS: Alphabet = { least: 0, extraBits: times(MAX_CODE_BITS + 1, () => 0), mostBits: 6 };
/** From here, a header counts weights of four bits each. */
const PLAIN_WEIGHTS = 128;

/** The bytes that one frame's blocks insert between their matches. */
export class Literals {
  readonly #arena: Arena;
  readonly #room: Uint8Array;
  /** For any `#codeBits` bits, the length of the code that they start with, and above it its byte. */
  readonly #table: Uint16Array;
  /** Each stream's address and length in bits. */
  readonly #streams: Int32Array;
  #codeBits = 0;

  constructor(mostBytes: number, scope: Scope) {
    this.#arena = scope.arena;
    this.#room = scope.array(Uint8Array, Math.min(mostBytes, MAX_BLOCK_BYTES));
    this.#table = scope.array(Uint16Array, 2 ** MAX_CODE_BITS);
    this.#streams = scope.array(Int32Array, 8);
  }

  /** They are in the arena, and last until the next call. */
  read(fields: Fields): Uint8Array {
    const kind = fields.take(2);
    if (kind === RAW || kind === REPEATED) {
      const length = fields.take(fields.take(1) ? 12 + 8 * fields.take(1) : 5);
      return kind === RAW ? fields.takeBytes(length) : this.#roomFor(length).fill(fields.take(8));
    }
    const format = fields.take(2);
    const sizeBits = [10, 10, 14, 18][format];
    const literals = this.#roomFor(fields.take(sizeBits));
    const coded = new Fields(fields.takeBytes(fields.take(sizeBits)));
    if (kind === CODED) this.#fillTable(readWeights(coded));
    if (this.#codeBits === 0) throw damaged('a ZSTD block lacks its Huffman code');

    const sizes = times(format === 0 ? 0 : 3, () => coded.take(16));
    const streams = [...sizes.map((size) => coded.takeBytes(size)), coded.takeBytes()];
    this.#streams.set(streams.flatMap((stream) => [stream.byteOffset, bitLengthOf(stream)]));
    const isSound = decodeStreams(
      this.#arena,
      format === 0 ? 1 : 4,
    )({
      streams: this.#streams.byteOffset,
      table: this.#table.byteOffset,
      codeBits: this.#codeBits,
      target: literals.byteOffset,
      count: literals.length,
    });
    if (!isSound) throw damaged(OVERRUN);
    return literals;
  }

  #roomFor(length: number): Uint8Array {
    if (length > this.#room.length) throw damaged(OVERRUN);
    return this.#room.subarray(0, length);
  }

  /** A byte of weight w takes 2 to the w - 1 entries, the lightest first. The last byte takes those that are left. */
  #fillTable(weights: number[]): void {
    const entriesOf = (weight: number): number => (1 << weight) >> 1;
    const taken = weights.reduce((sum, weight) => sum + entriesOf(weight), 0);
    const bits = 32 - Math.clz32(taken);
    const left = 2 ** bits - taken;
    if (taken === 0 || bits > MAX_CODE_BITS || left & (left - 1) || weights.push(32 - Math.clz32(left)) > 256) {
      throw damaged('a ZSTD Huffman code does not add up');
    }
    const table = this.#table;
    for (let weight = 1, at = 0; weight <= bits; weight++) {
      for (let byte = 0; byte < weights.length; byte++) {
        if (weights[byte] !== weight) continue;
        for (const end = at + entriesOf(weight); at < end; at++) table[at] = (byte << 8) | (bits + 1 - weight);
      }
    }
    this.#codeBits = bits;
  }
}

const WEIGHT_STATES = new Int32Array(2 << WEIGHTS.mostBits);

function readWeights(fields: Fields): number[] {
  const header = fields.take(8);
  if (header >= PLAIN_WEIGHTS) {
    const pairs = fields.takeBytes((header - PLAIN_WEIGHTS + 2) >> 1);
    return times(header - PLAIN_WEIGHTS + 1, (n) => (pairs[n >> 1] >> (n & 1 ? 0 : 4)) & 15);
  }
  const coded = new Fields(fields.takeBytes(header));
  const firstBits = fillStates(WEIGHT_STATES, readCounts(coded, WEIGHTS), WEIGHTS);
  const stream = coded.takeBytes();
  let left = bitLengthOf(stream);
  const take = (count: number): number => {
    left -= count;
    return bitsAt(stream, left, count);
  };
  // Two states take turns, until one reads past the start. The other then gives the last weight.
  const weights: number[] = [];
  let [state, other] = [take(firstBits), take(firstBits)];
  do {
    weights.push(WEIGHT_STATES[2 * state]);
    const step = WEIGHT_STATES[2 * state + 1];
    [state, other] = [other, (step >>> 16) + take((step >> 8) & 0xff)];
  } while (left >= 0 && weights.length < 256);
  return [...weights, WEIGHT_STATES[2 * state]];
}

/** Each stream gives an equal share of the bytes, and the last what is left. They take turns, so that their loads overlap. */
const decodeStreams = routine({
  name: 'decodeZstdLiterals',
  params: { streams: 'i32', table: 'i32', codeBits: 'i32', target: 'i32', count: 'i32' },
  result: 'i32',
  variants: [[1], [4]],
  write({ streams, table, codeBits, target, count }, streamCount) {
    const share = count.plus(streamCount - 1).over(streamCount, 'unsigned');
    const lastShare = count.minus(share.times(streamCount - 1));
    const unwanted = scalar('i32', 64).minus(codeBits).to('i64');
    const lanes = times(streamCount, (n) => ({
      bits: new BackwardBits(arrayAt('i32', streams).get(2 * n), arrayAt('i32', streams).get(2 * n + 1)),
      start: target.plus(share.times(n)),
    }));
    block((fail) => {
      const decode = (some: typeof lanes, at: Scalar, codes: number): void => {
        for (const { bits } of some) {
          fail(bits.isOverrun);
          bits.refill();
        }
        for (let ahead = 0; ahead < codes; ahead++) {
          for (const { bits, start } of some) {
            const entry = arrayAt('u16', table).get(bits.peek(unwanted));
            arrayAt('u8', start).set(at, entry.shiftRight(8), ahead);
            bits.skip(entry.and(0xff));
          }
        }
      };
      fail(lastShare.below(0));
      const together = lastShare.minus(lastShare.remainder(CODES_PER_REFILL, 'unsigned'));
      forRange(0, together, CODES_PER_REFILL, (at) => decode(lanes, at, CODES_PER_REFILL));
      for (const lane of lanes) {
        forRange(together, lane === lanes.at(-1) ? lastShare : share, 1, (at) => decode([lane], at, 1));
        fail(lane.bits.left);
      }
      returnWith(scalar('i32', 1));
    });
    return scalar('i32', 0);
  },
});
