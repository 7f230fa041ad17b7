import { forRange, loop, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { type Scalar, variable } from '../../kernels/scalar.ts';

// The two steps of LZ4, Snappy and ZSTD. Each may touch 15 bytes too many, for which every allocation leaves room.

export function copyLiterals(to: Scalar, from: Scalar, length: Scalar): void {
  const [target, source] = [arrayAt('u8', to), arrayAt('u8', from)];
  target.setVector(0, source.getVector(0));
  forRange(16, length, 16, (at) => target.setVector(at, source.getVector(at)));
}

/** Repeats what lies `distance` back. A short pattern doubles until a vector fits between source and target. */
export function copyMatch(to: Scalar, distance: Scalar, length: Scalar): void {
  const copy = (target: Scalar, gap: Scalar): void =>
    arrayAt('u8', target).setVector(0, arrayAt('u8', target.minus(gap)).getVector());
  copy(to, distance);
  when(length.above(distance).or(length.above(16)), () => {
    const [done, gap] = [variable(0), variable(distance)];
    loop(({ leave }) => {
      done.advance(gap.min(16));
      leave(done.atLeast(length));
      gap.set(gap.shiftLeft(gap.below(16)));
      copy(to.plus(done), gap);
    });
  });
}
