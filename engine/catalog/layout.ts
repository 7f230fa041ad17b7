import { BodkinError } from '../errors.ts';

// The keys of a store. They are part of the storage format, which docs/storage.md describes.

export const PROBE_KEY = 'conditional-write-probe';
export const TABLES = 'tables/';
/** Objects that nothing needs for long, and that a sweep removes by age alone. */
export const SCRATCH = 'scratch/';

/** Three times this still fits a file name. */
const MAX_NAME_BYTES = 80;
const COUNTDOWN_FROM = 999_999_999_999;

export function isTableName(name: string): boolean {
  return /^(?!\.)[^/\\\p{Cc}\p{Cs}]+$/u.test(name) && new TextEncoder().encode(name).length <= MAX_NAME_BYTES;
}

export function checkTableName(name: string): void {
  if (isTableName(name)) return;
  throw new BodkinError(
    'invalid_request',
    `A table's name has 1 to ${MAX_NAME_BYTES} bytes, no slash or control character, and no dot at its start.`,
  );
}

/** Where one table's objects are. */
export class TableKeys {
  readonly versions: string;
  readonly segments: string;
  readonly receipts: string;

  constructor(name: string) {
    const folder = `${TABLES}${name.replace(/[^a-z0-9_-]+/g, escapeBytes)}/`;
    this.versions = `${folder}versions/`;
    this.segments = `${folder}segments/`;
    this.receipts = `${folder}receipts/`;
  }

  /** Keys count down, so that the newest is listed first, and come a thousand to a folder. */
  manifest(version: number): string {
    const digits = String(COUNTDOWN_FROM - version);
    return `${this.versions}${digits.slice(0, -3)}/${digits.slice(-3)}.json`;
  }

  versionAt(key: string): number {
    return COUNTDOWN_FROM - Number(key.slice(this.versions.length).replace(/\/|\.json$/g, ''));
  }
}

/** A segment's key is random, so it never names other bytes, not even after a delete or in another store. */
export function isSegmentKey(key: string): boolean {
  return key.startsWith(TABLES) && key.split('/')[2] === 'segments';
}

/** The table whose folder this is. */
export function tableAt(folder: string): string {
  return decodeURIComponent(folder.slice(TABLES.length, -1).replaceAll('~', '%'));
}

/** Capitals are escaped too, since some file systems ignore case. */
function escapeBytes(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => `~${byte.toString(16).padStart(2, '0')}`).join('');
}
