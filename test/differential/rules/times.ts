import { finerUnit } from '../../../engine/types/clock.ts';
import { DATE, type DataType, FLOAT64, INT64, STRING, type TypeOf, typeName } from '../../../engine/types/data-type.ts';
import { randomType } from '../tables.ts';
import { call, fitted, infix, perSecond, type Term, term, widened, zoneOf } from '../term.ts';
import { ZONES } from '../values.ts';
import { smallInt } from './numbers.ts';
import type { Picker, Rule, Rules } from './picker.ts';

const DATE_PARTS = {
  year: 'year',
  quarter: 'quarter',
  month: 'month',
  day: 'day',
  weekday: 'isodow',
  dayOfYear: 'dayofyear',
  isoWeek: 'week',
};
const PERIODS = ['year', 'quarter', 'month', 'week', 'day'];
const BIN_SECONDS = { '15m': 900, PT1H: 3600, P1D: 86_400, P7D: 604_800 };
const FIRST_MONDAY_SECONDS = 4n * 86_400n;

/** A timestamp as the arguments of a calendar function, with or without a zone, and the clock's reading there. */
function onClock(pick: Picker): { args: (Term | string)[]; type: DataType; reading: string } {
  const a = pick.term('timestamp');
  const given = pick.dice.chance(0.5) ? pick.dice.pick(ZONES) : undefined;
  const type = given ? { ...a.type, zone: given } : a.type;
  const reading = `wall_clock(${a.sql}, ${perSecond(type)}, '${zoneOf(type)}')`;
  return { args: given ? [a, `'${given}'`] : [a], type, reading };
}

function additive(a: Term, operator: string, b: Term, result: DataType): Term {
  const [first, second] = [a, b].map((each) => (each.type as TypeOf<'duration'>).unit);
  const type = { ...result, unit: finerUnit(first, second) } as DataType;
  return infix(type, a, operator, b, fitted(type, `${widened(a, type)} ${operator} ${widened(b, type)}`));
}

function shifted(kind: 'timestamp' | 'duration'): Rule {
  return (pick) => {
    const a = pick.term(kind);
    return additive(a, pick.dice.pick(['+', '-']), pick.term('duration'), a.type);
  };
}

const calendarPart: Rule = (pick) => {
  const { args, reading } = onClock(pick);
  const [name, sqlName] = pick.dice.pick(
    Object.entries({ ...DATE_PARTS, hour: 'hour', minute: 'minute', second: 'second' }),
  );
  return call(INT64, name, args, `${sqlName}(${reading})`);
};

const periodStart: Rule = (pick) => {
  const [{ args, type, reading }, period] = [onClock(pick), pick.dice.pick(PERIODS)];
  const sql = `ticks_at(date_trunc('${period}', ${reading}), ${perSecond(type)}, '${zoneOf(type)}')`;
  return call(type, `${period}Start`, args, fitted(type, sql));
};

export const timeRules: Rules = {
  int: [
    calendarPart,
    calendarPart,
    (pick) => {
      const [a, [name, sqlName]] = [pick.term('date'), pick.dice.pick(Object.entries(DATE_PARTS))];
      return call(INT64, name, [a], `${sqlName}(midnight(${a.sql}))`);
    },
    (pick) => {
      const [a, [name, factor]] = [
        pick.term('timestamp'),
        pick.dice.pick(Object.entries({ epochSeconds: 1, epochMillis: 1000 })),
      ];
      return call(INT64, name, [a], `floor_div(${a.sql} * ${factor}, ${perSecond(a.type)})`);
    },
  ],
  timestamp: [
    periodStart,
    periodStart,
    shifted('timestamp'),
    (pick) => {
      const [a, [text, seconds]] = [pick.term('timestamp'), pick.dice.pick(Object.entries(BIN_SECONDS))];
      return term(a.type, `(${a.formula} - '${text}')`, `${a.sql} - ${BigInt(seconds) * perSecond(a.type)}`);
    },
    (pick) => {
      const a = pick.term('int');
      const millis = term(INT64, `(${a.formula} % 4000000000000)`, `${a.sql} % 4000000000000`);
      return call({ kind: 'timestamp', unit: 'ms', zone: 'UTC' }, 'fromEpochMillis', [millis], millis.sql);
    },
    (pick) => {
      const { args, type, reading } = onClock(pick);
      const past = `floor_mod(epoch(${reading})::HUGEINT, 3600)`;
      return call(
        type,
        'hourStart',
        args,
        `(floor_div(${(args[0] as Term).sql}, ${perSecond(type)}) - ${past}) * ${perSecond(type)}`,
      );
    },
    (pick) => {
      const [a, [text, seconds]] = [pick.term('timestamp'), pick.dice.pick(Object.entries(BIN_SECONDS))];
      const [width, origin] = [BigInt(seconds), FIRST_MONDAY_SECONDS].map((each) => each * perSecond(a.type));
      return call(
        a.type,
        'lowerBin',
        [a, `'${text}'`],
        `floor_div(${a.sql} - ${origin}, ${width}) * ${width} + ${origin}`,
      );
    },
    (pick) => {
      const [a, type] = [pick.term('timestamp', 'date'), randomType('timestamp', pick.dice)];
      const sql =
        a.type.kind === 'date' ? widened(a, type) : `floor_div(${a.sql} * ${perSecond(type)}, ${perSecond(a.type)})`;
      return call(type, 'cast', [a, `'${typeName(type)}'`], fitted(type, sql));
    },
  ],
  string: [
    (pick) => {
      const { args, reading } = onClock(pick);
      const pattern = pick.dice.pick(["'%Y-%m-%d %H:%M:%S'", "'%a %-d %b, %I %p'", "'%G-W%V-%u %j'"]);
      return call(STRING, 'formatTime', args.toSpliced(1, 0, pattern), `strftime(${reading}, ${pattern})`);
    },
  ],
  float: [
    (pick) => {
      const [a, [name, seconds]] = [pick.term('duration'), pick.dice.pick(Object.entries({ SECOND: 1n, HOUR: 3600n }))];
      return term(FLOAT64, `(${a.formula} / ${name})`, `nearest_double(${a.sql}, 0) / ${seconds * perSecond(a.type)}`);
    },
  ],
  time: [
    (pick) => {
      const a = pick.term('timestamp');
      const sql = `floor_mod(epoch(wall_clock(${a.sql}, ${perSecond(a.type)}, '${zoneOf(a.type)}'))::HUGEINT, 86400)`;
      return call({ kind: 'time', unit: 's' }, 'cast', [a, "'time(s)'"], sql);
    },
  ],
  date: [
    (pick) => {
      const { args, reading } = onClock(pick);
      return call(DATE, 'date', args, `days_at(${reading})`);
    },
    (pick) => {
      const a = pick.term('timestamp');
      const sql = `days_at(wall_clock(${a.sql}, ${perSecond(a.type)}, '${zoneOf(a.type)}'))`;
      return call(DATE, 'cast', [a, "'date'"], sql);
    },
    (pick) => {
      const [a, months] = [pick.term('date'), smallInt(pick, -13, 13)];
      return call(DATE, 'addMonths', [a, months], `days_at(midnight(${a.sql}) + to_months(${months.sql}::INTEGER))`);
    },
  ],
  duration: [
    shifted('duration'),
    (pick) => additive(pick.term('timestamp'), '-', pick.term('timestamp'), { kind: 'duration', unit: 's' }),
    (pick) => {
      const [a, factor] = [pick.term('duration'), smallInt(pick, -2, 3)];
      return infix(a.type, a, '*', factor, fitted(a.type, `${a.sql} * ${factor.sql}`));
    },
  ],
};
