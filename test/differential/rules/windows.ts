import { FLOAT64, INT64 } from '../../../engine/types/data-type.ts';
import { asDouble, call, fitted, inexact, perSecond, type Term, term } from '../term.ts';
import { aggregateRules, slackOf, summed, sumType, tame } from './aggregates.ts';
import { NUMBERS, type Picker } from './picker.ts';

/** The SQL windows of a `window` step. `_place` is a row's position in the step's order. */
export interface Windows {
  readonly whole: string;
  /** Ordered by the keys alone, so that equal rows are peers. */
  readonly ranked: string;
  inOrder(frame?: string): string;
  /** The first key, if it is a timestamp that ascends, and the window of the rows within some ticks before it. */
  readonly time?: { readonly key: Term; within(ticks: bigint): string };
  /** Whether the table is small enough for SQL that takes quadratic time. */
  readonly small: boolean;
}

type WindowRule = (pick: Picker, windows: Windows) => Term;

const SO_FAR = 'ROWS UNBOUNDED PRECEDING';

function lastRows(pick: Picker): [number, string] {
  const rows = pick.dice.pick([1, 2, 3, 20]);
  return [rows, `ROWS ${rows - 1} PRECEDING`];
}

const overGroup: WindowRule = (pick, { whole }) => pick.dice.pick(aggregateRules)(pick, whole);

const overDuration: WindowRule = (pick, windows) => {
  if (!windows.time) return overGroup(pick, windows);
  const { key, within } = windows.time;
  const [text, seconds] = pick.dice.pick(Object.entries({ "'1s'": 1n, "'30m'": 1800n, "'P1D'": 86_400n }));
  const [a, over] = [pick.term(...NUMBERS), within(seconds * perSecond(key.type))];
  const timed = { ...a, sql: `CASE WHEN ${key.sql} IS NOT NULL THEN ${a.sql} END` };
  if (pick.dice.chance(0.5)) return summed('rollingSum', [a, text], timed, over);
  return call(a.type, 'rollingMax', [a, text], `max(${timed.sql}) ${over}`);
};

export const windowRules: readonly WindowRule[] = [
  ...[overGroup, overGroup, overGroup],
  (_, { inOrder }) => term(INT64, 'rowNumber()', `row_number() ${inOrder()}`),
  overDuration,
  overDuration,
  (pick, windows) => {
    if (!windows.small) return overDuration(pick, windows);
    const [a, soFar] = [tame(pick), windows.inOrder(SO_FAR)];
    const present = `list(${asDouble(a)}) FILTER (${a.sql} IS NOT NULL) ${soFar}`;
    const sql = `list_reduce(${present}, lambda mean, v: 0.25 * v + 0.75 * mean)`;
    return inexact(call(FLOAT64, 'ema', [a, 0.25], sql), slackOf('max', a, soFar));
  },
  (_, { ranked }) => term(INT64, 'rank()', `rank() ${ranked}`),
  (_, { ranked }) => term(INT64, 'denseRank()', `dense_rank() ${ranked}`),
  (pick, { inOrder }) => {
    const [a, name, rows] = [pick.any(), pick.dice.pick(['lag', 'lead']), pick.dice.pick([1, 1, 2, 17])];
    return call(a.type, name, rows === 1 ? [a] : [a, rows], `${name}(${a.sql}, ${rows}) ${inOrder()}`);
  },
  (pick, { inOrder }) => {
    const a = pick.term(...NUMBERS);
    const [type, before] = [sumType(a), `lag(${a.sql}) ${inOrder()}`];
    return call(
      type,
      'delta',
      [a],
      type.kind === 'float' ? `${a.sql} - ${before}` : fitted(type, `plus(${a.sql}, -${before})`),
    );
  },
  (pick, { inOrder }) => {
    const a = pick.any();
    return call(a.type, 'fillForward', [a], `last_value(${a.sql} IGNORE NULLS) ${inOrder(SO_FAR)}`);
  },
  (pick, { inOrder }) => {
    const a = pick.term(...NUMBERS);
    return summed('cumSum', [a], a, inOrder(SO_FAR));
  },
  (pick, { inOrder }) => {
    const [a, which] = [pick.any(), pick.dice.pick(['Min', 'Max'])];
    return call(a.type, `cum${which}`, [a], `${which}(${a.sql}) ${inOrder(SO_FAR)}`);
  },
  (pick, { inOrder }) => {
    const [a, [rows, frame]] = [pick.term(...NUMBERS), lastRows(pick)];
    return summed('rollingSum', [a, rows], a, inOrder(frame));
  },
  (pick, { inOrder }) => {
    const [a, [rows, frame]] = [tame(pick), lastRows(pick)];
    const mean = call(FLOAT64, 'rollingAvg', [a, rows], `avg(${asDouble(a)}) ${inOrder(frame)}`);
    return inexact(mean, slackOf('avg', a, inOrder(frame)));
  },
  (pick, { inOrder }) => {
    const [a, which, [rows, frame]] = [pick.any(), pick.dice.pick(['Min', 'Max']), lastRows(pick)];
    return call(a.type, `rolling${which}`, [a, rows], `${which}(${a.sql}) ${inOrder(frame)}`);
  },
];
