import { MAX_SEGMENT_ROWS } from '../formats/read.ts';
import type { StoredSegment } from './manifest.ts';

type Sized = Pick<StoredSegment, 'rows' | 'byteLength'>;

/** Rewriting this much costs no more than writing one row. */
const FREE_BYTES = 16_384;
/** A segment is rewritten once the rows after it reach a quarter of its size. */
const GROWTH = 4;
const MAX_INPUTS = 64;

/**
 * How many of a table's last segments an append should rewrite with its own rows. Sizes then fall geometrically, so a
 * table has a few segments more than its rows need, and a row is rewritten a logarithmic number of times.
 */
export function tailToMerge(segments: readonly Sized[], added: Sized, maxBytes: number): number {
  let count = 0;
  const run = [added];
  for (const segment of segments.slice(-MAX_INPUTS).reverse()) {
    const isSmall = segment.byteLength <= Math.max(FREE_BYTES, GROWTH * sizeOf(run).byteLength);
    run.push(segment);
    if (!fitsOneSegment(run, maxBytes)) break;
    if (isSmall) count = run.length - 1;
  }
  return count;
}

/** Runs of neighbours that would fit in one segment. */
export function runsToMerge<Segment extends Sized>(segments: readonly Segment[], maxBytes: number): Segment[][] {
  const runs: Segment[][] = [];
  for (const segment of segments) {
    const run = runs.at(-1);
    if (run && run.length < MAX_INPUTS && fitsOneSegment([...run, segment], maxBytes)) run.push(segment);
    else runs.push([segment]);
  }
  return runs.filter((run) => run.length > 1);
}

export function sizeOf(segments: readonly Sized[]): Sized {
  return {
    rows: segments.reduce((rows, segment) => rows + segment.rows, 0),
    byteLength: segments.reduce((bytes, segment) => bytes + segment.byteLength, 0),
  };
}

function fitsOneSegment(segments: readonly Sized[], maxBytes: number): boolean {
  const { rows, byteLength } = sizeOf(segments);
  return rows <= MAX_SEGMENT_ROWS && byteLength <= maxBytes;
}
