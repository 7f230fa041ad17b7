import type { Place } from '../../../errors.ts';
import { checkLimit } from '../../../limits.ts';
import type { JoinKind } from '../../../plan/node.ts';
import type { NamedFormula, Ordering, Source, Step } from '../../query.ts';
import type { SortTerm } from '../block.ts';
import { chained, column, columnsIn, constant, formulaOf, type Term } from '../term.ts';

/** A column's name, and the term that gives it. */
export type Definition = readonly [name: string, term: Term];

/** Terms that a join matches by equality, each over its own side. */
export interface Key {
  readonly left: Term;
  readonly right: Term;
  readonly nullsMatch?: boolean;
}

/** A query as far as it is written. Each method gives a longer one, and takes terms that are plain formulas. */
export class Rows {
  readonly #from: Source;
  readonly #steps: readonly Step[];
  readonly columns: ReadonlySet<string>;
  /** Roughly how many there are. */
  readonly count: number;

  constructor(from: Source, columns: Iterable<string>, count: number, steps: readonly Step[] = []) {
    checkLimit('planDepth', steps.length, from.place);
    this.#from = from;
    this.#steps = steps;
    this.columns = new Set(columns);
    this.count = Math.max(count, 1);
  }

  get source(): Source & { kind: 'query' } {
    return { kind: 'query', query: { from: this.#from, steps: this.#steps }, place: this.#from.place };
  }

  /** Whether the term reads nothing but these columns. */
  covers(term: Term): boolean {
    return columnsIn([term]).every((name) => this.columns.has(name));
  }

  /** `share` is roughly that of the rows which pass. */
  filter(conditions: readonly Term[], share = 1): Rows {
    if (conditions.length === 0) return this;
    const where = formulaOf(chained('and', conditions));
    return this.#then({ op: 'filter', where, place: where.place }, this.columns, this.count * share);
  }

  define(definitions: readonly Definition[]): Rows {
    const fresh = definitions.filter(([name]) => !this.columns.has(name));
    if (fresh.length === 0) return this;
    return this.#then({ op: 'update', columns: formulasOf(fresh), place: {} }, [...this.columns, ...namesOf(fresh)]);
  }

  /** Keeps only these, of which there is at least one. */
  select(definitions: readonly Definition[]): Rows {
    return this.#then({ op: 'select', columns: formulasOf(definitions), place: {} }, namesOf(definitions));
  }

  rename(names: ReadonlyMap<string, string>): Rows {
    const columns = [...names].filter(([name, to]) => name !== to).map(([name, to]) => ({ name, to, place: {} }));
    if (columns.length === 0) return this;
    return this.#then(
      { op: 'rename', columns, place: {} },
      Array.from(this.columns, (name) => names.get(name) ?? name),
    );
  }

  aggregate(keys: readonly Definition[], results: readonly Definition[]): Rows {
    const step: Step = { op: 'agg', by: formulasOf(keys), columns: formulasOf(results), place: {} };
    return this.#then(step, namesOf([...keys, ...results]), keys.length === 0 ? 1 : this.count / 4);
  }

  /** Keeps only these columns, of which there is at least one. */
  distinct(names: Iterable<string>): Rows {
    const unique = new Set(names);
    const columns = Array.from(unique, (name) => ({ name, place: {} }));
    return this.#then({ op: 'distinct', columns, place: {} }, unique, this.count / 4);
  }

  window(definitions: readonly Definition[], partition: readonly Term[], order: readonly SortTerm[]): Rows {
    const step: Step = {
      op: 'window',
      columns: formulasOf(definitions),
      by: partition.map(formulaOf),
      orderBy: orderingOf(order),
      place: {},
    };
    return this.#then(step, [...this.columns, ...namesOf(definitions)]);
  }

  sort(order: readonly SortTerm[]): Rows {
    return order.length === 0 ? this : this.#then({ op: 'sort', by: orderingOf(order), place: {} }, this.columns);
  }

  head(n: number, offset: number): Rows {
    if (n === Infinity && offset === 0) return this;
    return this.#then({ op: 'head', n, offset, place: {} }, this.columns, Math.min(n, this.count));
  }

  join(how: JoinKind, right: Rows, keys: readonly Key[], rest: readonly Term[] = [], count = this.count): Rows {
    const place: Place = (keys[0]?.left ?? rest[0])?.place ?? {};
    const on = keys.map(({ left, right, nullsMatch }) => ({
      left: formulaOf(left),
      right: formulaOf(right),
      compared: { nullsMatch: nullsMatch === true },
      place: left.place,
    }));
    const isCross = keys.length + rest.length === 0;
    const where = rest.length > 0 ? formulaOf(chained('and', rest)) : isCross && how !== 'inner' ? ALWAYS : undefined;
    const isLeftSmall = how === 'inner' && this.count < right.count;
    const step: Step = {
      op: 'join',
      how: isCross && !where ? 'cross' : how,
      with: right.source,
      on,
      where,
      isLeftSmall,
      place,
    };
    return this.#then(
      step,
      how === 'semi' || how === 'anti' ? this.columns : [...this.columns, ...right.columns],
      count,
    );
  }

  #then(step: Step, columns: Iterable<string>, count = this.count): Rows {
    return new Rows(this.#from, columns, count, [...this.#steps, step]);
  }
}

const ALWAYS = formulaOf(constant(true));

/** Columns as they are. */
export function kept(names: Iterable<string>): Definition[] {
  return Array.from(names, (name) => [name, column(name)]);
}

function namesOf(definitions: readonly Definition[]): string[] {
  return definitions.map(([name]) => name);
}

function formulasOf(definitions: readonly Definition[]): NamedFormula[] {
  return Array.from(new Map(definitions), ([name, term]) => ({ name, formula: formulaOf(term), place: term.place }));
}

function orderingOf(order: readonly SortTerm[]): Ordering[] {
  return order.map(({ term, descending, nullsFirst }) => ({ formula: formulaOf(term), descending, nullsFirst }));
}
