import type { Call } from '../../plan/expression.ts';
import { UNIT_DIGITS } from '../../types/clock.ts';
import { TICKS_PER_SECOND, type TimeUnit, type TypeOf } from '../../types/data-type.ts';
import { magnitude } from '../../types/exact.ts';
import { zoneNamed } from '../../types/zone.ts';
import { constantOf } from '../signatures.ts';
import { timestampTypeOf } from '../time/arguments.ts';
import type { SqlForm } from './form.ts';
import { sqlAs, sqlText } from './values.ts';

const EPOCH = "TIMESTAMP '1970-01-01 00:00:00.000 UTC'";
/** About a thousand years. Trino's timestamps wrap around if they are moved far enough. */
const LONGEST_MOVE_MILLIS = 2n ** 45n;

function zoneText(zone: string | undefined): string {
  return sqlText(zoneNamed(zone).name);
}

/** The time on the clock of a zone, as a timestamp without one. */
export function sqlReading(time: string, { unit, zone }: TypeOf<'timestamp'>): string {
  return sqlAs(`at_timezone(${time}, ${zoneText(zone)})`, { kind: 'timestamp', unit });
}

/** The first argument of a calendar function: a date or a time of day as it is, and a timestamp on the local clock. */
function local([time]: readonly string[], { args }: Call): string {
  return args[0].type.kind === 'timestamp' ? sqlReading(time, timestampTypeOf(args[0], args[1])) : time;
}

/** Where the clocks went back over midnight, Trino may find the second one, and so the moment before is tried too. */
export function sqlStartOfDay(day: string, type: TypeOf<'timestamp'>): string {
  const midnight = `with_timezone(CAST(${day} AS timestamp(3)), ${zoneText(type.zone)})`;
  if (zoneNamed(type.zone).fixed !== undefined) return sqlAs(midnight, { ...type, zone: 'UTC' });
  const before = `date_add('second', -1, ${midnight})`;
  const first = `IF(CAST(${before} AS date) = ${day}, date_trunc('day', ${before}), ${midnight})`;
  return sqlAs(first, type);
}

export function sqlMillis(time: string): string {
  return `date_diff('millisecond', ${EPOCH}, date_trunc('millisecond', ${time}))`;
}

/** Trino counts no finer than milliseconds, so the further digits are read from a timestamp's text. */
export function sqlTicks(time: string, unit: TimeUnit): string {
  if (unit === 's') return `(${sqlMillis(`date_trunc('second', ${time})`)} / 1000)`;
  if (unit === 'ms') return sqlMillis(time);
  const digits = UNIT_DIGITS[unit] - UNIT_DIGITS.ms;
  const text = `CAST(${sqlAs(time, { kind: 'timestamp', unit })} AS varchar)`;
  return `(${sqlMillis(time)} * ${10 ** digits} + CAST(substr(${text}, -${digits}) AS bigint))`;
}

export function wholeMillis(ticks: bigint, unit: TimeUnit): bigint | undefined {
  const [scaled, perSecond] = [ticks * 1000n, TICKS_PER_SECOND[unit]];
  return scaled % perSecond === 0n && magnitude(scaled / perSecond) < LONGEST_MOVE_MILLIS
    ? scaled / perSecond
    : undefined;
}

/** A timestamp and a constant duration, in either order. */
export function sqlMoved(args: readonly string[], call: Call, sign: bigint): string | undefined {
  const moved = call.args[0].type.kind === 'timestamp' ? 0 : 1;
  const ticks = constantOf<bigint>(call.args[1 - moved]);
  const millis = ticks === undefined ? undefined : wholeMillis(sign * ticks, (call.type as TypeOf<'timestamp'>).unit);
  return millis === undefined ? undefined : `date_add('millisecond', ${millis}, ${sqlAs(args[moved], call.type)})`;
}

/** The parts whose names differ in Trino. */
const PART_NAMES: Readonly<Record<string, string>> = {
  weekday: 'day_of_week',
  dayOfYear: 'day_of_year',
  isoWeek: 'week',
};

export const sqlTimePart: SqlForm = (args, call) => `${PART_NAMES[call.name] ?? call.name}(${local(args, call)})`;

export const sqlWallClock: SqlForm = local;

export const sqlDate: SqlForm = (args, call) => `CAST(${local(args, call)} AS date)`;

/** For `monthStart` and its kin, whose names start with their period. */
export const sqlPeriodStart: SqlForm = (args, call) => {
  const day = `date_trunc('${call.name.replace('Start', '')}', CAST(${local(args, call)} AS date))`;
  return sqlStartOfDay(day, call.type as TypeOf<'timestamp'>);
};

export const sqlHourStart: SqlForm = (args, call) => {
  const reading = local(args, call);
  return `date_add('second', -(minute(${reading}) * 60 + second(${reading})), date_trunc('second', ${args[0]}))`;
};

export function sqlEpoch(unit: 's' | 'ms'): SqlForm {
  return ([time]) => sqlTicks(time, unit);
}
