import { forEach, forRange, loop, loopWhile, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { type Scalar, variable } from '../../kernels/scalar.ts';
import {
  afterCharacters,
  append,
  countCharacters,
  find,
  firstCharacter,
  lastCharacter,
  lengthOf,
  type Span,
} from '../../kernels/spans.ts';
import { type ValueRoutine, valueRoutine } from '../../kernels/value-routine.ts';
import { splat } from '../../kernels/vector.ts';
import { VECTOR_BYTES } from '../../kernels/wat.ts';

// The routines that give text. A part of an argument is not copied.

function slice(text: Span, from: Scalar, length: Scalar): Span {
  const start = afterCharacters(text, from);
  return { start, end: afterCharacters({ start, end: text.end }, length) };
}

export const SUBSTRING = valueRoutine({ name: 'substring' }, (call) => {
  const [text, from] = [call.bytes(0), call.count(1)];
  when(call.argumentCount.equals(2), () => call.giveBytes({ start: afterCharacters(text, from), end: text.end }));
  call.giveBytes(slice(text, from, call.count(2).minus(from)));
});

export const CHAR_AT = valueRoutine({ name: 'charAt', mayGiveNull: true }, (call) => {
  const character = slice(call.bytes(0), call.count(1), call.integer(1).atLeast(0));
  call.giveNullIf(lengthOf(character).isZero());
  call.giveBytes(character);
});

export const TRIM = valueRoutine({ name: 'trim' }, (call) => {
  const [text, unwanted] = [call.bytes(0), call.bytes(1)];
  const kept = { start: variable(text.start), end: variable(text.end) };
  const dropAll = (characterOf: (text: Span) => Span, drop: (character: Span) => void): void =>
    loopWhile(
      () => lengthOf(kept),
      ({ leave }) => {
        const character = characterOf(kept);
        leave(find(unwanted, character).isZero());
        drop(character);
      },
    );
  dropAll(firstCharacter, ({ end }) => kept.start.set(end));
  dropAll(lastCharacter, ({ start }) => kept.end.set(start));
  call.giveBytes(kept);
});

/** Changes the case of the 26 letters from `first`. It defers text past ASCII, which needs Unicode's tables. */
function caseChange(name: string, first: string): ValueRoutine {
  return valueRoutine({ name }, (call) => {
    const text = call.bytes(0);
    const length = lengthOf(text);
    const cursor = call.reserve(length);
    forRange(0, length, VECTOR_BYTES, (at) => {
      const bytes = arrayAt('u8', text.start).getVector(at);
      const pastAscii = bytes.apply('lt_s', 0);
      when(pastAscii.anyTrue(), () => call.deferIf(at.plus(pastAscii.bitmask().apply('ctz')).below(length)));
      const isLetter = bytes.apply('sub', first.charCodeAt(0)).apply('lt_u', 26);
      arrayAt('u8', cursor).setVector(at, bytes.bitwise('xor', isLetter.bitwise('and', splat('i8', 0x20))));
    });
    cursor.advance(length);
    call.giveWritten();
  });
}

export const UPPER = caseChange('upper', 'a');
export const LOWER = caseChange('lower', 'A');

export const JOIN = valueRoutine({ name: 'join' }, (call) => {
  const length = variable(0n);
  forEach(call.argumentCount, (argument) => length.advance(lengthOf(call.bytes(argument)).to('i64')));
  const cursor = call.reserve(length);
  forEach(call.argumentCount, (argument) => append(cursor, call.bytes(argument)));
  call.giveWritten();
});

/** Visits the text before each `part`, which is not empty, and gives what is left after the last. */
export function forEachPiece(text: Span, part: Span, visit: (piece: Span) => void): Span {
  const rest = { start: variable(text.start), end: text.end };
  loop(({ leave }) => {
    const found = find(rest, part);
    leave(found.isZero());
    visit({ start: rest.start, end: found });
    rest.start.set(found.plus(lengthOf(part)));
  });
  return rest;
}

export const REPLACE = valueRoutine({ name: 'replace' }, (call) => {
  const [text, part, replacement] = [0, 1, 2].map(call.bytes);
  when(lengthOf(part).isZero(), () => call.giveBytes(text));
  const growth = lengthOf(replacement).minus(lengthOf(part)).to('i64');
  const length = variable(lengthOf(text).to('i64'));
  when(growth.above(0), () => forEachPiece(text, part, () => length.advance(growth)));
  const cursor = call.reserve(length);
  const rest = forEachPiece(text, part, (piece) => {
    append(cursor, piece);
    append(cursor, replacement);
  });
  when(rest.start.equals(text.start), () => call.giveBytes(text));
  append(cursor, rest);
  call.giveWritten();
});

function padding(name: string, side: 'start' | 'end'): ValueRoutine {
  return valueRoutine({ name }, (call) => {
    const [text, fill] = [call.bytes(0), call.bytes(2)];
    const [missing, each] = [call.count(1).minus(countCharacters(text)), countCharacters(fill)];
    when(missing.atMost(0).or(each.isZero()), () => call.giveBytes(text));
    const repeats = missing.over(each);
    const rest = { start: fill.start, end: afterCharacters(fill, missing.remainder(each)) };
    const [textBytes, fillBytes, restBytes] = [text, fill, rest].map((span) => lengthOf(span).to('i64'));
    const cursor = call.reserve(repeats.to('i64').times(fillBytes).plus(restBytes).plus(textBytes));
    if (side === 'end') append(cursor, text);
    forEach(repeats, () => append(cursor, fill));
    append(cursor, rest);
    if (side === 'start') append(cursor, text);
    call.giveWritten();
  });
}

export const PAD_START = padding('padStart', 'start');
export const PAD_END = padding('padEnd', 'end');
