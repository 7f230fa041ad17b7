import { SECONDS_PER_DAY } from './calendar.ts';
import { TICKS_PER_SECOND, type TimeUnit } from './data-type.ts';
import { floorDiv } from './exact.ts';
import { type Zone, zoneNamed } from './zone.ts';

/** The digits after the second that each unit keeps. */
export const UNIT_DIGITS: Readonly<Record<TimeUnit, number>> = { s: 0, ms: 3, us: 6, ns: 9 };

export function finerUnit(a: TimeUnit, b: TimeUnit): TimeUnit {
  return UNIT_DIGITS[a] >= UNIT_DIGITS[b] ? a : b;
}

/** A wall clock in one zone. It relates a timestamp's ticks to readings: the same ticks, counted in local time. */
export class Clock {
  readonly zone: Zone;
  readonly perSecond: bigint;
  readonly perDay: bigint;

  constructor(type: { readonly unit: TimeUnit; readonly zone?: string }) {
    this.zone = zoneNamed(type.zone);
    this.perSecond = TICKS_PER_SECOND[type.unit];
    this.perDay = this.perSecond * BigInt(SECONDS_PER_DAY);
  }

  readingAt(ticks: bigint): bigint {
    return ticks + BigInt(this.zone.offsetAt(this.#seconds(ticks))) * this.perSecond;
  }

  ticksOf(reading: bigint): bigint {
    return reading - BigInt(this.zone.offsetOfReading(this.#seconds(reading))) * this.perSecond;
  }

  /** The local date, in days since 1970. */
  dayAt(ticks: bigint): bigint {
    return floorDiv(this.readingAt(ticks), this.perDay);
  }

  /** The first moment of a local date, which is not midnight where the clocks skipped that. */
  startOfDay(day: bigint): bigint {
    return day * this.perDay - BigInt(this.zone.offsetOfStart(Number(day) * SECONDS_PER_DAY)) * this.perSecond;
  }

  #seconds(ticks: bigint): number {
    return Number(floorDiv(ticks, this.perSecond));
  }
}
