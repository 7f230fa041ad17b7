import { block, forEach, forRange, loopWhile, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { choose, type Scalar, scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { append, lengthOf, type Span } from '../../kernels/spans.ts';
import { splat, type Vector, vectorOf, vectorVariable } from '../../kernels/vector.ts';
import { VECTOR_BYTES } from '../../kernels/wat.ts';
import { ASCII } from '../text/ascii.ts';
import { eachPicked, PICK_PARAMS, pickedEntry } from './picks.ts';
import { appendWord, CELL_PARAMS, eachCell, wordOf } from './rows.ts';

/**
 * How an entry becomes a cell. `csvValue` is for what Bodkin spelled itself, such as a negative number. `csvText` is for
 * users' text: what a spreadsheet would run as a formula gets an apostrophe in front.
 */
const ESCAPES = ['verbatim', 'json', 'csvValue', 'csvText'] as const;
export type Escape = (typeof ESCAPES)[number];

/** Two quotes and an apostrophe. */
export const AROUND_TEXT_BYTES = 3;

/** A control character in JSON takes this many more bytes. Shorter text than the limit is taken to be all such. */
const GROWTH_BYTES = 5;
const MEASURED_FROM_BYTES = 128;

/** Semicolons and tabs are among them because a spreadsheet may split on those. */
const NEEDS_QUOTES = '",\r\n;\t';
const STARTS_FORMULA = '=+-@\t\r';

const { QUOTE, BACKSLASH, SPACE, APOSTROPHE, ZERO } = ASCII;

/** Call it outside the loop. It gives the test of which bytes are among the characters. */
function among(characters: string): (bytes: Vector) => Vector {
  const wanted = [...characters].map((character) => splat('i8', character.charCodeAt(0)));
  return (bytes) => wanted.map((byte) => bytes.apply('eq', byte)).reduce((a, b) => a.bitwise('or', b));
}

function needsJsonEscape(): (bytes: Vector) => Vector {
  const [isMark, space] = [among('"\\'), splat('i8', SPACE)];
  return (bytes) => isMark(bytes).bitwise('or', bytes.apply('lt_u', space));
}

/** Copies text to `at`, and tells whether any of its bytes is marked. */
function copyAndTest(at: Scalar, start: Scalar, length: Scalar, marks: (bytes: Vector) => Vector): Scalar {
  const [found, places] = [vectorVariable(splat('i8', 0)), vectorOf('i8', Number)];
  forRange(0, length, VECTOR_BYTES, (done) => {
    const bytes = arrayAt('u8', start).getVector(done);
    arrayAt('u8', at).setVector(done, bytes);
    const inside = places.apply('lt_u', length.minus(done).min(VECTOR_BYTES));
    found.set(found.bitwise('or', marks(bytes).bitwise('and', inside)));
  });
  return found.anyTrue();
}

function appendJsonByte(at: Variable, byte: Scalar): void {
  block((done) => {
    when(byte.atLeast(SPACE), () => {
      appendWord(at, BACKSLASH, byte.equals(QUOTE).or(byte.equals(BACKSLASH)));
      appendWord(at, byte.to('i64'), 1);
      done();
    });
    const letters = scalar('i64', wordOf('btn\0fr\0\0'));
    const letter = choose(byte.shiftRight(3).equals(1), letters.shiftRight(byte.and(7).times(8)).and(0xff), 0);
    when(letter.differs(0), () => {
      appendWord(at, letter.shiftLeft(8).or(BACKSLASH), 2);
      done();
    });
    const low = byte.and(15);
    const hex = byte
      .shiftRight(4)
      .or(choose(low.below(10), low.plus(ZERO), low.plus('a'.charCodeAt(0) - 10)).shiftLeft(8));
    appendWord(at, hex.to('i64').shiftLeft(32).or(wordOf('\\u000')), 6);
  });
}

type Append = (at: Variable, text: Span) => void;

function jsonAppender(): Append {
  const marks = needsJsonEscape();
  return (at, span) => {
    const [start, length] = [span.start, lengthOf(span)];
    appendWord(at, QUOTE, 1);
    when(
      copyAndTest(at, start, length, marks),
      () => forEach(length, (n) => appendJsonByte(at, arrayAt('u8', start).get(n))),
      () => at.advance(length),
    );
    appendWord(at, QUOTE, 1);
  };
}

function csvAppender(guards: boolean): Append {
  const marks = among(NEEDS_QUOTES);
  return (at, span) => {
    const [start, length] = [span.start, lengthOf(span)];
    const [text, first] = [arrayAt('u8', start), variable(0)];
    loopWhile(
      () => first.below(length).and(text.get(first).equals(SPACE)),
      () => first.advance(),
    );
    const opening = text.get(first);
    const starts = [...(guards ? STARTS_FORMULA : '')].map((character) => opening.equals(character.charCodeAt(0)));
    const isFormula = starts.reduce((a, b) => a.or(b), scalar('i32', 0)).and(first.below(length));
    // Quotes tell empty text from null, and keep a reader from trimming spaces.
    const isPadded = length
      .isZero()
      .or(first.above(0))
      .or(text.get(length.minus(1)).equals(SPACE));
    const quoted = isPadded.or(copyAndTest(at, start, length, marks));
    when(
      quoted.or(isFormula),
      () => {
        appendWord(at, QUOTE, quoted);
        appendWord(at, APOSTROPHE, isFormula);
        forEach(length, (n) => appendWord(at, text.get(n).to('i64').times(0x101), text.get(n).equals(QUOTE).plus(1)));
        appendWord(at, QUOTE, quoted);
      },
      () => at.advance(length),
    );
  };
}

export const writeEntryCells = routine({
  name: 'writeEntryCells',
  params: { ...CELL_PARAMS, ...PICK_PARAMS },
  variants: combinations(ESCAPES),
  write(params, form) {
    const write = form === 'json' ? jsonAppender() : form === 'verbatim' ? append : csvAppender(form === 'csvText');
    eachCell(params, (row, at) => write(at, pickedEntry(params, row)));
  },
});

/** Adds to each row's int32 the most that its entry becomes by any escape, and gives the total. */
export const measureEntryCells = routine({
  name: 'measureEntryCells',
  params: { ...PICK_PARAMS, sizes: 'i32' },
  result: 'f64',
  write(params) {
    const [total, marks, sizes] = [variable(0n), needsJsonEscape(), arrayAt('i32', params.sizes)];
    eachPicked(params, (row, entry) => {
      const [start, length] = [entry.start, lengthOf(entry)];
      const growing = variable(length);
      when(length.atLeast(MEASURED_FROM_BYTES), () => {
        growing.set(0);
        forRange(0, length, VECTOR_BYTES, (done) =>
          growing.advance(marks(arrayAt('u8', start).getVector(done)).bitmask().apply('popcnt')),
        );
      });
      const size = growing.to('i64', 'unsigned').times(GROWTH_BYTES).plus(length.to('i64'));
      sizes.set(row, sizes.get(row).plus(size.to('i32')));
      total.advance(size);
    });
    return total.to('f64');
  },
});
