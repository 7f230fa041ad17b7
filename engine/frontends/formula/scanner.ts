import { BodkinError, type Place } from '../../errors.ts';

export interface Token {
  readonly kind: 'word' | 'param' | 'number' | 'text' | 'symbol' | 'end';
  /** As it was written. */
  readonly text: string;
  /** What the grammar compares: a symbol itself, or a word in lower case. Empty for the rest. */
  readonly key: string;
  readonly start: number;
}

export const WORD_PATTERN = '[\\p{ID_Start}_]\\p{ID_Continue}*';

const DIGITS = '\\d+(?:_\\d+)*';
const NUMBER_PATTERN = `(?:${DIGITS}(?:\\.${DIGITS}|\\.(?![\\p{ID_Start}_]))?|\\.${DIGITS})(?:[eE][+-]?\\d+)?[lLfFdD]?`;
const SYMBOL_PATTERN = '==|!=|<>|<=|>=|&&|\\|\\||[-+*/%^!<>=?:,.()[\\]]';
const TOKEN = new RegExp(`(\\$?${WORD_PATTERN})|(${NUMBER_PATTERN})|${SYMBOL_PATTERN}`, 'uy');
const SPACE = /\s*/y;
const QUOTES = '\'"`';

/** For what other languages write in these places. */
const HINTS = new Map([
  ['&', ' Write && for "and", or + to join text.'],
  ['|', ' Write || for "or".'],
  ['*', ' To count rows, write count().'],
  ['is', ' Write x == null, or x != null.'],
  ['between', ' Write inRange(x, low, high).'],
  ['like', " Write like(x, 'pattern')."],
]);

/** Reads tokens one at a time, since only the parser knows whether `[` opens a name. */
export class Scanner {
  readonly #text: string;
  readonly #pointer: string;
  /** The next token, not yet taken. */
  token: Token;
  #lookahead: { readonly before: Token; readonly token: Token } | undefined;

  constructor(text: string, pointer: string, start: number) {
    this.#text = text;
    this.#pointer = pointer;
    this.token = this.#read(start);
  }

  take(): Token {
    const taken = this.token;
    this.token = this.after(taken);
    return taken;
  }

  /** Takes the next token if it is this symbol or keyword. */
  accept(key: string): boolean {
    if (this.token.key !== key) return false;
    this.take();
    return true;
  }

  expect(key: string): void {
    if (!this.accept(key)) throw this.unexpected(`"${key}"`);
  }

  after(token: Token): Token {
    if (this.#lookahead?.before !== token) {
      this.#lookahead = { before: token, token: this.#read(token.start + token.text.length) };
    }
    return this.#lookahead.token;
  }

  /** Takes a name in brackets, whose `[` is the next token. */
  takeBracketed(): string {
    const { start } = this.token;
    const end = this.#closing(']', start);
    this.token = this.#read(end);
    return unquote(this.#text.slice(start, end));
  }

  placeOf(position: number): Place {
    return { pointer: this.#pointer, position };
  }

  unexpected(wanted: string): BodkinError {
    const { kind, text, key, start } = this.token;
    const found = kind === 'end' ? 'the formula ends' : `found ${text.slice(0, 40)}`;
    const hint = HINTS.get(key) ?? (kind === 'word' ? ' A name with a space in it goes in [brackets].' : '');
    return this.fault(`Expected ${wanted}, but ${found}.${hint}`, start);
  }

  fault(message: string, position: number): BodkinError {
    return new BodkinError('syntax_error', message, this.placeOf(position));
  }

  #read(from: number): Token {
    SPACE.lastIndex = from;
    SPACE.test(this.#text);
    const start = SPACE.lastIndex;
    if (start === this.#text.length) return { kind: 'end', text: '', key: '', start };

    const first = this.#text[start];
    if (QUOTES.includes(first)) {
      return { kind: 'text', text: this.#text.slice(start, this.#closing(first, start)), key: '', start };
    }
    TOKEN.lastIndex = start;
    const match = TOKEN.exec(this.#text);
    if (!match) {
      const [character] = this.#text.slice(start, start + 2);
      const hint = HINTS.get(character) ?? ' Text goes in quotes, and an unusual column name in [brackets].';
      throw this.fault(`Unexpected character ${character}.${hint}`, start);
    }
    const [text, word, number] = match;
    if (first === '$') return { kind: 'param', text, key: '', start };
    if (word) return { kind: 'word', text, key: text.toLowerCase(), start };
    return number ? { kind: 'number', text, key: '', start } : { kind: 'symbol', text, key: text, start };
  }

  /** The offset just past the mark that closes what opens at `start`. A doubled mark stands for itself. */
  #closing(mark: string, start: number): number {
    let at = this.#text.indexOf(mark, start + 1);
    while (at >= 0 && this.#text[at + 1] === mark) at = this.#text.indexOf(mark, at + 2);
    if (at < 0) throw this.fault(`This ${this.#text[start]} is never closed by a ${mark}.`, start);
    return at + 1;
  }
}

/** What stands between quotes or brackets. */
export function unquote(quoted: string): string {
  const mark = quoted[quoted.length - 1];
  return quoted.slice(1, -1).replaceAll(mark + mark, mark);
}
