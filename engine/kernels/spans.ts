import { block, forRange, loop, loopWhile } from './control.ts';
import { arrayAt } from './memory.ts';
import { type Amount, choose, type Scalar, scalar, type Variable, variable } from './scalar.ts';
import { splat } from './vector.ts';
import { VECTOR_BYTES } from './wat.ts';

// Work on bytes and UTF-8, for routines. It reads up to a vector past the end of a span, as the arena allows.

/** The bytes from one address up to another. In an array it is two uint32s. */
export interface Span {
  readonly start: Scalar;
  readonly end: Scalar;
}

export const SPAN_BYTES = 8;

const WORD_BYTES = 8;
const LOW_BITS = 0x0101_0101_0101_0101n;
const HIGH_BITS = 0x8080_8080_8080_8080n;

export function spanAt(spans: Scalar, index: Amount): Span {
  const pair = arrayAt('i32', arrayAt('i64', spans).addressOf(index));
  return { start: pair.get(0), end: pair.get(1) };
}

export function storeSpan(spans: Scalar, index: Amount, { start, end }: Span): void {
  const pair = arrayAt('i32', arrayAt('i64', spans).addressOf(index));
  pair.set(0, start);
  pair.set(1, end);
}

/** Reads entries whose int32 offsets count from `bytes`. */
export function entriesAt(offsets: Scalar, bytes: Scalar): (entry: Scalar) => Span {
  const array = arrayAt('i32', offsets);
  return (entry) => ({ start: bytes.plus(array.get(entry)), end: bytes.plus(array.get(entry, 1)) });
}

export function dictionaryAt(address: Scalar, size: Scalar): (code: Scalar) => Span {
  return entriesAt(address, arrayAt('i32', address).addressOf(size.plus(1)));
}

export function lengthOf({ start, end }: Span): Scalar {
  return end.minus(start);
}

export function byteAt(address: Scalar, ahead = 0): Scalar {
  return arrayAt('u8', address).get(0, ahead);
}

/** Eight bytes, the first one highest. */
export function bigEndianAt(address: Scalar): Scalar {
  const reversed = Array.from({ length: VECTOR_BYTES }, (_, byte) => byte ^ (WORD_BYTES - 1));
  return arrayAt('u8', address).getVector().shuffle(reversed).as('i64').at(0);
}

function wordAt(address: Scalar): Scalar {
  return arrayAt('i64', address).get();
}

/** The position of a word's first byte that is not zero, or 8. */
function firstSetByte(word: Scalar): Scalar {
  return word.apply('ctz').to('i32').shiftRight(3);
}

/** How many of the first `limit` bytes at two addresses agree. */
export function sharedPrefix(a: Scalar, b: Scalar, limit: Scalar): Scalar {
  const shared = variable(0);
  loop(({ leave }) => {
    const difference = wordAt(a.plus(shared)).xor(wordAt(b.plus(shared)));
    shared.advance(firstSetByte(difference));
    leave(difference.differs(0).or(shared.atLeast(limit)));
  });
  return shared.min(limit);
}

/** The address of the first zero byte from `start` on, or else `end`. */
export function firstZero(start: Scalar, end: Scalar): Scalar {
  const [length, passed] = [end.minus(start), variable(0)];
  loop(({ leave }) => {
    const word = wordAt(start.plus(passed));
    // A borrow may mark later bytes too, but never an earlier one.
    const zeros = word.minus(LOW_BITS).and(word.xor(-1)).and(HIGH_BITS);
    passed.advance(firstSetByte(zeros));
    leave(zeros.differs(0).or(passed.atLeast(length)));
  });
  return start.plus(passed.min(length));
}

/** Whether the bytes at an address begin with `part`. */
export function holdsAt(address: Scalar, part: Span): Scalar {
  const length = lengthOf(part);
  return sharedPrefix(address, part.start, length).equals(length);
}

/** How many bytes two spans share at their start, and what `compareSpans` gives. */
export function firstDifference(a: Span, b: Span): { shared: Scalar; order: Scalar } {
  const [lengthA, lengthB] = [lengthOf(a), lengthOf(b)];
  const shorter = lengthA.min(lengthB);
  const shared = sharedPrefix(a.start, b.start, shorter);
  const order = byteAt(a.start.plus(shared)).minus(byteAt(b.start.plus(shared)));
  return { shared, order: choose(shared.below(shorter), order, lengthA.minus(lengthB)) };
}

/** Below zero if `a` sorts first, zero if they are equal, and else above zero. */
export function compareSpans(a: Span, b: Span): Scalar {
  return firstDifference(a, b).order;
}

/**
 * The address of the first `part` in `text`, or 0. Sixteen places at a time are tried by its first and last byte, which
 * rule out nearly all.
 */
export function find(text: Span, part: Span): Scalar {
  const length = lengthOf(part);
  const places = lengthOf(text).minus(length).plus(1);
  const found = variable(text.start);
  block((done) => {
    done(length.isZero());
    const toLast = length.minus(1);
    const [first, last] = [part.start, part.start.plus(toLast)].map((at) => splat('i8', byteAt(at)));
    forRange(0, places.max(0), VECTOR_BYTES, (place, { next }) => {
      const bytes = arrayAt('u8', text.start.plus(place));
      const hits = bytes.getVector().apply('eq', first).bitwise('and', bytes.getVector(toLast).apply('eq', last));
      next(hits.anyTrue().isZero());
      const untried = variable(hits.bitmask());
      loop(() => {
        const candidate = place.plus(untried.apply('ctz'));
        next(untried.isZero().or(candidate.atLeast(places)));
        found.set(text.start.plus(candidate));
        done(holdsAt(found, part));
        untried.set(untried.and(untried.minus(1)));
      });
    });
    found.set(0);
  });
  return found;
}

/** Copies a span to `cursor`, and moves that on. It may spoil a vector's bytes after them. */
export function append(cursor: Variable, span: Span): void {
  const length = lengthOf(span);
  const copied = variable(0);
  loop(({ leave }) => {
    arrayAt('u8', cursor).setVector(copied, arrayAt('u8', span.start).getVector(copied));
    copied.advance(VECTOR_BYTES);
    leave(copied.atLeast(length));
  });
  cursor.advance(length);
}

export function appendByte(cursor: Variable, byte: Amount): void {
  arrayAt('u8', cursor).set(0, byte);
  cursor.advance();
}

function continuesCharacter(address: Scalar): Scalar {
  return byteAt(address).and(0xc0).equals(0x80);
}

/** The first character of text that is not empty. */
export function firstCharacter({ start, end }: Span): Span {
  const after = variable(start.plus(1));
  loopWhile(
    () => continuesCharacter(after).and(after.differs(end)),
    () => after.advance(),
  );
  return { start, end: after };
}

/** The last character of text that is not empty. */
export function lastCharacter({ start, end }: Span): Span {
  const lead = variable(end.minus(1));
  loopWhile(
    () => continuesCharacter(lead).and(lead.differs(start)),
    () => lead.advance(-1),
  );
  return { start: lead, end };
}

export function countCharacters(text: Span): Scalar {
  const count = variable(lengthOf(text));
  forRange(text.start, text.end, VECTOR_BYTES, (at, { next }) => {
    const continuing = arrayAt('u8', at).getVector().apply('lt_s', -0x40);
    next(continuing.anyTrue().isZero());
    const inside = scalar('i32', 1).shiftLeft(text.end.minus(at).min(VECTOR_BYTES)).minus(1);
    count.set(count.minus(continuing.bitmask().and(inside).apply('popcnt')));
  });
  return count;
}

/** The address after so many characters: the start for none or fewer, and at most the end. */
export function afterCharacters({ start, end }: Span, count: Scalar): Scalar {
  const [at, left] = [variable(start), variable(count)];
  loop(({ leave, next }) => {
    const most = left.min(end.minus(at));
    leave(most.atMost(0));
    const ascii = firstSetByte(wordAt(at).and(HIGH_BITS)).min(most);
    at.advance(ascii);
    left.set(left.minus(ascii));
    next(ascii);
    at.set(firstCharacter({ start: at, end }).end);
    left.advance(-1);
  });
  return at;
}
