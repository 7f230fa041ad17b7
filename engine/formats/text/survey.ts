import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { DataType } from '../../types/data-type.ts';
import { endsLine } from './ascii.ts';
import { ByteFeed } from './byte-feed.ts';
import { countColumns, type Evidence, mergeEvidence } from './evidence.ts';
import type { Layout } from './layout.ts';
import { MAX_COLUMNS, MAX_ROW_BYTES, PIECE_BYTES, rowTooLong, tooManyColumns } from './limits.ts';
import { inOrder, jobsAtOnce, runOnce } from './pipeline.ts';
import { type BlockSurvey, CUT_TASK, type PiecePlace, SURVEY_TASK, type SurveyedPiece } from './tasks.ts';

const BLOCK_BYTES = 8 * PIECE_BYTES;

export interface Survey {
  readonly columns: ReadonlyMap<string, Evidence>;
  readonly pieces: readonly SurveyedPiece[];
}

interface Block {
  readonly bytes: Uint8Array;
  readonly pieces: readonly PiecePlace[];
}

/** The first pass over a file: it checks every row, cuts the file into pieces, and gathers the evidence for types. */
export async function surveyFile(
  layout: Layout,
  stated: ReadonlyMap<string, DataType>,
  execution: Execution,
): Promise<Survey> {
  const { syntax } = layout;
  const scope = execution.scope.child();
  const feed = new ByteFeed(layout.read());
  const surveyBlock = async ({ bytes, pieces }: Block): Promise<BlockSurvey> => {
    const block = { syntax, address: bytes.byteOffset, pieces, stated };
    const survey = await runOnce(SURVEY_TASK, block, { bytes: bytes.length, scope, execution });
    scope.free(bytes.byteOffset);
    return survey;
  };

  const columns = new Map<string, Evidence>();
  const pieces: SurveyedPiece[] = [];
  let totals: BlockSurvey['totals'];
  try {
    const blocks = cutBlocks(feed, layout, scope, execution);
    for await (const survey of inOrder(blocks, jobsAtOnce(execution, BLOCK_BYTES), surveyBlock)) {
      mergeEvidence(columns, survey.columns);
      if (countColumns(columns) > MAX_COLUMNS) throw tooManyColumns();
      pieces.push(...survey.pieces);
      if (survey.pieces.some((piece) => piece.rows > 0)) totals = survey.totals;
    }
  } finally {
    scope.release();
    await feed.close();
  }
  const last = pieces[pieces.length - 1];
  if (!last.isLast) throw rowTooLong(last.line, 'Look there for a quote or a bracket that is never closed.');
  if (totals && syntax.kind !== 'json' && syntax.lastRow === Number.POSITIVE_INFINITY) {
    throw new BodkinError('invalid_file', totals.message, { line: totals.line });
  }
  return { columns, pieces };
}

/** It stops at a row that is too long, after a piece of that row's start, whose survey may name the cause. */
async function* cutBlocks(
  feed: ByteFeed,
  { syntax }: Layout,
  scope: Scope,
  execution: Execution,
): AsyncGenerator<Block> {
  let rest = new Uint8Array(0);
  let line = 1;
  let isFirst = true;
  for (;;) {
    const room = scope.array(Uint8Array, rest.length + Math.max(BLOCK_BYTES, rest.length));
    room.set(rest);
    const length = rest.length + (await feed.fill(room.subarray(rest.length)));
    const request = { syntax, address: room.byteOffset, length };
    const cuts = length > PIECE_BYTES ? await runOnce(CUT_TASK, request, { bytes: length, scope, execution }) : [];

    const pieces: PiecePlace[] = [];
    let used = 0;
    for (const { end, lines, rowEnds } of cuts) {
      pieces.push({ length: end, line, rowEnds, isFirst, isLast: false });
      used += end;
      line += lines;
      isFirst = false;
    }
    const isLast = length < room.length;
    const stops = isLast || length - used > MAX_ROW_BYTES + PIECE_BYTES;
    rest = room.slice(used, length);
    if (stops) pieces.push({ length: rest.length, line, rowEnds: 1 + countLineEnds(rest), isFirst, isLast });
    yield { bytes: room.subarray(0, length), pieces };
    if (stops) return;
  }
}

function countLineEnds(bytes: Uint8Array): number {
  let count = 0;
  for (let at = 0; at < bytes.length; at++) if (endsLine(bytes, at)) count++;
  return count;
}
