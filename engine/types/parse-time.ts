import { daysFromCivil, daysInMonth, SECONDS_PER_DAY } from './calendar.ts';
import { atScale, type Digits, readDigits } from './exact.ts';
import { readOffset, unambiguous, type Zone, zoneNamed } from './zone.ts';

/** These readers give undefined for text that is not what they read. Times come back as seconds with nine decimals. */

const NANOS_PER_SECOND = 1_000_000_000n;
const NANO_DIGITS = 9;

const TIME = String.raw`(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9})0*)?)?`;
const TIME_OF_DAY = new RegExp(`^${TIME}$`);
const TIMESTAMP = new RegExp(
  String.raw`^(\d{4}|[+-]\d{4,12})-(\d\d?)-(\d\d?)(?:[T ]${TIME} ?(Z|[+-][\d:]{2,8})?)?(?: ([A-Z][\w/+-]*)|\[([\w/+:-]+)\])?$`,
  'i',
);

/** A date and time as text gave them, before any zone is applied. */
export interface WrittenTime {
  readonly days: number;
  /** Undefined when only a date was written. */
  readonly secondOfDay: number | undefined;
  readonly nanos: number;
  readonly offset: number | undefined;
  readonly zone: string | undefined;
}

function secondsOf(hours: string, minutes: string, seconds = '0'): number {
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
}

function nanosOf(fraction: string | undefined): number {
  return fraction === undefined ? 0 : Number(fraction) * 10 ** (NANO_DIGITS - fraction.length);
}

function inNanos(seconds: bigint, nanos: number): Digits {
  return { unscaled: seconds * NANOS_PER_SECOND + BigInt(nanos), scale: NANO_DIGITS };
}

/** ISO 8601: a date, then maybe a time, an offset and an IANA zone. */
export function readWrittenTime(text: string): WrittenTime | undefined {
  const parts = TIMESTAMP.exec(text);
  if (!parts) return undefined;
  const [year, month, day] = [Number(parts[1]), Number(parts[2]), Number(parts[3])];
  if (month < 1 || month > 12 || day < 1 || (day > 28 && day > daysInMonth(year, month))) return undefined;
  const secondOfDay = parts[4] === undefined ? undefined : secondsOf(parts[4], parts[5], parts[6]);
  const nanos = nanosOf(parts[7]);
  if (secondOfDay !== undefined && secondOfDay + Math.sign(nanos) > SECONDS_PER_DAY) return undefined;
  const offsetText = parts[8];
  const offset = offsetText === undefined ? undefined : offsetText.length === 1 ? 0 : readOffset(offsetText);
  if (offsetText !== undefined && offset === undefined) return undefined;
  return { days: daysFromCivil(year, month, day), secondOfDay, nanos, offset, zone: parts[9] ?? parts[10] };
}

/** The time since 1970. `fallback` is the zone of text that has neither an offset nor a zone. */
export function momentOf(written: WrittenTime, fallback: Zone): Digits {
  const { days, secondOfDay = 0 } = written;
  const zone = written.zone === undefined ? fallback : zoneNamed(unambiguous(written.zone));
  const local = days * SECONDS_PER_DAY + secondOfDay;
  const offset =
    written.offset ?? (written.secondOfDay === undefined ? zone.offsetOfStart(local) : zone.offsetOfReading(local));
  return inNanos(BigInt(days) * BigInt(SECONDS_PER_DAY) + BigInt(secondOfDay - offset), written.nanos);
}

export function readTimeOfDay(text: string): Digits | undefined {
  const parts = TIME_OF_DAY.exec(text);
  if (!parts || Number(parts[1]) > 23) return undefined;
  return inNanos(BigInt(secondsOf(parts[1], parts[2], parts[3])), nanosOf(parts[4]));
}

const NANOS_PER: Readonly<Record<string, bigint>> = {
  w: 604_800n * NANOS_PER_SECOND,
  d: 86_400n * NANOS_PER_SECOND,
  h: 3600n * NANOS_PER_SECOND,
  m: 60n * NANOS_PER_SECOND,
  s: NANOS_PER_SECOND,
  ms: 1_000_000n,
  us: 1000n,
  ns: 1n,
};

const AMOUNT = String.raw`\d{1,20}(?:\.\d{1,20})?`;
const isoPart = (unit: string): string => `(?:(?<${unit}>-?${AMOUNT})${unit})?`;
const shortPart = (unit: string): string => `(?:(?<${unit}>${AMOUNT})${unit} ?)?`;

/** Each spelling names its groups after the units. Months and years have no fixed length, so none takes them. */
const DURATION_SPELLINGS: readonly RegExp[] = [
  new RegExp(`^P(?!$)${isoPart('w')}${isoPart('d')}(?:T(?!$)${isoPart('h')}${isoPart('m')}${isoPart('s')})?$`, 'i'),
  /^(?:PT)?(?<h>\d{1,16}):(?<m>[0-5]\d)(?::(?<s>[0-5]\d(?:\.\d{1,20})?))?$/,
  new RegExp(`^(?!$)${Object.keys(NANOS_PER).map(shortPart).join('')}$`),
];

/** `PT15M`, `00:15:00` or `15m`, with an optional sign. */
export function readDuration(text: string): Digits | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  const amounts = DURATION_SPELLINGS.map((spelling) => spelling.exec(unsigned)?.groups).find(Boolean);
  if (!amounts) return undefined;
  let total = 0n;
  for (const [unit, amount] of Object.entries(amounts)) {
    const digits = readDigits(amount ?? '0');
    const nanos = digits && atScale({ ...digits, unscaled: digits.unscaled * NANOS_PER[unit] }, 0);
    if (nanos === undefined) return undefined;
    total += nanos;
  }
  return { unscaled: text.startsWith('-') ? -total : total, scale: NANO_DIGITS };
}
