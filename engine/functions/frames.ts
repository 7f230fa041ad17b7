import type { Series } from '../columns/series.ts';
import { BodkinError } from '../errors.ts';
import type { Call } from '../plan/expression.ts';
import { INT64, isNumeric, STRING } from '../types/data-type.ts';
import type { Frame, Parameter, WindowOverload } from './definition.ts';
import { constantOf, sharedType } from './signatures.ts';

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
    readsOrder: true,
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

/** Compares one row with the place that lies a distance after another, as a sort would. */
type Ruler = (row: number, origin: number, distance: number | bigint) => number;

/** The windows of a call of an overload `withFrame`. */
export function framesOf({
  args,
}: Call): (frame: Frame, visit: (row: number, from: number, to: number) => void) => void {
  const unit = constantOf<string>(args[2]);
  const [low, high] = [args[3], args[4]].map((edge) => constantOf<number | bigint>(edge));
  return (frame, visit) => {
    const { from, to } = frame;
    const compare = unit === 'range' ? byKey(frame.args[1]) : unit === 'groups' ? byGroups(frame) : byRows;
    let [start, end] = [from, high === undefined ? to : from];
    for (let row = from; row < to; row++) {
      while (low !== undefined && start < to && compare(start, row, low) < 0) start++;
      while (high !== undefined && end < to && compare(end, row, high) <= 0) end++;
      visit(row, Math.min(start, end), end);
    }
  };
}

const byRows: Ruler = (row, origin, distance) => row - origin - Number(distance);

function byGroups({ order, from, to }: Frame): Ruler {
  const groups = new Int32Array(to - from);
  for (let row = from + 1; row < to; row++) {
    groups[row - from] = groups[row - from - 1] + (order.every((key) => key.isSame(row, row - 1)) ? 0 : 1);
  }
  return (row, origin, distance) => groups[row - from] - groups[origin - from] - Number(distance);
}

/** Rows without a key tie with each other, and lie beyond any distance from the rest. */
function byKey(key: Series): Ruler {
  return (row, origin, distance) => {
    if (!key.isPresent(row) || !key.isPresent(origin)) return key.isSame(row, origin) ? 0 : row - origin;
    const [value, edge] = [key.value(row) as number, (key.value(origin) as number) + (distance as number)];
    return value < edge ? -1 : value > edge ? 1 : 0;
  };
}
