import type { Arena } from '../../columns/arena.ts';
import { copyInto } from '../../columns/copy.ts';
import { type Work, waitFor } from '../../scheduling/task.ts';

/** A body that is read from the front, in pieces of any size. Without a stream, it never waits. */
export class ByteQueue {
  /** How many bytes have been taken. */
  position = 0;
  readonly #chunks: Uint8Array[] = [];
  readonly #release: ((chunk: Uint8Array) => void) | undefined;
  #buffered = 0;
  #reader: AsyncIterator<Uint8Array> | undefined;

  constructor(body: AsyncIterable<Uint8Array> | Uint8Array, release?: (chunk: Uint8Array) => void) {
    this.#release = release;
    if (body instanceof Uint8Array) this.#append(body);
    else this.#reader = body[Symbol.asyncIterator]();
  }

  /** A copy of the next bytes, which stay in the queue. It is shorter only at the end of the body. */
  *peek(length: number, offset = 0): Work<Uint8Array> {
    const end = offset + length;
    if (this.#reader && this.#buffered < end) yield* waitFor(this.#fill(end));
    const bytes = new Uint8Array(Math.max(0, Math.min(end, this.#buffered) - offset));
    for (let n = 0, start = -offset; start < bytes.length && n < this.#chunks.length; n++) {
      const chunk = this.#chunks[n];
      if (start + chunk.length > 0)
        bytes.set(chunk.subarray(Math.max(0, -start), bytes.length - start), Math.max(0, start));
      start += chunk.length;
    }
    return bytes;
  }

  /** Like `peek`, but the bytes leave the queue. */
  *take(length: number): Work<Uint8Array> {
    const bytes = yield* this.peek(length);
    for (let left = bytes.length; left > 0; ) left -= this.#shift(left).length;
    return bytes;
  }

  /** Fills `target`, in the arena, as the bytes arrive. Gives the count, which falls short only at the end. */
  *takeInto(target: Uint8Array, arena: Arena): Work<number> {
    const filled = this.#drainInto(target, arena);
    const isDone = filled === target.length || !this.#reader;
    return isDone ? filled : filled + (yield* waitFor(this.receiveInto(target.subarray(filled), arena)));
  }

  /** The same, for a caller that goes on meanwhile. */
  async receiveInto(target: Uint8Array, arena: Arena): Promise<number> {
    let filled = this.#drainInto(target, arena);
    while (filled < target.length && this.#reader) {
      await this.#fill(1);
      filled += this.#drainInto(target.subarray(filled), arena);
    }
    return filled;
  }

  /** The next `length` bytes, or all that are left. Nothing else may be taken until they end. */
  async *stream(length = Infinity): AsyncGenerator<Uint8Array> {
    for (const end = this.position + length; this.position < end; ) {
      await this.#fill(1);
      if (this.#buffered === 0) return;
      yield this.#shift(end - this.position);
    }
  }

  #drainInto(target: Uint8Array, arena: Arena): number {
    let filled = 0;
    while (filled < target.length && this.#buffered > 0) {
      const piece = this.#shift(target.length - filled);
      copyInto(arena, target.subarray(filled), piece);
      filled += piece.length;
      this.#release?.(piece);
    }
    return filled;
  }

  async #fill(length: number): Promise<void> {
    while (this.#reader && this.#buffered < length) {
      const { done, value } = await this.#reader.next();
      if (done) this.#reader = undefined;
      else this.#append(value);
    }
  }

  #append(chunk: Uint8Array): void {
    if (chunk.length > 0) this.#chunks.push(chunk);
    this.#buffered += chunk.length;
  }

  /** Takes from the first chunk. */
  #shift(most: number): Uint8Array {
    const chunk = this.#chunks[0];
    const piece = chunk.length > most ? chunk.subarray(0, most) : chunk;
    if (piece === chunk) this.#chunks.shift();
    else this.#chunks[0] = chunk.subarray(most);
    this.#buffered -= piece.length;
    this.position += piece.length;
    return piece;
  }
}
