import { forEach, forEachUnrolled, forRange, when } from '../../kernels/control.ts';
import { arrayAt, fence } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { type Scalar, type Variable, variable } from '../../kernels/scalar.ts';
import { byteAt, dictionaryAt, storeSpan } from '../../kernels/spans.ts';
import { Outcome } from '../../kernels/value-routine.ts';
import { vectorOf } from '../../kernels/vector.ts';
import { VECTOR_BYTES } from '../../kernels/wat.ts';

// The loops around a function. A call is named by its place: its row, or its position in a domain. A list has the
// places to compute as int32s, and the arguments and results of a batch have an 8-byte cell for each.

/** Adds the places that pass a test to a list, without a branch, and gives its length. */
export function listed(
  list: Scalar,
  count: Scalar,
  candidate: (index: Scalar) => [place: Scalar, passes: Scalar],
  length: Variable = variable(0),
): Scalar {
  forEach(count, (index) => {
    const [place, passes] = candidate(index);
    arrayAt('i32', list).set(length, place);
    length.advance(passes);
  });
  return length;
}

/** Lists the places from `first` on whose bytes are set, or else those whose bytes are zero. */
export const listByFlag = routine({
  name: 'list by flag',
  params: { flags: 'i32', first: 'i32', count: 'i32', list: 'i32' },
  result: 'i32',
  variants: combinations(['set', 'zero']),
  write({ flags, first, count, list }, wanted) {
    const [length, end, steps] = [variable(0), first.plus(count), vectorOf('i32', Number)];
    forRange(first, end, VECTOR_BYTES, (start, { next }) => {
      const bytes = arrayAt('u8', flags).getVector(start);
      const passing = bytes.apply(wanted === 'set' ? 'ne' : 'eq', 0);
      next(passing.anyTrue().isZero());
      const left = end.minus(start).min(VECTOR_BYTES);
      when(left.equals(VECTOR_BYTES).and(passing.bitwise('not').anyTrue().isZero()), () => {
        for (let ahead = 0; ahead < VECTOR_BYTES; ahead += 4)
          arrayAt('i32', list).setVector(length, steps.apply('add', start.plus(ahead)), ahead);
        length.advance(VECTOR_BYTES);
        next();
      });
      const bits = passing.bitmask();
      listed(list, left, (index) => [start.plus(index), bits.shiftRight(index).and(1)], length);
    });
    return length;
  },
});

/** Lists each of the places that `seen` does not mark, and marks it. */
export const listUnseen = routine({
  name: 'list unseen',
  params: { places: 'i32', count: 'i32', seen: 'i32', list: 'i32' },
  result: 'i32',
  write: ({ places, count, seen, list }) =>
    listed(list, count, (index) => {
      const place = arrayAt('i32', places).get(index);
      const isNew = arrayAt('u8', seen).get(place).isZero();
      arrayAt('u8', seen).set(place, 1);
      return [place, isNew];
    }),
});

/** Takes the places that have a result out of a list. Those results may then be read. */
export const keepPending = routine({
  name: 'keep pending',
  params: { list: 'i32', count: 'i32', outcomes: 'i32' },
  result: 'i32',
  write({ list, count, outcomes }) {
    const length = listed(list, count, (index) => {
      const place = arrayAt('i32', list).get(index);
      return [place, arrayAt('u8', outcomes).get(place).equals(Outcome.pending)];
    });
    fence();
    return length;
  },
});

/** The first place without a result, or `to`. The results before it may then be read. */
export const firstPending = routine({
  name: 'first pending',
  params: { outcomes: 'i32', from: 'i32', to: 'i32' },
  result: 'i32',
  write({ outcomes, from, to }) {
    const found = variable(to);
    forRange(from, to, VECTOR_BYTES, (place, { leave }) => {
      const pending = arrayAt('u8', outcomes).getVector(place).apply('eq', Outcome.pending);
      when(pending.anyTrue(), () => {
        found.set(place.plus(pending.bitmask().apply('ctz')).min(to));
        leave();
      });
    });
    fence();
    return found;
  },
});

/** The values that one argument has at places of a domain. */
export const domainCells = routine({
  name: 'domain cells',
  params: { list: 'i32', count: 'i32', stride: 'i32', size: 'i32', low: 'i64', cells: 'i32' },
  variants: combinations(['i32', 'i64']),
  write({ list, count, stride, size, low, cells }, lane) {
    forEach(count, (index) => {
      const place = arrayAt('i32', list).get(index);
      const offset = place.over(stride, 'unsigned').remainder(size, 'unsigned');
      arrayAt(lane, cells).set(index, low.plus(offset.to('i64')));
    });
  },
});

/**
 * The spans of those codes that lie in one part of a pool: a dictionary, or a table of spans. Both ends of an entry are
 * read too, since here cache misses overlap, as they cannot among a function's branches.
 */
export const spansOfCodes = routine({
  name: 'spans of codes',
  params: { codes: 'i32', count: 'i32', first: 'i32', size: 'i32', source: 'i32', spans: 'i32' },
  result: 'i32',
  variants: combinations(['dictionary', 'table']),
  write({ codes, count, first, size, source, spans }, kind) {
    const [entryAt, touched] = [dictionaryAt(source, size), variable(0)];
    forEach(count, (index, { next }) => {
      const code = arrayAt('i32', codes).get(index).minus(first);
      next(code.atLeast(size, 'unsigned'));
      if (kind === 'table') return arrayAt('i64', spans).set(index, arrayAt('i64', source).get(code));
      const span = entryAt(code);
      storeSpan(spans, index, span);
      touched.advance(byteAt(span.start).plus(byteAt(span.end)));
    });
    return touched;
  },
});

/**
 * Moves a batch's results to their places, but for those that are pending. Two threads may do so for the same place,
 * with equal values. One that sees an outcome sees its cell, and one that sees a span sees its bytes.
 */
export const publish = routine({
  name: 'publish',
  params: { list: 'i32', count: 'i32', results: 'i32', known: 'i32', numbers: 'i32', outcomes: 'i32' },
  variants: combinations(['i8', 'i32', 'i64']),
  write({ list, count, results, known, numbers, outcomes }, lane) {
    const forEachKnown = (store: (place: Scalar, index: Scalar, outcome: Scalar) => void): void => {
      fence();
      forEach(count, (index, { next }) => {
        const outcome = arrayAt('u8', known).get(index);
        next(outcome.equals(Outcome.pending));
        store(arrayAt('i32', list).get(index), index, outcome);
      });
    };
    if (lane !== 'i8')
      forEachKnown((place, index) => arrayAt(lane, numbers).set(place, arrayAt('i64', results).get(index)));
    forEachKnown((place, _, outcome) => arrayAt('u8', outcomes).set(place, outcome));
  },
});

/** The same, where none is pending and the places are those from `first` on. */
export const publishRun = routine({
  name: 'publish run',
  params: { first: 'i32', count: 'i32', results: 'i32', known: 'i32', numbers: 'i32', outcomes: 'i32' },
  variants: combinations(['i8', 'i32', 'i64']),
  write({ first, count, results, known, numbers, outcomes }, lane) {
    fence();
    if (lane !== 'i8') {
      const cells = arrayAt(lane, arrayAt(lane, numbers).addressOf(first));
      forEachUnrolled(count, 4, (index, steps) => {
        for (const step of steps) cells.set(index, arrayAt('i64', results).get(index, step), step);
      });
      fence();
    }
    const [source, target] = [arrayAt('u8', known), arrayAt('u8', outcomes.plus(first))];
    forEachUnrolled(count, VECTOR_BYTES, (index, steps) =>
      steps.length > 1 ? target.setVector(index, source.getVector(index)) : target.set(index, source.get(index)),
    );
  },
});
