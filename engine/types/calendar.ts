/** The Gregorian calendar, run back before its adoption and with a year 0, as ISO 8601 does. Day 0 is 1970-01-01. */

export interface CivilDate {
  readonly year: number;
  /** From 1. */
  readonly month: number;
  /** From 1. */
  readonly day: number;
}

export const SECONDS_PER_DAY = 86_400;

/** The calendar repeats every 400 years, weekdays included. */
export const DAYS_PER_ERA = 146_097;

/** From 0000-03-01. Years that start in March end with their leap day, which makes the months regular. */
const DAYS_TO_EPOCH = 719_468;

/** A remainder with the divisor's sign. */
export function modulo(n: number, divisor: number): number {
  return ((n % divisor) + divisor) % divisor;
}

function daysBeforeYear(yearOfEra: number): number {
  return yearOfEra * 365 + Math.floor(yearOfEra / 4) - Math.floor(yearOfEra / 100) + Math.floor(yearOfEra / 400);
}

function daysBeforeMonth(monthsFromMarch: number): number {
  return Math.floor((153 * monthsFromMarch + 2) / 5);
}

/** The month may lie outside 1 to 12, and then counts into other years. */
export function daysFromCivil(year: number, month: number, day: number): number {
  const months = year * 12 + month - 3;
  const years = Math.floor(months / 12);
  const era = Math.floor(years / 400);
  const dayOfEra = daysBeforeYear(years - era * 400) + daysBeforeMonth(months - years * 12) + day - 1;
  return era * DAYS_PER_ERA + dayOfEra - DAYS_TO_EPOCH;
}

export function civilFromDays(days: number): CivilDate {
  const era = Math.floor((days + DAYS_TO_EPOCH) / DAYS_PER_ERA);
  const dayOfEra = days + DAYS_TO_EPOCH - era * DAYS_PER_ERA;
  const guess = Math.floor(dayOfEra / 365);
  const yearOfEra = daysBeforeYear(guess) > dayOfEra ? guess - 1 : guess;
  const dayOfYear = dayOfEra - daysBeforeYear(yearOfEra);
  const monthsFromMarch = Math.floor((5 * dayOfYear + 2) / 153);
  return {
    year: era * 400 + yearOfEra + (monthsFromMarch >= 10 ? 1 : 0),
    month: ((monthsFromMarch + 2) % 12) + 1,
    day: dayOfYear - daysBeforeMonth(monthsFromMarch) + 1,
  };
}

export function daysInMonth(year: number, month: number): number {
  return daysFromCivil(year, month + 1, 1) - daysFromCivil(year, month, 1);
}

/** Monday is 1, and Sunday 7. */
export function weekdayOf(days: number): number {
  return modulo(days + 3, 7) + 1;
}

/** The first day of the run of `months` months, counted from January, that holds a day. */
export function firstDayOf(days: number, months: number): number {
  const { year, month } = civilFromDays(days);
  return daysFromCivil(year, month - ((month - 1) % months), 1);
}

export function dayOfYear(days: number): number {
  return days - firstDayOf(days, 12) + 1;
}

/** A week belongs to the year of its Thursday. */
export function thursdayOf(days: number): number {
  return days - weekdayOf(days) + 4;
}

export function isoWeekOf(days: number): number {
  return Math.ceil(dayOfYear(thursdayOf(days)) / 7);
}

/** The same day of another month, or that month's last day if it is shorter. */
export function monthsLater(days: number, months: number): number {
  const { year, month, day } = civilFromDays(days);
  return daysFromCivil(year, month + months, Math.min(day, daysInMonth(year, month + months)));
}
