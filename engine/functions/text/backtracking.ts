import { block, forRange, loop, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { choose, type Scalar, scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { append, byteAt, countCharacters, lengthOf, SPAN_BYTES, type Span, spanAt } from '../../kernels/spans.ts';
import { type ValueCall, valueRoutine } from '../../kernels/value-routine.ts';
import { splat } from '../../kernels/vector.ts';
import { VECTOR_BYTES } from '../../kernels/wat.ts';
import { Action, Context, MARKED_GROUPS, STEP } from './regex-steps.ts';

// Finds matches and their groups by trying branches in order, which gives what RE2 does whenever it ends. It has a
// budget in proportion to the text, and past that defers to re2js, so matching stays linear. The routines take the
// arguments of their function, and then the pattern's steps.

const LONGEST_TEXT = 65_536;
const TRIES_PER_BYTE = 32;
/** Each entry is a step to try and its position, or the complement of a mark's number and what it was. */
const ENTRY_BYTES = 8;
const STACK_BYTES = 1024 * ENTRY_BYTES;
const MARKS_BYTES = MARKED_GROUPS * SPAN_BYTES;
const NEWLINE = 10;

function isInSet(step: Scalar, byte: Scalar): Scalar {
  return arrayAt('i32', step).get(byte.shiftRight(5), STEP.set).shiftRight(byte).and(1);
}

function isInWord(byte: Scalar): Scalar {
  const isWithin = (value: Scalar, first: string, count: number): Scalar =>
    value.minus(first.charCodeAt(0)).below(count, 'unsigned');
  return isWithin(byte.or(0x20), 'a', 26)
    .or(isWithin(byte, '0', 10))
    .or(isWithin(byte, '_', 1));
}

function contextAt(text: Span, at: Scalar): Scalar {
  const [isStart, isEnd] = [at.equals(text.start), at.equals(text.end)];
  const [before, after] = [choose(isStart, NEWLINE, byteAt(at.minus(1))), choose(isEnd, NEWLINE, byteAt(at))];
  return choose(isInWord(before).differs(isInWord(after)), Context.wordEdge, Context.noWordEdge)
    .or(before.equals(NEWLINE).times(Context.lineStart))
    .or(after.equals(NEWLINE).times(Context.lineEnd))
    .or(isStart.times(Context.start))
    .or(isEnd.times(Context.end));
}

/** One call's search, in a routine that is being written. */
class Search {
  readonly text: Span;
  /** Where the call may write its result, and where the room for that ends. */
  readonly cursor: Variable;
  readonly limit: Scalar;
  readonly #call: ValueCall;
  readonly #steps: Scalar;
  readonly #marks: Scalar;
  readonly #tries: Variable;

  constructor(call: ValueCall, roomFor: (length: Scalar) => Scalar) {
    this.#call = call;
    this.text = call.bytes(0);
    this.#steps = call.bytes(3).start;
    const length = lengthOf(this.text);
    call.deferIf(length.above(LONGEST_TEXT).or(countCharacters(this.text).differs(length)));
    const room = roomFor(length);
    this.cursor = call.reserve(room.plus(VECTOR_BYTES + MARKS_BYTES + STACK_BYTES));
    this.limit = this.cursor.plus(room);
    this.#marks = this.limit.plus(VECTOR_BYTES);
    this.#tries = variable(length.plus(1).times(TRIES_PER_BYTE));
  }

  /** Of the last match. One that took no part in it starts and ends at 0. */
  group(number: Scalar | number): Span {
    return spanAt(this.#marks, number);
  }

  /** Whether there is a match that starts at or after an offset in the text. */
  find(from: Scalar): Scalar {
    const { text } = this;
    for (let at = 0; at < MARKS_BYTES; at += VECTOR_BYTES) arrayAt('u8', this.#marks).setVector(at, splat('i8', 0));
    const found = variable(0);
    forRange(from, lengthOf(text).plus(1), 1, (offset, { next, leave }) => {
      const start = text.start.plus(offset);
      when(start.differs(text.end), () => next(isInSet(this.#steps, byteAt(start)).isZero()));
      const end = this.#matchAt(start, next);
      for (const [mark, place] of [start, end].entries()) arrayAt('i32', this.#marks).set(mark, place);
      found.set(1);
      leave();
    });
    return found;
  }

  /** Gives where the match ends. If there is none, it puts the marks back and `fail`s. */
  #matchAt(start: Scalar, fail: (condition: Scalar) => void): Scalar {
    const { text } = this;
    const [marks, bottom] = [arrayAt('i32', this.#marks), this.#marks.plus(MARKS_BYTES)];
    const [offset, at, top] = [arrayAt('i32', this.#steps).get(STEP.next), start, bottom].map(variable);
    const push = (...entry: Scalar[]): void => {
      this.#tries.advance(-1);
      this.#call.deferIf(this.#tries.isZero().or(top.minus(bottom).equals(STACK_BYTES)));
      for (const [word, value] of entry.entries()) arrayAt('i32', top).set(word, value);
      top.advance(ENTRY_BYTES);
    };
    loop(({ leave: matched, next: goOn }) => {
      const step = this.#steps.plus(offset);
      const [action, next, detail] = [STEP.action, STEP.next, STEP.detail].map((word) =>
        arrayAt('i32', step).get(word),
      );
      offset.set(next);
      block((mismatch) => {
        const on = (wanted: number, act: () => void): void =>
          when(action.equals(wanted), () => {
            act();
            goOn();
          });
        on(Action.take, () => {
          mismatch(at.equals(text.end));
          mismatch(isInSet(step, byteAt(at)).isZero());
          at.advance();
        });
        on(Action.branch, () => push(detail, at));
        on(Action.mark, () => {
          push(detail.xor(-1), marks.get(detail));
          marks.set(detail, at);
        });
        on(Action.check, () => mismatch(contextAt(text, at).and(detail).differs(detail)));
        matched();
      });
      loop(({ leave }) => {
        fail(top.equals(bottom));
        top.advance(-ENTRY_BYTES);
        offset.set(arrayAt('i32', top).get(0));
        at.set(arrayAt('i32', top).get(1));
        leave(offset.atLeast(0));
        marks.set(offset.xor(-1), at);
      });
    });
    return at;
  }
}

export const EXTRACT = valueRoutine({ name: 'regexExtract', mayGiveNull: true, growsLittle: true }, (call) => {
  const search = new Search(call, () => scalar('i32', 0));
  call.giveNullIf(search.find(scalar('i32', 0)).isZero());
  const group = search.group(call.count(2));
  call.giveNullIf(group.start.isZero());
  call.giveBytes(group);
});

const FIRST_PIECE = 4;

/** The replacement follows the steps: a text, and then the number of a group and another text, any number of times. */
export const REPLACE_MATCHES = valueRoutine({ name: 'regexReplace', growsLittle: true }, (call) => {
  const search = new Search(call, (length) => length.times(4).plus(256));
  const { text, cursor, limit } = search;
  const write = (span: Span): void => {
    call.deferIf(lengthOf(span).above(limit.minus(cursor)));
    append(cursor, span);
  };
  const [from, copied, lastEnd] = [0, text.start, 0].map(variable);
  loop(({ leave, next }) => {
    leave(search.find(from).isZero());
    const { start, end } = search.group(0);
    from.set(end.minus(text.start).plus(start.equals(end)));
    // As in RE2, an empty match right after another does not count.
    next(end.equals(lastEnd));
    write({ start: copied, end: start });
    write(call.bytes(FIRST_PIECE));
    forRange(FIRST_PIECE + 1, call.argumentCount, 2, (argument) => {
      write(search.group(call.count(argument)));
      write(call.bytes(argument.plus(1)));
    });
    copied.set(end);
    lastEnd.set(end);
  });
  when(lastEnd.isZero(), () => call.giveBytes(text));
  write({ start: copied, end: text.end });
  call.giveWritten();
});
