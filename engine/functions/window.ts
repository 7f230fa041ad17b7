import { BodkinError } from '../errors.ts';
import type { Call, Expr } from '../plan/expression.ts';
import { type DataType, FLOAT64, INT64 } from '../types/data-type.ts';
import { sumType } from './aggregates.ts';
import type {
  Example,
  Frame,
  FrameFunction,
  FunctionDefinition,
  FunctionFamily,
  Overload,
  Parameter,
  WindowOverload,
} from './definition.ts';
import { withFrame } from './frames.ts';
import { slidingBest, slidingSums, windowsOf } from './rolling.ts';
import { checked, constantOf } from './signatures.ts';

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

function picking(params: readonly Parameter[], picks: (call: Call) => FrameFunction<Int32Array>): WindowOverload {
  return { kind: 'window', params, returns: ([x]) => x.type, picks };
}

/** `next` gives a row's number from its position and the number before it, where its keys differ from that row's. */
function ranking(next: (position: number, before: number) => number): Overload {
  const numbers: FrameFunction<Float64Array> = ({ order, from, to }, results) => {
    for (let row = from; row < to; row++) {
      const tied = row > from && order.every((key) => key.isSame(row, row - 1));
      results[row] = tied ? results[row - 1] : next(row - from + 1, row > from ? results[row - 1] : 0);
    }
  };
  return { kind: 'window', params: [], returns: INT64, readsOrder: true, numbers: () => numbers };
}

function shifted(direction: 1 | -1): Overload {
  return picking([ANY, STEPS], ({ args: [, n] }) => {
    const step = direction * Number(n ? (constantOf<bigint>(n) ?? NaN) : 1);
    return ({ from, to }, picked) => {
      for (let row = from; row < to; row++) picked[row] = row + step >= from && row + step < to ? row + step : -1;
    };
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
        readsOrder: extent.type === INT64 ? undefined : true,
      };
    }),
  );
}

function floatSums(finish: (sum: number, count: number) => number): (call: Call) => FrameFunction<Float64Array> {
  return (call) => {
    const windows = windowsOf(call);
    return (frame, results) => {
      const { floats } = frame.args[0];
      slidingSums<number>(
        windows,
        frame,
        (row) => floats[row],
        0,
        (row, sum, count) => {
          results[row] = count === 0 ? NaN : finish(sum, count);
        },
      );
    };
  };
}

const SUMS: readonly WindowOverload[] = [
  ...(['exact', 'duration'] as const).map(
    (type): WindowOverload => ({
      kind: 'window',
      params: [{ name: 'x', type }],
      returns: ([x]) => sumType(x.type),
      numbers: floatSums((sum) => sum),
      values: (call) => {
        const [windows, fitted] = [windowsOf(call), checked(call, (sum: bigint) => sum)];
        return (frame, results) =>
          slidingSums<bigint>(
            windows,
            frame,
            (row) => frame.args[0].value(row) as bigint,
            0n,
            (row, sum, count) => {
              results[row] = count === 0 ? null : fitted(sum);
            },
          );
      },
    }),
  ),
  { kind: 'window', params: [FLOAT], returns: FLOAT64, numbers: floatSums((sum) => sum) },
];

function best(which: 'min' | 'max'): WindowOverload[] {
  return [
    picking([ANY], (call) => {
      const windows = windowsOf(call);
      return (frame, picked) => {
        const [x] = frame.args;
        slidingBest(windows, frame, which === 'min' ? (a, b) => x.isLess(a, b) : (a, b) => x.isLess(b, a), picked);
      };
    }),
  ];
}

const ROLLING = 'over the last `n` rows, or over the rows less than a `duration` earlier by the first `orderBy`';

function movingAverage({ args: [x], from, to }: Frame, results: Float64Array, alpha: number): void {
  let average = NaN;
  for (let row = from; row < to; row++) {
    if (x.isPresent(row))
      average = Number.isNaN(average) ? x.floats[row] : alpha * x.floats[row] + (1 - alpha) * average;
    results[row] = average;
  }
}

function nthOfFrame(call: Call): FrameFunction<Int32Array> {
  const [windows, n] = [windowsOf(call), Number(constantOf<bigint>(call.args.at(-1)) ?? 0)];
  return (frame, picked) =>
    windows(frame, (row, from, to) => {
      const nth = n > 0 ? from + n - 1 : to + n;
      picked[row] = nth >= from && nth < to ? nth : -1;
    });
}

export const WINDOW: FunctionFamily = {
  title: 'Window',
  functions: [
    entry(
      'rowNumber',
      "The row's place in its group, from 1.",
      'rowNumber()',
      [1, 2, 3, 4],
      [
        {
          kind: 'window',
          params: [],
          returns: INT64,
          numbers:
            () =>
            ({ from, to }, results) => {
              for (let row = from; row < to; row++) results[row] = row - from + 1;
            },
        },
      ],
    ),
    entry(
      'rank',
      'The place, from 1, of the first row with the same `orderBy` values.',
      'rank()',
      [1, 1, 1, 1],
      [ranking((position) => position)],
    ),
    entry(
      'denseRank',
      'Like `rank`, with no gaps after ties.',
      'denseRank()',
      [1, 1, 1, 1],
      [ranking((_, before) => before + 1)],
    ),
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
      [
        picking([ANY], () => ({ args: [x], from, to }, picked) => {
          for (let row = from; row < to; row++)
            picked[row] = x.isPresent(row) ? row : row > from ? picked[row - 1] : -1;
        }),
      ],
    ),
    entry(
      'valueAt',
      'The value in the row at a place from 0, or null outside the group. `X_[i]` uses it.',
      'valueAt(x, 2)',
      [1, 1, 1, 1],
      [
        picking([ANY, { name: 'place', type: INT64 }], () => ({ args: [, places], from, to }, picked) => {
          for (let row = from; row < to; row++) {
            const place = places.floats[row];
            picked[row] = place >= 0 && place < to - from ? from + place : -1;
          }
        }),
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
          numbers:
            ({ args: [, alpha] }) =>
            (frame, results) =>
              movingAverage(frame, results, constantOf<number>(alpha) as number),
        },
      ],
    ),
    entry('rollingSum', `The total ${ROLLING}.`, 'rollingSum(x, 2)', [3, 3, 1, 5], rolling(SUMS)),
    entry(
      'rollingAvg',
      `The mean ${ROLLING}.`,
      'rollingAvg(x, 2)',
      [3, 3, 1, 2.5],
      rolling([{ kind: 'window', params: [FLOAT], returns: FLOAT64, numbers: floatSums((sum, count) => sum / count) }]),
    ),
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
