import { resultTermsOf, type Select } from '../block.ts';
import { mistake } from '../syntax.ts';
import { call, column, constant, type Term, TermMap, type TermOf, withArgs } from '../term.ts';
import { Extension } from './extension.ts';
import type { Planner } from './planner.ts';
import { type Definition, kept, type Rows } from './rows.ts';

export interface Grouped {
  readonly rows: Rows;
  /** Writes a term of the block over the grouped rows. */
  readonly over: (term: Term) => Term;
}

/** Groups by `repeatedBy` and the block's keys. With a `domain` and no keys, each of its rows has a group. */
export function planGrouping(
  select: Select,
  input: Rows,
  repeatedBy: readonly string[],
  domain: Rows | undefined,
  planner: Planner,
): Grouped {
  const { names } = planner.context;
  const extension = new Extension(input, planner);
  const computed = new TermMap<Term>();
  const outputs = new TermMap<string>();
  for (const output of select.outputs.toReversed()) outputs.set(output.term, output.column);
  const isWhole = select.groupBy?.length === 0;
  const isPadded = isWhole && domain !== undefined;

  const keys = kept(repeatedBy);
  for (const term of select.groupBy ?? []) {
    const name = term.kind === 'column' ? term.name : (outputs.get(term) ?? names.fresh('key'));
    keys.push([name, extension.lower(term)]);
    computed.set(term, column(name, term.place));
  }
  // A column that only repeats the block may be read in its conditions, but is not one of its keys.
  const available = new Set([...select.free, ...keys.slice(repeatedBy.length).map(([name]) => name)]);

  const results: Definition[] = [];
  const add = (term: Term, formula: Term, usual: string): Term => {
    const isZeroed = isPadded && term.kind === 'aggregate' && term.ofNoRows === 'zero';
    const name = (isZeroed ? undefined : outputs.get(term)) ?? names.fresh(usual);
    results.push([name, formula]);
    const value = isZeroed ? call('coalesce', [column(name), constant(0)]) : column(name, term.place);
    computed.set(term, value);
    return value;
  };
  const bodyOf = ({ args: [body], ofNoRows }: TermOf<'aggregate'>): Term => {
    const lowered = extension.lower(body);
    if (ofNoRows !== 'null' || keys.length > 0) return lowered;
    return call('ifElse', [call('greater', [call('count', []), constant(0)]), lowered, constant(null)]);
  };
  const over = (term: Term): Term => {
    const known = computed.get(term);
    if (known) return known;
    if (term.kind === 'aggregate') return add(term, bodyOf(term), term.name);
    const stray = (term.kind === 'column' ? [term.name] : term.kind === 'subquery' ? term.block.free : []).find(
      (name) => !available.has(name),
    );
    if (stray === undefined) return withArgs(term, over);
    throw mistake(`The column "${names.wantedFor(stray)}" must be in GROUP BY, or inside an aggregate.`, term.place);
  };
  for (const term of resultTermsOf(select)) over(term);
  if (keys.length + results.length === 0) results.push([names.fresh('count'), call('count', [])]);

  const rows = extension.rows.aggregate(keys, results);
  if (!isPadded) return { rows, over };
  const own = new Map(repeatedBy.map((name) => [name, names.fresh(name)]));
  const matched = Array.from(own, ([name, to]) => ({ left: column(name), right: column(to), nullsMatch: true }));
  return { rows: domain.join('left', rows.rename(own), matched), over };
}
