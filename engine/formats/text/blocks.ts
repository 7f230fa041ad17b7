import type { Scope } from '../../columns/scope.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { ByteFeed } from './byte-feed.ts';
import type { Layout } from './layout.ts';
import { MAX_ROW_BYTES, PIECE_BYTES } from './limits.ts';
import { runOnce } from './pipeline.ts';
import { mostRowsIn } from './syntax.ts';
import { CUT_TASK, type PiecePlace } from './tasks.ts';

/** Consecutive pieces, in an allocation that whoever takes the block frees. */
export interface Block {
  readonly bytes: Uint8Array;
  readonly pieces: readonly PiecePlace[];
}

/**
 * Reads a file in blocks of about the size asked for. It stops at a row that is too long, after a piece with that row's
 * start, whose survey may name the cause.
 */
export async function* cutBlocks(
  layout: Layout,
  blockBytes: () => number,
  scope: Scope,
  execution: Execution,
): AsyncGenerator<Block> {
  const { syntax } = layout;
  const feed = new ByteFeed(layout.read(), scope.arena);
  let rest = new Uint8Array(0);
  let line = 1;
  let isFirst = true;
  try {
    for (;;) {
      const room = scope.array(Uint8Array, rest.length + Math.max(blockBytes(), rest.length));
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
      rest = room.slice(used, length);
      const isLast = length < room.length;
      const stops = isLast || rest.length > MAX_ROW_BYTES + PIECE_BYTES;
      if (stops) pieces.push({ length: rest.length, line, rowEnds: mostRowsIn(rest, syntax), isFirst, isLast });
      yield { bytes: room.subarray(0, length), pieces };
      if (stops) return;
    }
  } finally {
    await feed.close();
  }
}
