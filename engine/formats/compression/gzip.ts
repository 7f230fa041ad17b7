import { BodkinError } from '../../errors.ts';
import { checkExpansion, GZIP_EXPANSION } from '../input/limits.ts';

/** Deflate expands at most 1,032 times, so this bounds what one write can produce. */
const FEED_BYTES = 16_384;

/**
 * Undoes gzip as the result is read. A pipe would not do: on both runtimes, `DecompressionStream` takes in all that
 * it is given, and keeps what that expands to.
 */
export function gunzipStream(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const source = body.getReader();
  const { readable, writable } = new DecompressionStream('gzip');
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  let unfed: Uint8Array = new Uint8Array();
  let feeding: Promise<void> | undefined;
  let [fedAll, stored, expanded] = [false, 0, 0];

  const refuse = (error: Error): never => {
    throw new BodkinError('invalid_file', `The gzip data is damaged or truncated (${error.message}).`);
  };

  async function feed(): Promise<void> {
    while (unfed.length === 0 && !fedAll) {
      const { done, value } = await source.read();
      if (done) fedAll = true;
      else unfed = value;
    }
    const piece = unfed.slice(0, FEED_BYTES);
    unfed = unfed.subarray(FEED_BYTES);
    stored += piece.length;
    await (fedAll ? writer.close() : writer.write(piece)).catch(refuse);
    feeding = undefined;
  }

  async function pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const output = reader.read().catch(refuse);
    // Output that is ready already wins this race, so that nothing more is fed while some is waiting.
    let read = await Promise.race([output, settleTurns()]);
    while (!read) {
      if (!fedAll) feeding ??= feed();
      read = await (feeding ? Promise.race([output, feeding]) : output);
    }
    if (read.done) return controller.close();
    expanded += read.value.length;
    checkExpansion(stored, expanded, GZIP_EXPANSION);
    controller.enqueue(read.value);
  }

  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

/** Waits as long as a promise that is fulfilled already takes to pass through a few links. */
async function settleTurns(): Promise<void> {
  for (let turn = 0; turn < 8; turn++) await undefined;
}
