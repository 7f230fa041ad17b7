import { pipeline } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { constants, createGzip } from 'node:zlib';

/** At the fastest level, which `CompressionStream` does not offer. A failure of `body` fails the result too. */
export function gzip(body: globalThis.ReadableStream<Uint8Array>): globalThis.ReadableStream<Uint8Array> {
  const zipped = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 128 * 2 ** 10 });
  pipeline(body, zipped, () => {});
  return ReadableStream.from(zipped) as globalThis.ReadableStream<Uint8Array>;
}
