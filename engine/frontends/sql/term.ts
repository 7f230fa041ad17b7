import type { Place } from '../../errors.ts';
import { checkLimit } from '../../limits.ts';
import { type Literal, literal } from '../../plan/expression.ts';
import { StandIn } from '../../templates/trace.ts';
import { BOOL, INT64, NULL, STRING, typeName } from '../../types/data-type.ts';
import type { Formula, Rewrite } from '../query.ts';
import type { Block } from './block.ts';
import { widest } from './dialect/widths.ts';

/** An SQL expression with its names resolved. It becomes a formula once steps compute its parts that read many rows. */
export type Term = Body & {
  readonly args: readonly Term[];
  readonly place: Place;
  /** With shared parts written out. */
  readonly size: number;
  readonly depth: number;
  /** See `Width`. */
  readonly width?: number;
};

type Body =
  | { readonly kind: 'column'; readonly name: string }
  | { readonly kind: 'constant'; readonly value: Literal }
  /** A registry entry; or a `rewrite` onto some, which `name` then identifies. */
  | { readonly kind: 'call'; readonly name: string; readonly symbol?: string; readonly rewrite?: Rewrite }
  /** Whether the first argument is among the rest. */
  | { readonly kind: 'in' }
  /** Its argument calls the aggregate. `ofNoRows` is set where SQL's result for no rows needs care. */
  | { readonly kind: 'aggregate'; readonly name: string; readonly ofNoRows?: 'zero' | 'null' }
  /** Its arguments are the formula, the partition's keys, then a key for each of `directions`. */
  | { readonly kind: 'window'; readonly name: string; readonly directions: readonly Direction[] }
  /** For `any`, the arguments are compared with the block's rows by the registry entry `comparison`. */
  | {
      readonly kind: 'subquery';
      readonly test: 'scalar' | 'exists' | 'any';
      readonly block: Block;
      readonly comparison?: string;
    };

export type TermOf<Kind extends Term['kind']> = Extract<Term, { kind: Kind }>;

export interface Direction {
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

export function termOf(body: Body & Pick<Term, 'width'>, args: readonly Term[], place: Place): Term {
  let [size, depth] = [1, 0];
  for (const arg of args) [size, depth] = [size + arg.size, Math.max(depth, arg.depth + 1)];
  checkLimit('formulaDepth', depth, place);
  checkLimit('terms', size, place);
  return { ...body, args, place, size, depth };
}

export function column(name: string, place: Place = {}): Term {
  return termOf({ kind: 'column', name }, [], place);
}

export function constant(value: Literal | string | number | boolean | null, place: Place = {}): Term {
  return termOf({ kind: 'constant', value: literalOf(value) }, [], place);
}

/** A number must be whole. */
export function literalOf(value: Literal | string | number | boolean | null): Literal {
  if (value === null) return literal(NULL, null);
  if (typeof value === 'number') return literal(INT64, BigInt(value));
  return typeof value === 'object' ? value : literal(typeof value === 'string' ? STRING : BOOL, value);
}

/** It takes its place from its first argument, unless one is given. */
export function call(name: string, args: readonly Term[], place = args[0]?.place ?? {}): Term {
  return termOf({ kind: 'call', name }, args, place);
}

/** A call whose result is as wide as its widest argument. */
export function choice(name: string, args: readonly Term[], place: Place): Term {
  return termOf({ kind: 'call', name, width: widest(args) }, args, place);
}

export function rewritten(name: string, rewrite: Rewrite, args: readonly Term[], place: Place, symbol?: string): Term {
  return termOf({ kind: 'call', name, rewrite, symbol }, args, place);
}

/** Joins conditions. A long list is halved, to keep it shallow. */
export function chained(name: 'and' | 'or', terms: readonly Term[]): Term {
  if (terms.length <= 16)
    return terms.reduce((a, b) => termOf({ kind: 'call', name, symbol: name.toUpperCase() }, [a, b], b.place));
  const middle = terms.length >> 1;
  return chained(name, [chained(name, terms.slice(0, middle)), chained(name, terms.slice(middle))]);
}

export function isCall(term: Term, name: string): boolean {
  return term.kind === 'call' && term.name === name;
}

/** What `chained` would join to give this term. */
export function operandsOf(name: 'and' | 'or', term: Term): Term[] {
  return isCall(term, name) ? term.args.flatMap((arg) => operandsOf(name, arg)) : [term];
}

/** Every part, parents first. It does not enter a subquery's block. */
export function partsOf(terms: readonly Term[]): Set<Term> {
  const parts = new Set(terms);
  for (const part of parts) for (const arg of part.args) parts.add(arg);
  return parts;
}

export function holds(terms: readonly Term[], kind: Term['kind']): boolean {
  return [...partsOf(terms)].some((part) => part.kind === kind);
}

/** With those that subqueries read from around them. */
export function columnsIn(terms: readonly Term[]): string[] {
  const names = [...partsOf(terms)].flatMap((part) =>
    part.kind === 'column' ? [part.name] : part.kind === 'subquery' ? part.block.free : [],
  );
  return [...new Set(names)];
}

export function withArgs(term: Term, map: (arg: Term) => Term): Term {
  const args = term.args.map((arg) => map(arg));
  return args.every((arg, n) => arg === term.args[n]) ? term : termOf(term, args, term.place);
}

/** The term must have no aggregate, window or subquery left in it. */
export function formulaOf(term: Term): Formula {
  const { place } = term;
  const args = term.args.map(formulaOf);
  switch (term.kind) {
    case 'column':
      return { kind: 'column', name: term.name, place };
    case 'constant':
      return { kind: 'constant', value: term.value, place };
    case 'in':
      return { kind: 'in', input: args[0], items: args.slice(1), ignoreCase: false, place };
    case 'call': {
      const { name, rewrite, symbol } = term;
      return rewrite ? { kind: 'rewrite', rewrite, args, symbol, place } : { kind: 'call', name, args, symbol, place };
    }
    default:
      throw new Error(`No step computes this ${term.kind}.`);
  }
}

/** A map whose keys are the same if they are written the same. */
export class TermMap<Value> {
  /** By size first, so that most terms that are absent need no key. */
  readonly #bySize = new Map<number, Map<string, Value>>();

  get(term: Term): Value | undefined {
    return this.#bySize.get(term.size)?.get(keyOf(term));
  }

  set(term: Term, value: Value): void {
    this.#bySize.set(term.size, (this.#bySize.get(term.size) ?? new Map()).set(keyOf(term), value));
  }
}

export function keyOf(term: Term): string {
  return `${term.kind}${JSON.stringify(identityOf(term))}(${term.args.map(keyOf).join()})`;
}

function identityOf(term: Term): unknown {
  switch (term.kind) {
    case 'constant':
      return (
        StandIn.nameOf(term.value) ?? [
          typeName(term.value.type),
          term.value.param,
          term.value.digits ?? String(term.value.value),
        ]
      );
    case 'in':
      return '';
    case 'window':
      return term.directions;
    case 'subquery':
      return term.block.id;
    default:
      return term.name;
  }
}
