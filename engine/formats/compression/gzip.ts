import { Inflate } from 'pako';
import { BodkinError } from '../../errors.ts';
import { cutShort } from '../input/faults.ts';
import { checkExpansion, GZIP_EXPANSION } from '../input/limits.ts';

/** Deflate expands at most 1,032 times, so this bounds what one step produces. */
const STEP_BYTES = 8192;

/** zlib's way to ask for gzip's wrapper and no other. */
const GZIP_WINDOW_BITS = 16 + 15;

/** Undoes gzip a piece at a time, through any number of members. */
class Gunzip {
  readonly #give: (bytes: Uint8Array) => void;
  #member: Inflate | undefined;

  constructor(give: (bytes: Uint8Array) => void) {
    this.#give = give;
  }

  push(bytes: Uint8Array): void {
    // pako goes on to the next member only within one piece, and ignores pieces after its end.
    if (!this.#member || this.#member.ended) {
      this.#member = new Inflate({ windowBits: GZIP_WINDOW_BITS });
      this.#member.onData = this.#give;
    }
    if (!this.#member.push(bytes))
      throw new BodkinError('invalid_file', `The gzip data is damaged (${this.#member.msg}).`);
  }

  finish(): void {
    if (!this.#member?.ended) throw cutShort('gzip data', 'it does not end with a checksum');
  }
}

/** Gives the length written. */
export function decodeGzip(input: Uint8Array, output: Uint8Array): number {
  let written = 0;
  const gunzip = new Gunzip((bytes) => {
    output.set(bytes, written);
    written += bytes.length;
  });
  gunzip.push(input);
  gunzip.finish();
  return written;
}

/**
 * Undoes gzip as the result is read. `DecompressionStream` would not do: on both runtimes it takes in all that it is
 * given, and keeps what that expands to.
 */
export function gunzipStream(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const source = body.getReader();
  let gunzip: Gunzip;
  let unread: Uint8Array = new Uint8Array();
  let [stored, expanded] = [0, 0];
  return new ReadableStream({
    start(controller) {
      gunzip = new Gunzip((bytes) => {
        expanded += bytes.length;
        checkExpansion(stored, expanded, GZIP_EXPANSION);
        controller.enqueue(bytes);
      });
    },
    async pull(controller) {
      for (const before = expanded; expanded === before; ) {
        const { done, value } = unread.length > 0 ? { done: false as const, value: unread } : await source.read();
        if (done) {
          gunzip.finish();
          return controller.close();
        }
        const piece = value.subarray(0, STEP_BYTES);
        unread = value.subarray(STEP_BYTES);
        stored += piece.length;
        if (piece.length > 0) gunzip.push(piece);
      }
    },
  });
}
