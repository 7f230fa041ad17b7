import { resultTermsOf, type Select } from '../block.ts';
import { IS_FIRST } from '../dialect/aggregates.ts';
import { mistake, refusal } from '../syntax.ts';
import { call, column, constant, isCall, keyOf, type Term, TermMap, type TermOf, termOf, withArgs } from '../term.ts';
import { Extension } from './extension.ts';
import type { Planner } from './planner.ts';
import { type Definition, kept, Rows } from './rows.ts';

/** Groups rows by `repeatedBy` and a block's keys, and computes the aggregates that the block reads. */
export class Grouping {
  readonly rows: Rows;
  readonly #select: Select;
  readonly #planner: Planner;
  readonly #repeatedBy: readonly string[];
  /** With a domain and no keys, each row of the domain has a group, even if it is empty. */
  readonly #isPadded: boolean;
  readonly #outputs = new TermMap<string>();
  readonly #computed = new TermMap<Term>();
  /** By `keyOf` the term that was written. */
  readonly #keys = new Map<string, Definition>();
  readonly #aggregates: [name: string, TermOf<'aggregate'>][] = [];
  /** The calls of GROUPING. */
  readonly #masks: Definition[] = [];
  readonly #available: ReadonlySet<string>;

  constructor(select: Select, input: Rows, repeatedBy: readonly string[], domain: Rows | undefined, planner: Planner) {
    this.#select = select;
    this.#planner = planner;
    this.#repeatedBy = repeatedBy;
    this.#isPadded = select.groupBy?.length === 0 && domain !== undefined;
    for (const output of select.outputs.toReversed()) this.#outputs.set(output.term, output.column);

    const keyed = new Extension(input, planner);
    for (const term of select.groupBy ?? []) {
      if (this.#computed.get(term)) continue;
      const name = term.kind === 'column' ? term.name : this.#nameFor(term, 'key');
      this.#keys.set(keyOf(term), [name, keyed.lower(term)]);
      this.#computed.set(term, column(name, term.place));
    }
    this.#available = new Set([...select.free, ...Array.from(this.#keys.values(), ([name]) => name)]);
    for (const term of resultTermsOf(select)) this.over(term);

    const sets = select.groupingSets ?? [select.groupBy ?? []];
    if (sets.length > 1 && repeatedBy.length > 0) throw refusal('Grouping sets in a correlated subquery', select.place);
    const parts = sets.map((set) => this.#groupBy(set, keyed.rows));
    const sources = parts.map(({ source }) => source);
    const [first] = parts;
    if (parts.length > 1)
      this.rows = new Rows({ kind: 'merge', sources, place: select.place }, first.columns, first.count);
    else this.rows = domain && this.#isPadded ? this.#padded(first, domain) : first;
  }

  /** Writes a term of the block over the grouped rows. */
  readonly over = (term: Term): Term => {
    const known = this.#computed.get(term);
    if (known) return known;
    if (term.kind === 'aggregate' || isCall(term, 'grouping')) return this.#add(term);
    const read = term.kind === 'column' ? [term.name] : term.kind === 'subquery' ? term.block.free : [];
    const stray = read.find((name) => !this.#available.has(name));
    if (stray === undefined) return withArgs(term, this.over);
    const name = this.#planner.context.names.wantedFor(stray);
    throw mistake(`The column "${name}" must be in GROUP BY, or inside an aggregate.`, term.place);
  };

  #add(term: Term): Term {
    const isZeroed = this.#isPadded && term.kind === 'aggregate' && term.ofNoRows === 'zero';
    const usual = term.kind === 'aggregate' ? term.name : 'grouping';
    const name = isZeroed ? this.#planner.context.names.fresh(usual) : this.#nameFor(term, usual);
    if (term.kind === 'aggregate') this.#aggregates.push([name, term]);
    else if (term.args.every((arg) => this.#keys.has(keyOf(arg)))) this.#masks.push([name, term]);
    else throw mistake('GROUPING takes keys of GROUP BY.', term.place);
    const value = isZeroed ? call('coalesce', [column(name), constant(0)]) : column(name, term.place);
    this.#computed.set(term, value);
    return value;
  }

  #nameFor(term: Term, usual: string): string {
    return this.#outputs.get(term) ?? this.#planner.context.names.fresh(usual);
  }

  /** The keys that are not in the set are null. */
  #groupBy(set: readonly Term[], input: Rows): Rows {
    const { context } = this.#planner;
    const chosen = new Set(set.map(keyOf));
    const keys = [...kept(this.#repeatedBy), ...Array.from(chosen, (key) => this.#keys.get(key) as Definition)];
    const extension = new Extension(input, this.#planner);
    const results = this.#aggregates.map(
      ([
        name,
        {
          args: [body],
          ofNoRows,
          place,
        },
      ]): Definition => {
        context.spend('terms', body.size, place);
        const lowered = extension.lower(withFirsts(body, keys));
        if (ofNoRows !== 'null' || keys.length > 0) return [name, lowered];
        return [name, call('ifElse', [call('greater', [call('count', []), constant(0)]), lowered, constant(null)])];
      },
    );
    const absent = [...this.#keys].flatMap(([key, [name]]): Definition[] =>
      chosen.has(key) ? [] : [[name, constant(null)]],
    );
    const masks = this.#masks.map(
      ([name, { args }]): Definition => [
        name,
        constant(args.reduce((mask, arg) => mask * 2 + (chosen.has(keyOf(arg)) ? 0 : 1), 0)),
      ],
    );
    context.spend('columns', this.#keys.size + masks.length, this.#select.place);
    return extension.rows.aggregate(keys, results).define([...absent, ...masks]);
  }

  #padded(rows: Rows, domain: Rows): Rows {
    const own = new Map(this.#repeatedBy.map((name) => [name, this.#planner.context.names.fresh(name)]));
    const matched = Array.from(own, ([name, to]) => ({ left: column(name), right: column(to), nullsMatch: true }));
    return domain.join('left', rows.rename(own), matched);
  }
}

/** Writes out the tests by which an aggregate with DISTINCT takes one row for each value in a group. */
function withFirsts(term: Term, keys: readonly Definition[]): Term {
  if (!isCall(term, IS_FIRST)) return withArgs(term, (arg) => withFirsts(arg, keys));
  const args = [call('rowNumber', []), ...keys.map(([, key]) => key), ...term.args];
  return call('equal', [termOf({ kind: 'window', name: 'copy', directions: [] }, args, term.place), constant(1)]);
}
