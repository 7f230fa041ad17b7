import type { Address } from '../../columns/arena.ts';
import type { Segment } from '../../columns/column.ts';
import { INT64_MAX } from '../../columns/lane.ts';
import { readNumbers, readWide } from '../../columns/ordered-rows.ts';
import { BodkinError } from '../../errors.ts';
import type { ColumnLayout } from '../../lowering/inputs.ts';
import { greater, lesser } from '../../lowering/whole.ts';
import type { Call, Expr } from '../../plan/expression.ts';
import { type DataType, FLOAT64, INT64 } from '../../types/data-type.ts';
import { sumType } from '../coercion.ts';
import type {
  Example,
  FunctionDefinition,
  FunctionFamily,
  Overload,
  Parameter,
  WindowOverload,
  WindowRows,
} from '../definition.ts';
import { checked, constantOf } from '../signatures.ts';
import { edgesByRows } from './edges.ts';
import { edgesOf, withFrame } from './frames.ts';
import { addsExactly, type Fold, foldWindows, sumWideWindows } from './rolling.ts';
import { lastPresent, movingAverages, nthWithin, placesWithin, type Ranking, ranksOf } from './running.ts';

const given = { x: [3, null, 1, 4] };
const ANY: Parameter = { name: 'x', type: 'any' };
const FLOAT: Parameter = { name: 'x', type: FLOAT64 };
const STEPS: Parameter = { name: 'n', type: INT64, constant: true, optional: true };
const EXTENTS: readonly Parameter[] = [
  { name: 'n', type: INT64, constant: true },
  { name: 'duration', type: 'duration', constant: true },
  { name: 'duration', type: { kind: 'duration', unit: 'ns' }, constant: true },
];

function entry(
  name: string,
  description: string,
  formula: string,
  result: Example['result'],
  overloads: readonly Overload[],
): FunctionDefinition {
  return { name, description, example: { formula, given, result }, overloads };
}

function wholesWithin(low: bigint, high: bigint, lane: 'i32' | 'i64', nullable: boolean): ColumnLayout {
  return { encoding: { form: 'whole', lane, low, high, scale: 0 }, nullable };
}

function anyFloats(): ColumnLayout {
  return { encoding: { form: 'float', lane: 'f64', low: -Infinity, high: Infinity, hasNaN: false }, nullable: true };
}

function picking(params: readonly Parameter[], picks: (call: Call, window: WindowRows) => Address): WindowOverload {
  return { kind: 'window', params, returns: ([x]) => x.type, picks };
}

function ranking(kind: Ranking): Overload[] {
  return [
    {
      kind: 'window',
      params: [],
      returns: INT64,
      ranks: true,
      readsPeers: kind === 'rowNumber' ? undefined : true,
      layout: ({ rows }) => wholesWithin(1n, BigInt(rows), 'i32', false),
      numbers: (_, window) => ranksOf(window, kind),
    },
  ];
}

function shifted(direction: 1 | -1): Overload {
  return picking([ANY, STEPS], ({ args: [, n] }, window) => {
    const step = direction * Number(n ? (constantOf<bigint>(n) ?? Infinity) : 1);
    return nthWithin(window, edgesByRows(window, step, step), 1);
  });
}

/** Overloads that work over all rows so far, with each way to give a shorter window. */
function rolling(overloads: readonly WindowOverload[]): Overload[] {
  return overloads.flatMap((overload) =>
    EXTENTS.map((extent): Overload => {
      const returns = (args: readonly Expr[]): DataType => {
        if ((constantOf<bigint>(args[1]) ?? 0n) <= 0n) {
          throw new BodkinError(
            'invalid_formula',
            'A rolling window needs a number of rows, or a duration, above zero.',
          );
        }
        return typeof overload.returns === 'function' ? overload.returns(args) : overload.returns;
      };
      return {
        ...overload,
        params: [...overload.params, extent],
        returns,
        readsKey: extent.type === INT64 ? undefined : true,
      };
    }),
  );
}

function overFloats(fold: Fold): WindowOverload {
  return {
    kind: 'window',
    params: [FLOAT],
    returns: FLOAT64,
    layout: anyFloats,
    numbers: (call, window) =>
      foldWindows(window, readNumbers(window, window.args.columns[0], true), edgesOf(call, window), fold),
  };
}

function layoutOfSums({ rows, columns: [{ encoding }] }: Segment): ColumnLayout {
  const reach = encoding.form === 'whole' ? greater(-encoding.low, encoding.high) * BigInt(rows) : INT64_MAX;
  return wholesWithin(-lesser(reach, INT64_MAX), lesser(reach, INT64_MAX), 'i64', true);
}

const SUMS: readonly WindowOverload[] = [
  ...(['exact', 'duration'] as const).map(
    (type): WindowOverload => ({
      kind: 'window',
      params: [{ name: 'x', type }],
      returns: ([x]) => sumType(x.type),
      layout: layoutOfSums,
      numbers(call, window) {
        const [x] = window.args.columns;
        const wholes = readNumbers(window, x);
        if (x.dictionary || !addsExactly(window, wholes)) return undefined;
        return foldWindows(window, wholes, edgesOf(call, window), 'sum');
      },
      values(call, window) {
        const values = readWide(window, call.args[0].type, window.args.columns[0], window.args.rows);
        return sumWideWindows(window, values, edgesOf(call, window)).map(checked(call, (sum: bigint | null) => sum));
      },
    }),
  ),
  overFloats('sum'),
];

/** Stored numbers are in the order of their values, whatever the type. */
function best(fold: 'min' | 'max'): WindowOverload[] {
  return [
    {
      kind: 'window',
      params: [ANY],
      returns: ([x]) => x.type,
      layout: ({ columns: [{ encoding, dictionary }] }) => ({ encoding, dictionary, nullable: true }),
      numbers: (call, window) =>
        foldWindows(window, readNumbers(window, window.args.columns[0]), edgesOf(call, window), fold),
    },
  ];
}

const ROLLING = 'over the last `n` rows, or over the rows less than a `duration` earlier by the first `orderBy`';

function nthOfFrame(call: Call, window: WindowRows): Address {
  return nthWithin(window, edgesOf(call, window), Number(constantOf<bigint>(call.args.at(-1)) ?? 0));
}

export const WINDOW: FunctionFamily = {
  title: 'Window',
  functions: [
    entry('rowNumber', "The row's place in its group, from 1.", 'rowNumber()', [1, 2, 3, 4], ranking('rowNumber')),
    entry(
      'rank',
      'The place, from 1, of the first row with the same `orderBy` values.',
      'rank()',
      [1, 1, 1, 1],
      ranking('rank'),
    ),
    entry('denseRank', 'Like `rank`, with no gaps after ties.', 'denseRank()', [1, 1, 1, 1], ranking('denseRank')),
    entry('lag', 'The value `n` rows earlier, by default one.', 'lag(x)', [null, 3, null, 1], [shifted(-1)]),
    entry('lead', 'The value `n` rows later, by default one.', 'lead(x, 2)', [1, 4, null, null], [shifted(1)]),
    entry(
      'delta',
      'The change from the value `n` rows earlier, by default one.',
      'delta(x)',
      [null, null, null, 3],
      [
        {
          kind: 'rewrite',
          aggregates: true,
          params: [ANY, STEPS],
          returns: 'any',
          rewrite: (args, rewriter) => rewriter.call('subtract', args[0], rewriter.call('lag', ...args)),
        },
      ],
    ),
    entry(
      'fillForward',
      'The value, or else the last one present before it.',
      'fillForward(x)',
      [3, 3, 1, 4],
      [picking([ANY], (_, window) => lastPresent(window, readNumbers(window, window.args.columns[0])))],
    ),
    entry(
      'valueAt',
      'The value in the row at a place from 0, or null outside the group. `X_[i]` uses it.',
      'valueAt(x, 2)',
      [1, 1, 1, 1],
      [
        picking([ANY, { name: 'place', type: INT64 }], (_, window) =>
          placesWithin(window, edgesByRows(window), readNumbers(window, window.args.columns[1])),
        ),
      ],
    ),
    entry('cumSum', 'The total so far. It is null until a value is present.', 'cumSum(x)', [3, 3, 4, 8], SUMS),
    entry('cumMin', 'The least value so far.', 'cumMin(x)', [3, 3, 1, 1], best('min')),
    entry('cumMax', 'The greatest value so far.', 'cumMax(x)', [3, 3, 3, 4], best('max')),
    entry(
      'ema',
      'The exponential moving average: it starts at the first value, and each later one moves it by the share `alpha`, above 0 and up to 1.',
      'ema(x, 0.5)',
      [3, 3, 2, 3],
      [
        {
          kind: 'window',
          params: [FLOAT, { name: 'alpha', type: FLOAT64, constant: true }],
          returns: ([, alpha]) => {
            const share = constantOf<number>(alpha) ?? NaN;
            if (share > 0 && share <= 1) return FLOAT64;
            throw new BodkinError(
              'invalid_formula',
              'The alpha of ema is above 0 and up to 1. For a span of n rows, write 2 / (n + 1).',
            );
          },
          layout: anyFloats,
          numbers: ({ args: [, alpha] }, window) =>
            movingAverages(
              window,
              readNumbers(window, window.args.columns[0], true),
              constantOf<number>(alpha) as number,
            ),
        },
      ],
    ),
    entry('rollingSum', `The total ${ROLLING}.`, 'rollingSum(x, 2)', [3, 3, 1, 5], rolling(SUMS)),
    entry('rollingAvg', `The mean ${ROLLING}.`, 'rollingAvg(x, 2)', [3, 3, 1, 2.5], rolling([overFloats('avg')])),
    entry('rollingMin', `The least value ${ROLLING}.`, 'rollingMin(x, 2)', [3, 3, 1, 1], rolling(best('min'))),
    entry('rollingMax', `The greatest value ${ROLLING}.`, 'rollingMax(x, 2)', [3, 3, 1, 4], rolling(best('max'))),
    entry(
      'frameSum',
      "The total over a frame, as in SQL: the rows from `from` to `to` after this one, where null is unbounded. The `unit` is `'rows'`; `'groups'` of rows that tie; or `'range'`, in values of `key`, which must rise in the window's order.",
      "frameSum(x, 0, 'rows', -1, 1)",
      [3, 4, 5, 5],
      SUMS.map(withFrame),
    ),
    entry(
      'frameMin',
      'The least value in a frame, as for `frameSum`.',
      "frameMin(x, 0, 'rows', 0, null)",
      [1, 1, 1, 4],
      best('min').map(withFrame),
    ),
    entry(
      'frameMax',
      'The greatest value in a frame, as for `frameSum`.',
      "frameMax(x, 0, 'rows', 0, 1)",
      [3, 1, 4, 4],
      best('max').map(withFrame),
    ),
    entry(
      'frameValue',
      'The value in row `n` of a frame, as for `frameSum`. The first is 1, and the last is -1.',
      "frameValue(x, 0, 'rows', -1, 1, -1)",
      [null, 1, 4, 4],
      [withFrame(picking([ANY, { name: 'n', type: INT64, constant: true }], nthOfFrame))],
    ),
  ],
};
