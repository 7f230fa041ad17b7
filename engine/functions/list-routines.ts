import { LIST_MARK } from '../columns/codec.ts';
import { forRange, loop, loopWhile, when } from '../kernels/control.ts';
import { choose, type Scalar, type Variable, variable } from '../kernels/scalar.ts';
import {
  append,
  appendByte,
  bigEndianAt,
  byteAt,
  firstCharacter,
  firstZero,
  lengthOf,
  type Span,
} from '../kernels/spans.ts';
import { type ValueCall, type ValueRoutine, valueRoutine } from '../kernels/value-routine.ts';
import { forEachPiece } from './text/making.ts';

// These work on lists as `codec.ts` lays them out. The last argument of those that read one is the bytes that an item
// takes, or 0 for text.

/** Moves from an item's mark to the next one's. */
function skipItem(at: Variable, { end }: Span, width: Scalar): void {
  const isPresent = byteAt(at).equals(LIST_MARK.present);
  at.advance(choose(isPresent, width, 0).plus(1));
  when(isPresent.and(width.isZero()), () => {
    // A zero is followed by another at the end of a text, and else by 1.
    loop(({ leave }) => {
      at.set(firstZero(at, end).plus(2));
      leave(byteAt(at.minus(1)).isZero().or(at.atLeast(end, 'unsigned')));
    });
  });
}

export const SIZE = valueRoutine({ name: 'size', givesPosition: true }, (call) => {
  const [list, width] = [call.bytes(0), call.count(1)];
  const [at, size] = [variable(list.start), variable(0)];
  loop(({ leave }) => {
    leave(list.end.minus(at).atMost(1));
    skipItem(at, list, width);
    size.advance();
  });
  call.giveNumber(size);
});

function itemReader(name: string, give: (call: ValueCall, item: Scalar) => void): ValueRoutine {
  return valueRoutine({ name: `${name} item`, mayGiveNull: true }, (call) => {
    const [list, width] = [call.bytes(0), call.count(2)];
    call.giveNullIf(call.integer(1).below(0).or(lengthOf(list).isZero()));
    const at = variable(list.start);
    forRange(0, call.count(1), 1, (_, { leave }) => {
      leave(byteAt(at).equals(LIST_MARK.end));
      skipItem(at, list, width);
    });
    call.giveNullIf(byteAt(at).differs(LIST_MARK.present));
    give(call, at.plus(1));
  });
}

const SIGN = 1n << 63n;

export const COUNTED_ITEM = itemReader('counted', (call, item) => call.giveNumber(bigEndianAt(item).xor(SIGN)));

export const FLOAT_ITEM = itemReader('float', (call, item) => {
  const bits = bigEndianAt(item);
  const float = bits.xor(choose(bits.below(0), SIGN, -1n)).reinterpret();
  call.giveNumber(float);
});

/** It defers text with a zero byte, which is stored escaped. */
export const TEXT_ITEM = itemReader('text', (call, start) => {
  const list = call.bytes(0);
  const end = firstZero(start, list.end);
  call.deferIf(byteAt(end, 1));
  call.giveBytes({ start, end });
});

/** An item's mark and its two closing zeros, and a byte that is escaped. */
const MOST_BYTES_PER_BYTE = 5;

export const SPLIT = valueRoutine({ name: 'split' }, (call) => {
  const [text, separator] = [call.bytes(0), call.bytes(1)];
  const cursor = call.reserve(lengthOf(text).to('i64').plus(1).times(MOST_BYTES_PER_BYTE));
  const appendItem = ({ start, end }: Span): void => {
    appendByte(cursor, LIST_MARK.present);
    const rest = variable(start);
    loop(({ leave }) => {
      const zero = firstZero(rest, end);
      append(cursor, { start: rest, end: zero });
      leave(zero.equals(end));
      appendByte(cursor, 0);
      appendByte(cursor, 1);
      rest.set(zero.plus(1));
    });
    appendByte(cursor, 0);
    appendByte(cursor, 0);
  };
  const appendCharacters = (): void => {
    const rest = { start: variable(text.start), end: text.end };
    loopWhile(
      () => lengthOf(rest),
      () => {
        const character = firstCharacter(rest);
        appendItem(character);
        rest.start.set(character.end);
      },
    );
  };
  when(lengthOf(separator), () => appendItem(forEachPiece(text, separator, appendItem)), appendCharacters);
  appendByte(cursor, LIST_MARK.end);
  call.giveWritten();
});
