import { block, forRange, loop, loopWhile, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { type Scalar, variable } from '../../kernels/scalar.ts';
import { ASCII } from './ascii.ts';
import { LOOSE } from './cells.ts';
import { PIECE_BYTES } from './limits.ts';
import { cutRoutine, isLineEnd, marksOf } from './marks.ts';

// Both routines must see quotes and padding exactly as `CsvScanner` does.

const { LINE_FEED, QUOTE, RETURN, SPACE, TAB } = ASCII;

function isPadding(byte: Scalar, separator: Scalar): Scalar {
  return byte.equals(SPACE).or(byte.equals(TAB)).and(byte.differs(separator));
}

export const cutCsv = cutRoutine('cutCsv', ({ text, length, separator }, endCut) => {
  // The last byte is left for later, since what a return or a quote means depends on the byte after it.
  const limit = length.minus(1);
  const bytes = arrayAt('u8', text);
  const [lines, rowEnds, isQuoted] = [variable(0), variable(0), variable(0)];
  const startsCell = (quote: Scalar): Scalar => {
    const [at, before] = [variable(quote), variable(LINE_FEED)];
    loop(({ leave }) => {
      before.set(LINE_FEED);
      leave(at.isZero());
      at.advance(-1);
      before.set(bytes.get(at));
      leave(isPadding(before, separator).isZero());
    });
    return before.equals(separator).or(before.equals(LINE_FEED)).or(before.equals(RETURN));
  };
  block((end) => {
    const nextMark = marksOf(text, 0, limit, [QUOTE, LINE_FEED, RETURN], end);
    loop(({ next }) => {
      const at = nextMark();
      when(bytes.get(at).equals(QUOTE), () => {
        const close = (): void => when(bytes.get(at, 1).equals(QUOTE), nextMark, () => isQuoted.set(0));
        when(isQuoted, close, () => isQuoted.set(startsCell(at)));
        next();
      });
      next(isLineEnd(text, at).isZero());
      lines.advance();
      next(isQuoted);
      rowEnds.advance();
      when(at.atLeast(PIECE_BYTES), () => endCut(at.plus(1), lines, rowEnds));
    });
  });
});

/**
 * Splits rows into cells for as long as they are plain: as wide as the table, not empty, on one line, and with no quote
 * but those right around a cell. Gives the row at which it stopped, and leaves that row's place at `cursor`.
 */
export const splitPlainRows = routine({
  name: 'splitPlainCsv',
  params: {
    ...{ text: 'i32', limit: 'i32', cursor: 'i32', separator: 'i32', from: 'i32', to: 'i32' },
    ...{ kinds: 'i32', starts: 'i32', ends: 'i32', capacity: 'i32', size: 'i32' },
  },
  result: 'i32',
  write({ text, limit, cursor, separator, from, to, kinds, starts, ends, capacity, size }) {
    const bytes = arrayAt('u8', text);
    const [row, rowStart] = [variable(from), variable(arrayAt('i32', cursor).get())];
    block((stop) => {
      const nextMark = marksOf(text, rowStart, limit, [separator, QUOTE, LINE_FEED, RETURN], stop);
      const takeRow = (): void => {
        const [at, mark, lengths] = [variable(rowStart.minus(1)), variable(separator), variable(0)];
        forRange(row, size, capacity, (cell) => {
          stop(mark.differs(separator));
          const start = variable(at.plus(1));
          at.set(nextMark());
          mark.set(bytes.get(at));
          const end = variable(at);
          const trimStart = (): void =>
            loopWhile(
              () => start.below(end).and(isPadding(bytes.get(start), separator)),
              () => start.advance(),
            );
          const takeQuoted = (): void => {
            trimStart();
            stop(start.differs(end));
            start.advance();
            loop(({ leave }) => {
              end.set(nextMark());
              leave(bytes.get(end).differs(separator));
            });
            at.set(nextMark());
            stop(
              bytes
                .get(end)
                .differs(QUOTE)
                .or(at.differs(end.plus(1))),
            );
            mark.set(bytes.get(at));
          };
          const trim = (): void => {
            trimStart();
            loopWhile(
              () => start.below(end).and(isPadding(arrayAt('u8', text.plus(end).minus(1)).get(), separator)),
              () => end.advance(-1),
            );
          };
          when(mark.equals(QUOTE), takeQuoted, () => {
            const last = arrayAt('u8', text.plus(end).minus(1)).get();
            when(bytes.get(start).atMost(SPACE).or(last.atMost(SPACE)), trim);
          });
          arrayAt('i32', starts).set(cell, start);
          arrayAt('i32', ends).set(cell, end);
          arrayAt('u8', kinds).set(cell, end.above(start).times(LOOSE));
          lengths.set(lengths.or(end.minus(start)));
        });
        when(mark.differs(LINE_FEED), () => {
          stop(mark.differs(RETURN));
          when(bytes.get(at, 1).equals(LINE_FEED), () => at.set(nextMark()));
        });
        stop(lengths.isZero());
        rowStart.set(at.plus(1));
        row.advance();
      };
      loopWhile(() => row.below(to), takeRow);
    });
    arrayAt('i32', cursor).set(0, rowStart);
    return row;
  },
});
