import { block, loop, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { variable } from '../../kernels/scalar.ts';
import { ASCII } from './ascii.ts';
import { PIECE_BYTES } from './limits.ts';
import { cutRoutine, marksOf } from './marks.ts';

const { CLOSE_TAG, COLON, OPEN_TAG, SLASH } = ASCII;
const [R, O, W] = [...'row'].map((letter) => letter.charCodeAt(0));

/** Rows that state no number count as lines. It looks around each w, which is rarer than a tag. */
export const cutSheet = cutRoutine('cutSheet', ({ text, length: limit }, endCut) => {
  const bytes = arrayAt('u8', text);
  const [rows, passed] = [variable(0), variable(0)];
  block((end) => {
    const nextMark = marksOf(text, 0, limit, [W], end);
    loop(({ next }) => {
      const last = nextMark();
      next(last.below(passed.plus(3)));
      const start = variable(last.minus(3));
      const after = bytes.get(last, 1);
      next(bytes.get(start, 1).differs(R).or(bytes.get(start, 2).differs(O)));
      next(after.above(SLASH).and(after.differs(CLOSE_TAG)));
      const earliest = variable(passed);
      passed.set(last);
      when(bytes.get(start).equals(COLON), () =>
        loop(({ leave }) => {
          next(start.equals(earliest));
          start.advance(-1);
          const byte = bytes.get(start);
          leave(
            byte
              .below(SLASH + 1)
              .or(byte.equals(OPEN_TAG))
              .or(byte.equals(CLOSE_TAG)),
          );
        }),
      );
      const isEndTag = bytes.get(start).equals(SLASH).and(start.above(0));
      next(bytes.get(start.minus(isEndTag)).differs(OPEN_TAG));
      loop(({ leave }) => {
        passed.advance();
        end(passed.atLeast(limit));
        leave(bytes.get(passed).equals(CLOSE_TAG));
      });
      next(isEndTag.or(bytes.get(passed.minus(1)).equals(SLASH)).isZero());
      rows.advance();
      when(passed.atLeast(PIECE_BYTES), () => endCut(passed.plus(1), rows, rows));
    });
  });
});
