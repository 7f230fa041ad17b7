import type { Arena } from '../../columns/arena.ts';
import { forRange, loop, returnWith, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { type Amount, type Scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { splat, type Vector } from '../../kernels/vector.ts';
import { ASCII } from './ascii.ts';
import type { Cut } from './cells.ts';

// Parts of the routines that scan text in the arena. They read up to 64 bytes past its end, and ignore them.

const { LINE_FEED, RETURN } = ASCII;

export const STRIDE_BYTES = 64;

/** Gives a bit for each of the 64 bytes at an address, set where it is one of these. */
export function matcher(...wanted: Amount[]): (address: Scalar) => Scalar {
  const splats = wanted.map((byte) => splat('i8', byte));
  const matches = (bytes: Vector): Vector =>
    splats.map((byte) => bytes.apply('eq', byte)).reduce((a, b) => a.bitwise('or', b));
  return (address) =>
    [0, 16, 32, 48]
      .map((at) => matches(arrayAt('u8', address).getVector(at)).bitmask().to('i64', 'unsigned').shiftLeft(at))
      .reduce((a, b) => a.or(b));
}

/** Takes the lowest bit from a mask that has one, and gives its place. */
export function takeLowest(mask: Variable): Scalar {
  const place = mask.apply('ctz').to('i32');
  mask.set(mask.and(mask.minus(1)));
  return place;
}

/** Gives a function for the place of each next mark from `start`. It calls `end`, which must jump, at `limit`. */
export function marksOf(
  text: Scalar,
  start: Amount,
  limit: Scalar,
  marks: readonly Amount[],
  end: (condition: Scalar) => void,
): () => Scalar {
  const match = matcher(...marks);
  const [stride, mask] = [variable(start), variable(0n)];
  stride.advance(-STRIDE_BYTES);
  return () => {
    when(mask.isZero(), () =>
      loop(({ leave }) => {
        stride.advance(STRIDE_BYTES);
        end(stride.atLeast(limit));
        mask.set(match(text.plus(stride)));
        leave(mask.differs(0));
      }),
    );
    const place = stride.plus(takeLowest(mask));
    end(place.atLeast(limit));
    return place;
  };
}

/** As `endsLine`, for a byte that is not the last. */
export function isLineEnd(text: Scalar, at: Scalar): Scalar {
  const bytes = arrayAt('u8', text);
  const byte = bytes.get(at);
  return byte.equals(LINE_FEED).or(byte.equals(RETURN).and(bytes.get(at, 1).differs(LINE_FEED)));
}

/** Ends a routine that cuts a piece: it leaves the counts at `counts`, and gives the piece's length. */
export function returnCut(counts: Scalar, end: Scalar, lines: Scalar, rowEnds: Scalar): void {
  arrayAt('i32', counts).set(0, lines);
  arrayAt('i32', counts).set(1, rowEnds);
  returnWith(end);
}

/** What such a routine found. A length of 0 means no full piece. */
export function cutOf(end: number, [lines, rowEnds]: Int32Array): Cut | undefined {
  return end > 0 ? { end, lines, rowEnds } : undefined;
}

/** The place of the first byte that is not ASCII, or -1. The bytes are in the arena. */
export function firstBeyondAscii(arena: Arena, bytes: Uint8Array): number {
  let at = passAscii(arena)({ text: bytes.byteOffset, length: bytes.length });
  while (at < bytes.length && bytes[at] < 0x80) at++;
  return at < bytes.length ? at : -1;
}

const passAscii = routine({
  name: 'passAscii',
  params: { text: 'i32', length: 'i32' },
  result: 'i32',
  write({ text, length }) {
    forRange(0, length, STRIDE_BYTES, (at) => {
      const vectors = [0, 16, 32, 48].map((ahead) => arrayAt('u8', text).getVector(at, ahead));
      const all = vectors.reduce((a, b) => a.bitwise('or', b));
      when(all.shift('shr_s', 7).anyTrue(), () => returnWith(at));
    });
    return length;
  },
});

const EACH_BYTE = 0x0101_0101_0101_0101n;

/** The eight bytes at an address as digits, and the top bit set in the first byte that is none. Later bits mean nothing. */
export function digitsAt(address: Scalar): { digits: Scalar; others: Scalar } {
  const digits = arrayAt('i64', address)
    .get()
    .xor(BigInt(ASCII.ZERO) * EACH_BYTE);
  const others = digits
    .plus((0x80n - 10n) * EACH_BYTE)
    .or(digits)
    .and(0x80n * EACH_BYTE);
  return { digits, others };
}
