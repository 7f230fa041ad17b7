import { BodkinError } from '../errors.ts';
import { DAYS_PER_ERA, daysFromCivil, modulo, SECONDS_PER_DAY } from './calendar.ts';
import { quoted } from './quoted.ts';

/**
 * The offset around one moment: `before` until `at`, and `after` from then on. They are equal where nothing changes.
 */
export interface Change {
  readonly at: number;
  readonly before: number;
  readonly after: number;
}

/** No zone changes its clocks twice within this time, so probes this far apart miss nothing. */
const PROBE_SECONDS = 3 * SECONDS_PER_DAY;
const SPAN_SECONDS = 64 * PROBE_SECONDS;

/** Every zone has one offset before the first of these, and yearly rules after the second. That bounds the cache. */
const HISTORY_START = daysFromCivil(1800, 1, 1) * SECONDS_PER_DAY;
const HISTORY_END = daysFromCivil(2100, 1, 1) * SECONDS_PER_DAY;
const ERA_SECONDS = DAYS_PER_ERA * SECONDS_PER_DAY;

const OFFSET = /^([+-])([01]\d|2[0-3])(?::?([0-5]\d)(?::?([0-5]\d))?)?$/;

/** The seconds east of UTC that `+05:30`, `-0800` or `+01` stands for. */
export function readOffset(text: string): number | undefined {
  const parts = OFFSET.exec(text);
  if (!parts) return undefined;
  const [, sign, hours, minutes = '0', seconds = '0'] = parts;
  const size = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return sign === '-' ? 0 - size : size;
}

/** A time zone. Moments are seconds since 1970, and offsets are seconds that the local clock is ahead of UTC. */
export class Zone {
  readonly name: string;
  /** The offset of a zone that never changes it. */
  readonly fixed: number | undefined;
  readonly #probe: (moment: number) => number;
  /** For each span that was asked about: its first offset, as a change of nothing, then its changes. */
  readonly #spans = new Map<number, readonly Change[]>();

  constructor(name: string, offset: number | ((moment: number) => number)) {
    this.name = name;
    this.fixed = typeof offset === 'number' ? offset : undefined;
    this.#probe = typeof offset === 'number' ? () => offset : offset;
  }

  offsetAt(moment: number): number {
    if (this.fixed !== undefined) return this.fixed;
    const known =
      moment < HISTORY_END ? Math.max(moment, HISTORY_START) : HISTORY_END + modulo(moment - HISTORY_END, ERA_SECONDS);
    const changes = this.#changesIn(Math.floor(known / SPAN_SECONDS));
    let last = changes.length - 1;
    while (changes[last].at > known) last--;
    return changes[last].after;
  }

  /** The change after `from` and up to `to`, which lie at most three days apart. */
  changeBetween(from: number, to: number): Change {
    return findChange((moment) => this.offsetAt(moment), from, to, this.offsetAt(from));
  }

  /**
   * What to take from a reading of the local clock to get its moment. As in PostgreSQL, a reading that the clock
   * skipped moves forward by the gap, and one that it showed twice is the later.
   */
  offsetOfReading(local: number): number {
    const { at, before, after } = this.changeOfReadings(local, local);
    return local < at ? before : after;
  }

  /** The change that bears on readings at most a day apart, with `at` as the first reading after it. */
  changeOfReadings(from: number, to: number): Change {
    const { at, before, after } = this.changeBetween(from - SECONDS_PER_DAY, to + SECONDS_PER_DAY);
    return { at: at + after, before, after };
  }

  /** What to take from a reading to get the first moment at which the clock showed it, or anything later. */
  offsetOfStart(local: number): number {
    const { at, before, after } = this.changeBetween(local - SECONDS_PER_DAY, local + SECONDS_PER_DAY);
    return local - before < at ? before : Math.min(after, local - at);
  }

  #changesIn(span: number): readonly Change[] {
    const known = this.#spans.get(span);
    if (known) return known;
    const start = span * SPAN_SECONDS;
    const first = this.#probe(start);
    const changes: Change[] = [{ at: start, before: first, after: first }];
    for (let from = start; from < start + SPAN_SECONDS; from += PROBE_SECONDS) {
      const change = findChange(this.#probe, from, from + PROBE_SECONDS, changes[changes.length - 1].after);
      if (change.before !== change.after) changes.push(change);
    }
    this.#spans.set(span, changes);
    return changes;
  }
}

function findChange(offsetAt: (moment: number) => number, from: number, to: number, before: number): Change {
  const after = offsetAt(to);
  let at = to;
  if (before !== after) {
    for (let step = 2 ** Math.floor(Math.log2(to - from)); step >= 1; step /= 2) {
      if (at - step > from && offsetAt(at - step) !== before) at -= step;
    }
  }
  return { at, before, after };
}

const UTC: Zone = new Zone('UTC', 0);

const namedZones = new Map<string, Zone>([
  ['utc', UTC],
  ['z', UTC],
]);

/** The zone with an IANA name, in any case, or a fixed offset. Without a name it is UTC. */
export function zoneNamed(name: string | undefined): Zone {
  if (name === undefined) return UTC;
  const key = name.toLowerCase();
  let zone = namedZones.get(key);
  if (!zone) {
    zone = fixedZone(name) ?? ianaZone(name);
    namedZones.set(key, zone);
  }
  return zone;
}

/** Intl takes these for places that no one means by them: BST is Dhaka, and AST is Anchorage. */
const MISLEADING = /^(ACT|ART|AST|BST|ECT|NST|SST)$/i;

/** Checks a zone that a query or a value names. A stored type may have any that Intl knows. */
export function unambiguous(name: string): string {
  if (!MISLEADING.test(name)) return name;
  const advice = "Use an IANA name such as 'Europe/London'.";
  throw new BodkinError('invalid_value', `${quoted(name)} stands for several time zones. ${advice}`);
}

function fixedZone(name: string): Zone | undefined {
  const offset = readOffset(name);
  return offset === undefined || offset % 60 !== 0 ? undefined : new Zone(writeOffset(offset), offset);
}

/** An offset of whole minutes, as `+05:30`. */
export function writeOffset(offset: number): string {
  const minutes = Math.abs(offset) / 60;
  const parts = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0'));
  return (offset < 0 ? '-' : '+') + parts.join(':');
}

function ianaZone(name: string): Zone {
  const format = offsetFormat(name);
  const resolved = format.resolvedOptions().timeZone;
  if (resolved === 'UTC') return UTC;
  return new Zone(resolved, (moment) => {
    const text = format.format(moment * 1000);
    return readOffset(text.slice(text.indexOf('GMT') + 'GMT'.length)) ?? 0;
  });
}

/** A zone's name as a type records it. Intl answers with old names, such as Asia/Calcutta, so it only settles case. */
export function zoneName(name: string): string {
  const zone = zoneNamed(name);
  if (zone.fixed !== undefined || zone.name.toLowerCase() === name.toLowerCase()) return zone.name;
  return name.replace(/(?<=^|[/_])[a-z]/g, (letter) => letter.toUpperCase());
}

function offsetFormat(timeZone: string): Intl.DateTimeFormat {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset', second: 'numeric' });
  } catch {
    throw new BodkinError(
      'invalid_value',
      `${quoted(timeZone)} is not a time zone. Use an IANA name such as 'Europe/Berlin', or an offset such as '+05:30'.`,
    );
  }
}
