import type { Encoding } from '../columns/column.ts';
import { BodkinError, type ErrorCode } from '../errors.ts';
import type { Field } from '../types/data-type.ts';
import type { ByteRange } from './store.ts';

/** Raised with any change that an older release would misread. Every earlier format must still open. */
export const FORMAT = 1;

export const OPERATIONS = ['create', 'replace', 'append', 'compact', 'register', 'view', 'drop'] as const;

/** One version of a table, as it is stored. */
export interface Manifest extends Content {
  /** A random id. It comes first in the file, so that a short read tells which manifest a key holds. */
  readonly commit: string;
  /** The `commit` of the version before. */
  readonly parent?: string;
  readonly format: number;
  readonly version: number;
  /** The first version since the table was last dropped. Earlier ones cannot be read. */
  readonly firstVersion: number;
  /** The version that the appends since have added to. Idempotency keys hold within it. */
  readonly baseVersion: number;
  readonly committedAt: string;
}

/** What a writer decides about a version. */
export interface Content {
  readonly operation: (typeof OPERATIONS)[number];
  readonly fields: readonly Field[];
  readonly rowCount: number;
  readonly segments: readonly StoredSegment[];
  readonly source?: Registration;
  /** For a view, the JSON that saved it, as text. Its `fields` are those that it had then. */
  readonly view?: string;
  /** Digests of the idempotency key and the body of the append that made this version. */
  readonly request?: { readonly key: string; readonly body: string };
}

/** The file, or the table on the cluster, that holds a registered table's rows. */
export interface Registration {
  readonly url: string;
  /** How to read text, as the query string said it. */
  readonly options: Readonly<Record<string, string>>;
}

export interface StoredSegment {
  readonly id: string;
  readonly rows: number;
  readonly byteLength: number;
  readonly columns: readonly StoredColumn[];
}

export interface StoredColumn {
  readonly encoding: StoredEncoding;
  readonly data: ByteRange;
  readonly validity?: ByteRange;
  readonly zones?: ByteRange;
  readonly dictionary?: { readonly range: ByteRange; readonly size: number; readonly digest: string };
}

/** Bounds are text, since JSON has neither 64-bit integers nor infinities. */
type WithTextBounds<Form> = { readonly [Key in keyof Form]: Key extends 'low' | 'high' ? string : Form[Key] };
export type StoredEncoding = WithTextBounds<Encoding>;

export function storeEncoding(encoding: Encoding): StoredEncoding {
  if (encoding.form === 'coded') return encoding;
  return { ...encoding, low: String(encoding.low), high: String(encoding.high) };
}

export function restoreEncoding(stored: StoredEncoding): Encoding {
  if (stored.form === 'whole') return { ...stored, low: BigInt(stored.low), high: BigInt(stored.high) };
  return stored.form === 'float' ? { ...stored, low: Number(stored.low), high: Number(stored.high) } : stored;
}

/** The manifest that follows `parent` with this content. */
export function nextManifest(parent: Manifest | undefined, content: Content): Manifest {
  const version = (parent?.version ?? 0) + 1;
  const keepsRows = content.operation === 'append' || content.operation === 'compact';
  return {
    commit: crypto.randomUUID(),
    parent: parent?.commit,
    format: FORMAT,
    version,
    firstVersion: isLive(parent) ? parent.firstVersion : version,
    baseVersion: parent && keepsRows ? parent.baseVersion : version,
    committedAt: new Date().toISOString(),
    ...content,
  };
}

export function isLive(manifest: Manifest | undefined): manifest is Manifest & { readonly live?: true } {
  return manifest !== undefined && manifest.operation !== 'drop';
}

export type Kind = 'table' | 'view';

/** Tables and views share their names, and neither is ever changed as if it were the other. */
export function checkKind(name: string, manifest: Manifest | undefined, wanted: Kind, code: ErrorCode): void {
  const kind = manifest?.view === undefined ? 'table' : 'view';
  if (isLive(manifest) && kind !== wanted) throw wrongKind(name, kind, code);
}

export function wrongKind(name: string, kind: Kind, code: ErrorCode): BodkinError {
  const other = kind === 'view' ? 'table' : 'view';
  return new BodkinError(code, `"${name}" is a ${kind}, and not a ${other}. See /v1/${kind}s.`);
}

/** How a manifest's file begins. */
export function openingOf(manifest: Manifest): string {
  return `{"commit":"${manifest.commit}"`;
}

export function encodeJson(value: object): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(value));
}

export function decodeJson<Stored>(bytes: Uint8Array, key: string): Stored {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw damaged(key);
  }
}

export function decodeManifest(bytes: Uint8Array, key: string): Manifest {
  const manifest = decodeJson<Manifest>(bytes, key);
  if (manifest.format <= FORMAT) return manifest;
  throw new BodkinError(
    'unsupported',
    `The table is stored in format ${manifest.format}, and this release reads up to ${FORMAT}. Upgrade Bodkin.`,
  );
}

export function damaged(key: string): BodkinError {
  return new BodkinError('internal', `The stored object ${key} is damaged. Restore it from a backup.`);
}
