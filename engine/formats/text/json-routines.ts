import { block, loop, loopWhile, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { type Scalar, variable } from '../../kernels/scalar.ts';
import { splat } from '../../kernels/vector.ts';
import { ASCII } from './ascii.ts';
import { LOOSE, NUMBER, TEXT } from './cells.ts';
import { PIECE_BYTES } from './limits.ts';
import { cutRoutine, digitsAt, isLineEnd, matcher, STRIDE_BYTES, takeLowest } from './marks.ts';

const { BACKSLASH, CLOSE_BRACE, COLON, COMMA, LINE_FEED, MINUS, OPEN_BRACE, PLUS, POINT, QUOTE } = ASCII;
const { RETURN, SPACE, TAB, ZERO } = ASCII;
const [SMALL_E, SMALL_LETTERS] = [0x65, 0x20];

/** A row ends with an outermost object. */
export const cutJson = cutRoutine('cutJson', ({ text, length: limit }, endCut) => {
  const [matchQuotes, matchMarks] = [matcher(QUOTE), matcher(OPEN_BRACE, CLOSE_BRACE, BACKSLASH, LINE_FEED, RETURN)];
  const [lines, rowEnds, depth, stride] = [variable(0), variable(0), variable(0), variable(0)];
  /** All ones if the stride starts within a string. */
  const carried = variable(0n);
  loopWhile(
    () => stride.below(limit),
    ({ leave: end, next: nextStride }) => {
      // A byte is within a string after an odd number of quotes.
      const parities = [1, 2, 4, 8, 16, 32].reduce(
        (bits, shift) => bits.xor(bits.shiftLeft(shift)),
        matchQuotes(text.plus(stride)),
      );
      const [quoted, marks] = [parities.xor(carried), variable(matchMarks(text.plus(stride)))];
      loopWhile(
        () => marks.differs(0),
        ({ next }) => {
          const place = takeLowest(marks);
          const at = stride.plus(place);
          end(at.atLeast(limit));
          const byte = arrayAt('u8', text).get(at);
          when(quoted.shiftRight(place).to('i32').and(1), () => {
            next(byte.differs(BACKSLASH));
            // What it escapes may be a quote, so the count starts again after that.
            stride.set(at.plus(2));
            carried.set(-1);
            nextStride();
          });
          lines.advance(isLineEnd(text, at));
          depth.advance(byte.equals(OPEN_BRACE).minus(byte.equals(CLOSE_BRACE)));
          next(byte.differs(CLOSE_BRACE).or(depth.above(0)));
          rowEnds.advance();
          when(at.atLeast(PIECE_BYTES), () => endCut(at.plus(1), lines, rowEnds));
        },
      );
      carried.set(quoted.shiftRight(63, 'signed'));
      stride.advance(STRIDE_BYTES);
    },
  );
});

/** The words that describe a member: the address and length of its key with the quotes, and where its cells go. */
export const MEMBER = { KEY: 0, KEY_LENGTH: 1, KINDS: 2, STARTS: 3, ENDS: 4, WORDS: 5 } as const;

function wordOf(letters: string): number {
  return [...letters].reduceRight((word, letter) => word * 256 + letter.charCodeAt(0), 0);
}

/**
 * Splits rows that follow another for as long as they are plain: flat, without escapes, and with only known members in
 * their known order. Gives the row at which it stopped. `cursor` has the place and the line, before and after.
 */
export const splitPlainRows = routine({
  name: 'splitPlainJson',
  params: {
    ...{ text: 'i32', limit: 'i32', cursor: 'i32', needsCommas: 'i32' },
    ...{ members: 'i32', memberCount: 'i32', lines: 'i32', from: 'i32', to: 'i32' },
  },
  result: 'i32',
  write({ text, limit, cursor, needsCommas, members, memberCount, lines, from, to }) {
    const [bytes, state] = [arrayAt('u8', text), arrayAt('i32', cursor)];
    const [row, at, line, byte] = [variable(from), variable(state.get(0)), variable(state.get(1)), variable(0)];
    const [quotes, backslashes, spaces] = [QUOTE, BACKSLASH, SPACE].map((each) => splat('i8', each));
    const membersEnd = arrayAt('i32', members).addressOf(memberCount.times(MEMBER.WORDS));

    block((stop) => {
      /** Passes any white space, and loads the next byte. */
      const peek = (): void => {
        stop(at.atLeast(limit));
        byte.set(bytes.get(at));
        when(byte.atMost(SPACE), () =>
          loop(({ leave }) => {
            stop(byte.differs(SPACE).and(byte.minus(TAB).above(RETURN - TAB, 'unsigned')));
            when(byte.differs(SPACE), () => line.advance(isLineEnd(text, at)));
            at.advance();
            stop(at.atLeast(limit));
            byte.set(bytes.get(at));
            leave(byte.above(SPACE));
          }),
        );
      };
      const take = (wanted: number): void => {
        peek();
        stop(byte.differs(wanted));
        at.advance();
      };
      /** Passes bytes until `run`, which counts those to pass of the next `most`, falls short. */
      const passRuns = (most: number, run: () => Scalar): void =>
        loop(({ leave }) => {
          stop(at.atLeast(limit));
          const length = run();
          at.advance(length);
          leave(length.below(most));
        });
      const takeDigits = (): void => {
        const first = variable(at);
        passRuns(8, () => digitsAt(text.plus(at)).others.apply('ctz').to('i32').shiftRight(3));
        stop(at.equals(first));
      };
      const takeNumber = (): void => {
        at.advance(byte.equals(MINUS));
        const first = variable(at);
        takeDigits();
        stop(bytes.get(first).equals(ZERO).and(at.minus(first).above(1)));
        when(bytes.get(at).equals(POINT), () => {
          at.advance();
          takeDigits();
        });
        when(bytes.get(at).or(SMALL_LETTERS).equals(SMALL_E), () => {
          const sign = bytes.get(at, 1);
          at.advance(sign.equals(MINUS).or(sign.equals(PLUS)).plus(1));
          takeDigits();
        });
      };
      const takeString = (): void => {
        at.advance();
        passRuns(16, () => {
          const part = bytes.getVector(at);
          const special = part.apply('eq', quotes).bitwise('or', part.apply('eq', backslashes));
          return special.bitwise('or', part.apply('lt_u', spaces)).bitmask().or(0x1_0000).apply('ctz');
        });
        stop(bytes.get(at).differs(QUOTE));
      };

      const member = variable(members);
      const field = (index: number): Scalar => arrayAt('i32', member).get(index);
      const nextMember = (): void => member.advance(MEMBER.WORDS * 4);
      /** Members that the row leaves out are passed over. */
      const takeKey = (): void =>
        loop(({ leave: found }) => {
          stop(member.equals(membersEnd));
          const [key, length, same] = [arrayAt('u8', field(MEMBER.KEY)), field(MEMBER.KEY_LENGTH), variable(0)];
          loop(({ leave: differs }) => {
            differs(at.plus(length).above(limit));
            const unequal = bytes.getVector(at.plus(same)).apply('ne', key.getVector(same)).bitmask();
            same.advance(unequal.or(0x1_0000).apply('ctz'));
            when(same.atLeast(length), () => {
              at.advance(length);
              found();
            });
            differs(unequal);
          });
          nextMember();
        });
      const takeValue = (): void =>
        block((done) => {
          const start = variable(at);
          const set = (kind: number, first: Scalar): void => {
            arrayAt('u8', field(MEMBER.KINDS)).set(row, kind);
            arrayAt('i32', field(MEMBER.STARTS)).set(row, first);
            arrayAt('i32', field(MEMBER.ENDS)).set(row, at);
          };
          when(byte.equals(QUOTE), () => {
            takeString();
            set(TEXT, start.plus(1));
            at.advance();
            done();
          });
          when(byte.below(COLON), () => {
            takeNumber();
            set(NUMBER, start);
            done();
          });
          const word = arrayAt('i32', text.plus(at)).get();
          at.advance(4);
          done(word.equals(wordOf('null')));
          const isFalse = word.equals(wordOf('fals')).and(bytes.get(at).equals(SMALL_E));
          stop(word.equals(wordOf('true')).or(isFalse).isZero());
          at.advance(isFalse);
          set(LOOSE, start);
        });

      const takeRow = (): void => {
        peek();
        stop(needsCommas.and(byte.differs(COMMA)));
        at.advance(byte.equals(COMMA));
        take(OPEN_BRACE);
        arrayAt('i32', lines).set(row, line);
        member.set(members);
        loop(({ leave }) => {
          peek();
          takeKey();
          take(COLON);
          peek();
          takeValue();
          nextMember();
          peek();
          at.advance();
          leave(byte.differs(COMMA));
        });
        stop(byte.differs(CLOSE_BRACE));
        state.set(0, at);
        state.set(1, line);
        row.advance();
      };
      loopWhile(() => row.below(to), takeRow);
    });
    return row;
  },
});
