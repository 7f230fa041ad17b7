import { BodkinError } from '../errors.ts';
import { FILE_TYPES } from '../formats/input-formats.ts';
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

/** Splits `sales.csv.gz` into `sales` and `csv`. */
export function splitFileName(fileName: string): { stem: string; extension: string } {
  const [, stem = fileName, extension = ''] = /^(.*)\.(\w+)$/s.exec(fileName.replace(/\.gz$/i, '')) ?? [];
  return { stem, extension: extension.toLowerCase() };
}

export function contentTypeOf(fileName: string): string | undefined {
  return FILE_TYPES.get(splitFileName(fileName).extension);
}
