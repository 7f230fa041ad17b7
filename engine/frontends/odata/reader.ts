import { BodkinError, type Place } from '../../errors.ts';
import type { Name } from '../query.ts';

const SPACE = /\s*/y;
const WORD = /[$@]?[\p{L}\p{Nl}_][\p{L}\p{Nl}\p{Nd}\p{Mn}\p{Mc}\p{Pc}.]*/uy;
const SHOWN_LENGTH = 20;

/** A place in the text of one query option. Space between tokens is skipped. */
export class Reader {
  readonly #option: string;
  readonly #text: string;
  #at = 0;

  constructor(option: string, text: string) {
    this.#option = option;
    this.#text = text;
    this.match(SPACE);
  }

  get place(): Place {
    return { pointer: this.#option, position: this.#at };
  }

  /** Takes what a sticky pattern finds here. */
  match(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text);
    if (!found) return undefined;
    this.#skip(found[0].length);
    return found;
  }

  /** Takes a punctuation mark, if it is next. */
  take(mark: string): boolean {
    const isNext = this.#text.startsWith(mark, this.#at);
    if (isNext) this.#skip(mark.length);
    return isNext;
  }

  /** Takes one of these words, in any case, if it is next. */
  keyword<Word extends string>(...words: readonly Word[]): Word | undefined {
    WORD.lastIndex = this.#at;
    const next = WORD.exec(this.#text)?.[0];
    const found = words.find((word) => word === next?.toLowerCase());
    if (found) this.#skip(found.length);
    return found;
  }

  expect(token: string): void {
    if (!(/\w/.test(token) ? this.keyword(token) : this.take(token))) throw this.expected(`"${token}"`);
  }

  name(what: string): Name {
    const { place } = this;
    const found = this.match(WORD);
    if (!found) throw this.expected(what);
    return { name: found[0], place };
  }

  /** One or more items, with a mark between them. */
  list<Item>(read: () => Item, separator = ','): Item[] {
    const items = [read()];
    while (this.take(separator)) items.push(read());
    return items;
  }

  bracketed<Result>(read: () => Result): Result {
    this.expect('(');
    const result = read();
    this.expect(')');
    return result;
  }

  /** Reads with `read`, which must leave nothing over. */
  whole<Result>(read: (reader: Reader) => Result): Result {
    const result = read(this);
    if (this.#at < this.#text.length) throw this.expected('the end');
    return result;
  }

  expected(what: string): BodkinError {
    const rest = this.#text.slice(this.#at, this.#at + SHOWN_LENGTH);
    return new BodkinError(
      'syntax_error',
      `Expected ${what}, and found ${rest ? `"${rest}"` : 'the end'}.`,
      this.place,
    );
  }

  #skip(length: number): void {
    SPACE.lastIndex = this.#at + length;
    SPACE.test(this.#text);
    this.#at = SPACE.lastIndex;
  }
}
