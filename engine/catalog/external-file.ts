import { BodkinError } from '../errors.ts';
import type { ByteSource } from '../formats/read.ts';
import type { Session } from './session.ts';

/** A file that stays where it is, and may change there. */
export interface ExternalFile {
  /** Shown to callers, so it holds no secret. */
  readonly location: string;
  inspect(session: Session): Promise<FileState>;
}

export interface FileState {
  /** Differs whenever the content does. */
  readonly stamp: string;
  readonly contentType: string | undefined;
  /** Its reads throw a SourceChangedError once the stamp no longer holds. */
  open(): Promise<ByteSource>;
}

export class SourceChangedError extends BodkinError {
  constructor(location: string) {
    super('conflict', `The file ${location} changed while it was being read. Run the query again from its start.`);
  }
}

/** By extension, with the formats that are quickest to query first. */
export const FILE_TYPES: ReadonlyMap<string, string> = new Map([
  ['arrow', 'application/vnd.apache.arrow.file'],
  ['feather', 'application/vnd.apache.arrow.file'],
  ['parquet', 'application/vnd.apache.parquet'],
  ['arrows', 'application/vnd.apache.arrow.stream'],
  ['csv', 'text/csv'],
  ['tsv', 'text/tab-separated-values'],
  ['ndjson', 'application/x-ndjson'],
  ['jsonl', 'application/x-ndjson'],
  ['json', 'application/json'],
  ['xlsx', 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'],
]);

/** Splits `sales.csv.gz` into `sales` and `csv`. */
export function splitFileName(fileName: string): { stem: string; extension: string } {
  const [, stem = fileName, extension = ''] = /^(.*)\.(\w+)$/s.exec(fileName.replace(/\.gz$/i, '')) ?? [];
  return { stem, extension: extension.toLowerCase() };
}

export function contentTypeOf(fileName: string): string | undefined {
  return FILE_TYPES.get(splitFileName(fileName).extension);
}
