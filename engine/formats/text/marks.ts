import type { Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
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

/** Ends a routine that cuts: the piece has `end` bytes, and so many lines and rows end in it. */
type EndCut = (end: Scalar, lines: Scalar, rowEnds: Scalar) => void;

/** Defines a search for the first end of a row that makes a full piece. `scan` returns if there is none. */
export function cutRoutine(
  name: string,
  scan: (text: { text: Scalar; length: Scalar; separator: Scalar }, endCut: EndCut) => void,
): (bytes: Uint8Array, scratch: Scope, separator?: number) => Cut | undefined {
  const cut = routine({
    name,
    params: { text: 'i32', length: 'i32', separator: 'i32', found: 'i32' },
    write({ found, ...text }) {
      scan(text, (...numbers) => {
        for (const [index, number] of numbers.entries()) arrayAt('i32', found).set(index, number);
        returnWith();
      });
    },
  });
  return (bytes, scratch, separator = 0) => {
    const found = scratch.array(Int32Array, 3).fill(0);
    cut(scratch.arena)({ text: bytes.byteOffset, length: bytes.length, separator, found: found.byteOffset });
    const [end, lines, rowEnds] = found;
    return end > 0 ? { end, lines, rowEnds } : undefined;
  };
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
