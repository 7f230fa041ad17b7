import { checkLimit } from '../../limits.ts';
import { literal } from '../../plan/expression.ts';
import { NULL } from '../../types/data-type.ts';
import type { Name } from '../query.ts';
import { castOf, functionNamed } from './functions.ts';
import { readLiteral } from './literals.ts';
import { ARITHMETIC, applied, type Comparison, comparison, junction, membership, type Term } from './operators.ts';
import type { Reader } from './reader.ts';

/** From the loosest to the tightest, below `or` and `and`. */
const LEVELS = [
  ['eq', 'ne'],
  ['gt', 'ge', 'lt', 'le'],
  ['add', 'sub'],
  ['mul', 'div', 'divby', 'mod'],
] as const;

/** Each parameter alias, by its name with the `@`. */
export type Aliases = ReadonlyMap<string, Term>;

/** An alias holds a literal, so that no expression is larger than its text. */
export function readAlias(reader: Reader): Term {
  const { place } = reader;
  const value = readLiteral(reader);
  if (!value) throw reader.expected('a literal');
  return { formula: { kind: 'constant', value, place } };
}

/** Reads one of the standard's common expressions. */
export function readExpression(reader: Reader, aliases: Aliases): Term {
  return new ExpressionParser(reader, aliases).expression();
}

class ExpressionParser {
  readonly #reader: Reader;
  readonly #aliases: Aliases;
  #depth = 0;

  constructor(reader: Reader, aliases: Aliases) {
    this.#reader = reader;
    this.#aliases = aliases;
  }

  expression(): Term {
    return this.#junction('or', () => this.#junction('and', () => this.#binary(0)));
  }

  #junction(word: 'and' | 'or', read: () => Term): Term {
    const { place } = this.#reader;
    const terms = [read()];
    while (this.#reader.keyword(word)) terms.push(read());
    return junction(word, terms, place);
  }

  #binary(level: number): Term {
    if (level === LEVELS.length) return this.#unary();
    for (let left = this.#binary(level + 1); ; ) {
      const { place } = this.#reader;
      const symbol = this.#reader.keyword(...LEVELS[level]);
      if (!symbol) return left;
      const right = this.#binary(level + 1);
      left =
        symbol in ARITHMETIC
          ? applied(ARITHMETIC[symbol as keyof typeof ARITHMETIC], symbol, [left, right], place)
          : comparison(symbol as Comparison, left, right, place);
    }
  }

  #unary(): Term {
    const reader = this.#reader;
    const { place } = reader;
    checkLimit('formulaDepth', ++this.#depth, place);
    const value = readLiteral(reader);
    let term: Term;
    if (value) term = this.#maybeIn({ formula: { kind: 'constant', value, place } });
    else if (reader.keyword('not')) term = applied('not', 'not', [this.#unary()], place);
    else if (reader.take('-')) term = applied('negate', '-', [this.#unary()], place);
    else term = this.#maybeIn(this.#primary());
    this.#depth--;
    return term;
  }

  #maybeIn(sought: Term): Term {
    const { place } = this.#reader;
    if (!this.#reader.keyword('in')) return sought;
    this.#reader.expect('(');
    return membership(sought, this.#restOfList(), place);
  }

  #primary(): Term {
    const reader = this.#reader;
    if (reader.take('(')) {
      const inner = this.expression();
      reader.expect(')');
      return inner;
    }
    const word = reader.name('a property, a literal or a function');
    if (word.name.startsWith('@')) return this.#alias(word);
    if (!reader.take('(')) return { formula: { kind: 'column', ...word } };
    if (word.name.toLowerCase() !== 'cast') return functionNamed(word)(this.#restOfList());
    const input = this.expression();
    reader.expect(',');
    const type = reader.name('a type, such as Edm.String');
    reader.expect(')');
    return castOf(input, type);
  }

  /** What follows an opening bracket, with the closing one. */
  #restOfList(): Term[] {
    if (this.#reader.take(')')) return [];
    const items = this.#reader.list(() => this.expression());
    this.#reader.expect(')');
    return items;
  }

  /** An alias that is given no value is null. */
  #alias({ name, place }: Name): Term {
    return this.#aliases.get(name) ?? { formula: { kind: 'constant', value: literal(NULL, null), place } };
  }
}
