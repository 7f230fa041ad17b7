import { SECONDS_PER_DAY } from '../../types/calendar.ts';
import { UNIT_DIGITS } from '../../types/clock.ts';
import { limitsOf, type TypeOf, type Value } from '../../types/data-type.ts';
import { atScale } from '../../types/exact.ts';
import { ROUND_TO_FLOAT } from '../../types/float.ts';
import { textReader } from '../../types/parse-value.ts';
import { zoneNamed } from '../../types/zone.ts';
import { hasWord } from './ascii.ts';
import { NUMBER, textOf } from './cells.ts';
import type { Reading } from './inference.ts';
import { POWERS_OF_TEN } from './long-float.ts';
import { NumberSpelling } from './number-spelling.ts';
import { TimeSpelling } from './time-spelling.ts';
import { booleanOf, isMissing } from './words.ts';

/**
 * Reads a cell that is not empty, and gives undefined if it is no value of the type. A counted value comes as a number
 * where that is exact, which spares nearly every cell a bigint.
 */
export type CellReader = (bytes: Uint8Array, start: number, end: number, kind: number) => Value | undefined;

const number = new NumberSpelling();
const time = new TimeSpelling();

export function cellReader(reading: Reading): CellReader {
  const { type } = reading;
  if (type.kind === 'string') return textOf;
  const read = textReader(type);
  const readOtherwise: CellReader = (bytes, start, end) =>
    isMissing(bytes, start, end) ? null : read(textOf(bytes, start, end));
  switch (type.kind) {
    case 'bool':
      return (bytes, start, end, kind) => booleanOf(bytes, start, end) ?? readOtherwise(bytes, start, end, kind);
    case 'int':
    case 'decimal':
      return digitsReader(reading, type.kind === 'decimal' ? type.scale : 0);
    case 'float':
      return floatReader(reading, type);
    case 'date':
      return dateReader(reading, readOtherwise);
    case 'time':
    case 'timestamp':
      return ticksReader(reading, type, readOtherwise);
    default:
      return readOtherwise;
  }
}

/** Reads the cell into `number`, and gives the count of its digits after the decimal mark, or -1. */
function fractionOf(hasPoint: boolean, bytes: Uint8Array, start: number, end: number, kind: number): number {
  if (!number.read(bytes, start, end)) return -1;
  return hasPoint || kind === NUMBER ? number.pointFraction : number.commaFraction;
}

function digitsReader(reading: Reading, scale: number): CellReader {
  const hasPoint = reading.decimal === '.';
  const [least, greatest] = limitsOf(reading.type);
  const [low, high] = [Number(least), Number(greatest)];
  return (bytes, start, end, kind) => {
    const fraction = fractionOf(hasPoint, bytes, start, end, kind);
    if (fraction < 0 || number.isInfinite) return isMissing(bytes, start, end) ? null : undefined;
    const safe = number.safeDigits(fraction, scale);
    if (safe >= low && safe <= high) return safe;
    const written = { unscaled: number.unscaled(), scale: number.scale(fraction) };
    const exact = written.scale === scale ? written.unscaled : atScale(written, scale);
    return exact !== undefined && exact >= least && exact <= greatest ? exact : undefined;
  };
}

function floatReader(reading: Reading, { bits }: TypeOf<'float'>): CellReader {
  const hasPoint = reading.decimal === '.';
  const round = ROUND_TO_FLOAT[bits];
  return (bytes, start, end, kind) => {
    const fraction = fractionOf(hasPoint, bytes, start, end, kind);
    if (fraction < 0) {
      if (!isMissing(bytes, start, end)) return undefined;
      return end - start >= 3 && hasWord(bytes, end - 3, 'nan') ? Number.NaN : null;
    }
    const float = bits === 64 ? number.float(fraction) : round(number.float(fraction));
    return Number.isFinite(float) || number.isInfinite ? float : undefined;
  };
}

function dateReader({ dateOrder }: Reading, readOtherwise: CellReader): CellReader {
  return (bytes, start, end, kind) => {
    if (!time.read(bytes, start, end) || !time.hasDate) return readOtherwise(bytes, start, end, kind);
    const days = time.days(dateOrder);
    return Number.isNaN(days) || time.secondOfDay > 0 || time.nanos > 0 ? undefined : days;
  };
}

function ticksReader(
  { dateOrder }: Reading,
  type: TypeOf<'time' | 'timestamp'>,
  readOtherwise: CellReader,
): CellReader {
  const needsDate = type.kind === 'timestamp';
  const zone = zoneNamed(type.kind === 'timestamp' ? type.zone : undefined);
  const perSecond = POWERS_OF_TEN[UNIT_DIGITS[type.unit]];
  const nanosPerTick = 1e9 / perSecond;
  const [least, greatest] = limitsOf(type);
  return (bytes, start, end, kind) => {
    if (!time.read(bytes, start, end) || time.hasDate !== needsDate) return readOtherwise(bytes, start, end, kind);
    const local = (needsDate ? time.days(dateOrder) * SECONDS_PER_DAY : 0) + time.secondOfDay;
    const fraction = time.nanos / nanosPerTick;
    if (Number.isNaN(local) || !Number.isInteger(fraction)) return undefined;
    const offset = time.hasOffset
      ? time.offset
      : (zone.fixed ?? (time.hasTime ? zone.offsetOfReading(local) : zone.offsetOfStart(local)));
    const whole = (local - offset) * perSecond;
    if (Math.abs(whole) + fraction <= Number.MAX_SAFE_INTEGER) return whole + fraction;
    const ticks = BigInt(local - offset) * BigInt(perSecond) + BigInt(fraction);
    return ticks >= least && ticks <= greatest ? ticks : undefined;
  };
}
