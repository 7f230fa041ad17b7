import type { Column } from '../../columns/column.ts';
import { fitsInt64 } from '../../columns/lane.ts';
import { allocateNumbers, type Numbers, readNumbers, readWide } from '../../columns/ordered-rows.ts';
import { BodkinError } from '../../errors.ts';
import { forEach } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import type { Call, Expr } from '../../plan/expression.ts';
import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import { scaleOf } from '../../types/convert.ts';
import { type DataType, INT64, isNumeric, STRING, TICKS_PER_SECOND } from '../../types/data-type.ts';
import { powerOfTen } from '../../types/exact.ts';
import type { Parameter, WindowOverload, WindowRows } from '../definition.ts';
import { constantOf, sharedType } from '../signatures.ts';
import { type Edges, edgesByKeys, edgesByRows, withinRows } from './edges.ts';
import { ranksOf } from './running.ts';

/** SQL's frames: the rows between two distances from a row, in rows, in groups of ties, or in the values of a key. */

const FRAME_PARAMS: readonly Parameter[] = [
  { name: 'key', type: 'any' },
  { name: 'unit', type: STRING, constant: true },
  { name: 'from', type: 'any', constant: true },
  { name: 'to', type: 'any', constant: true },
];

/** The overload with a frame after its first argument. */
export function withFrame(overload: WindowOverload): WindowOverload {
  const [first, ...rest] = overload.params;
  return {
    ...overload,
    params: [first, ...FRAME_PARAMS, ...rest],
    readsPeers: true,
    unify: ([x, key, , from, to, ...more]) => {
      const [type] = sharedType([key, from, to]) ?? [];
      if (!type || !(isNumeric(type) || type.kind === 'duration')) return undefined;
      const own = typeof first.type !== 'string' ? first.type : x.type.kind === 'null' ? INT64 : x.type;
      return [own, type, STRING, type, type, ...more.map(() => INT64)];
    },
    returns: (args) => {
      if (!['rows', 'groups', 'range'].includes(constantOf<string>(args[2]) ?? '')) {
        throw new BodkinError('invalid_formula', "The unit of a frame is 'rows', 'groups' or 'range'.");
      }
      return typeof overload.returns === 'function' ? overload.returns(args) : overload.returns;
    },
  };
}

/** The windows of a call with a frame, or whose second argument, if any, is a number of rows or a duration. */
export function edgesOf({ args: [, extent, unit, ...rest] }: Call, window: WindowRows): Edges {
  if (extent?.type.kind === 'duration' && !unit) return edgesByDuration(window, extent);
  if (!unit) return edgesByRows(window, 1 - Number(constantOf<bigint>(extent) ?? Infinity), 0);
  const distances = rest
    .slice(0, 2)
    .map((edge) => constantOf<number | bigint>(edge))
    .map((distance) => (Number.isNaN(distance) ? undefined : distance));
  if (constantOf(unit) === 'range') {
    const [, key] = window.args.columns;
    if (extent.type.kind !== 'float') return edgesByWholes(window, extent.type, key, distances as Distances);
    const bits = distances.map((float) => (float === undefined ? float : bitsOf(float as number)));
    return edgesAround(window, readNumbers(window, key, true), bits);
  }
  const [low = -Infinity, high = Infinity] = distances;
  const steps = [Math.ceil(Number(low)), Math.floor(Number(high))].map((step) => withinRows(window, step));
  if (constantOf(unit) === 'rows') return edgesByRows(window, steps[0], steps[1]);
  return edgesAround(window, ranksOf(window, 'denseRank'), steps.map(BigInt));
}

function bitsOf(float: number): bigint {
  return new BigInt64Array(Float64Array.of(float).buffer)[0];
}

/** From a row to its window's first and last rows. Undefined is unbounded. */
type Distances = readonly (bigint | undefined)[];

function edgesAround(window: WindowRows, keys: Numbers, distances: Distances, skipsAbsent = false): Edges {
  const reaches = distances.map((distance) => (distance === undefined ? distance : { origins: keys.data, distance }));
  return edgesByKeys(window, keys, reaches, skipsAbsent);
}

/** The rows less than the duration before a row's time, and all at that time. One with no time has an empty window. */
function edgesByDuration(window: WindowRows, duration: Expr): Edges {
  const { firstKey } = window;
  if (!firstKey || !(firstKey.type.kind === 'date' || 'unit' in firstKey.type)) {
    throw new BodkinError(
      'invalid_formula',
      'A window of a duration needs a timestamp or date as its first "orderBy".',
    );
  }
  const { type, column, descending } = firstKey;
  // Both are in ticks of the duration times ticks of the times.
  const [ticks, perSecond] = [constantOf<bigint>(duration) as bigint, powerOfTen(scaleOf(duration.type))];
  const [tick, reach] =
    'unit' in type ? [perSecond, ticks * TICKS_PER_SECOND[type.unit]] : [perSecond * BigInt(SECONDS_PER_DAY), ticks];
  return edgesByWholes(window, type, column, [-((reach - 1n) / tick), 0n], { descending, skipsAbsent: true });
}

const negateWholes = routine({
  name: 'negateWholes',
  params: { data: 'i32', rows: 'i32' },
  write({ data, rows }) {
    forEach(rows, (place) => arrayAt('i64', data).set(place, arrayAt('i64', data).get(place).times(-1)));
  },
});

function edgesByWholes(
  window: WindowRows,
  type: DataType,
  column: Column,
  distances: Distances,
  { descending = false, skipsAbsent = false } = {},
): Edges {
  const { scope, rows } = window;
  const { encoding } = column;
  const fits = (distance = 0n): boolean =>
    encoding.form === 'whole' &&
    [0n, encoding.low, encoding.high].every((key) => [key + distance, distance - key].every((n) => fitsInt64(n, n)));
  const keys = readNumbers(window, column);
  if (fits() && distances.every(fits)) {
    if (descending) negateWholes(scope.arena)({ data: keys.data, rows });
    return edgesAround(window, keys, distances, skipsAbsent);
  }

  // Past 64 bits, keys and edges are replaced by their ranks among both.
  const values = readWide(window, type, column, window.args.rows).map(
    (value) => (value ?? 0n) * (descending ? -1n : 1n),
  );
  const reached = [0n, ...distances].map((distance = 0n) => values.map((value) => value + distance));
  const ranks = new Map([...new Set(reached.flat())].sort((a, b) => (a < b ? -1 : 1)).map((value, n) => [value, n]));
  const [data, ...origins] = reached.map((numbers) => {
    const { data } = allocateNumbers(window, 'i64');
    scope.arena.view(BigInt64Array, data, rows).set(numbers.map((value) => BigInt(ranks.get(value) as number)));
    return data;
  });
  const reaches = distances.map((distance, n) =>
    distance === undefined ? distance : { origins: origins[n], distance: 0n },
  );
  return edgesByKeys(window, { ...keys, data }, reaches, skipsAbsent);
}
