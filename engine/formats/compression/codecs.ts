import { decompressBrotli } from 'hyparquet-compressors';
import type { Scope } from '../../columns/scope.ts';
import { damaged, decoding } from '../input/faults.ts';
import { decodeGzip } from './gzip.ts';
import { decodeHadoopLz4, decodeLz4Block, decodeLz4Frames } from './lz4.ts';
import { decodeSnappy } from './snappy.ts';
import { decodeZstd } from './zstd/frames.ts';

/** Each gives the length that it wrote. The names are Parquet's, and Arrow's for LZ4_FRAME. */
const DECODERS = {
  LZ4_FRAME: decodeLz4Frames,
  LZ4_RAW: decodeLz4Block,
  LZ4: decodeHadoopLz4,
  ZSTD: decodeZstd,
  GZIP: decodeGzip,
  SNAPPY: decodeSnappy,
  BROTLI: (input, output) => {
    output.set(decompressBrotli(input, output.length));
    return output.length;
  },
} satisfies Record<string, (input: Uint8Array, output: Uint8Array, scope: Scope) => number>;

export type Codec = keyof typeof DECODERS;

export function isCodec(name: string): name is Codec {
  return Object.hasOwn(DECODERS, name);
}

/** Fills `output` exactly, or fails. Both are in the arena, and `output` ends an allocation. */
export function decompress(codec: Codec, input: Uint8Array, output: Uint8Array, scope: Scope): void {
  if (output.length === 0) return;
  const written = decoding(`${codec} data`, () => DECODERS[codec](input, output, scope));
  if (written !== output.length) throw damaged(`${codec} data holds ${written} bytes, but declares ${output.length}`);
}
