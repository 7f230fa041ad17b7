import { BodkinError, type Place, placing } from '../errors.ts';
import type { Formula, StepOf } from '../frontends/query.ts';
import { checkLimit } from '../limits.ts';
import type { ColumnRef, Literal } from '../plan/expression.ts';
import type { FillGapsNode } from '../plan/node.ts';
import { monthsLater } from '../types/calendar.ts';
import { Clock, finerUnit } from '../types/clock.ts';
import { type DataType, TICKS_PER_SECOND, type TypeOf, typeName } from '../types/data-type.ts';
import { floorDiv } from '../types/exact.ts';
import { castLiteral } from './casts.ts';

/** Gives the nth bucket. Each is counted from the first, so that a short month or a clock change does not carry on. */
type Stepper = (first: bigint, n: number) => bigint;

interface Grid {
  readonly step: Stepper;
  /** The usual distance between buckets, to refuse too many before they are made. */
  readonly width: number;
}

interface CalendarStep {
  readonly months: number;
  readonly days: number;
}

const ISO_CALENDAR = /^P(?:(\d{1,4})Y)?(?:(\d{1,5})M)?(?:(\d{1,5})W)?(?:(\d{1,6})D)?$/i;
const SHORT_CALENDAR = /^()()(?:(\d{1,5})w ?)?(?:(\d{1,6})d)?$/;
const DAYS_PER_MONTH = 30.436875;

/** The buckets of a fillGaps step. Without `start` and `end`, they run from the least value through the greatest. */
export function bucketsOf(
  column: ColumnRef,
  step: StepOf<'fillGaps'>,
  evaluate: (formula: Formula) => Literal,
): FillGapsNode['buckets'] {
  const placeOf = (key: string): Place => ({ pointer: `${step.place.pointer ?? ''}/${key}` });
  const { type: own } = column;
  const type = own.kind === 'timestamp' ? { ...own, zone: step.zone ?? own.zone } : own;
  const clock = type.kind === 'timestamp' ? placing(placeOf('zone'), () => new Clock(type)) : undefined;
  const grid = placing(placeOf('every'), () => gridOf(type, clock, evaluate(step.every), step.column.place));
  const start = step.start && boundOf(evaluate(step.start), type, placeOf('start'));
  const end = step.end && endOf(evaluate(step.end), type, placeOf('end'));

  return (least, greatest) => {
    const first = start ?? least;
    const stop = end ?? (greatest === null ? null : greatest + 1n);
    if (first === null || stop === null) return [];
    checkLimit('buckets', Number(stop - first) / grid.width, step.place);
    const buckets: bigint[] = [];
    for (let n = 0, bucket = first; bucket < stop; bucket = grid.step(first, ++n)) {
      // A zone may skip a whole day.
      if (bucket !== buckets.at(-1)) buckets.push(bucket);
    }
    return buckets;
  };
}

function boundOf(bound: Literal, type: DataType, place: Place): bigint | null {
  return castLiteral(bound, type, 'exact', place).value as bigint | null;
}

/** A time that is finer than the column's, such as the clock's, is rounded up, which leaves the same buckets before it. */
function endOf(bound: Literal, type: DataType, place: Place): bigint | null {
  if (bound.type.kind !== 'timestamp' || type.kind !== 'timestamp') return boundOf(bound, type, place);
  const unit = finerUnit(bound.type.unit, type.unit);
  const ticks = boundOf(bound, { ...type, unit }, place);
  return ticks && -floorDiv(-ticks, TICKS_PER_SECOND[unit] / TICKS_PER_SECOND[type.unit]);
}

function gridOf(type: DataType, clock: Clock | undefined, every: Literal, columnPlace: Place): Grid {
  const calendar = calendarStepOf(every);
  if (type.kind === 'date') {
    if (!calendar)
      throw new BodkinError('invalid_value', "Dates step by days or months, such as 'P1D', 'P1W' or 'P1M'.");
    return { step: (first, n) => laterDay(first, calendar, n), width: daysIn(calendar) };
  }
  if (clock && calendar) return { step: localStepper(clock, calendar), width: daysIn(calendar) * Number(clock.perDay) };

  const width = widthOf(type, every, columnPlace);
  if (width === null || width <= 0n) throw new BodkinError('invalid_value', '"every" must be greater than zero.');
  return { step: (first, n) => first + BigInt(n) * width, width: Number(width) };
}

function widthOf(type: DataType, every: Literal, columnPlace: Place): bigint | null {
  if ('unit' in type) {
    const duration: TypeOf<'duration'> = { kind: 'duration', unit: type.unit };
    return castLiteral(every, duration, 'exact', {}).value as bigint | null;
  }
  if (type.kind === 'int' || type.kind === 'decimal') {
    const wide: DataType = type.kind === 'int' ? { ...type, bits: 64 } : type;
    return castLiteral(every, wide, 'exact', {}).value as bigint | null;
  }
  const message = `fillGaps needs a column of times, dates, integers or decimals, not ${typeName(type)}.`;
  throw new BodkinError('invalid_formula', message, columnPlace);
}

function calendarStepOf({ value }: Literal): CalendarStep | undefined {
  const parts = typeof value === 'string' && (ISO_CALENDAR.exec(value) ?? SHORT_CALENDAR.exec(value));
  if (!parts) return undefined;
  const [years, months, weeks, days] = parts.slice(1).map((part) => Number(part ?? 0));
  const step = { months: years * 12 + months, days: weeks * 7 + days };
  return daysIn(step) > 0 ? step : undefined;
}

function daysIn({ months, days }: CalendarStep): number {
  return months * DAYS_PER_MONTH + days;
}

function laterDay(day: bigint, { months, days }: CalendarStep, n: number): bigint {
  return BigInt(monthsLater(Number(day), months * n) + days * n);
}

/** Keeps the first bucket's local time of day; or the start of the day, which is not always midnight. */
function localStepper(clock: Clock, calendar: CalendarStep): Stepper {
  return (first, n) => {
    const reading = clock.readingAt(first);
    const firstDay = floorDiv(reading, clock.perDay);
    const day = laterDay(firstDay, calendar, n);
    if (first === clock.startOfDay(firstDay)) return clock.startOfDay(day);
    return clock.ticksOf(reading + (day - firstDay) * clock.perDay);
  };
}
