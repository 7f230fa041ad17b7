import { daysFromCivil, daysInMonth } from '../../types/calendar.ts';
import { ASCII, hasWord, isDigit } from './ascii.ts';
import { textOf } from './cells.ts';
import { POWERS_OF_TEN } from './long-float.ts';
import type { DateOrder } from './options.ts';

const { COLON, COMMA, MINUS, PLUS, POINT, SLASH, SPACE, ZERO } = ASCII;

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAY = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?';
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|\.)?`;
const MONTH = String.raw`(?<month>[a-z]{3,9})\.?`;
const NAMED_DATES = [
  new RegExp(String.raw`^${WEEKDAY}${DAY}[ /-]?${MONTH},?[ /-]?(?<year>\d{4}|\d\d)\b`, 'i'),
  new RegExp(String.raw`^${WEEKDAY}${MONTH}[ /-]${DAY},?[ /-](?<year>\d{4}|\d\d(?!:))\b`, 'i'),
  new RegExp(String.raw`^(?<year>\d{4})[ /-]${MONTH}[ /-]${DAY}\b`, 'i'),
];
const LONGEST_TIME = 64;
/** As in POSIX, 68 is 2068 and 69 is 1969. */
const FIRST_SHORT_YEAR = 69;

/** The date, the time of day or both in one cell, read straight from its bytes. */
export class TimeSpelling {
  hasDate = false;
  hasTime = false;
  hasOffset = false;
  /** The date's year comes first, or its month is named, so that every order reads it alike. */
  isOrderless = false;
  isDotted = false;
  secondOfDay = 0;
  nanos = 0;
  /** Seconds east of UTC. */
  offset = 0;

  /** The date's numbers as written; year, month and day if it is orderless. */
  #first = 0;
  #second = 0;
  #third = 0;
  #mayStartWithYear = false;
  #hasShortYear = false;

  #bytes: Uint8Array = new Uint8Array(0);
  #at = 0;
  #end = 0;
  /** The count of digits in the last number that was taken. */
  #width = 0;

  /** Whether the bytes have the shape of a date or a time. Only `days` tells whether the date exists. */
  read(bytes: Uint8Array, start: number, end: number): boolean {
    if (end - start > LONGEST_TIME) return false;
    this.#bytes = bytes;
    this.#at = start;
    this.#end = end;
    this.secondOfDay = this.nanos = this.offset = 0;
    this.hasTime = this.hasOffset = this.isDotted = false;
    const first = this.#takeNumber();
    this.hasDate = this.#peek() !== COLON;
    if (!this.hasDate) {
      this.#at = start;
      return this.#takeTime() && this.#at === end;
    }
    if (!this.#takeNumericDate(first) && !this.#takeNamedDate(start)) return false;
    if (this.#at === end) return true;
    this.#take(COMMA);
    if (!this.#take(SPACE) && !this.#takeWord('t')) return false;
    return this.#takeTime() && (this.#at === end || (this.#takeOffset() && this.#at === end));
  }

  /** Of a date that is not orderless: whether its first two numbers differ, and either could be the month. */
  get isSwappable(): boolean {
    return this.#first !== this.#second && Math.max(this.#first, this.#second) <= 12;
  }

  /** Days since 1970, or NaN if there is no such date in this order. */
  days(order: DateOrder): number {
    if (this.isOrderless) return daysIfValid(this.#first, this.#second, this.#third);
    if (order === 'ymd') {
      return this.#mayStartWithYear ? daysIfValid(fullYear(this.#first), this.#second, this.#third) : Number.NaN;
    }
    const year = this.#hasShortYear ? fullYear(this.#third) : this.#third;
    return order === 'dmy'
      ? daysIfValid(year, this.#second, this.#first)
      : daysIfValid(year, this.#first, this.#second);
  }

  #takeNumericDate(first: number): boolean {
    const firstWidth = this.#width;
    const mark = this.#peek();
    if (mark !== MINUS && mark !== SLASH && mark !== POINT) return false;
    this.#at++;
    this.#first = first;
    this.#second = this.#takeNumber();
    const secondWidth = this.#width;
    if (secondWidth < 1 || secondWidth > 2 || !this.#take(mark)) return false;
    this.#third = this.#takeNumber();
    this.isOrderless = firstWidth === 4;
    if (this.isOrderless) return this.#width === 1 || this.#width === 2;
    if (firstWidth < 1 || firstWidth > 2) return false;

    const isPadded = firstWidth === 2 && secondWidth === 2;
    this.isDotted = mark === POINT;
    this.#hasShortYear = this.#width === 2;
    this.#mayStartWithYear = this.#hasShortYear && isPadded;
    // Without slashes or padding, 1.2.10 is more likely a version.
    return this.#width === 4 || (this.#hasShortYear && (mark === SLASH || isPadded));
  }

  #takeNamedDate(start: number): boolean {
    let digits = 0;
    for (let at = start; at < this.#end; at++) if (isDigit(this.#bytes[at])) digits++;
    if (digits < 3) return false;
    const text = textOf(this.#bytes, start, this.#end);
    for (const spelling of NAMED_DATES) {
      const match = spelling.exec(text);
      if (!match?.groups) continue;
      const { year, month, day } = match.groups;
      this.#first = year.length === 2 ? fullYear(Number(year)) : Number(year);
      this.#second = 1 + MONTHS.findIndex((name) => name.startsWith(month.toLowerCase()));
      this.#third = Number(day);
      this.isOrderless = true;
      this.isDotted = false;
      this.#at = start + match[0].length;
      return this.#second > 0;
    }
    return false;
  }

  #takeTime(): boolean {
    let hour = this.#takeNumber();
    if (this.#width < 1 || this.#width > 2 || !this.#take(COLON)) return false;
    const minute = this.#takeSixtieths();
    let second = 0;
    if (this.#take(COLON)) {
      second = this.#takeSixtieths();
      if (this.#take(POINT) || this.#take(COMMA)) {
        const fraction = this.#takeNumber();
        if (this.#width < 1 || this.#width > 9) return false;
        this.nanos = fraction * POWERS_OF_TEN[9 - this.#width];
      }
    }
    if (this.#at < this.#end) {
      if (!this.#take(SPACE)) this.#takeNarrowSpace();
      const afternoon = this.#takeWord('pm');
      if (afternoon || this.#takeWord('am')) hour = hour > 12 ? Number.NaN : (hour % 12) + (afternoon ? 12 : 0);
    }
    this.hasTime = true;
    this.secondOfDay = hour * 3600 + minute * 60 + second;
    return this.secondOfDay < 24 * 3600;
  }

  #takeOffset(): boolean {
    this.hasOffset = true;
    this.#take(SPACE);
    if ((this.#takeWord('z') || this.#takeWord('utc') || this.#takeWord('gmt')) && this.#at === this.#end) return true;
    const isWest = this.#take(MINUS);
    if (!isWest && !this.#take(PLUS)) return false;
    const digits = this.#takeNumber();
    const isJoined = this.#width === 4;
    if (!isJoined && this.#width !== 2) return false;
    const hours = isJoined ? Math.floor(digits / 100) : digits;
    const minutes = isJoined ? digits % 100 : this.#take(COLON) ? this.#takeSixtieths() : 0;
    this.offset = (isWest ? -60 : 60) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
  }

  #takeSixtieths(): number {
    const number = this.#takeNumber();
    return this.#width === 2 && number < 60 ? number : Number.NaN;
  }

  #takeNumber(): number {
    const bytes = this.#bytes;
    let at = this.#at;
    let number = 0;
    for (; at < this.#end && isDigit(bytes[at]); at++) number = (number * 10 + bytes[at] - ZERO) | 0;
    this.#width = at - this.#at;
    this.#at = at;
    return number;
  }

  #peek(): number {
    return this.#at < this.#end ? this.#bytes[this.#at] : 0;
  }

  #take(byte: number): boolean {
    if (this.#peek() !== byte) return false;
    this.#at++;
    return true;
  }

  #takeWord(word: string): boolean {
    if (this.#at + word.length > this.#end || !hasWord(this.#bytes, this.#at, word)) return false;
    this.#at += word.length;
    return true;
  }

  /** U+202F, which browsers and phones put before AM and PM. */
  #takeNarrowSpace(): void {
    this.#takeWord('\xe2\x80\xaf');
  }
}

function fullYear(short: number): number {
  return short + (short < FIRST_SHORT_YEAR ? 2000 : 1900);
}

/** The first day of each month from the year 1900 on, since working it out costs more than reading the date. */
const TABLED_YEAR = 1900;
const MONTH_STARTS = Int32Array.from({ length: 2401 }, (_, months) => daysFromCivil(TABLED_YEAR, months + 1, 1));

/** Days since 1970, or NaN if there is no such date. */
export function daysIfValid(year: number, month: number, day: number): number {
  if (month < 1 || month > 12 || day < 1) return Number.NaN;
  const months = (year - TABLED_YEAR) * 12 + month - 1;
  if (months < 0 || months + 1 >= MONTH_STARTS.length) {
    return day <= daysInMonth(year, month) ? daysFromCivil(year, month, day) : Number.NaN;
  }
  const days = MONTH_STARTS[months] + day - 1;
  return days < MONTH_STARTS[months + 1] ? days : Number.NaN;
}
