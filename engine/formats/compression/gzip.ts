import { Inflate } from 'pako';
import { BodkinError } from '../../errors.ts';
import { cutShort } from '../input/faults.ts';
import { checkExpansion, GZIP_EXPANSION } from '../input/limits.ts';

/** Deflate expands at most 1,032 times, so this bounds what one step produces. */
const STEP_BYTES = 8192;

/** zlib's way to ask for gzip's wrapper and no other. */
const GZIP_WINDOW_BITS = 16 + 15;

/** Undoes gzip a piece at a time, through any number of members. */
class Inflater {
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
    if (!this.#member.push(bytes)) throw gzipFault(this.#member.msg);
  }

  finish(): void {
    if (!this.#member?.ended) throw gzipFault(undefined);
  }
}

/** Gives the length written. */
export function decodeGzip(input: Uint8Array, output: Uint8Array): number {
  let written = 0;
  const gunzip = new Inflater((bytes) => {
    output.set(bytes, written);
    written += bytes.length;
  });
  gunzip.push(input);
  gunzip.finish();
  return written;
}

/** Without a cause, the data ended early. */
export function gzipFault(cause: string | undefined): BodkinError {
  if (cause === undefined) return cutShort('gzip data', 'it does not end with a checksum');
  return new BodkinError('invalid_file', `The gzip data is damaged (${cause}).`);
}

/** Undoes gzip no faster than the result is read. It passes on the body's failures, and raises its own as `gzipFault`. */
export type Gunzip = (body: AsyncIterable<Uint8Array>) => AsyncIterable<Uint8Array>;

/** `DecompressionStream` would not do: on both runtimes it takes in all that it is given, and keeps what that expands to. */
async function* gunzipAnywhere(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const inflater = new Inflater((bytes) => ready.push(bytes));
  for await (const chunk of body) {
    for (let at = 0; at < chunk.length; at += STEP_BYTES) {
      inflater.push(chunk.subarray(at, at + STEP_BYTES));
      yield* ready.splice(0);
    }
  }
  inflater.finish();
}

/** Stops a body that expands without bound. */
export async function* gunzipBody(
  body: AsyncIterable<Uint8Array>,
  gunzip: Gunzip = gunzipAnywhere,
  onExpanded?: (bytes: number) => void,
): AsyncGenerator<Uint8Array> {
  let [stored, expanded] = [0, 0];
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of body) {
      stored += chunk.length;
      yield chunk;
    }
  }
  for await (const chunk of gunzip(counted())) {
    expanded += chunk.length;
    checkExpansion(stored, expanded, GZIP_EXPANSION);
    onExpanded?.(expanded);
    yield chunk;
  }
}
