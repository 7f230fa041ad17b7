import { pipeline } from 'node:stream';
import { ReadableStream } from 'node:stream/web';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { gzipFault } from '../../engine/index.ts';

/** At the fastest level, which `CompressionStream` does not offer. A failure of `body` fails the result too. */
export function gzip(body: globalThis.ReadableStream<Uint8Array>): globalThis.ReadableStream<Uint8Array> {
  const zipped = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 128 * 2 ** 10 });
  pipeline(body, zipped, () => {});
  return ReadableStream.from(zipped) as globalThis.ReadableStream<Uint8Array>;
}

/** Node's zlib is several times as fast as JavaScript, and works on another thread. */
export async function* gunzip(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const unzipped = createGunzip({ chunkSize: 2 ** 20 });
  let given = 0;
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of body) {
      given += chunk.length;
      yield chunk;
    }
  }
  pipeline(counted, unzipped, () => {});
  try {
    yield* unzipped;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code?.startsWith('Z_') ? gzipFault(code === 'Z_BUF_ERROR' ? undefined : message) : error;
  }
  // It stops without a word at a zero after a member, though rows may follow.
  if (unzipped.bytesWritten < given) throw gzipFault('bytes follow its end');
}
