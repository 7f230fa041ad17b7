import type { Scope } from '../../columns/scope.ts';
import { block, loop, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { scalar, variable } from '../../kernels/scalar.ts';
import { ASCII } from './ascii.ts';
import type { Cut } from './cells.ts';
import { PIECE_BYTES } from './limits.ts';
import { cutOf, marksOf, returnCut } from './marks.ts';

const { CLOSE_TAG, COLON, OPEN_TAG, SLASH } = ASCII;
const [R, O, W] = [...'row'].map((letter) => letter.charCodeAt(0));

/** Finds the first end of a row that makes a full piece. Rows that state no number count as lines. */
export function cutSheet(bytes: Uint8Array, scratch: Scope): Cut | undefined {
  const counts = scratch.array(Int32Array, 2);
  return cutOf(cut(scratch.arena)({ text: bytes.byteOffset, limit: bytes.length, counts: counts.byteOffset }), counts);
}

/** It looks around each w, which is rarer than a tag. */
const cut = routine({
  name: 'cutSheet',
  params: { text: 'i32', limit: 'i32', counts: 'i32' },
  result: 'i32',
  write({ text, limit, counts }) {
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
        when(passed.atLeast(PIECE_BYTES), () => returnCut(counts, passed.plus(1), rows, rows));
      });
    });
    return scalar('i32', 0);
  },
});
