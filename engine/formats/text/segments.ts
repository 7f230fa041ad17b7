import type { Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { MAX_SEGMENT_ROWS } from '../reader.ts';
import { ByteFeed } from './byte-feed.ts';
import { isBorneOut, segmentOf } from './drafts.ts';
import type { Layout } from './layout.ts';
import { checkDensity } from './limits.ts';
import { CELL_BYTES, inOrder, jobsAtOnce, runOnce } from './pipeline.ts';
import type { Survey } from './survey.ts';
import { BUILD_TASK, type BuildRequest, changedWhileRead, type SurveyedPiece } from './tasks.ts';

/** A segment that is being built takes its text, a float64 for each cell, and then its columns. */
const WORKING_FACTOR = 3;

/** Lists and structs are built as JavaScript values, which are this much larger than their text. */
const NESTED_FACTOR = 8;
/** A file is not cut finer than this for the sake of threads. */
const LEAST_SHARE_BYTES = 4 << 20;

export interface BuildPlan extends Pick<BuildRequest, 'readings' | 'isAppend'>, Pick<Survey, 'pieces' | 'drafts'> {
  readonly segmentBytes: number;
}

/** The drafts that the whole file bore out, and then the rest of the file. */
export async function* buildSegments(layout: Layout, plan: BuildPlan, execution: Execution): AsyncGenerator<Segment> {
  const { readings, pieces, drafts } = plan;
  for (const { rows, line } of pieces) checkDensity(rows, readings.length, line);
  let done = 0;
  let isValid = true;
  for (const { draft, scope, pieces: covered } of drafts) {
    isValid &&= draft.rows * readings.length * CELL_BYTES <= plan.segmentBytes && isBorneOut(draft, readings);
    if (isValid) done += covered;
    if (isValid && draft.rows > 0) yield segmentOf(draft, readings, scope);
    scope.release();
  }
  if (done === pieces.length) return;
  const start = pieces.slice(0, done).reduce((sum, piece) => sum + piece.length, 0);
  yield* secondPass(layout, start, { ...plan, pieces: pieces.slice(done) }, execution);
}

/** Builds pieces that begin at the byte `start`. Threads build the next segments while the caller takes one. */
async function* secondPass(
  layout: Layout,
  start: number,
  plan: BuildPlan,
  execution: Execution,
): AsyncGenerator<Segment> {
  const { readings, isAppend } = plan;
  const { groups, bytesEach } = groupPieces(plan, execution);
  const scope = execution.scope.child();
  const feed = new ByteFeed(layout.read(), scope.arena);

  type Loaded = { pieces: SurveyedPiece[]; bytes: Uint8Array; own: Scope };
  async function* load(): AsyncGenerator<Loaded> {
    await feed.skip(start);
    for (const pieces of groups) {
      const own = scope.child();
      const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
      const bytes = own.array(Uint8Array, length);
      if ((await feed.fill(bytes)) < length) throw changedWhileRead();
      yield { pieces, bytes, own };
    }
  }
  const build = async ({ pieces, bytes, own }: Loaded): Promise<{ segment: Segment; own: Scope }> => {
    const request = { syntax: layout.syntax, address: bytes.byteOffset, pieces, readings, isAppend };
    const segment = await runOnce(BUILD_TASK, request, { bytes: bytes.length, scope: own, execution });
    own.free(bytes.byteOffset);
    return { segment, own };
  };

  try {
    for await (const { segment, own } of inOrder(load(), jobsAtOnce(execution, bytesEach * WORKING_FACTOR), build)) {
      if (segment.rows > 0) yield segment;
      own.release();
    }
  } finally {
    scope.release();
    await feed.close();
  }
}

/** Groups of about equal weight, as large as is allowed, but enough of them to keep every thread busy to the end. */
function groupPieces(
  { pieces, readings, segmentBytes }: BuildPlan,
  { runtime }: Execution,
): { groups: SurveyedPiece[][]; bytesEach: number } {
  const textFactor = readings.some(({ children }) => children.length > 0) ? NESTED_FACTOR : 1;
  const weightOf = ({ length, textBytes, rows }: SurveyedPiece): number =>
    Math.max(length * textFactor, textBytes, rows * readings.length * CELL_BYTES);
  const total = pieces.reduce((sum, piece) => sum + weightOf(piece), 0);
  const totalRows = pieces.reduce((sum, piece) => sum + piece.rows, 0);
  const threads = runtime.pool?.size ?? 1;
  const needed = Math.max(1, total / segmentBytes, totalRows / MAX_SEGMENT_ROWS);
  const count = Math.max(
    Math.ceil(needed),
    Math.min(Math.ceil(needed / threads) * threads, Math.floor(total / LEAST_SHARE_BYTES)),
  );
  const bytesEach = total / count;

  const groups: SurveyedPiece[][] = [];
  let weight = Number.POSITIVE_INFINITY;
  let rows = 0;
  for (const piece of pieces) {
    if (weight >= bytesEach || rows + piece.rows > MAX_SEGMENT_ROWS) {
      groups.push([]);
      weight = rows = 0;
    }
    groups[groups.length - 1].push(piece);
    weight += weightOf(piece);
    rows += piece.rows;
  }
  return { groups, bytesEach };
}
