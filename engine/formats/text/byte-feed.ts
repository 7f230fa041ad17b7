import type { Arena } from '../../columns/arena.ts';
import { copyInto } from '../../columns/copy.ts';
import { joinBytes } from '../bytes.ts';

/** Hands out a stream of bytes in portions of any size. */
export class ByteFeed {
  readonly #chunks: AsyncIterator<Uint8Array>;
  readonly #arena: Arena;
  #rest: Uint8Array = new Uint8Array(0);

  constructor(chunks: AsyncIterable<Uint8Array>, arena: Arena) {
    this.#arena = arena;
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** `target` is in the arena. Gives the count of bytes written, which falls short only at the end. */
  fill(target: Uint8Array): Promise<number> {
    return this.#take(target.length, target);
  }

  skip(length: number): Promise<number> {
    return this.#take(length, undefined);
  }

  async #take(length: number, target: Uint8Array | undefined): Promise<number> {
    let filled = 0;
    while (filled < length) {
      if (this.#rest.length === 0) {
        const next = await this.#chunks.next();
        if (next.done) break;
        this.#rest = next.value;
      }
      const portion = this.#rest.subarray(0, length - filled);
      if (target) copyInto(this.#arena, target.subarray(filled), portion);
      filled += portion.length;
      this.#rest = this.#rest.subarray(portion.length);
    }
    return filled;
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }
}

const HEAD_BYTES = 1 << 20;

/** The start of a file, in which its separator and header are found. */
export interface Head {
  readonly bytes: Uint8Array;
  readonly isWhole: boolean;
}

export async function readHead(chunks: AsyncIterable<Uint8Array>): Promise<Head> {
  const parts: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    parts.push(chunk.slice());
    length += chunk.length;
    if (length >= HEAD_BYTES) break;
  }
  return { bytes: joinBytes(parts), isWhole: length < HEAD_BYTES };
}
