import { BLOCK_ROWS, blockCount, type Column, sliceSegment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { Execution } from '../scheduling/execution.ts';
import { type Work, waitFor } from '../scheduling/task.ts';
import type { Piece } from './relation.ts';
import { type Branch, firstPipeline, type Part, type Relation, slicePart } from './relation.ts';
import { isRuledOut } from './scan/skipping.ts';

/** Parts that are in memory at the same time. */
export type Wave = readonly { readonly branch: Branch; readonly part: Part }[];

/** A wave loads at most this share of the arena, which leaves the rest to the cache and to operators' state. */
const WAVE_SHARE = 1 / 8;
/** Working memory, too, grows with a wave's rows; and far more if they pass through a feed, which copies them. */
const BYTES_PER_ROW = 8;
const BYTES_PER_FED_ROW = 64;

/** Splits a relation's input into waves, in order. `nextLimit` gives the most rows that each may have. */
export function* wavesOf(relation: Relation, execution: Execution, nextLimit = (): number => Infinity): Iterable<Wave> {
  const maxBytes = execution.runtime.arena.capacityBytes * WAVE_SHARE;
  const rowBytes = relation.some(({ feeds }) => feeds.length > 0) ? BYTES_PER_FED_ROW : BYTES_PER_ROW;
  const maxRows = (): number => blockCount(Math.min(nextLimit(), maxBytes / rowBytes)) * BLOCK_ROWS;
  let wave: Wave[number][] = [];
  let [bytesLeft, rowsLeft] = [maxBytes, maxRows()];
  for (const branch of relation) {
    for (const whole of branch.parts) {
      const bytes = whole.source.byteLength(branch.indexes);
      for (let from = 0; from < whole.rows; ) {
        if (wave.length > 0 && (bytes > bytesLeft || whole.rows - from > rowsLeft)) {
          yield wave;
          [wave, bytesLeft, rowsLeft] = [[], maxBytes, maxRows()];
        }
        const part = slicePart(whole, from, Math.min(whole.rows, from + rowsLeft));
        wave.push({ branch, part });
        from += part.rows;
        rowsLeft -= part.rows;
        bytesLeft -= bytes;
      }
    }
  }
  if (wave.length > 0) yield wave;
}

/** Pins a wave's columns in `scope`, loading those that are not cached and may have rows that pass the filters. */
export function* loadWave(wave: Wave, execution: Execution, scope: Scope): Work<Piece[]> {
  const loads: Promise<void>[] = [];
  const pieces = new Array<Piece | undefined>(wave.length);
  for (const [n, { branch, part }] of wave.entries()) {
    const { source, from, rows, position } = part;
    const place = (columns: readonly Column[]): void => {
      const segment = sliceSegment({ rows: source.rows, columns }, from, from + rows);
      pieces[n] = { pipeline: firstPipeline(branch), segment, position, counted: branch.counted };
    };
    const resident = source.resident(branch.indexes, scope);
    if (resident) {
      place(resident);
    } else if (isRuledOut(branch, source, execution, scope)) {
      execution.stats.blocksSkipped += blockCount(rows);
    } else {
      const load = source.load(branch.indexes, scope).then(({ columns, bytesLoaded }) => {
        execution.stats.bytesLoaded += bytesLoaded;
        place(columns);
      });
      loads.push(load);
    }
  }
  // Every load must end before the scope may.
  if (loads.length > 0) yield* waitFor(Promise.allSettled(loads).then(() => Promise.all(loads)));

  const [{ branch: first }] = wave;
  const isPlain = first.feeds.length === 0 && !first.sift && wave.at(-1)?.branch === first;
  if (isPlain) return pieces.filter((piece) => piece !== undefined);
  const byBranch = new Map(wave.map(({ branch }): [Branch, Piece[]] => [branch, []]));
  for (const [n, piece] of pieces.entries()) if (piece) byBranch.get(wave[n].branch)?.push(piece);
  const fed: Piece[][] = [];
  for (const [branch, loaded] of byBranch) {
    fed.push(yield* throughFeeds(branch, branch.sift ? yield* branch.sift(loaded, scope) : loaded, scope));
  }
  return fed.flat();
}

function* throughFeeds({ feeds, pipeline }: Branch, loaded: Piece[], scope: Scope): Work<Piece[]> {
  let pieces = loaded;
  let earlier: Scope | undefined;
  for (const [n, feed] of feeds.entries()) {
    const next = feeds[n + 1]?.pipeline ?? pipeline;
    const own = scope.child();
    const segments = (yield* feed.pass(pieces, own)).filter(({ rows }) => rows > 0);
    earlier?.release();
    earlier = own;
    pieces = segments.map((segment) => ({ pipeline: next, segment, position: 0, counted: false }));
  }
  return pieces;
}
