import { fitted } from '../lowering/cast.ts';
import { floorBy } from '../lowering/division.ts';
import { add, multiply, wholeConstant } from '../lowering/whole.ts';
import type { Expr } from '../plan/expression.ts';
import { Clock } from '../types/clock.ts';
import { BOOL, type DataType, FLOAT64, INT32, INT64, STRING, TIMESTAMP } from '../types/data-type.ts';
import { parseType } from '../types/parse-type.ts';
import { typeOfText } from './coercion.ts';
import type { FunctionFamily, Overload, Parameter, Rewriter } from './definition.ts';
import { checked, constantOf } from './signatures.ts';
import { sqlWallClock } from './sql/times.ts';
import { timestampTypeOf, ZONE } from './time/arguments.ts';
import { offsetAt } from './time/local-time.ts';

const VALUE: Parameter = { name: 'value', type: 'any' };

function parsingAs(type: DataType): Overload[] {
  const params = [{ name: 'text', type: STRING }];
  return [{ kind: 'rewrite', params, returns: type, rewrite: ([text], rewriter) => rewriter.cast(text, type) }];
}

function casting(mode: 'strict' | 'try'): Overload[] {
  return [
    {
      kind: 'rewrite',
      params: [VALUE, { name: 'type', type: STRING, constant: true }],
      returns: 'any',
      rewrite: ([value, type], rewriter) => rewriter.cast(value, parseType(constantOf<string>(type) ?? ''), mode),
    },
  ];
}

/** A literal with more digits than the unit keeps takes a finer one. */
function castKeepingDigits(value: Expr, type: DataType, rewriter: Rewriter): Expr {
  const text = constantOf(value);
  return rewriter.cast(value, typeof text === 'string' ? typeOfText(text, type) : type);
}

/** A timestamp without a zone is read as a wall clock, as text without one is. */
const WALL_CLOCK_IN_ZONE: Overload = {
  kind: 'scalar',
  params: [
    { name: 'reading', type: 'timestamp' },
    { name: 'zone', type: STRING, constant: true },
  ],
  unify: (args) => ('zone' in args[0].type && args[0].type.zone ? undefined : [args[0].type, STRING]),
  returns: ([reading, zone]) => timestampTypeOf(reading, zone),
  prepare: (call) => {
    const clock = new Clock(timestampTypeOf(call.args[0], call.args[1]));
    return checked(call, (reading: bigint) => clock.ticksOf(reading));
  },
};

const WALL_CLOCK: Overload = {
  kind: 'scalar',
  params: [{ name: 'time', type: 'timestamp' }, ZONE],
  returns: ([time, zone]) => ({ kind: 'timestamp', unit: timestampTypeOf(time, zone).unit }),
  emit: (emitter, { args: [time, zone], type }) => {
    const { graph } = emitter;
    const [clock, ticks] = [new Clock(timestampTypeOf(time, zone)), emitter.whole(time)];
    const seconds = offsetAt(emitter, floorBy(graph, ticks, clock.perSecond), clock.zone);
    const offset = multiply(emitter, seconds, wholeConstant(graph, clock.perSecond));
    return fitted(emitter, { type, mode: 'strict' }, add(emitter, ticks, offset));
  },
  prepare: (call) => {
    const clock = new Clock(timestampTypeOf(call.args[0], call.args[1]));
    return checked(call, (ticks: bigint) => clock.readingAt(ticks));
  },
};

export const PARSING: FunctionFamily = {
  title: 'Parsing and casts',
  functions: [
    {
      name: 'cast',
      description:
        'The value in another type. A cast to an integer truncates toward zero, and one to a decimal rounds halves ' +
        'away from zero. A value out of range, or text that does not parse, is an error.',
      example: { formula: "cast('19.995', 'decimal(9,2)')", result: 20 },
      overloads: casting('strict'),
    },
    {
      name: 'tryCast',
      description: 'As `cast`, but a value that cannot be cast gives null.',
      example: { formula: "tryCast('n/a', 'int32')", result: null },
      overloads: casting('try'),
    },
    {
      name: 'parseInt',
      description: 'The int32 that the text spells.',
      example: { formula: "parseInt(' -42 ')", result: -42 },
      overloads: parsingAs(INT32),
    },
    {
      name: 'parseLong',
      description: 'The int64 that the text spells.',
      example: { formula: "parseLong('5000000000')", result: 5_000_000_000 },
      overloads: parsingAs(INT64),
    },
    {
      name: 'parseDouble',
      description: 'The float64 that the text spells.',
      example: { formula: "parseDouble('1.5e3')", result: 1500 },
      overloads: parsingAs(FLOAT64),
    },
    {
      name: 'parseBoolean',
      description: 'True for `true`, `t`, `yes`, `y` and `1`, and false for their opposites, in any case.',
      example: { formula: "parseBoolean('Yes')", result: true },
      overloads: parsingAs(BOOL),
    },
    {
      name: 'timestamp',
      description:
        'A timestamp in `zone`, or else UTC, from ISO 8601 text, a date or another timestamp. A value that has no ' +
        'zone or offset of its own is read as the time on the clock there.',
      example: {
        formula: "timestamp('2024-07-01 12:00', 'Europe/Berlin')",
        result: '2024-07-01T12:00:00.000000+02:00',
      },
      overloads: [
        WALL_CLOCK_IN_ZONE,
        {
          kind: 'rewrite',
          params: [VALUE, ZONE],
          returns: 'timestamp',
          rewrite: ([value, zone], rewriter) =>
            castKeepingDigits(value, { ...TIMESTAMP, ...timestampTypeOf(value, zone) }, rewriter),
        },
      ],
    },
    {
      name: 'wallClock',
      description: 'The time on the local clock, as a timestamp without a zone. `timestamp` turns it back.',
      example: {
        formula: "wallClock(timestamp('2024-07-01T10:00Z'), 'Europe/Berlin')",
        result: '2024-07-01T12:00:00.000000',
      },
      sql: sqlWallClock,
      overloads: [WALL_CLOCK],
    },
    {
      name: 'duration',
      description:
        'A duration from text: `PT15M` or `P1D` in either case, `00:15:00`, or `1h30m` with the units `w`, `d`, `h`, ' +
        '`m`, `s`, `ms`, `us` and `ns`. A day is 24 hours.',
      example: { formula: "duration('90m')", result: 'PT1H30M' },
      overloads: [
        {
          kind: 'rewrite',
          params: [VALUE],
          returns: 'duration',
          rewrite: ([value], rewriter) =>
            value.type.kind === 'duration'
              ? value
              : castKeepingDigits(value, { kind: 'duration', unit: 'us' }, rewriter),
        },
      ],
    },
  ],
};
