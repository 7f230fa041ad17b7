import type { Query } from '../../query.ts';
import type { Block, Select, SortTerm } from '../block.ts';
import { type Context, Names } from '../context.ts';
import { refusal } from '../syntax.ts';
import { call, column, constant, type Term, TermMap } from '../term.ts';
import { Extension } from './extension.ts';
import { planFrom } from './from.ts';
import { Grouping } from './grouping.ts';
import type { Planner, Repeat } from './planner.ts';
import type { Definition, Rows } from './rows.ts';
import { planSet } from './sets.ts';

/** The steps of a whole statement. A name that several result columns have takes a number after the first. */
export function planResult(block: Block, context: Context): Query {
  if (block.outputs.length === 0) throw refusal('A result without columns', block.place);
  const planner: Planner = {
    context,
    plan(part, repeat = {}) {
      context.spend('steps', 1, part.place);
      return part.kind === 'select' ? planSelect(part, repeat, planner) : planSet(part, repeat.domain, planner);
    },
  };
  const shown = new Names();
  const firsts = new Set(new Map(block.outputs.toReversed().map((output) => [output.name, output])).values());
  for (const { name } of firsts) shown.fresh(name);
  const names = new Map<string, string>();
  const listed = block.outputs.map((output): Definition => {
    const own = names.has(output.column) ? context.names.fresh(output.name) : output.column;
    names.set(own, firsts.has(output) ? output.name : shown.fresh(output.name));
    return [own, column(output.column)];
  });
  return planner.plan(block).select(listed).rename(names).source.query;
}

function planSelect(select: Select, { domain, keys = [] }: Repeat, planner: Planner): Rows {
  const repeatedBy = [...(domain?.columns ?? []), ...keys.map(([name]) => name)];
  const input = planFrom(select.from, select.where, planner, domain).define(keys);
  const grouped = select.groupBy
    ? new Grouping(select, input, repeatedBy, domain, planner)
    : { rows: input, over: (term: Term) => term };
  const passed = new Extension(grouped.rows, planner).filter(select.having.map(grouped.over));

  const extension = new Extension(passed, planner, repeatedBy);
  const outputs = select.outputs.map(
    ({ term, column: name }): Definition => [name, extension.lower(grouped.over(term), name)],
  );
  const shown = new TermMap<Term>();
  for (const output of select.outputs) shown.set(output.term, column(output.column, output.term.place));
  const lower = (term: Term): Term => shown.get(term) ?? extension.lower(grouped.over(term));
  const order = select.orderBy.map((key) => ({ ...key, term: lower(key.term) }));
  const distinctOn = select.distinctOn.map(lower);
  let rows = extension.rows.define(outputs);

  const within = repeatedBy.map((name) => column(name));
  const { limit, offset } = select;
  if (select.distinct && outputs.length > 0) rows = rows.distinct([...repeatedBy, ...outputs.map(([name]) => name)]);
  if (distinctOn.length > 0) rows = headOfEach(rows, [...within, ...distinctOn], order, 1, 0, planner);
  if (within.length === 0) return rows.sort(order).head(limit, offset);
  return limit === Infinity && offset === 0 ? rows : headOfEach(rows, within, order, limit, offset, planner);
}

function headOfEach(
  rows: Rows,
  partition: readonly Term[],
  order: readonly SortTerm[],
  limit: number,
  offset: number,
  { context }: Planner,
): Rows {
  const name = context.names.fresh('row');
  const bounds = [call('greater', [column(name), constant(offset)])];
  if (limit !== Infinity) bounds.push(call('lessOrEqual', [column(name), constant(offset + limit)]));
  return rows.window([[name, call('rowNumber', [])]], partition, order).filter(bounds, 0.25);
}
