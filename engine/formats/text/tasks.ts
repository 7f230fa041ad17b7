import type { Address } from '../../columns/arena.ts';
import type { Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { itemTask, type Task } from '../../scheduling/task.ts';
import { quoted } from '../../types/quoted.ts';
import type { Cut, Grid, Piece } from './cells.ts';
import { columnBuilder } from './column-builders.ts';
import { checkUtf8 } from './decoding.ts';
import { type Draft, Drafter } from './drafts.ts';
import { type Evidence, observeGrid } from './evidence.ts';
import type { InferenceOptions, Reading } from './inference.ts';
import { cutPiece, type Syntax, splitPiece } from './syntax.ts';
import { totalsRefusal } from './totals.ts';

/** A piece without its bytes. */
export interface PiecePlace extends Omit<Piece, 'bytes' | 'scratch'> {
  readonly length: number;
}

export interface SurveyedPiece extends PiecePlace {
  readonly rows: number;
  /** The size of the text that its cells point into. */
  readonly textBytes: number;
}

/** Consecutive pieces, whose bytes are in the arena. */
interface Block<Place> {
  readonly syntax: Syntax;
  readonly address: Address;
  readonly pieces: readonly Place[];
}

/** Each lasts until the next is asked for. */
function* piecesOf<Place extends PiecePlace>(block: Block<Place>, scope: Scope): Iterable<Place & Piece> {
  let { address } = block;
  for (const place of block.pieces) {
    const scratch = scope.child();
    yield { ...place, scratch, bytes: scope.arena.view(Uint8Array, address, place.length) };
    scratch.release();
    address += place.length;
  }
}

/** Cuts as many full pieces as the bytes hold. */
export const CUT_TASK = itemTask(
  'cutText',
  ({ syntax, address, length }: { syntax: Syntax; address: Address; length: number }, { arena, scratch }): Cut[] => {
    const cuts: Cut[] = [];
    let bytes = arena.view(Uint8Array, address, length);
    for (let cut = cutPiece(bytes, syntax, scratch); cut; cut = cutPiece(bytes, syntax, scratch)) {
      cuts.push(cut);
      bytes = bytes.subarray(cut.end);
    }
    return cuts;
  },
);

export interface BlockSurvey {
  readonly columns: Map<string, Evidence>;
  readonly pieces: SurveyedPiece[];
  /** Why the block's last row is refused, should it be the file's last. */
  readonly totals: ReturnType<typeof totalsRefusal>;
  readonly draft: Draft | undefined;
}

interface SurveyRequest extends Block<PiecePlace> {
  readonly options: InferenceOptions;
  /** Given if a draft is wanted: the most rows that the block has, and the most cells that a draft may take. */
  readonly room: { readonly rows: number; readonly cells: number } | undefined;
}

/** Checks the rows, and notes what their cells allow. */
export const SURVEY_TASK = itemTask('surveyText', (request: SurveyRequest, { arena, scope, scratch }): BlockSurvey => {
  const { syntax, options, room } = request;
  const columns = new Map<string, Evidence>();
  const pieces: SurveyedPiece[] = [];
  const drafter = room && new Drafter(columns, options, room, scratch);
  let totals: BlockSurvey['totals'];
  for (const piece of piecesOf(request, scratch)) {
    checkUtf8(piece.bytes, piece.line, arena);
    const grid = splitPiece(piece, syntax);
    if (syntax.kind !== 'json' && grid.lines.length > 0) totals = totalsRefusal(grid, piece.isFirst);
    observeGrid(columns, grid, options.stated, (name, cells) => drafter?.continueColumn(grid, name, cells));
    drafter?.endGrid(grid);
    pieces.push({ ...request.pieces[pieces.length], rows: grid.lines.length, textBytes: grid.bytes.length });
  }
  return { columns, pieces, totals, draft: drafter?.finish(scope) };
});

export interface BuildRequest extends Block<SurveyedPiece> {
  readonly readings: readonly Reading[];
  /** The types are those of a table that the rows are added to. */
  readonly isAppend: boolean;
}

/** Makes one segment of the pieces. */
export const BUILD_TASK = itemTask('buildText', (request: BuildRequest, { scope, scratch }): Segment => {
  const { readings } = request;
  const rows = request.pieces.reduce((sum, piece) => sum + piece.rows, 0);
  const builders = readings.map((reading) => columnBuilder(reading, rows, scratch));
  const fill = (grid: Grid, first: number, index: number): void => {
    const { name } = readings[index];
    const cells = grid.columns.get(name);
    try {
      if (cells) builders[index].fill(grid, cells, first);
    } catch (error) {
      throw inColumn(error, name, request.isAppend);
    }
  };
  let first = 0;
  for (const piece of piecesOf(request, scratch)) {
    const grid = splitPiece(piece, request.syntax);
    if (grid.lines.length !== piece.rows) throw changedWhileRead();
    for (const index of readings.keys()) fill(grid, first, index);
    first += piece.rows;
  }
  return { rows, columns: builders.map((builder) => builder.finish(scope, rows)) };
});

function inColumn(error: unknown, column: string, isAppend: boolean): unknown {
  if (!(error instanceof BodkinError) || error.code !== 'invalid_value') return error;
  const { line } = error.place;
  const advice = isAppend ? 'Correct it, or replace the table with other types.' : 'Correct it, or change ?types=.';
  const message = `In column ${quoted(column)} on line ${line}, ${error.message}. ${advice}`;
  return new BodkinError(isAppend ? 'schema_mismatch' : 'invalid_file', message, { line, column });
}

export function changedWhileRead(): BodkinError {
  return new BodkinError('source_unavailable', 'The file changed while it was being read. Try again.');
}

export const TEXT_TASKS: readonly Task<never, unknown>[] = [CUT_TASK, SURVEY_TASK, BUILD_TASK];
