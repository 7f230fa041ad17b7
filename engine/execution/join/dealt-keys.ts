import type { Address } from '../../columns/arena.ts';
import { rowsIn } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { chunksOf, perform, type Task, type Work } from '../../scheduling/task.ts';
import { countRegions, dealToRegions, REGION_BYTES } from '../gathering/regions.ts';
import { chunkOf, findHashed, type HashedKeys, keepWords, writePlaces } from './hashed-keys.ts';
import { CHUNK_ROWS } from './key-set.ts';
import type { KeyArrays } from './keys.ts';

// Hashed keys that are too many for the cache are first dealt by the top bits of their places. Each stretch of them
// then meets only one region of the set, and of the words that are kept in its order.

const WORD_BYTES = Int32Array.BYTES_PER_ELEMENT;
/** With fewer regions than this, dealing costs more than it saves. */
const LEAST_REGIONS = 16;
const MOST_REGIONS = 256;
/** Roughly the nanoseconds that each pass takes for a row. */
const PASS_COST = 4;

interface Dealing {
  readonly parts: readonly KeyArrays[];
  /** For each chunk: its part, and its first row. */
  readonly chunks: Int32Array;
  readonly size: number;
  readonly regions: number;
  /** For each chunk and region: first its count of rows, then where they go. */
  readonly cursors: Int32Array;
  /** Once it is given, the rows are dealt to it. */
  readonly dealt?: KeyArrays;
}

export const DEAL_KEYS: Task<Dealing, void> = {
  name: 'dealKeys',
  run({ parts, chunks, size, regions, cursors: allCursors, dealt }, context) {
    const { arena } = context;
    for (const unit of context.units()) {
      const [keys, first] = [parts[chunks[2 * unit]], chunks[2 * unit + 1]];
      const chunk = chunkOf(keys, first, Math.min(keys.rows, first + CHUNK_ROWS));
      const { numbers, count } = chunk;
      const cursors = allCursors.subarray(unit * (regions + 1)).byteOffset;
      const params = { rows: numbers, count, shift: Math.log2(size / regions), cursors };
      if (!dealt) {
        writePlaces(chunk, size, context);
        countRegions(arena)(params);
        continue;
      }
      dealToRegions(arena)({ dealt: dealt.data, places: numbers, ...params });
      for (const [n, { byteOffset }] of chunk.words.entries()) {
        keepWords(arena, 1)({ kept: dealt.words[n].byteOffset, numbers, count, first: byteOffset, second: 0 });
      }
    }
  },
};

/**
 * The places and words of all the parts' rows, by region; each part's `data` is left with its rows' positions there.
 * Gives undefined, and does nothing, if a set of `size` places for `keyCount` keys does not call for it.
 */
export function* dealKeys(
  parts: readonly KeyArrays[],
  size: number,
  keyCount: number,
  scope: Scope,
): Work<KeyArrays | undefined> {
  const rows = rowsIn(parts);
  const bytes = size / 4 + keyCount * parts[0].words.length * WORD_BYTES;
  const regions = Math.min(MOST_REGIONS, 2 ** Math.floor(Math.log2(bytes / REGION_BYTES)));
  if (regions < LEAST_REGIONS || rows * 8 < keyCount) return undefined;

  const chunks = chunksOf(parts, CHUNK_ROWS);
  const [units, cost] = [chunks.length / 2, rows * PASS_COST];
  // The routines count a place as the one after it, so there is one region more.
  const cursors = scope.array(Int32Array, units * (regions + 1)).fill(0);
  yield* perform({ task: DEAL_KEYS, input: { parts, chunks, size, regions, cursors }, units, cost, scope });
  for (let region = 0, position = 0; region <= regions; region++) {
    for (let at = region; at < cursors.length; at += regions + 1) {
      const count = cursors[at];
      cursors[at] = position;
      position += count;
    }
  }
  const words = parts[0].words.map(() => scope.array(Int32Array, rows));
  const dealt: KeyArrays = { data: scope.allocate(rows * WORD_BYTES), lane: 'i32', low: 0n, rows, words };
  yield* perform({ task: DEAL_KEYS, input: { parts, chunks, size, regions, cursors, dealt }, units, cost, scope });
  return dealt;
}

export const FIND_DEALT: Task<{ hashed: HashedKeys; dealt: KeyArrays; absent: number }, void> = {
  name: 'findDealt',
  run({ hashed, dealt, absent }, context) {
    for (const unit of context.units()) {
      findHashed(
        hashed,
        chunkOf(dealt, unit * CHUNK_ROWS, Math.min(dealt.rows, (unit + 1) * CHUNK_ROWS)),
        absent,
        context,
      );
    }
  },
};

/** If dealing is called for: an array with the number of each row's key, at the position that is left in its `data`. */
export function* findDealt(
  hashed: HashedKeys,
  parts: readonly KeyArrays[],
  absent: number,
  scope: Scope,
): Work<Address | undefined> {
  const dealt = yield* dealKeys(parts, hashed.set.size, hashed.count, scope);
  if (!dealt) return undefined;
  const [units, cost] = [Math.ceil(dealt.rows / CHUNK_ROWS), dealt.rows * PASS_COST];
  yield* perform({ task: FIND_DEALT, input: { hashed, dealt, absent }, units, cost, scope });
  return dealt.data;
}
