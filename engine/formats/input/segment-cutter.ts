import { BLOCK_ROWS } from '../../columns/column.ts';
import { MAX_SEGMENT_ROWS } from '../reader.ts';

/** A record batch or a row group. */
export interface Batch {
  readonly rows: number;
  /** Roughly the size of its raw data. */
  readonly bytes: number;
}

/** A batch's rows from `from` up to `to`. */
export interface Piece<Of> {
  readonly batch: Of;
  readonly from: number;
  readonly to: number;
}

/** However few its rows, a batch takes memory to describe. */
const COLUMN_OVERHEAD_BYTES = 512;

/** Gathers small batches and splits large ones. A batch that nearly fits a segment stays whole. */
export class SegmentCutter<Of extends Batch> {
  readonly #segmentBytes: number;
  readonly #overheadBytes: number;
  #pieces: Piece<Of>[] = [];
  #rows = 0;
  #bytes = 0;

  constructor(segmentBytes: number, columns: number) {
    this.#segmentBytes = segmentBytes;
    this.#overheadBytes = columns * COLUMN_OVERHEAD_BYTES;
  }

  /** Gives the segments that the batch completes. */
  add(batch: Of): Piece<Of>[][] {
    const segments: Piece<Of>[][] = [];
    const stride = this.#strideOf(batch);
    for (let from = 0; from < batch.rows; from += stride) {
      const to = Math.min(batch.rows, from + stride);
      const bytes = Math.max((batch.bytes * (to - from)) / batch.rows, this.#overheadBytes);
      const overflows = this.#rows + to - from > MAX_SEGMENT_ROWS || this.#bytes + bytes > this.#segmentBytes;
      if (overflows) segments.push(...this.finish());
      this.#pieces.push({ batch, from, to });
      this.#rows += to - from;
      this.#bytes += bytes;
    }
    return segments;
  }

  /** Gives the segment that was being gathered, if there is one. */
  finish(): Piece<Of>[][] {
    const pieces = this.#pieces;
    [this.#pieces, this.#rows, this.#bytes] = [[], 0, 0];
    return pieces.length > 0 ? [pieces] : [];
  }

  #strideOf({ rows, bytes }: Batch): number {
    if (rows <= MAX_SEGMENT_ROWS && bytes <= this.#segmentBytes * 1.5) return rows;
    const fitting = Math.min(MAX_SEGMENT_ROWS, Math.floor((rows * this.#segmentBytes) / bytes));
    return Math.max(1, fitting < BLOCK_ROWS ? fitting : fitting - (fitting % BLOCK_ROWS));
  }
}

/** A little over half, so that two segments do. */
const PIPELINED_SHARE = 0.55;
const LEAST_PIPELINED_BYTES = 16 * 2 ** 20;

/** A file of about one segment is cut in two, so that its parts are decoded side by side, and stored meanwhile. */
function pipelinedBytes(totalBytes: number, segmentBytes: number): number {
  return Math.min(segmentBytes, Math.max(LEAST_PIPELINED_BYTES, totalBytes * PIPELINED_SHARE));
}

export function cutSegments<Of extends Batch>(
  batches: readonly Of[],
  segmentBytes: number,
  columns: number,
): Piece<Of>[][] {
  const total = batches.reduce((sum, batch) => sum + batch.bytes, 0);
  const cutter = new SegmentCutter<Of>(pipelinedBytes(total, segmentBytes), columns);
  return [...batches.flatMap((batch) => cutter.add(batch)), ...cutter.finish()];
}

export function rowsIn(pieces: readonly Pick<Piece<unknown>, 'from' | 'to'>[]): number {
  return pieces.reduce((rows, { from, to }) => rows + to - from, 0);
}
