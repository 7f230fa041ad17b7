import type { Scope } from '../../columns/scope.ts';
import { block, loopWhile, returnWith, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { blend, type Scalar, scalar, variable } from '../../kernels/scalar.ts';
import { damaged } from '../input/faults.ts';
import { copyLiterals, copyMatch } from './copies.ts';

/** The low two bits of a tag. The others are copies with a distance of two or four bytes. */
const LITERAL = 0;
const NEAR_COPY = 1;
/** From here, a literal's tag counts the bytes of its length. */
const LONG_LITERAL = 60;

/** Gives the length written. */
export function decodeSnappy(input: Uint8Array, output: Uint8Array, { arena }: Scope): number {
  // It starts with its length, which the caller knows.
  const elements = input.subarray(1 + input.findIndex((byte) => byte < 0x80));
  const [source, target] = [elements.byteOffset, output.byteOffset];
  const written = decodeElements(arena)({ source, sourceLength: elements.length, target, room: output.length });
  if (written < 0) throw damaged('Snappy data points outside its bounds');
  return written;
}

const decodeElements = routine({
  name: 'decodeSnappy',
  params: { source: 'i32', sourceLength: 'i32', target: 'i32', room: 'i32' },
  result: 'i32',
  write({ source, sourceLength, target, room }) {
    const [at, written] = [variable(0), variable(0)];
    const lowBytes = (word: Scalar, count: Scalar): Scalar =>
      word.and(scalar('i32', -1).shiftRight(count.times(-8).plus(32)));
    block((fail) => {
      loopWhile(
        () => at.below(sourceLength),
        ({ next }) => {
          const start = source.plus(at);
          const [tag, word] = [arrayAt('u8', start).get(), arrayAt('i32', start.plus(1)).get()];
          const [kind, size] = [tag.and(3), tag.shiftRight(2)];
          when(kind.equals(LITERAL), () => {
            const lengthLessOne = variable(size);
            at.advance();
            when(size.atLeast(LONG_LITERAL), () => {
              const bytes = size.minus(LONG_LITERAL - 1);
              lengthLessOne.set(lowBytes(word, bytes));
              at.advance(bytes);
              fail(at.above(sourceLength));
            });
            fail(lengthLessOne.atLeast(sourceLength.minus(at), 'unsigned'));
            fail(lengthLessOne.atLeast(room.minus(written), 'unsigned'));
            const length = lengthLessOne.plus(1);
            copyLiterals(target.plus(written), source.plus(at), length);
            at.advance(length);
            written.advance(length);
            next();
          });
          const isNear = kind.equals(NEAR_COPY);
          const bytes = kind.plus(kind.equals(3));
          const length = blend(isNear, size.and(7).plus(4), size.plus(1));
          const distance = lowBytes(word, bytes).or(tag.shiftRight(5).shiftLeft(8).times(isNear));
          at.advance(bytes.plus(1));
          fail(distance.minus(1).atLeast(written, 'unsigned'));
          fail(length.above(room.minus(written)));
          copyMatch(target.plus(written), distance, length);
          written.advance(length);
        },
      );
      fail(at.above(sourceLength));
      returnWith(written);
    });
    return scalar('i32', -1);
  },
});
