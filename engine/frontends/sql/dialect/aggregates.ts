import type { Place } from '../../../errors.ts';
import type { Rewrite } from '../../query.ts';
import type { SortTerm } from '../block.ts';
import { mistake, refusal } from '../syntax.ts';
import { call, constant, rewritten, type Term, termOf } from '../term.ts';
import { type Entry, renamed, type Translation, taking } from './definition.ts';
import { widthOver } from './widths.ts';

/** A call of an aggregate by its SQL name, before it is known which rows it is over. */
export interface Aggregate {
  readonly name: string;
  readonly args: readonly Term[];
  readonly place: Place;
}

/** Names the test that a row is the first in its group with its arguments' values. Grouping writes it out. */
export const IS_FIRST = 'is first';

/** The registry counts the true values of a condition, where SQL counts those present. */
const countable: Rewrite = ([x], { call }) => (x.type.kind === 'bool' ? call('not', call('isNull', x)) : x);

function ofPopulation(x: Term): Term {
  const count = call('count', [x]);
  const scaled = call('divide', [call('multiply', [call('var', [x]), call('subtract', [count, constant(1)])]), count]);
  return call('ifElse', [call('equal', [count, constant(1)]), constant(0), scaled]);
}

function ofConditions(name: string, entry: string): Entry {
  return taking(name, [1], ([x], place) => call(entry, [call('and', [x, constant(true)])], place));
}

export const AGGREGATES: ReadonlyMap<string, Translation> = new Map([
  taking('count', [0, 1], ([x], place) =>
    call('count', x ? [rewritten('countable', countable, [x], place)] : [], place),
  ),
  ...['sum', 'avg', 'min', 'max'].map((name) => renamed(name, [1], name)),
  ...['stddev', 'stddev_samp'].map((name) => renamed(name, [1], 'std')),
  ...['variance', 'var_samp'].map((name) => renamed(name, [1], 'var')),
  taking('var_pop', [1], ([x]) => ofPopulation(x)),
  taking('stddev_pop', [1], ([x]) => call('sqrt', [ofPopulation(x)])),
  ofConditions('bool_and', 'min'),
  ofConditions('every', 'min'),
  ofConditions('bool_or', 'max'),
  renamed('any_value', [1], 'anyValue'),
]);

/** The registry's calls for an aggregate over all the rows of a group. */
export function overGroup({ name, args, place }: Aggregate): Term {
  return AGGREGATES.get(name)?.(args, place) ?? call(name, args, place);
}

export function aggregateOf(aggregate: Aggregate): Term {
  const { name, args, place } = aggregate;
  const counts = /^(count|countDistinct|approxDistinct)$/i.test(name);
  const ofNoRows = counts ? 'zero' : /sum$/.test(name) ? 'null' : undefined;
  return termOf({ kind: 'aggregate', name, ofNoRows, width: widthOver(name, args) }, [overGroup(aggregate)], place);
}

/** FILTER. Aggregates skip a row whose first argument is null. */
export function filtered(aggregate: Aggregate, condition: Term): Aggregate {
  const [first = constant(1), ...rest] = aggregate.args;
  const kept = { ...call('ifElse', [condition, first, constant(null)]), width: first.width };
  return { ...aggregate, args: [kept, ...rest] };
}

/** WITHIN GROUP. */
export function orderedSet({ name, args, place }: Aggregate, order: readonly SortTerm[]): Aggregate {
  if (name !== 'percentile_cont') throw refusal(`${name} with WITHIN GROUP`, place);
  if (args.length !== 1 || order.length !== 1)
    throw mistake('Write percentile_cont(fraction) WITHIN GROUP (ORDER BY value).', place);
  const [{ term, descending }] = order;
  return { name: 'percentile', args: [term, descending ? call('subtract', [constant(1), args[0]]) : args[0]], place };
}
