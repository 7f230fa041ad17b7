import type { Scope } from '../../columns/scope.ts';
import { ASCII } from './ascii.ts';
import type { Cut, Grid, Piece } from './cells.ts';
import { type CsvSyntax, splitCsv } from './csv-cells.ts';
import { cutCsv } from './csv-routines.ts';
import { type JsonSyntax, splitJson } from './json-cells.ts';
import { cutJson } from './json-routines.ts';
import { withoutRepeatedHeaders } from './repeated-header.ts';
import { type SheetSyntax, splitSheet } from './xlsx-cells.ts';
import { cutSheet } from './xlsx-cut.ts';

/** All that a thread needs to split any part of a file into cells. It is plain data. */
export type Syntax = CsvSyntax | JsonSyntax | SheetSyntax;

/** The first piece of bytes in the arena that start with a row, if they hold a full one. */
export function cutPiece(bytes: Uint8Array, syntax: Syntax, scratch: Scope): Cut | undefined {
  switch (syntax.kind) {
    case 'csv':
      return cutCsv(bytes, scratch, syntax.separator);
    case 'json':
      return cutJson(bytes, scratch);
    case 'sheet':
      return cutSheet(bytes, scratch);
  }
}

/** For bytes that were not cut, and so not counted. */
export function mostRowsIn(bytes: Uint8Array, { kind }: Syntax): number {
  const ends = kind === 'csv' ? [ASCII.LINE_FEED, ASCII.RETURN] : [kind === 'json' ? ASCII.CLOSE_BRACE : ASCII.SLASH];
  let rows = 1;
  for (const end of ends) for (let at = bytes.indexOf(end); at >= 0; at = bytes.indexOf(end, at + 1)) rows++;
  return rows;
}

export function splitPiece(piece: Piece, syntax: Syntax): Grid {
  switch (syntax.kind) {
    case 'csv':
      return withoutRepeatedHeaders(splitCsv(piece, syntax), syntax.repeated);
    case 'json':
      return splitJson(piece, syntax);
    case 'sheet':
      return withoutRepeatedHeaders(splitSheet(piece, syntax), syntax.repeated);
  }
}
