import { daysFromCivil, SECONDS_PER_DAY } from '../../types/calendar.ts';
import { formatDate, timeFormatter } from '../../types/format-time.ts';

/** What a cell's format says of its number. A count is the width to which zeros pad it, as in a postal code. */
export type NumberStyle = 'plain' | 'text' | 'date' | 'timestamp' | 'time' | 'elapsed' | number;

/** The style of a format, from its code or, for one that is built in, from its id. */
export function styleOf(id: number, code: string | undefined): NumberStyle {
  if (code === undefined) {
    if (id === 49) return 'text';
    if (id === 22) return 'timestamp';
    if (id === 46) return 'elapsed';
    if ((id >= 18 && id <= 21) || id === 32 || id === 33 || id === 45 || id === 47) return 'time';
    return (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? 'date' : 'plain';
  }
  if (code === '@') return 'text';
  if (/^0{2,40}$/.test(code)) return code.length;
  const unquoted = code.replace(/"[^"]*"|[\\_*]./g, '');
  if (/\[(h+|m+|s+)\]/i.test(unquoted)) return 'elapsed';
  const letters = unquoted.replace(/\[[^[\]]*\]|general|am\/pm/gi, '');
  const hasTime = /[hs]/i.test(letters);
  if (/[yd]/i.test(letters)) return hasTime ? 'timestamp' : 'date';
  return hasTime ? 'time' : /m/i.test(letters) ? 'date' : 'plain';
}

const MILLIS_PER_DAY = SECONDS_PER_DAY * 1000;
const DAY_ZERO = daysFromCivil(1899, 12, 30);
const DAY_ZERO_OF_1904 = daysFromCivil(1904, 1, 1);
/** Excel counts a 29 February 1900, so the days before it are one off. */
const FALSE_LEAP_DAY = 60;
const DAYS_TO_YEAR_10000 = 2_958_466;

const formatTime = timeFormatter('ms');

/** A count of days as ISO 8601, to the millisecond, which is what Excel keeps. Undefined if it is no time. */
export function serialText(serial: number, style: NumberStyle, countsFrom1904: boolean): string | undefined {
  const isTime = typeof style !== 'number' && style !== 'plain' && style !== 'text';
  if (!isTime || !(Math.abs(serial) < DAYS_TO_YEAR_10000)) return undefined;
  const millis = Math.round(serial * MILLIS_PER_DAY);
  if (style === 'elapsed') return `${millis < 0 ? '-' : ''}PT${Math.abs(millis) / 1000}S`;
  const days = Math.floor(millis / MILLIS_PER_DAY);
  const millisOfDay = millis - days * MILLIS_PER_DAY;
  const time = (): string => formatTime(BigInt(millisOfDay));
  if (style === 'time' && days === 0) return time();
  const dayZero = countsFrom1904 ? DAY_ZERO_OF_1904 : DAY_ZERO + (days > 0 && days < FALSE_LEAP_DAY ? 1 : 0);
  const date = formatDate(dayZero + days);
  return style === 'date' && millisOfDay === 0 ? date : `${date}T${time()}`;
}
