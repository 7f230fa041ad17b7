import { balanced } from '../../balanced.ts';
import type { Place } from '../../errors.ts';
import { checkLimit } from '../../limits.ts';
import { type Literal, literal } from '../../plan/expression.ts';
import { BOOL, type DataType, FLOAT64, INT32, INT64, NULL, STRING } from '../../types/data-type.ts';
import { floatLiteral, numberLiteral } from '../numbers.ts';
import type { Formula } from '../query.ts';
import { comparison, INFIX_OPERATORS, operation, PRECEDENCE, refuseSelfComparison } from './operators.ts';
import { Scanner, type Token, unquote } from './scanner.ts';

const CASTS = new Map<string, DataType>([
  ['byte', { kind: 'int', bits: 8, signed: true }],
  ['short', { kind: 'int', bits: 16, signed: true }],
  ['int', INT32],
  ['long', INT64],
  ['float', { kind: 'float', bits: 32 }],
  ['double', FLOAT64],
  ['string', STRING],
]);

const KEYWORD_VALUES = new Map<string, Literal>([
  ['true', literal(BOOL, true)],
  ['false', literal(BOOL, false)],
  ['null', literal(NULL, null)],
]);

const INFIX_WORDS = new Set(['and', 'or', 'in', 'not', 'icase']);

export interface ParseOptions {
  /** Where the formula starts in the text. */
  readonly start?: number;
  /** The formula is a whole filter, so a list after `in` needs no brackets. */
  readonly filter?: boolean;
  /** The formula is a join's condition, where a name on each side of `=` is two columns. */
  readonly join?: boolean;
}

/** Parses a formula. `pointer` says where in the plan the text lies, for errors. */
export function parseFormula(text: string, pointer: string, options: ParseOptions = {}): Formula {
  let dependsOnColumns = false;
  const read = (isColumn: (name: string) => boolean): Formula =>
    new Parser(new Scanner(text, pointer, options.start ?? 0), options, isColumn).whole();
  const formula = read(() => {
    dependsOnColumns = true;
    return false;
  });
  return dependsOnColumns ? { kind: 'ambiguous', read, place: formula.place } : formula;
}

/** Precedence climbing, over one formula. */
class Parser {
  readonly #scanner: Scanner;
  readonly #options: ParseOptions;
  readonly #isColumn: (name: string) => boolean;
  #depth = 0;
  #terms = 0;
  #openBrackets = 0;

  constructor(scanner: Scanner, options: ParseOptions, isColumn: (name: string) => boolean) {
    this.#scanner = scanner;
    this.#options = options;
    this.#isColumn = isColumn;
  }

  whole(): Formula {
    const formula = this.#formula(0);
    if (this.#scanner.token.kind !== 'end') throw this.#scanner.unexpected('an operator or the end of the formula');
    return formula;
  }

  get #here(): Place {
    return this.#scanner.placeOf(this.#scanner.token.start);
  }

  /** A formula whose operators all bind tighter than `floor`. */
  #formula(floor: number): Formula {
    const place = this.#here;
    checkLimit('formulaDepth', ++this.#depth, place);
    checkLimit('terms', ++this.#terms, place);
    let formula = this.#prefix(place);
    for (let longer = this.#infix(formula, floor); longer; longer = this.#infix(formula, floor)) formula = longer;
    this.#depth--;
    return formula;
  }

  #infix(left: Formula, floor: number): Formula | undefined {
    const { key } = this.#scanner.token;
    if (key === '?') return floor < PRECEDENCE.choice ? this.#choice(left) : undefined;
    if (key === 'in' || key === 'not' || key === 'icase') {
      return floor < PRECEDENCE.comparison ? this.#membership(left) : undefined;
    }
    const operator = INFIX_OPERATORS.get(key);
    if (!operator || operator.precedence <= floor) return undefined;

    const { name, precedence } = operator;
    const place = this.#here;
    if (precedence <= PRECEDENCE.and) {
      const terms = [left];
      while (INFIX_OPERATORS.get(this.#scanner.token.key)?.name === name) {
        this.#scanner.take();
        terms.push(this.#formula(precedence));
      }
      return balanced(terms, (a, b) => operation(name, key, [a, b], place));
    }
    this.#scanner.take();
    const right = this.#formula(precedence === PRECEDENCE.power ? PRECEDENCE.unary : precedence);
    const compares = precedence === PRECEDENCE.comparison && !this.#options.join;
    return compares ? comparison(name, key, left, right, place) : operation(name, key, [left, right], place);
  }

  #choice(condition: Formula): Formula {
    const place = this.#here;
    this.#scanner.take();
    const whenTrue = this.#formula(0);
    this.#scanner.expect(':');
    return operation('ifElse', '? :', [condition, whenTrue, this.#formula(0)], place);
  }

  #membership(input: Formula): Formula {
    const place = this.#here;
    const ignoreCase = this.#scanner.accept('icase');
    const negated = this.#scanner.accept('not');
    this.#scanner.expect('in');

    let items: Formula[];
    if (this.#scanner.accept('(')) items = this.#list(')');
    else if (this.#scanner.accept('[')) items = this.#list(']');
    else {
      items = [this.#formula(PRECEDENCE.comparison)];
      const bareList = this.#options.filter && this.#openBrackets === 0;
      while (bareList && this.#scanner.accept(',')) items.push(this.#formula(PRECEDENCE.comparison));
    }
    for (const item of items) refuseSelfComparison(input, item);
    const test: Formula = { kind: 'in', input, items, ignoreCase, place };
    return negated ? operation('not', 'not in', [test], place) : test;
  }

  #prefix(place: Place): Formula {
    const { key } = this.#scanner.token;
    if (this.#scanner.accept('not')) return operation('not', key, [this.#formula(PRECEDENCE.not)], place);
    if (this.#scanner.accept('!')) return operation('not', key, [this.#formula(PRECEDENCE.unary)], place);
    if (this.#scanner.accept('+')) return this.#formula(PRECEDENCE.unary);
    if (this.#scanner.accept('-')) return negated(this.#formula(PRECEDENCE.unary), place);
    const type = key === '(' ? this.#takeCast() : undefined;
    if (type) return { kind: 'cast', input: this.#formula(PRECEDENCE.unary), type, place };
    return this.#postfix(this.#primary(place));
  }

  /** Takes `(long)` and its kin, where a value follows and no column has the name. */
  #takeCast(): DataType | undefined {
    const word = this.#scanner.after(this.#scanner.token);
    const type = CASTS.get(word.key);
    const closing = type && this.#scanner.after(word);
    if (closing?.key !== ')') return undefined;
    const next = this.#scanner.after(closing);
    const couldBeInfix = next.key === '-' || next.key === '+' || next.key === '[';
    if (couldBeInfix ? this.#isColumn(word.text) : !startsValue(next)) return undefined;
    this.#scanner.token = next;
    return type;
  }

  #primary(place: Place): Formula {
    const { token } = this.#scanner;
    if (token.key === '[') return { kind: 'column', name: this.#scanner.takeBracketed(), place };
    if (this.#scanner.accept('(')) return this.#enclosed(')');
    const isCall = token.kind === 'word' && this.#scanner.after(token).key === '(';
    const isReserved = INFIX_WORDS.has(token.key) && token.key !== 'icase' && !isCall;
    if (token.kind === 'symbol' || token.kind === 'end' || isReserved) throw this.#scanner.unexpected('a value');

    this.#scanner.take();
    if (token.kind === 'number') return { kind: 'constant', value: this.#number(token), place };
    if (token.kind === 'param') return { kind: 'param', name: token.text.slice(1), place };
    if (token.kind === 'text') {
      const doubleQuoted = token.text[0] === '"';
      return { kind: 'constant', value: literal(STRING, unquote(token.text)), doubleQuoted, place };
    }
    if (this.#scanner.accept('(')) return { kind: 'call', name: token.text, args: this.#list(')'), place };
    const value = KEYWORD_VALUES.get(token.key);
    return value ? { kind: 'constant', value, place } : { kind: 'name', name: token.text, place };
  }

  #postfix(primary: Formula): Formula {
    let formula = primary;
    for (;;) {
      const { key } = this.#scanner.token;
      if (key !== '[' && key !== '.') return formula;
      const place = this.#here;
      this.#scanner.take();
      formula = key === '.' ? this.#member(formula) : operation('at', '[ ]', [formula, this.#enclosed(']')], place);
    }
  }

  /** What follows a dot: a method or a struct's field. */
  #member(owner: Formula): Formula {
    const place = this.#here;
    const { kind, key } = this.#scanner.token;
    if (kind !== 'word' && key !== '[') throw this.#scanner.unexpected('the name of a function or a field');
    const name = kind === 'word' ? this.#scanner.take().text : this.#scanner.takeBracketed();
    if (kind === 'word' && this.#scanner.accept('(')) {
      return { kind: 'call', name, args: [owner, ...this.#list(')')], place };
    }
    return operation('field', `.${name}`, [owner, { kind: 'constant', value: literal(STRING, name), place }], place);
  }

  #enclosed(closing: string): Formula {
    this.#openBrackets++;
    const formula = this.#formula(0);
    this.#scanner.expect(closing);
    this.#openBrackets--;
    return formula;
  }

  #list(closing: string): Formula[] {
    const items: Formula[] = [];
    this.#openBrackets++;
    while (!this.#scanner.accept(closing)) {
      if (items.length > 0 && !this.#scanner.accept(',')) throw this.#scanner.unexpected(`"," or "${closing}"`);
      items.push(this.#formula(0));
    }
    this.#openBrackets--;
    return items;
  }

  #number({ text, start }: Token): Literal {
    const digits = text.replace(/_|[lfd]$/gi, '');
    const value = /[fd]$/i.test(text) ? floatLiteral(digits) : numberLiteral(digits);
    if (/l$/i.test(text) && value.type.kind !== 'int') throw this.#scanner.fault(`${text} is not a long.`, start);
    if (value.value === Infinity) throw this.#scanner.fault(`${text.slice(0, 40)} is too large a number.`, start);
    return value;
  }
}

function startsValue({ kind, key }: Token): boolean {
  return kind === 'symbol' ? key === '(' || key === '!' : kind !== 'end' && !INFIX_WORDS.has(key);
}

/** A sign belongs to its number, so that the least int64 can be written. */
function negated(operand: Formula, place: Place): Formula {
  if (operand.kind === 'constant') {
    const { value, digits = typeof value === 'bigint' ? String(value) : undefined } = operand.value;
    if (digits && digits[0] !== '-') {
      const signed = typeof value === 'bigint' ? numberLiteral(`-${digits}`) : floatLiteral(`-${digits}`);
      return { kind: 'constant', value: signed, place };
    }
  }
  return operation('negate', '-', [operand], place);
}
