import { inArena } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { loop, loopWhile, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { choose, type Scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { append, appendByte, lengthOf, type Span, sharedPrefix } from '../../kernels/spans.ts';

const HASH_BITS = 12;
const SHORTEST_MATCH = 4;
const FARTHEST_MATCH = 65_535;
/** A literal's tag holds a length below this. Here longer ones always take four bytes more. */
const LONG_LITERAL = 60;
const FOUR_BYTE_LITERAL = 63;
const [NEAR_COPY, FAR_COPY] = [1, 2];
const [LONGEST_NEAR_COPY, FARTHEST_NEAR_COPY, LONGEST_COPY] = [11, 2047, 64];
/** After each so many misses in a row, the search takes longer steps. */
const MISS_BITS = 5;

function appendLiteral(at: Variable, literal: Span): void {
  const lengthLessOne = lengthOf(literal).minus(1);
  when(lengthLessOne.atLeast(0), () => {
    const isLong = lengthLessOne.atLeast(LONG_LITERAL);
    appendByte(at, choose(isLong, FOUR_BYTE_LITERAL, lengthLessOne).shiftLeft(2));
    arrayAt('i32', at).set(0, lengthLessOne);
    at.advance(isLong.times(4));
    append(at, literal);
  });
}

function appendCopies(at: Variable, distance: Scalar, length: Scalar): void {
  const left = variable(length);
  loop(({ leave }) => {
    const part = left.min(LONGEST_COPY);
    const isNear = part
      .atLeast(SHORTEST_MATCH)
      .and(part.atMost(LONGEST_NEAR_COPY))
      .and(distance.atMost(FARTHEST_NEAR_COPY));
    const near = part.minus(SHORTEST_MATCH).shiftLeft(2).or(distance.shiftRight(8).shiftLeft(5)).or(NEAR_COPY);
    const tag = choose(isNear, near, part.minus(1).shiftLeft(2).or(FAR_COPY));
    arrayAt('i32', at).set(0, tag.or(distance.shiftLeft(8)));
    at.advance(choose(isNear, 2, 3));
    left.set(left.minus(part));
    leave(left.isZero());
  });
}

/** Takes the first match that a table of the last place of each four bytes offers. Gives the length written. */
const encode = routine({
  name: 'encodeSnappy',
  params: { source: 'i32', length: 'i32', table: 'i32', to: 'i32' },
  result: 'i32',
  write({ source, length, table, to }) {
    const [out, rest] = [variable(to), variable(length)];
    loop(({ leave }) => {
      appendByte(out, rest.and(0x7f).or(rest.above(0x7f).shiftLeft(7)));
      rest.set(rest.shiftRight(7));
      leave(rest.isZero());
    });
    const [at, written] = [variable(1), variable(0)];
    const wordAt = (place: Scalar): Scalar => arrayAt('i32', source.plus(place)).get();
    loopWhile(
      () => at.atMost(length.minus(SHORTEST_MATCH)),
      ({ next }) => {
        const word = wordAt(at);
        const slot = word.times(0x9e37_79b1).shiftRight(32 - HASH_BITS);
        const last = arrayAt('i32', table).get(slot);
        arrayAt('i32', table).set(slot, at);
        when(wordAt(last).differs(word).or(at.minus(last).above(FARTHEST_MATCH)), () => {
          at.advance(at.minus(written).shiftRight(MISS_BITS).plus(1));
          next();
        });
        const matched = sharedPrefix(source.plus(last), source.plus(at), length.minus(at));
        appendLiteral(out, { start: source.plus(written), end: source.plus(at) });
        appendCopies(out, at.minus(last), matched);
        at.advance(matched);
        written.set(at);
      },
    );
    appendLiteral(out, { start: source.plus(written), end: source.plus(length) });
    return out.minus(to);
  },
});

export function encodeSnappy(scratch: Scope, bytes: Uint8Array): Uint8Array {
  const { length } = bytes;
  const table = scratch.array(Int32Array, 2 ** HASH_BITS).fill(0).byteOffset;
  // Snappy's own bound on what the tags add.
  const to = scratch.allocate(32 + length + Math.ceil(length / 6));
  const source = inArena(scratch, bytes).byteOffset;
  return scratch.arena.view(Uint8Array, to, encode(scratch.arena)({ source, length, table, to }));
}
