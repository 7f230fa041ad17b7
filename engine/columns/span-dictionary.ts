import { forEach, returnWith, when } from '../kernels/control.ts';
import { arrayAt } from '../kernels/memory.ts';
import { routine } from '../kernels/routine.ts';
import { scalar, variable } from '../kernels/scalar.ts';
import { append, compareSpans, lengthOf, SPAN_BYTES, spanAt, storeSpan } from '../kernels/spans.ts';
import type { Address } from './arena.ts';
import type { Dictionary } from './column.ts';
import { allocateDictionary, entriesOf } from './dictionary.ts';
import { Interner, translate } from './interner.ts';
import type { Scope } from './scope.ts';
import { sortedDictionary } from './sort-entries.ts';

const totalLength = routine({
  name: 'totalLength',
  params: { spans: 'i32', stride: 'i32', count: 'i32' },
  result: 'f64',
  write({ spans, stride, count }) {
    const total = variable(0n);
    forEach(count, (index) => total.advance(lengthOf(spanAt(spans.plus(index.times(stride)), 0)).to('i64')));
    return total.to('f64');
  },
});

const copyEach = routine({
  name: 'copySpans',
  params: { spans: 'i32', stride: 'i32', count: 'i32', offsets: 'i32', bytes: 'i32' },
  write({ spans, stride, count, offsets, bytes }) {
    const cursor = variable(bytes);
    forEach(count, (index) => {
      append(cursor, spanAt(spans.plus(index.times(stride)), 0));
      arrayAt('i32', offsets).set(index, cursor.minus(bytes), 1);
    });
  },
});

/** The bytes of each span, laid out as a dictionary is. It is one only if they ascend. */
export function copySpans(scope: Scope, spans: Address, count: number, stride = SPAN_BYTES): Dictionary {
  const { arena } = scope;
  const copy = allocateDictionary(scope, count, totalLength(arena)({ spans, stride, count }));
  copyEach(arena)({ spans, stride, count, offsets: copy.address, bytes: entriesOf(arena, copy).bytes.byteOffset });
  return copy;
}

/** Numbers spans that are in order, lists each value once and gives their count; or gives -1 if they are not. */
const numberAscending = routine({
  name: 'numberAscending',
  params: { spans: 'i32', count: 'i32', codes: 'i32', distinct: 'i32' },
  result: 'i32',
  write({ spans, count, codes, distinct }) {
    const size = variable(0);
    forEach(count, (index) => {
      const [span, order] = [spanAt(spans, index), variable(-1)];
      when(index, () => order.set(compareSpans(spanAt(spans, index.minus(1)), span)));
      when(order.above(0), () => returnWith(scalar('i32', -1)));
      storeSpan(distinct, size, span);
      size.advance(order.below(0));
      arrayAt('i32', codes).set(index, size.minus(1));
    });
    return size;
  },
});

const splitSpans = routine({
  name: 'splitSpans',
  params: { spans: 'i32', count: 'i32', starts: 'i32', ends: 'i32' },
  write({ spans, count, starts, ends }) {
    forEach(count, (index) => {
      const { start, end } = spanAt(spans, index);
      arrayAt('i32', starts).set(index, start);
      arrayAt('i32', ends).set(index, end);
    });
  },
});

/** A dictionary of some spans, in `scope`, and the code of each, in `scratch`. */
export function dictionaryOfSpans(
  scope: Scope,
  scratch: Scope,
  spans: Address,
  count: number,
): { dictionary: Dictionary; codes: Int32Array } {
  const { arena } = scope;
  const [codes, spare] = [scratch.array(Int32Array, count), scratch.array(Uint32Array, 2 * count)];
  const size = numberAscending(arena)({ spans, count, codes: codes.byteOffset, distinct: spare.byteOffset });
  if (size >= 0) return { dictionary: copySpans(scope, spare.byteOffset, size), codes };

  const [interner, starts, ends] = [new Interner(scratch), spare.subarray(0, count), spare.subarray(count)];
  splitSpans(arena)({ spans, count, starts: starts.byteOffset, ends: ends.byteOffset });
  interner.add({ bytes: arena.view(Uint8Array, 0, 0), starts, ends }, undefined, codes);
  const { dictionary, ranks } = sortedDictionary(scope, scratch, interner.finish());
  translate(scratch, codes, ranks);
  return { dictionary, codes };
}
