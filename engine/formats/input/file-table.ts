import type { Column } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Work } from '../../scheduling/task.ts';
import type { Field } from '../../types/data-type.ts';
import type { RangedFile } from './ranged-file.ts';

/** Rows of a file that have been found, but not decoded. */
export interface FileSegment {
  readonly rows: number;
  /** Roughly the arena memory that decoding these columns takes. */
  byteLength(columns: readonly number[]): number;
  /** Builds the columns in `scope`. */
  load(columns: readonly number[], scope: Scope): Work<{ columns: readonly Column[]; bytesLoaded: number }>;
}

/** A file with an index, whose segments can be loaded in any order and again. */
export interface FileTable {
  readonly fields: readonly Field[];
  readonly segments: readonly FileSegment[];
}

/** Reads a file's index. A segment should decode to about `segmentBytes` at most, and `scope` lasts as the table does. */
export type FileOpener = (file: RangedFile, segmentBytes: number, scope: Scope) => Work<FileTable>;

/** Decoding one value, in the scheduler's units of cost. */
export const DECODE_COST = 20;

/** Does work with a scope for its raw bytes, which ends with it. */
export function* withScratch<Result>(scope: Scope, work: (scratch: Scope) => Work<Result>): Work<Result> {
  const scratch = scope.child();
  try {
    return yield* work(scratch);
  } finally {
    scratch.release();
  }
}
