import type { ScanToken } from 'libpg-query';
import type { Place } from '../../errors.ts';

/** PostgreSQL cuts a longer name short, which could make it another column's. */
const LONGEST_NAME_BYTES = 63;

const encoder = new TextEncoder();

/** A statement's text, for what its syntax tree leaves out. The tree's locations count UTF-8 bytes. */
export class SqlText {
  /** What the parser is given. Named params and long names are masked by as many bytes, so locations hold. */
  readonly parsed: string;
  readonly #tokens: readonly ScanToken[];
  readonly #tokenAt: ReadonlyMap<number, number>;
  readonly #positions: number[] = [];
  readonly #longNames = new Map<string, string>();

  constructor(sql: string, tokens: readonly ScanToken[]) {
    this.#tokens = tokens.filter(({ tokenName }) => !tokenName.endsWith('_COMMENT'));
    this.#tokenAt = new Map(this.#tokens.map(({ start }, n) => [start, n]));
    const bytes = encoder.encode(`${sql} `);
    let position = 0;
    for (const byte of bytes) {
      this.#positions.push(position);
      if (byte >> 6 !== 0b10) position += byte >= 0xf0 ? 2 : 1;
    }
    const stem = `n${crypto.randomUUID().replaceAll('-', '')}`;
    const mask = (start: number, end: number, text: string) =>
      bytes.set(encoder.encode(text.padEnd(end - start)), start);
    for (const [n, { start, end, text, tokenName }] of this.#tokens.entries()) {
      const name = this.#paramNameAfter(n);
      if (name) mask(start, name.end, '$0');
      if (tokenName !== 'IDENT' || end - start <= LONGEST_NAME_BYTES || this.#paramNameAfter(n - 1)) continue;
      this.#longNames.set(
        stem + n,
        text.startsWith('"') ? unquoted(text) : text.replace(/[A-Z]/g, (c) => c.toLowerCase()),
      );
      mask(start, end, ` ${stem}${n}`);
    }
    this.parsed = new TextDecoder().decode(bytes);
  }

  /** Puts the long names back in one node of the tree. */
  restoreNames(node: Record<string, unknown>): void {
    if (this.#longNames.size === 0) return;
    for (const [key, value] of Object.entries(node)) node[key] = this.#longNames.get(value as string) ?? value;
  }

  placeOf(location: number | undefined): Place {
    return location === undefined || location < 0 ? {} : { position: this.#positions[location] };
  }

  /** Syntax errors count the characters of `parsed`. */
  positionOfCharacter(characters: number): number {
    const byte = encoder.encode([...this.parsed].slice(0, characters).join('')).length;
    return this.#positions[Math.min(byte, this.#positions.length - 1)];
  }

  /** One part of the dotted name at a location, as it is written. */
  partAt(location: number | undefined, part: number): string {
    return this.#tokens[(this.#tokenAt.get(location ?? 0) ?? NaN) + 2 * part]?.text ?? '';
  }

  /** The first word from a location on, in capitals. */
  wordAt(location = 0): string {
    return this.#tokens.find(({ start }) => start >= location)?.text.toUpperCase() ?? '';
  }

  /** The place of the first keyword of a clause that the tree does not locate. */
  placeOfWord(word: string): Place {
    return this.placeOf(this.#tokens.find(({ text }) => text.toUpperCase() === word)?.start);
  }

  /** The name in a `$name` at a location. */
  paramAt(location: number | undefined): string | undefined {
    return this.#paramNameAfter(this.#tokenAt.get(location ?? 0) ?? NaN)?.text;
  }

  #paramNameAfter(n: number): ScanToken | undefined {
    const [dollar, name] = [this.#tokens[n], this.#tokens[n + 1]];
    return dollar?.text === '$' && name?.start === dollar.end && /^[\p{L}_][\p{L}\p{N}_]*$/u.test(name.text)
      ? name
      : undefined;
  }
}

function unquoted(text: string): string {
  return text.slice(1, -1).replaceAll('""', '"');
}
