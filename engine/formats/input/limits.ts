import type { Arena } from '../../columns/arena.ts';
import { BodkinError } from '../../errors.ts';

const MIB = 2 ** 20;

/** Columns, and the fields inside them. */
const MAX_FIELDS = 20_000;
const MAX_NESTING = 32;
const MAX_NAME_LENGTH = 4096;
const MAX_METADATA_BYTES = 64 * MIB;

/** What one value inside a list or struct is taken to weigh while it is decoded. */
export const NESTED_VALUE_BYTES = 16;

function exceeded(message: string): BodkinError {
  return new BodkinError('limit_exceeded', message);
}

/** Counts a schema's fields as they are met, since a few bytes can describe a tree of any size. */
export class SchemaLimits {
  #fields = 0;

  admit(name: string, depth: number): void {
    if (++this.#fields > MAX_FIELDS) throw exceeded(`A file may have at most ${MAX_FIELDS} columns and nested fields.`);
    if (depth > MAX_NESTING) throw exceeded(`Lists and structs may be nested at most ${MAX_NESTING} deep.`);
    if (name.length > MAX_NAME_LENGTH)
      throw exceeded(`A column's name may have at most ${MAX_NAME_LENGTH} characters.`);
  }
}

export function checkMetadataSize(bytes: number): void {
  if (bytes <= MAX_METADATA_BYTES) return;
  throw new BodkinError(
    'invalid_file',
    `The file declares ${bytes} bytes of metadata, past the limit of 64 MiB. It may be damaged.`,
  );
}

/** How far a file may expand: by any factor up to `freeBytes`, and past that by `ratio`. */
export interface Expansion {
  readonly freeBytes: number;
  readonly ratio: number;
}

export const GZIP_EXPANSION: Expansion = { freeBytes: 32 * MIB, ratio: 250 };

/** A column that never changes takes almost no room in these formats. */
export const COLUMNAR_EXPANSION: Expansion = { freeBytes: 256 * MIB, ratio: 50_000 };

export function checkExpansion(storedBytes: number, decodedBytes: number, { freeBytes, ratio }: Expansion): void {
  if (decodedBytes <= freeBytes + storedBytes * ratio) return;
  throw exceeded(`The file expands to more than ${ratio} times its size. Send it with less compression.`);
}

/** The memory that decoding one column of one segment may take, spent before it is allocated. */
export class Budget {
  #left: number;

  constructor(arena: Arena) {
    this.#left = Math.min(arena.capacityBytes / 2, 512 * MIB);
  }

  /** For memory that is given up again soon. */
  check(bytes: number): void {
    if (bytes <= this.#left) return;
    throw exceeded(
      'A part of the file expands to more memory than the server allows. ' +
        'Write it in smaller batches or row groups, or raise --memory.',
    );
  }

  spend(bytes: number): void {
    this.check(bytes);
    this.#left -= bytes;
  }
}
