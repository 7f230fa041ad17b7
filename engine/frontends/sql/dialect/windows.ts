import type { Place } from '../../../errors.ts';
import { literal } from '../../../plan/expression.ts';
import type { Rewrite } from '../../query.ts';
import type { SortTerm } from '../block.ts';
import { mistake, refusal } from '../syntax.ts';
import { call, constant, rewritten, type Term } from '../term.ts';
import { type Aggregate, overGroup } from './aggregates.ts';
import { foldedCount } from './casts.ts';
import { checkCount } from './definition.ts';
import { LOCAL_TIMESTAMP, orInterval } from './intervals.ts';

interface Edge {
  readonly distance: Term;
  readonly precedes: boolean;
}

/** The rows around a row that a window function reads. An edge that is absent is unbounded. */
export interface Frame {
  readonly unit: 'rows' | 'groups' | 'range';
  readonly order: readonly SortTerm[];
  readonly from: Edge | undefined;
  readonly to: Edge | undefined;
}

type WindowFunction = (args: readonly Term[], place: Place, frame: Frame) => Term;

const [ZERO, ONE, NOTHING] = [0, 1, null].map((value) => constant(value));

/** How many rows or groups an edge lies after the current one. */
function stepsTo(edge: Edge | undefined): number | undefined {
  if (!edge) return undefined;
  const steps = foldedCount(edge.distance, 'a frame');
  if (steps === undefined) throw mistake('The edge of a frame cannot be null.', edge.distance.place);
  return edge.precedes ? -steps : steps;
}

/** A call of one of the registry's `frame` entries. */
function framed(name: string, x: Term, frame: Frame, place: Place, ...more: Term[]): Term {
  const { unit, order, from, to } = frame;
  if (unit !== 'range')
    return call(
      name,
      [x, ZERO, constant(unit), ...[from, to].map((edge) => constant(stepsTo(edge) ?? null)), ...more],
      place,
    );
  if (order.length !== 1) throw mistake('RANGE with an offset needs exactly one ORDER BY key.', place);
  const [{ term, descending }] = order;
  const key = rewritten('range key', rangeKey, [term], place);
  const edges = [from, to].map((edge) => {
    if (!edge) return NOTHING;
    const distance = rewritten('range distance', rangeDistance, [orInterval(edge.distance), key], place);
    return edge.precedes ? call('negate', [distance]) : distance;
  });
  return call(name, [x, descending ? call('negate', [key]) : key, constant(unit), ...edges, ...more], place);
}

/** Times become durations, to have the type of the distances. */
const rangeKey: Rewrite = ([key], { call, cast }) => {
  if (key.type.kind !== 'date' && key.type.kind !== 'timestamp') return key;
  return call('subtract', key.type.kind === 'date' ? cast(key, LOCAL_TIMESTAMP) : key, literal(LOCAL_TIMESTAMP, 0n));
};

const rangeDistance: Rewrite = ([distance, key]) => {
  if (distance.kind !== 'literal') return distance;
  if (distance.value === null || Number(distance.value) < 0)
    throw mistake('The edge of a frame cannot be null or negative.');
  return distance.value === 0n && key.type.kind === 'duration' ? literal(key.type, 0n) : distance;
};

/** Sum, Min or Max over a frame, by the entry that a plan would use where there is one. */
function sliding(kind: string, x: Term, frame: Frame, place: Place): Term {
  const endsHere = frame.unit === 'rows' && stepsTo(frame.to) === 0 && (stepsTo(frame.from) ?? 0) <= 0;
  if (!endsHere) return framed(`frame${kind}`, x, frame, place);
  const from = stepsTo(frame.from);
  return from === undefined ? call(`cum${kind}`, [x], place) : call(`rolling${kind}`, [x, constant(1 - from)], place);
}

export function overFrame(aggregate: Aggregate, frame: Frame): Term {
  const { name, args, place } = aggregate;
  const whole = overGroup(aggregate);
  const tiesThroughout =
    frame.unit === 'groups' && frame.order.length === 0 && !stepsTo(frame.from) && !stepsTo(frame.to);
  if ((!frame.from && !frame.to) || tiesThroughout) return whole;
  const [x = ONE] = args;
  const count = (): Term =>
    call('coalesce', [sliding('Sum', call('ifElse', [call('isNull', [x]), ZERO, ONE]), frame, place), ZERO]);
  if (name === 'count') return count();
  if (name === 'sum') return sliding('Sum', x, frame, place);
  if (name === 'avg') return call('divide', [sliding('Sum', x, frame, place), count()]);
  if (whole.kind === 'call' && (whole.name === 'min' || whole.name === 'max')) {
    return sliding(whole.name === 'min' ? 'Min' : 'Max', whole.args[0], frame, place);
  }
  const shown = name === 'countDistinct' ? 'count with DISTINCT' : name;
  throw refusal(`${shown} over part of a partition`, place, 'Leave out ORDER BY and the frame.');
}

function windowing(name: string, least: number, most: number, translate: WindowFunction): [string, WindowFunction] {
  return [
    name,
    (args, place, frame) => {
      checkCount(name, args, least, most, place);
      return translate(args, place, frame);
    },
  ];
}

/** The default stands for a row outside the partition, and not for a null within it. */
function shifting(name: string): [string, WindowFunction] {
  return windowing(name, 1, 3, ([x, ...rest], place) => {
    const [steps, fallback] = [rest.slice(0, 1), rest[1]];
    const shifted = call(name, [x, ...steps], place);
    return fallback
      ? call('ifElse', [call('isNull', [call(name, [ONE, ...steps], place)]), fallback, shifted])
      : shifted;
  });
}

function positive(term: Term, name: string): Term {
  const count = foldedCount(term, name);
  if (!count) throw mistake(`${name} takes a number above zero.`, term.place);
  return constant(count);
}

/** The first buckets take one row more than the rest. */
function ntile([given]: readonly Term[], place: Place): Term {
  const [buckets, rows] = [positive(given, 'ntile'), call('count', [], place)];
  const row = call('subtract', [call('rowNumber', [], place), ONE]);
  const [size, larger] = [call('quotient', [rows, buckets]), call('remainder', [rows, buckets])];
  const early = call('quotient', [row, call('add', [size, ONE])]);
  const late = call('quotient', [call('subtract', [row, larger]), size]);
  return call('add', [call('ifElse', [call('less', [early, larger]), early, late]), ONE]);
}

export const WINDOW_FUNCTIONS: ReadonlyMap<string, WindowFunction> = new Map([
  windowing('row_number', 0, 0, (_, place) => call('rowNumber', [], place)),
  windowing('dense_rank', 0, 0, (_, place) => call('denseRank', [], place)),
  windowing('percent_rank', 0, 0, (_, place) => {
    const [before, others] = ['rank', 'count'].map((name) => call('subtract', [call(name, [], place), ONE]));
    return call('coalesce', [call('divide', [before, others]), ZERO]);
  }),
  windowing('cume_dist', 0, 0, (_, place, { order }) => {
    const upToTies: Frame = { unit: 'groups', order, from: undefined, to: { distance: ZERO, precedes: false } };
    return call('divide', [framed('frameSum', ONE, upToTies, place), call('count', [], place)]);
  }),
  windowing('ntile', 1, 1, ntile),
  shifting('lag'),
  shifting('lead'),
  windowing('first_value', 1, 1, ([x], place, frame) => framed('frameValue', x, frame, place, ONE)),
  windowing('last_value', 1, 1, ([x], place, frame) => framed('frameValue', x, frame, place, constant(-1))),
  windowing('nth_value', 2, 2, ([x, n], place, frame) =>
    framed('frameValue', x, frame, place, positive(n, 'nth_value')),
  ),
]);
