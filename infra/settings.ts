import bytes from 'bytes';
import { BodkinError, type LoadLimits, textParser } from '../engine/index.ts';

// How the command's flags and the Worker's variables spell their values.

export function parseSize(text: string, setting: string): number {
  const size = /^\d+(\.\d+)? ?([kmgt]i?b?|b)?$/i.test(text) && bytes.parse(text.replace(/([kmgt])i?b?$/i, '$1b'));
  if (size) return size;
  throw new BodkinError('invalid_request', `${setting} takes a size such as 512MB or 2GB, not "${text}".`);
}

export function parseMillis(text: string, setting: string): number {
  try {
    const millis = text === '0' ? 0 : Number(textParser({ kind: 'duration', unit: 'ms' })(text));
    if (millis >= 0) return millis;
  } catch (error) {
    if (!(error instanceof BodkinError)) throw error;
  }
  throw new BodkinError('invalid_request', `${setting} takes a duration such as 30m, 12h or 7d, not "${text}".`);
}

export function parseCount(most: number, least = 0): (text: string, setting: string) => number {
  return (text, setting) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new BodkinError(
      'invalid_request',
      `${setting} takes a whole number from ${least} to ${most}, not "${text}".`,
    );
  };
}

export const LIMIT_SETTINGS = [
  'query-time',
  'query-memory',
  'max-scan-rows',
  'max-result-rows',
  'concurrency',
  'queue',
  'subscribers',
] as const;

type SettingReader = (name: (typeof LIMIT_SETTINGS)[number], parse: typeof parseSize) => number | undefined;

export function readLimits(read: SettingReader): Partial<LoadLimits> {
  return {
    millis: read('query-time', parseMillis),
    memoryBytes: read('query-memory', parseSize),
    scannedRows: read('max-scan-rows', parseCount(Number.MAX_SAFE_INTEGER, 1)),
    resultRows: read('max-result-rows', parseCount(Number.MAX_SAFE_INTEGER, 1)),
    concurrency: read('concurrency', parseCount(1024, 1)),
    queue: read('queue', parseCount(65_536)),
    subscribers: read('subscribers', parseCount(1_000_000)),
  };
}

/** The variable that stands for a flag: `max-upload` is `BODKIN_MAX_UPLOAD`. */
export function variableFor(flag: string): `BODKIN_${string}` {
  return `BODKIN_${flag.toUpperCase().replaceAll('-', '_')}`;
}

/** A variable holds several values apart by spaces or commas. */
export function parseList(text: string | undefined): string[] {
  return text?.split(/[\s,]+/).filter(Boolean) ?? [];
}
