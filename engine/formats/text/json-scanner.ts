import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { ASCII, endsLine, hasWord, isDigit } from './ascii.ts';
import { ARRAY, EMPTY, LOOSE, NUMBER, OBJECT, TEXT, textOf } from './cells.ts';
import { MAX_NESTING, MAX_ROW_BYTES, rowTooLong } from './limits.ts';

const {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  RETURN,
  SPACE,
  TAB,
  ZERO,
} = ASCII;

/** JSON's words, and those that Python adds. */
const WORDS: readonly (readonly [string, number])[] = [
  ['null', EMPTY],
  ['true', LOOSE],
  ['false', LOOSE],
  ['nan', LOOSE],
  ['infinity', LOOSE],
  ['-infinity', LOOSE],
];

export const END = -1;

const utf8 = new TextEncoder();

/** Checks JSON and finds its values as ranges of its bytes, so that no digit is lost and no object is built. */
export class JsonScanner {
  readonly bytes: Uint8Array;
  at = 0;
  line: number;
  /** Where the current row starts, for messages. The line is 0 between rows. */
  rowLine = 0;
  rowStart = 0;
  /** The range of the last value. A string's is inside its quotes. */
  start = 0;
  end = 0;
  hasEscapes = false;

  constructor(bytes: Uint8Array, line: number) {
    this.bytes = bytes;
    this.line = line;
  }

  /** Passes any white space, and gives the next byte or `END`. */
  peek(): number {
    const { bytes } = this;
    for (; this.at < bytes.length; this.at++) {
      const byte = bytes[this.at];
      if (byte > SPACE || (byte !== SPACE && (byte < TAB || byte > RETURN))) return byte;
      if (endsLine(bytes, this.at)) this.line++;
    }
    return END;
  }

  take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  /** After an item: whether another follows, or the `closer` did. */
  continues(closer: number): boolean {
    if (this.take(COMMA)) return true;
    if (!this.take(closer)) throw this.unexpected(`a comma or ${String.fromCharCode(closer)}`);
    return false;
  }

  /** Passes a key and its colon. */
  takeKey(): void {
    if (this.peek() !== QUOTE) throw this.unexpected('a key in double quotes');
    this.#takeString();
    if (!this.take(COLON)) throw this.unexpected('a colon');
  }

  /** Passes a value, and gives its kind of cell. */
  takeValue(depth = 0): number {
    const byte = this.peek();
    if (byte === QUOTE) {
      this.#takeString();
      return TEXT;
    }
    const start = this.at;
    const kind = byte === OPEN_BRACE || byte === OPEN_BRACKET ? this.#takeNested(depth + 1) : this.#takeBare();
    this.start = start;
    this.end = this.at;
    this.hasEscapes = false;
    return kind;
  }

  /** Undoes the escapes of the last string in place. Its text never grows. */
  unescape(): void {
    if (!this.hasEscapes) return;
    const plain = utf8.encode(JSON.parse(textOf(this.bytes, this.start - 1, this.end + 1)));
    this.bytes.set(plain, this.start);
    this.end = this.start + plain.length;
  }

  unexpected(expected: string): BodkinError {
    const line = this.rowLine || this.line;
    if (this.at - this.rowStart > MAX_ROW_BYTES) return rowTooLong(line, 'Each object of the outer list is a row.');
    const next = textOf(this.bytes, this.at, this.at + 24).split(/[\r\n]/)[0];
    const found = this.at >= this.bytes.length ? 'the end of the file' : next ? quoted(next) : 'the end of the line';
    const where = line === this.line ? `Line ${line}` : `The row that starts on line ${line}`;
    return new BodkinError('invalid_file', `${where} is not valid JSON: expected ${expected}, but found ${found}.`, {
      line,
    });
  }

  #takeNested(depth: number): number {
    if (depth > MAX_NESTING) {
      const { line } = this;
      throw new BodkinError('limit_exceeded', `Line ${line} nests more than ${MAX_NESTING} levels deep.`, { line });
    }
    const isObject = this.bytes[this.at++] === OPEN_BRACE;
    const closer = isObject ? CLOSE_BRACE : CLOSE_BRACKET;
    if (!this.take(closer)) {
      do {
        if (isObject) this.takeKey();
        this.takeValue(depth);
      } while (this.continues(closer));
    }
    return isObject ? OBJECT : ARRAY;
  }

  #takeString(): void {
    const { bytes } = this;
    let at = this.at + 1;
    this.start = at;
    this.hasEscapes = false;
    for (; at < bytes.length && bytes[at] !== QUOTE && bytes[at] >= SPACE; at++) {
      if (bytes[at] === BACKSLASH) at = this.#passEscape(at);
    }
    this.at = this.end = at;
    if (at >= bytes.length || bytes[at] !== QUOTE) throw this.unexpected('a closing quote');
    this.at++;
  }

  /** Gives the place of the escape's second byte. */
  #passEscape(at: number): number {
    this.hasEscapes = true;
    const letter = String.fromCharCode(this.bytes[at + 1]);
    const isCode = letter === 'u' && /^[\da-f]{4}$/i.test(String.fromCharCode(...this.bytes.subarray(at + 2, at + 6)));
    if (isCode || '"\\/bfnrt'.includes(letter)) return at + 1;
    this.at = at;
    throw this.unexpected('an escape such as \\n or \\u00e9');
  }

  #takeBare(): number {
    const { bytes } = this;
    const first = bytes[this.at] === MINUS ? this.at + 1 : this.at;
    if (!isDigit(bytes[first])) return this.#takeWord();
    if (bytes[first] === ZERO) this.at = first + 1;
    else this.#takeDigits(first);
    if (bytes[this.at] === POINT) this.#takeDigits(this.at + 1);
    if (hasWord(bytes, this.at, 'e')) {
      this.#takeDigits(this.at + (bytes[this.at + 1] === MINUS || bytes[this.at + 1] === PLUS ? 2 : 1));
    }
    return NUMBER;
  }

  #takeDigits(start: number): void {
    const { bytes } = this;
    let at = start;
    while (at < bytes.length && isDigit(bytes[at])) at++;
    this.at = at;
    if (at === start) throw this.unexpected('a digit');
  }

  #takeWord(): number {
    for (const [word, kind] of WORDS) {
      if (!hasWord(this.bytes, this.at, word)) continue;
      this.at += word.length;
      return kind;
    }
    throw this.unexpected('a value');
  }
}
