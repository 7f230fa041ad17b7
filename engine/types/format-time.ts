import { civilFromDays, SECONDS_PER_DAY } from './calendar.ts';
import { UNIT_DIGITS } from './clock.ts';
import { TICKS_PER_SECOND, type TimeUnit, type TypeOf } from './data-type.ts';
import { floorDiv, floorMod, magnitude } from './exact.ts';
import { writeOffset, zoneNamed } from './zone.ts';

// Results write a time for every row. Text made from character codes in one call is far cheaper than joined pieces.
const [ZERO, DASH, COLON, POINT] = [...'0-:.'].map((character) => character.charCodeAt(0));

/** The character code of one digit of a number from 0 up to 2^31. */
function digit(n: number, place: number): number {
  return ZERO + (((n / place) | 0) % 10);
}

/** Years outside 0 to 9999 take a sign and six digits, as in ISO 8601's expanded form. */
export function formatDate(days: number): string {
  const { year, month, day } = civilFromDays(days);
  const rest = String.fromCharCode(DASH, digit(month, 10), digit(month, 1), DASH, digit(day, 10), digit(day, 1));
  if (year < 0 || year > 9999) return (year < 0 ? '-' : '+') + String(Math.abs(year)).padStart(6, '0') + rest;
  return String.fromCharCode(digit(year, 1000), digit(year, 100), digit(year, 10), digit(year, 1)) + rest;
}

function formatSecond(secondOfDay: number): string {
  const [h, m, s] = [(secondOfDay / 3600) | 0, ((secondOfDay / 60) | 0) % 60, (secondOfDay | 0) % 60];
  return String.fromCharCode(
    digit(h, 10),
    digit(h, 1),
    COLON,
    digit(m, 10),
    digit(m, 1),
    COLON,
    digit(s, 10),
    digit(s, 1),
  );
}

function threeDigits(n: number): string {
  return String.fromCharCode(digit(n, 100), digit(n, 10), digit(n, 1));
}

const FORMAT_FRACTION: Readonly<Record<TimeUnit, (ticks: number) => string>> = {
  s: () => '',
  ms: (n) => `.${threeDigits(n)}`,
  us: (n) =>
    String.fromCharCode(POINT, digit(n, 1e5), digit(n, 1e4), digit(n, 1000), digit(n, 100), digit(n, 10), digit(n, 1)),
  ns: (n) => FORMAT_FRACTION.us(n / 1000) + threeDigits(n),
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
  const ticksPerDay = perSecond * SECONDS_PER_DAY;
  const perDay = BigInt(ticksPerDay);
  const formatFraction = FORMAT_FRACTION[type.unit];
  const dateText = remembering((day) => `${formatDate(day)}T`);
  const offsetText = remembering((offset) => (offset === 0 ? 'Z' : writeOffset(offset)));
  return (ticks) => {
    const near = Number(ticks);
    const isSmall = Math.abs(near) < 2 ** 52;
    const day = isSmall ? Math.floor(near / ticksPerDay) : Number(floorDiv(ticks, perDay));
    const tickOfDay = isSmall ? near - day * ticksPerDay : Number(floorMod(ticks, perDay));
    const utcSecond = Math.floor(tickOfDay / perSecond);
    // ISO offsets have no seconds. Rounding those of local mean time moves the reading, and keeps the moment exact.
    const offset = Math.round(zone.offsetAt(day * SECONDS_PER_DAY + utcSecond) / 60) * 60;
    const carry = Math.floor((utcSecond + offset) / SECONDS_PER_DAY);
    const time = formatSecond(utcSecond + offset - carry * SECONDS_PER_DAY);
    const reading = dateText(day + carry) + time + formatFraction(tickOfDay - utcSecond * perSecond);
    return type.zone === undefined ? reading : reading + offsetText(offset);
  };
}

const TEXTS_KEPT = 16_384;

/** A column holds few distinct days and offsets, so the text of each is kept, up to a limit. */
function remembering(format: (n: number) => string): (n: number) => string {
  const texts = new Map<number, string>();
  return (n) => {
    let text = texts.get(n);
    if (text === undefined) {
      text = format(n);
      if (texts.size < TEXTS_KEPT) texts.set(n, text);
    }
    return text;
  };
}

/**
 * ISO 8601 in hours, minutes and seconds, such as `PT36H0.5S`. It has no days, which readers take for calendar days.
 */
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
