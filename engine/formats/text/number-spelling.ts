import { fitsInt64 } from '../../columns/lane.ts';
import { ASCII, hasWord, isDigit } from './ascii.ts';
import { textOf } from './cells.ts';
import { floatPrintedAs, POWERS_OF_TEN } from './long-float.ts';

const { APOSTROPHE, COMMA, MINUS, PLUS, POINT, SPACE, ZERO } = ASCII;

/** A float64 holds any number of this many digits. */
export const SAFE_DIGITS = 15;
const HEAD_DIGITS = SAFE_DIGITS;
const ROUND_TRIP_DIGITS = 17;
const INT64_DIGITS = 19;
/** The first digits of 2 to the 63rd. */
const INT64_HEAD = 922_337_203_685_477;
const LONGEST_NUMBER = 400;
const SHORTEST_PHONE_NUMBER = 7;

const NO_BYTES = new Uint8Array(0);
const utf8 = new TextEncoder();

/**
 * The number in one cell, read straight from its bytes. `1,234` has two readings, so the digits are kept apart from
 * the place of the decimal mark, and each method that needs it takes the `fraction` of one reading.
 */
export class NumberSpelling {
  negative = false;
  /** The count of digits from the first that is not zero. */
  digits = 0;
  /** How many digits follow the decimal mark if that is a point, or a comma; -1 if the cell cannot be read so. */
  pointFraction = 0;
  commaFraction = 0;
  hasExponent = false;
  exponent = 0;
  isInfinite = false;
  /** As a number it would lose leading zeros, a phone number's plus or a unit, so only a stated type makes it one. */
  isCode = false;
  /** Such as `(3)` or `10.100.200.250`: a number among numbers, but no proof that its column holds them. */
  isDoubtful = false;

  /** The first `HEAD_DIGITS` digits, and the rest. */
  #head = 0;
  #tail = 0;
  #bytes: Uint8Array = NO_BYTES;
  #start = 0;
  #end = 0;

  /** Whether the bytes spell a number. */
  read(bytes: Uint8Array, start: number, end: number): boolean {
    return end - start <= LONGEST_NUMBER && (this.#readPlain(bytes, start, end) || this.#readTyped(bytes, start, end));
  }

  /** Whether the digits do, without regard to the decimal mark. */
  get fitsInt64(): boolean {
    if (this.digits !== INT64_DIGITS) return this.digits < INT64_DIGITS;
    return this.#head < INT64_HEAD || fitsInt64(this.unscaled(), this.unscaled());
  }

  /** The power of ten by which the digits are divided. */
  scale(fraction: number): number {
    return fraction - this.exponent;
  }

  /** The digits at another scale, if a float64 holds them exactly, or else NaN. */
  safeDigits(fraction: number, scale: number): number {
    const shift = scale - this.scale(fraction);
    if (shift < 0 || this.digits + shift > SAFE_DIGITS || this.isInfinite) return Number.NaN;
    const magnitude = this.#head * POWERS_OF_TEN[shift];
    return this.negative ? 0 - magnitude : magnitude;
  }

  /** The digits, without regard to the decimal mark. */
  unscaled(): bigint {
    const extra = Math.max(0, this.digits - SAFE_DIGITS);
    const magnitude =
      extra > SAFE_DIGITS
        ? BigInt(this.#digitText())
        : BigInt(this.#head) * BigInt(POWERS_OF_TEN[extra]) + BigInt(this.#tail);
    return this.negative ? -magnitude : magnitude;
  }

  /** The nearest float64. */
  float(fraction: number): number {
    const quick = this.#quickFloat(this.scale(fraction));
    const magnitude = Number.isNaN(quick) ? this.#slowFloat(fraction) : quick;
    return this.negative ? -magnitude : magnitude;
  }

  /** Whether a float64 prints as these digits again. */
  printsBack(fraction: number): boolean {
    return !Number.isNaN(this.#quickFloat(this.scale(fraction))) || this.#matchesFloat(fraction, undefined);
  }

  /** Whether these are the digits of a float64, perhaps more of them than it takes to tell it from its neighbours. */
  roundsFromFloat(fraction: number): boolean {
    return this.digits > 0 && this.digits <= 100 && this.#matchesFloat(fraction, this.digits - 1);
  }

  #matchesFloat(fraction: number, decimals: number | undefined): boolean {
    const significant = (digits: string): string => digits.replace('.', '').replace(/^0+|0+$/g, '');
    const printed = this.#slowFloat(fraction).toExponential(decimals).split('e')[0];
    return significant(printed) === significant(this.#digitText());
  }

  /** The magnitude, where it is cheap to prove that it prints back, or else NaN. */
  #quickFloat(scale: number): number {
    if (this.isInfinite) return Number.POSITIVE_INFINITY;
    if (Math.abs(scale) >= POWERS_OF_TEN.length) return Number.NaN;
    if (this.digits <= SAFE_DIGITS) {
      return scale < 0 ? this.#head * POWERS_OF_TEN[-scale] : this.#head / POWERS_OF_TEN[scale];
    }
    if (this.digits > ROUND_TRIP_DIGITS || scale < 0) return Number.NaN;
    return floatPrintedAs(this.#head, POWERS_OF_TEN[this.digits - SAFE_DIGITS], this.#tail, POWERS_OF_TEN[scale]);
  }

  #slowFloat(fraction: number): number {
    return Number(`${this.#digitText()}e${-this.scale(fraction)}`);
  }

  #digitText(): string {
    let text = '';
    for (let at = this.#start; at < this.#end; at++) {
      if (isDigit(this.#bytes[at])) text += this.#bytes[at] - ZERO;
    }
    return text;
  }

  /** A sign, digits in groups, and an exponent. */
  #readPlain(bytes: Uint8Array, start: number, end: number): boolean {
    const sign = bytes[start];
    const first = sign === MINUS || sign === PLUS ? start + 1 : start;
    let head = 0;
    let tail = 0;
    let digits = 0;
    let marks = 0;
    let lastMark = first - 1;
    let at = first;
    for (; at < end; at++) {
      const digit = bytes[at] - ZERO;
      if (digit >>> 0 < 10) {
        if (digits < HEAD_DIGITS) head = head * 10 + digit;
        else tail = tail * 10 + digit;
        if (head !== 0) digits++;
      } else {
        const length = markLength(bytes, at);
        if (length === 0) break;
        marks++;
        at += length - 1;
        lastMark = at;
      }
    }
    this.negative = sign === MINUS;
    this.digits = digits;
    this.#head = head;
    this.#tail = tail;
    this.#bytes = bytes;
    this.#start = first;
    this.#end = at;
    this.exponent = this.pointFraction = this.commaFraction = 0;
    this.hasExponent = this.isDoubtful = this.isInfinite = false;
    this.isCode =
      (bytes[first] === ZERO && first + 1 < at && isDigit(bytes[first + 1])) ||
      (sign === PLUS && digits >= SHORTEST_PHONE_NUMBER && bytes[lastMark] !== POINT && bytes[lastMark] !== COMMA);

    if (at === first) return this.#readInfinity(bytes, first, end);
    if (at > end || (at < end && !this.#readExponent(bytes, at, end))) return false;
    return marks === 0 || this.#placeMarks(marks, lastMark);
  }

  #readInfinity(bytes: Uint8Array, start: number, end: number): boolean {
    const word = end - start === 3 ? 'inf' : 'infinity';
    this.isInfinite = this.isDoubtful = true;
    return end - start === word.length && hasWord(bytes, start, word);
  }

  #readExponent(bytes: Uint8Array, start: number, end: number): boolean {
    const sign = bytes[start + 1];
    const first = sign === MINUS || sign === PLUS ? start + 2 : start + 1;
    if (!hasWord(bytes, start, 'e') || first >= end || end - first > 3) return false;
    let exponent = 0;
    for (let at = first; at < end; at++) {
      if (!isDigit(bytes[at])) return false;
      exponent = exponent * 10 + bytes[at] - ZERO;
    }
    this.exponent = sign === MINUS ? 0 - exponent : exponent;
    this.hasExponent = true;
    return true;
  }

  /** Either the last mark is the decimal mark, or every mark parts thousands. */
  #placeMarks(marks: number, lastMark: number): boolean {
    const mark = this.#bytes[lastMark];
    const before = lastMark - this.#start;
    const after = this.#end - lastMark - 1;
    this.pointFraction = this.commaFraction = -1;
    if (before + after === 0) return false;
    this.isDoubtful =
      after === 0 || mark === SPACE || (marks === 3 && mark === POINT) || (before === 0 && mark === COMMA);

    const thousands = after === 3 && !this.hasExponent ? this.#thousandsMark(this.#end) : 0;
    if (thousands !== 0) {
      if (thousands !== POINT) this.pointFraction = 0;
      if (thousands !== COMMA) this.commaFraction = 0;
    }
    if (marks === 1 || ![0, mark].includes(this.#thousandsMark(lastMark))) {
      if (mark === POINT) this.pointFraction = after;
      if (mark === COMMA) this.commaFraction = after;
    }
    return this.pointFraction >= 0 || this.commaFraction >= 0;
  }

  /** The one mark that parts the digits before `end` in threes, or as India does, in twos and a last three. Else 0. */
  #thousandsMark(end: number): number {
    const bytes = this.#bytes;
    let at = this.#start;
    while (at < end && isDigit(bytes[at])) at++;
    if (at === this.#start || at - this.#start > 3 || bytes[this.#start] === ZERO) return 0;
    const mark = bytes[at];
    let middle = mark === COMMA && at - this.#start < 3 && bytes[at + 3] === COMMA ? 2 : 3;
    while (at < end) {
      if (bytes[at] !== mark) return 0;
      at += markLength(bytes, at);
      const group = at;
      while (at < end && isDigit(bytes[at])) at++;
      if (at === end) middle = 3;
      if (at - group !== middle) return 0;
    }
    return mark;
  }

  /** What people and ledgers type: wide digits, a typographic minus, `(7)`, `7-`, `$7` and `7%`. */
  #readTyped(bytes: Uint8Array, start: number, end: number): boolean {
    if (isPlainAtBothEnds(bytes, start, end)) return false;
    const narrow = textOf(bytes, start, end)
      .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
      .replace(/[\u2212\u2013]/g, '-')
      .trim();
    const bare = narrow.replace(/\s?\p{Sc}\s?|\s?%$/u, (unit, at) => (isAmidDigits(narrow, at, unit) ? unit : ''));
    const signed = bare.replace(/^\(([\d.].*)\)$|^(\d.*)-$/, '-$1$2');
    const plain = utf8.encode(signed);
    if (!this.#readPlain(plain, 0, plain.length)) return false;
    this.isDoubtful ||= signed !== bare;
    this.isCode ||= bare !== narrow;
    if (narrow.endsWith('%')) this.exponent -= 2;
    return true;
  }
}

function isAmidDigits(text: string, at: number, part: string): boolean {
  return /\d/.test(text.slice(0, at)) && /\d/.test(text.slice(at + part.length));
}

function isPlainAtBothEnds(bytes: Uint8Array, start: number, end: number): boolean {
  const isPlain = (byte: number): boolean => byte >= ZERO && byte < 0x80;
  return start === end || (isPlain(bytes[start]) && isPlain(bytes[end - 1]));
}

/** The bytes of the mark at `at`: a point, a comma, a space of any width, or Switzerland's apostrophe. Else 0. */
function markLength(bytes: Uint8Array, at: number): number {
  const byte = bytes[at];
  if (byte === POINT || byte === COMMA || byte === SPACE || byte === APOSTROPHE) return 1;
  if (byte === 0xc2) return bytes[at + 1] === 0xa0 ? 2 : 0;
  return byte === 0xe2 && bytes[at + 1] === 0x80 && [0x89, 0x99, 0xaf].includes(bytes[at + 2]) ? 3 : 0;
}
