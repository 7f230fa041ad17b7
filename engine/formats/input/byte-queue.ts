import { type Work, waitFor } from '../../scheduling/task.ts';

/** A body that is read from the front, in pieces of any size. Without a stream, it never waits. */
export class ByteQueue {
  /** How many bytes have been taken. */
  position = 0;
  readonly #chunks: Uint8Array[] = [];
  #buffered = 0;
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  constructor(body: ReadableStream<Uint8Array> | Uint8Array) {
    if (body instanceof Uint8Array) this.#append(body);
    else this.#reader = body.getReader();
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

  /** Fills `target` as the bytes arrive, and tells whether there were enough. */
  *takeInto(target: Uint8Array): Work<boolean> {
    for (let at = 0; at < target.length; ) {
      if (this.#reader && this.#buffered === 0) yield* waitFor(this.#fill(1));
      if (this.#buffered === 0) return false;
      const piece = this.#shift(target.length - at);
      target.set(piece, at);
      at += piece.length;
    }
    return true;
  }

  /** The next `length` bytes, or all that are left. Nothing else may be taken until it ends. */
  stream(length = Infinity): ReadableStream<Uint8Array> {
    const end = this.position + length;
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      if (this.position < end) await this.#fill(1);
      if (this.position < end && this.#buffered > 0) controller.enqueue(this.#shift(end - this.position));
      else controller.close();
    };
    return new ReadableStream({ pull }, { highWaterMark: 0 });
  }

  async #fill(length: number): Promise<void> {
    while (this.#reader && this.#buffered < length) {
      const { done, value } = await this.#reader.read();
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
