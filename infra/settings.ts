import bytes from 'bytes';
import { BodkinError, textParser } from '../engine/index.ts';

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

/** A variable holds several values apart by spaces or commas. */
export function parseList(text: string | undefined): string[] {
  return text?.split(/[\s,]+/).filter(Boolean) ?? [];
}
