import { BodkinError } from '../errors.ts';
import { sleep } from '../scheduling/sleep.ts';
import type { ColumnCache } from './column-cache.ts';

/** A reader's working memory, in segments: raw and decoded, one ahead, and the gaps between them. */
const SEGMENTS_AN_UPLOAD = 6;
/** Past this, those ahead are slow senders, which may hold little. */
const PATIENCE_MILLIS = 30_000;
const POLL_MILLIS = 25;

/**
 * Finds memory for long uploads. A query that runs out can empty the cache and start again, but a body is read only
 * once. So the cache gives way first, and uploads that would not fit together wait.
 */
export class UploadGate {
  /** A body up to this long does not need to enter. */
  readonly shortBytes: number;
  readonly #cache: ColumnCache;
  readonly #uploadBytes: number;
  readonly #places: number;
  readonly #inside = new Set<object>();

  constructor(cache: ColumnCache, arenaBytes: number, segmentBytes: number) {
    this.shortBytes = segmentBytes / 16;
    this.#cache = cache;
    this.#uploadBytes = SEGMENTS_AN_UPLOAD * segmentBytes;
    this.#places = Math.floor((0.8 * arenaBytes) / this.#uploadBytes);
  }

  /** Polls, because on Workers one request cannot wake another. `isWanted` tells whether the upload still goes on. */
  async enter(upload: object, isWanted: () => boolean): Promise<void> {
    const deadline = Date.now() + PATIENCE_MILLIS;
    while (this.#inside.size >= this.#places && Date.now() < deadline && isWanted()) {
      await sleep(POLL_MILLIS);
    }
    if (!isWanted()) return;
    this.#inside.add(upload);
    this.#cache.leaveFree(this.#inside.size * this.#uploadBytes);
  }

  leave(upload: object): void {
    if (this.#inside.delete(upload)) this.#cache.leaveFree(this.#inside.size * this.#uploadBytes);
  }

  /** What to tell a write that ran out of memory all the same. A second try finds the cache empty. */
  refusal(upload: object): BodkinError {
    const hadRivals = this.#cache.usedBytes > 0 || this.#inside.size > Number(this.#inside.has(upload));
    this.#cache.clear();
    return hadRivals
      ? new BodkinError('overloaded', 'The server is short of memory just now. Nothing was changed; try again.')
      : new BodkinError('limit_exceeded', 'Reading the file needs more memory than the server has. Raise --memory.');
  }
}
