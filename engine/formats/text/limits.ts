import { BodkinError } from '../../errors.ts';

const MEBIBYTE = 1 << 20;

/** As many as a worksheet has. The fields of nested objects count too. */
export const MAX_COLUMNS = 16_384;
export const MAX_NAME_LENGTH = 1024;
export const MAX_ROW_BYTES = 16 * MEBIBYTE;
export const MAX_NESTING = 32;
/** In one column of a piece, which comes to the items of one row. */
export const MAX_LIST_ITEMS = 2_000_000;

/** Rows are split into cells this many bytes at a time, so that both stay in the processor's cache. */
export const PIECE_BYTES = MEBIBYTE / 4;
/** Bounds rows times columns in a piece. Only a file that leaves nearly every cell unwritten comes near it. */
const MAX_PIECE_CELLS = 8_000_000;

/** A part of a workbook may be this many times its compressed size, once it is past `ANY_PART_BYTES`. */
export const MAX_EXPANSION = 200;
export const ANY_PART_BYTES = 32 * MEBIBYTE;

export function tooManyColumns(line?: number): BodkinError {
  return new BodkinError('limit_exceeded', `The file has more than ${MAX_COLUMNS} columns.`, { line });
}

export function rowTooLong(line: number, hint: string): BodkinError {
  const message = `The row on line ${line} is longer than ${MAX_ROW_BYTES / MEBIBYTE} MiB. ${hint}`;
  return new BodkinError('limit_exceeded', message, { line });
}

export function tooManyItems(line: number): BodkinError {
  return new BodkinError('limit_exceeded', `The lists on line ${line} have over ${MAX_LIST_ITEMS} items.`, { line });
}

export function checkDensity(rows: number, columns: number, line?: number): void {
  if (rows * columns <= MAX_PIECE_CELLS) return;
  const message =
    `${rows} rows use ${columns} or more different columns, and leave nearly all of them out. ` +
    'If those names are data, write each name and its value as a row.';
  throw new BodkinError('limit_exceeded', message, { line });
}
