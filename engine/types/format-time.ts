import { civilFromDays, SECONDS_PER_DAY } from './calendar.ts';
import { UNIT_DIGITS } from './clock.ts';
import { TICKS_PER_SECOND, type TimeUnit, type TypeOf } from './data-type.ts';
import { floorDiv, magnitude } from './exact.ts';
import { writeOffset, zoneNamed } from './zone.ts';

// Results write a time for every row, so small numbers are looked up, not padded.
const padded = (count: number, width: number): string[] =>
  Array.from({ length: count }, (_, n) => String(n).padStart(width, '0'));
const TWO_DIGITS = padded(100, 2);
const THREE_DIGITS = padded(1000, 3);

/** Years outside 0 to 9999 take a sign and six digits, as in ISO 8601's expanded form. */
export function formatDate(days: number): string {
  const { year, month, day } = civilFromDays(days);
  const size = String(Math.abs(year));
  const written = year >= 0 && year <= 9999 ? size.padStart(4, '0') : (year < 0 ? '-' : '+') + size.padStart(6, '0');
  return `${written}-${TWO_DIGITS[month]}-${TWO_DIGITS[day]}`;
}

function formatSecond(secondOfDay: number): string {
  const minutes = Math.floor(secondOfDay / 60);
  const hours = Math.floor(minutes / 60);
  return `${TWO_DIGITS[hours] ?? hours}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[secondOfDay % 60]}`;
}

const FORMAT_FRACTION: Readonly<Record<TimeUnit, (ticks: number) => string>> = {
  s: () => '',
  ms: (ticks) => `.${THREE_DIGITS[ticks]}`,
  us: (ticks) => `.${THREE_DIGITS[Math.floor(ticks / 1000)]}${THREE_DIGITS[ticks % 1000]}`,
  ns: (ticks) => FORMAT_FRACTION.us(Math.floor(ticks / 1000)) + THREE_DIGITS[ticks % 1000],
};

export function timeFormatter(unit: TimeUnit): (ticks: bigint) => string {
  const perSecond = Number(TICKS_PER_SECOND[unit]);
  return (ticks) => {
    const size = Math.abs(Number(ticks));
    return (
      (ticks < 0n ? '-' : '') + formatSecond(Math.floor(size / perSecond)) + FORMAT_FRACTION[unit](size % perSecond)
    );
  };
}

/** ISO 8601 with every digit of the unit, and the offset if the type has a zone. */
export function timestampFormatter(type: TypeOf<'timestamp'>): (ticks: bigint) => string {
  const zone = zoneNamed(type.zone);
  const perSecond = Number(TICKS_PER_SECOND[type.unit]);
  const perDay = BigInt(perSecond * SECONDS_PER_DAY);
  const formatFraction = FORMAT_FRACTION[type.unit];
  const dateText = rememberingLast((day) => `${formatDate(day)}T`);
  const offsetText = rememberingLast((offset) => (offset === 0 ? 'Z' : writeOffset(offset)));
  return (ticks) => {
    const utcDay = floorDiv(ticks, perDay);
    const tickOfDay = Number(ticks - utcDay * perDay);
    const day = Number(utcDay);
    const utcSecond = Math.floor(tickOfDay / perSecond);
    // ISO offsets have no seconds. Rounding those of local mean time moves the reading, and keeps the moment exact.
    const offset = Math.round(zone.offsetAt(day * SECONDS_PER_DAY + utcSecond) / 60) * 60;
    const carry = Math.floor((utcSecond + offset) / SECONDS_PER_DAY);
    const time = formatSecond(utcSecond + offset - carry * SECONDS_PER_DAY);
    const reading = dateText(day + carry) + time + formatFraction(tickOfDay - utcSecond * perSecond);
    return type.zone === undefined ? reading : reading + offsetText(offset);
  };
}

function rememberingLast(format: (n: number) => string): (n: number) => string {
  let last = Number.NaN;
  let text = '';
  return (n) => {
    if (n !== last) {
      last = n;
      text = format(n);
    }
    return text;
  };
}

/** ISO 8601 in hours, minutes and seconds, such as `PT36H0.5S`. It has no days, which readers take for calendar days. */
export function durationFormatter(unit: TimeUnit): (ticks: bigint) => string {
  const perSecond = TICKS_PER_SECOND[unit];
  return (ticks) => {
    const size = magnitude(ticks);
    const hours = size / perSecond / 3600n;
    const rest = Number((size / perSecond) % 3600n);
    const digits = String(size % perSecond).padStart(UNIT_DIGITS[unit], '0');
    const seconds = `${rest % 60}.${digits}`.replace(/\.?0*$/, '');
    const larger = (hours ? `${hours}H` : '') + (rest >= 60 ? `${Math.floor(rest / 60)}M` : '');
    return `${ticks < 0n ? '-' : ''}PT${larger}${larger && seconds === '0' ? '' : `${seconds}S`}`;
  };
}
