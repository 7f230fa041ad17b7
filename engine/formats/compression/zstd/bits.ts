import { arrayAt } from '../../../kernels/memory.ts';
import { type Scalar, scalar, type Variable, variable } from '../../../kernels/scalar.ts';
import { damaged } from '../../input/faults.ts';

export const OVERRUN = 'a ZSTD block points outside its data';

/** At most 24 bits. Those outside the bytes are 0. A position may pass 2^31, so it is not shifted. */
export function bitsAt(bytes: Uint8Array, position: number, count: number): number {
  const at = Math.floor(position / 8);
  const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  return (word >>> (position & 7)) & ((1 << count) - 1);
}

/** Reads headers, whose fields start at the lowest bit of the first byte. */
export class Fields {
  readonly #bytes: Uint8Array;
  #position = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  /** It does not count a byte that was begun. */
  get bytesLeft(): number {
    return this.#bytes.length - Math.ceil(this.#position / 8);
  }

  take(bits: number): number {
    const field = bitsAt(this.#bytes, this.#position, bits);
    this.#position += bits;
    if (this.bytesLeft < 0) throw damaged(OVERRUN);
    return field;
  }

  /** Passes over the rest of a byte that was begun. */
  takeBytes(count = this.bytesLeft): Uint8Array {
    if (count > this.bytesLeft) throw damaged(OVERRUN);
    const start = this.#bytes.length - this.bytesLeft;
    this.#position = 8 * (start + count);
    return this.#bytes.subarray(start, start + count);
  }
}

/** Coded data is read backwards, from just below the highest bit that is set. */
export function bitLengthOf(stream: Uint8Array): number {
  const last = stream.at(-1);
  if (!last) throw damaged('a ZSTD stream lacks its end mark');
  return 8 * stream.length + 23 - Math.clz32(last);
}

/** Such a stream in a routine. Reading past its start gives whatever lies there, so check `isOverrun` on every turn. */
export class BackwardBits {
  readonly left: Variable;
  readonly #base: Scalar;
  readonly #window = variable(0n);

  constructor(address: Scalar, bitLength: Scalar) {
    this.#base = address.minus(7);
    this.left = variable(bitLength);
  }

  get isOverrun(): Scalar {
    return this.left.below(0);
  }

  /** Makes the next 56 bits ready. */
  refill(): void {
    const word = arrayAt('i64', this.#base.plus(this.left.shiftRight(3, 'signed'))).get();
    this.#window.set(word.shiftLeft(scalar('i32', 8).minus(this.left.and(7))));
  }

  /** The next `64 - unwanted` bits, which must be some. */
  peek(unwanted: Scalar): Scalar {
    return this.#window.shiftRight(unwanted).to('i32');
  }

  skip(count: Scalar): void {
    this.#window.set(this.#window.shiftLeft(count));
    this.left.set(this.left.minus(count));
  }

  /** Two shifts, since one by 64 would be none. */
  take(count: Scalar): Scalar {
    const bits = this.#window.shiftRight(1).shiftRight(count.xor(63)).to('i32');
    this.skip(count);
    return bits;
  }
}
