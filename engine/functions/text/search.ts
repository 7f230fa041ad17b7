import { block, forRange, loop, when } from '../../kernels/control.ts';
import { choose, type Scalar, variable } from '../../kernels/scalar.ts';
import {
  afterCharacters,
  byteAt,
  compareSpans,
  countCharacters,
  dictionaryAt,
  find,
  firstCharacter,
  holdsAt,
  lengthOf,
  type Span,
} from '../../kernels/spans.ts';
import { holdsInOrder, type ValueCall, valueRoutine } from '../../kernels/value-routine.ts';
import { type Literal, literal } from '../../plan/expression.ts';
import { INT64 } from '../../types/data-type.ts';

// The routines that look at text. One UTF-8 text is found in another just where its bytes are.

export const LENGTH = valueRoutine({ name: 'length', givesPosition: true }, (call) =>
  call.giveNumber(countCharacters(call.bytes(0))),
);

export const CONTAINS = valueRoutine({ name: 'contains' }, (call) =>
  call.giveTruth(find(call.bytes(0), call.bytes(1)).differs(0)),
);

export const INDEX_OF = valueRoutine({ name: 'indexOf', givesPosition: true }, (call) => {
  const { start, end } = call.bytes(0);
  const found = find({ start: afterCharacters({ start, end }, call.count(2)), end }, call.bytes(1));
  const position = variable(-1);
  when(found, () => position.set(countCharacters({ start, end: found })));
  call.giveNumber(position);
});

function testEnd(call: ValueCall, placeOf: (text: Span, part: Span) => Scalar): void {
  const [text, part] = [call.bytes(0), call.bytes(1)];
  when(lengthOf(text).below(lengthOf(part)), () => call.giveTruth(0));
  call.giveTruth(holdsAt(placeOf(text, part), part));
}

export const STARTS_WITH = valueRoutine({ name: 'startsWith' }, (call) => testEnd(call, (text) => text.start));

export const ENDS_WITH = valueRoutine({ name: 'endsWith' }, (call) =>
  testEnd(call, (text, part) => text.end.minus(lengthOf(part))),
);

/** The third argument of `IN_ORDER`. */
export function ordersWhere(holds: (order: number) => boolean): Literal {
  const bits = [-1, 0, 1].reduce((set, order) => set | (Number(holds(order)) << (order + 1)), 0);
  return literal(INT64, BigInt(bits));
}

export const IN_ORDER = valueRoutine({ name: 'inOrder', testsOrder: true }, (call) =>
  call.giveTruth(holdsInOrder(compareSpans(call.bytes(0), call.bytes(1)), call.count(2))),
);

/** Whether the first argument is in the second, which is laid out as a dictionary whose size is the third. */
export const IS_ENTRY = valueRoutine({ name: 'isEntry' }, (call) => {
  const [sought, size] = [call.bytes(0), call.count(2)];
  const entryAt = dictionaryAt(call.bytes(1).start, size);
  const [low, high] = [variable(0), variable(size)];
  loop(({ leave }) => {
    leave(low.equals(high));
    const middle = low.plus(high).shiftRight(1);
    const order = compareSpans(entryAt(middle), sought);
    when(order.isZero(), () => call.giveTruth(1));
    low.set(choose(order.below(0), middle.plus(1), low));
    high.set(choose(order.below(0), high, middle));
  });
  call.giveTruth(0);
});

/**
 * Whether the text begins with the second argument, ends with the last, and has the others between them in order. That
 * is `LIKE` for a constant pattern with no `_`, at half the time.
 */
export const HAS_PIECES = valueRoutine({ name: 'hasPieces' }, (call) => {
  const last = call.argumentCount.minus(1);
  const [text, prefix, suffix] = [0, 1, last].map(call.bytes);
  const failIf = (condition: Scalar): void => when(condition, () => call.giveTruth(0));
  failIf(lengthOf(text).below(lengthOf(prefix).plus(lengthOf(suffix))));
  const rest = { start: variable(text.start.plus(lengthOf(prefix))), end: text.end.minus(lengthOf(suffix)) };
  when(lengthOf(prefix), () => failIf(holdsAt(text.start, prefix).isZero()));
  when(lengthOf(suffix), () => failIf(holdsAt(rest.end, suffix).isZero()));
  forRange(2, last, 1, (argument) => {
    const piece = call.bytes(argument);
    const found = find(rest, piece);
    failIf(found.isZero());
    rest.start.set(found.plus(lengthOf(piece)));
  });
  call.giveTruth(1);
});

const [ANY_TEXT, ANY_CHARACTER, ESCAPE] = Array.from('%_\\', (symbol) => symbol.charCodeAt(0));

/** The bytes at the start of a pattern that stand for themselves. */
function plainStart({ start, end }: Span): Span {
  const at = variable(start);
  loop(({ leave }) => {
    const byte = byteAt(at);
    leave(at.equals(end).or(byte.equals(ANY_TEXT)).or(byte.equals(ANY_CHARACTER)).or(byte.equals(ESCAPE)));
    at.advance();
  });
  return { start, end: at };
}

/**
 * What lies between two `%`s has a fixed length, so its earliest match leaves the most room for the rest, and only the
 * piece after the last `%` is ever tried again. A pattern of more characters than the third argument is deferred.
 */
export const LIKE = valueRoutine({ name: 'like' }, (call) => {
  const [text, pattern] = [call.bytes(0), call.bytes(1)];
  call.deferIf(countCharacters(pattern).above(call.count(2)));
  const [at, next] = [variable(text.start), variable(pattern.start)];
  // The plain start of the piece after the last `%`, and where in the text it was tried.
  const [piece, tried] = [{ start: variable(0), end: variable(0) }, variable(0)];
  const failIf = (condition: Scalar): void => when(condition, () => call.giveTruth(0));
  const afterCharacter = (start: Scalar): Scalar => firstCharacter({ start, end: text.end }).end;

  loop(({ next: matchOn }) => {
    block((seek) => {
      block((mismatch) => {
        when(next.equals(pattern.end), () => {
          mismatch(at.differs(text.end));
          call.giveTruth(1);
        });
        const symbol = byteAt(next);
        next.advance();
        when(symbol.equals(ANY_TEXT), () => {
          when(next.equals(pattern.end), () => call.giveTruth(1));
          piece.start.set(next);
          piece.end.set(plainStart({ start: next, end: pattern.end }).end);
          tried.set(at);
          seek();
        });
        failIf(at.equals(text.end));
        when(symbol.equals(ANY_CHARACTER), () => {
          at.set(afterCharacter(at));
          matchOn();
        });
        next.advance(symbol.equals(ESCAPE).and(next.differs(pattern.end)));
        mismatch(byteAt(at).differs(byteAt(next.minus(1))));
        at.advance();
        matchOn();
      });
      failIf(piece.start.isZero().or(tried.equals(text.end)));
      tried.set(afterCharacter(tried));
    });
    tried.set(find({ start: tried, end: text.end }, piece));
    failIf(tried.isZero());
    at.set(tried.plus(lengthOf(piece)));
    next.set(piece.end);
  });
});
