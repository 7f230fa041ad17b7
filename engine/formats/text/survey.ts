import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { MAX_SEGMENT_ROWS } from '../reader.ts';
import { type Block, cutBlocks } from './blocks.ts';
import { byteLengthOf, type Draft } from './drafts.ts';
import { countColumns, type Evidence, mergeEvidence } from './evidence.ts';
import type { InferenceOptions } from './inference.ts';
import type { Layout } from './layout.ts';
import { MAX_COLUMNS, PIECE_BYTES, rowTooLong, tooManyColumns } from './limits.ts';
import { CELL_BYTES, inOrder, jobsAtOnce, runOnce } from './pipeline.ts';
import { type BlockSurvey, SURVEY_TASK, type SurveyedPiece } from './tasks.ts';

const LEAST_BLOCK_BYTES = 8 * PIECE_BYTES;
/**
 * A block that is drafted is this much smaller than the memory for a segment, as its cells take more room than text.
 */
const CELLS_TO_TEXT = 4;
/** Drafts take at most this share of the arena. The rest of a larger file is built by the second pass. */
const DRAFT_SHARE = 1 / 8;

export interface KeptDraft {
  readonly draft: Draft;
  readonly scope: Scope;
  /** How many of the survey's pieces it covers. */
  readonly pieces: number;
}

export interface Survey {
  readonly columns: ReadonlyMap<string, Evidence>;
  readonly pieces: readonly SurveyedPiece[];
  /** Of the first blocks, in order. */
  readonly drafts: readonly KeptDraft[];
}

/** The first pass over a file: it checks every row, cuts the file into pieces, and gathers the evidence for types. */
export async function surveyFile(
  layout: Layout,
  options: InferenceOptions,
  segmentBytes: number,
  execution: Execution,
): Promise<Survey> {
  const { syntax } = layout;
  const { arena, pool } = execution.runtime;
  const draftBytes = draftBlockBytes(layout.size, pool?.size ?? 1, segmentBytes);
  let draftRoom = arena.capacityBytes * DRAFT_SHARE;

  const texts = execution.scope.child();
  const surveyBlock = async ({ bytes, pieces }: Block): Promise<BlockSurvey & { scope: Scope }> => {
    const scope = execution.scope.child();
    const rows = pieces.reduce((sum, piece) => sum + piece.rowEnds, 0);
    const room = draftRoom > 0 && rows <= MAX_SEGMENT_ROWS ? { rows, cells: segmentBytes / CELL_BYTES } : undefined;
    const request = { syntax, address: bytes.byteOffset, pieces, options, room };
    const survey = await runOnce(SURVEY_TASK, request, { bytes: bytes.length, scope, execution });
    texts.free(bytes.byteOffset);
    return { ...survey, scope };
  };

  const columns = new Map<string, Evidence>();
  const pieces: SurveyedPiece[] = [];
  const drafts: KeptDraft[] = [];
  let totals: BlockSurvey['totals'];
  try {
    const blocks = cutBlocks(layout, () => (draftRoom > 0 ? draftBytes : LEAST_BLOCK_BYTES), texts, execution);
    const atOnce = jobsAtOnce(execution, Math.max(LEAST_BLOCK_BYTES, draftBytes * CELLS_TO_TEXT));
    for await (const { draft, scope, ...survey } of inOrder(blocks, atOnce, surveyBlock)) {
      mergeEvidence(columns, survey.columns);
      if (countColumns(columns) > MAX_COLUMNS) throw tooManyColumns();
      pieces.push(...survey.pieces);
      if (survey.pieces.some((piece) => piece.rows > 0)) totals = survey.totals;
      if (draft && draftRoom > 0) drafts.push({ draft, scope, pieces: survey.pieces.length });
      else scope.release();
      draftRoom = draft ? draftRoom - byteLengthOf(draft) : 0;
    }
  } finally {
    texts.release();
  }
  const last = pieces[pieces.length - 1];
  if (!last.isLast) throw rowTooLong(last.line, 'Look there for a quote or a bracket that is never closed.');
  if (totals && syntax.kind !== 'json' && syntax.lastRow === Number.POSITIVE_INFINITY) {
    throw new BodkinError('invalid_file', totals.message, { line: totals.line });
  }
  return { columns, pieces, drafts };
}

/** Small enough that the threads end together, and no larger than a small file needs, even if decoding triples it. */
function draftBlockBytes(size: number, threads: number, segmentBytes: number): number {
  const share = Math.max(LEAST_BLOCK_BYTES, threads > 1 ? size / (4 * threads) : size);
  return 1 + Math.ceil(Math.min(3 * size, share, Math.max(PIECE_BYTES, segmentBytes / CELLS_TO_TEXT)));
}
