import { floorBy } from '../../lowering/division.ts';
import { multiply, wholeConstant } from '../../lowering/whole.ts';
import { type Expr, literal } from '../../plan/expression.ts';
import { Clock } from '../../types/clock.ts';
import { INT64, STRING, TICKS_PER_SECOND, TIMESTAMP, type TimeUnit } from '../../types/data-type.ts';
import type { FunctionFamily, Overload, Parameter } from '../definition.ts';
import { constantOf } from '../signatures.ts';
import { sqlEpoch } from '../sql/times.ts';
import { ADD_MONTHS } from './add-months.ts';
import { timestampTypeOf, viaTimestamp, ZONE } from './arguments.ts';
import { DATE_DIFF, DIFF_UNITS } from './date-diff.ts';
import { PATTERN_CODES, patternFormatter, showsOnlyDate } from './pattern.ts';

const TIME: Parameter = { name: 'time', type: 'timestamp' };
const DAY: Parameter = { name: 'date', type: 'date' };
const PATTERN: Parameter = { name: 'pattern', type: STRING, constant: true };

function toEpoch(name: string, unit: TimeUnit): Overload[] {
  const wanted = TICKS_PER_SECOND[unit];
  const ofTimestamp: Overload = {
    kind: 'scalar',
    params: [TIME, ZONE],
    returns: INT64,
    emit: (emitter, { args: [time] }) => {
      const own = TICKS_PER_SECOND[timestampTypeOf(time, undefined).unit];
      const ticks = emitter.whole(time);
      if (own >= wanted) return floorBy(emitter.graph, ticks, own / wanted);
      return multiply(emitter, ticks, wholeConstant(emitter.graph, wanted / own));
    },
  };
  return [ofTimestamp, viaTimestamp(name, 'date', INT64), viaTimestamp(name, 'string', INT64)];
}

/** Whole counts keep their unit. Fractions are kept to the microsecond. */
function fromEpoch(unit: TimeUnit): Overload[] {
  const step = literal({ kind: 'duration', unit: 'us' }, TICKS_PER_SECOND.us / TICKS_PER_SECOND[unit]);
  return [
    {
      kind: 'scalar',
      params: [{ name: 'count', type: INT64 }, ZONE],
      returns: ([count, zone]) => ({ ...timestampTypeOf(count, zone), unit }),
      neverFails: true,
      emit: (emitter, call) => emitter.whole(call.args[0]),
    },
    {
      kind: 'rewrite',
      params: [{ name: 'count', type: 'number' }, ZONE],
      returns: 'timestamp',
      rewrite: ([count, zone], rewriter) =>
        rewriter.call('add', literal(timestampTypeOf(count, zone), 0n), rewriter.call('multiply', step, count)),
    },
  ];
}

function formatting(time: Parameter, ticksOf: (value: bigint, clock: Clock) => bigint): Overload {
  const formatterOf = ([value, pattern, zone]: readonly Expr[]): ((value: bigint) => string) => {
    const clock = new Clock(timestampTypeOf(value, zone));
    const format = patternFormatter(constantOf<string>(pattern) ?? '%F', clock);
    return (each) => format(ticksOf(each, clock));
  };
  return {
    kind: 'scalar',
    params: [time, PATTERN, ZONE],
    returns: (args) => {
      formatterOf(args);
      return STRING;
    },
    neverFails: true,
    prepare: (call) => formatterOf(call.args),
  };
}

const FORMAT_TIME: readonly Overload[] = [
  // Dates are few, so each is written once, however many timestamps fall on it.
  {
    kind: 'rewrite',
    params: [TIME, PATTERN, ZONE],
    unify: (args) => (showsOnlyDate(constantOf<string>(args[1]) ?? '') ? args.map((arg) => arg.type) : undefined),
    returns: STRING,
    rewrite: ([time, pattern, ...zone], rewriter) =>
      rewriter.call('formatTime', rewriter.call('date', time, ...zone), pattern),
  },
  formatting(TIME, (ticks) => ticks),
  formatting(DAY, (day, clock) => clock.startOfDay(day)),
  viaTimestamp('formatTime', 'string', STRING, [PATTERN]),
];

export const TIMES: FunctionFamily = {
  title: 'Times',
  functions: [
    {
      name: 'addMonths',
      description:
        'The same local day and time, a number of months later or earlier. A day that the month lacks becomes its last.',
      example: { formula: "addMonths(date('2024-01-31'), 1)", result: '2024-02-29' },
      overloads: ADD_MONTHS,
    },
    {
      name: 'dateDiff',
      description:
        'How many times a new `unit` begins between two dates or timestamps; negative if `end` is the earlier. ' +
        `The units are ${DIFF_UNITS}. Both times are read in one zone: the one given, else the first that they carry. ` +
        'For the time that has passed, write `(end - start) / HOUR`.',
      example: { formula: "dateDiff('month', '2024-01-31', '2024-03-01')", result: 2 },
      overloads: [DATE_DIFF],
    },
    {
      name: 'epochMillis',
      description: 'The milliseconds since 1970 began in UTC, rounded down.',
      example: { formula: "epochMillis('1970-01-01T00:00:01.5Z')", result: 1500 },
      sql: sqlEpoch('ms'),
      overloads: toEpoch('epochMillis', 'ms'),
    },
    {
      name: 'epochSeconds',
      description: 'The seconds since 1970 began in UTC, rounded down.',
      example: { formula: "epochSeconds('2001-09-09T01:46:40Z')", result: 1_000_000_000 },
      sql: sqlEpoch('s'),
      overloads: toEpoch('epochSeconds', 's'),
    },
    {
      name: 'fromEpochMillis',
      description: 'The timestamp a number of milliseconds after 1970 began in UTC.',
      example: { formula: 'fromEpochMillis(1500)', result: '1970-01-01T00:00:01.500Z' },
      overloads: fromEpoch('ms'),
    },
    {
      name: 'fromEpochSeconds',
      description: 'The timestamp a number of seconds after 1970 began in UTC.',
      example: { formula: "fromEpochSeconds(1_000_000_000, 'Asia/Tokyo')", result: '2001-09-09T10:46:40+09:00' },
      overloads: fromEpoch('s'),
    },
    {
      name: 'formatTime',
      description: `The local time as text, by a pattern. The codes are ${PATTERN_CODES}`,
      example: { formula: "formatTime('2024-03-01T17:05Z', '%a %-d %b %Y, %H:%M')", result: 'Fri 1 Mar 2024, 17:05' },
      overloads: FORMAT_TIME,
    },
    {
      name: 'now',
      description: 'The time at which the query began. It is the same in every row.',
      example: { formula: "now() > '2024-01-01'", result: true },
      overloads: [
        {
          kind: 'rewrite',
          params: [],
          returns: TIMESTAMP,
          rewrite: (_, rewriter) => ({ ...literal(TIMESTAMP, BigInt(rewriter.now()) * 1000n), param: 'now' }),
        },
      ],
    },
  ],
};
