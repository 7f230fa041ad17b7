import { viewOf } from '../bytes.ts';
import { damaged } from '../input/faults.ts';

const FRAME_MAGIC = 0x184d_2204;
const HAS_DICTIONARY = 0x01;
const HAS_CONTENT_CHECKSUM = 0x04;
const HAS_CONTENT_SIZE = 0x08;
const HAS_BLOCK_CHECKSUMS = 0x10;
const STORED_BLOCK = 0x8000_0000;

const MIN_MATCH = 4;
const LONG_LENGTH = 15;

/** From this length on, a call of the typed array's own copy beats a loop. */
const BULK_COPY_BYTES = 64;

/** LZ4's frame format, as Arrow uses it. Blocks may refer to those before them. Gives the length written. */
export function decodeLz4Frames(input: Uint8Array, output: Uint8Array): number {
  const view = viewOf(input);
  let [at, written] = [0, 0];
  while (at < input.length) {
    const flags = view.getUint8(at + 4);
    if (view.getUint32(at, true) !== FRAME_MAGIC || flags & HAS_DICTIONARY)
      throw damaged('an LZ4 frame has a bad header');
    at += flags & HAS_CONTENT_SIZE ? 15 : 7;
    for (let header = view.getUint32(at, true); header !== 0; header = view.getUint32(at, true)) {
      const block = input.subarray(at + 4, at + 4 + (header & ~STORED_BLOCK));
      if (header < STORED_BLOCK) written = decodeLz4Block(block, output, written);
      else {
        output.set(block, written);
        written += block.length;
      }
      at += block.length + (flags & HAS_BLOCK_CHECKSUMS ? 8 : 4);
    }
    at += flags & HAS_CONTENT_CHECKSUM ? 8 : 4;
  }
  return written;
}

/** Parquet's first LZ4 codec: Hadoop puts both sizes before each block, and other writers wrote one bare block. */
export function decodeHadoopLz4(input: Uint8Array, output: Uint8Array): number {
  const view = viewOf(input);
  const blocks: Uint8Array[] = [];
  let [at, declared] = [0, 0];
  for (; at + 8 <= input.length; at += 8 + view.getUint32(at + 4)) {
    declared += view.getUint32(at);
    blocks.push(input.subarray(at + 8, at + 8 + view.getUint32(at + 4)));
  }
  const framed = at === input.length && declared === output.length;
  return (framed ? blocks : [input]).reduce((written, block) => decodeLz4Block(block, output, written), 0);
}

/** Writes at `start`, and gives the position after the last byte. */
export function decodeLz4Block(input: Uint8Array, output: Uint8Array, start = 0): number {
  const source = viewOf(input);
  const target = viewOf(output);
  const inputEnd = input.length;
  const outputEnd = output.length;
  let at = 0;
  let to = start;
  while (at < inputEnd) {
    const token = input[at++];
    let literals = token >> 4;
    if (literals === LONG_LENGTH) {
      do literals += source.getUint8(at);
      while (input[at++] === 0xff);
    }
    if (at + literals > inputEnd || to + literals > outputEnd) throw damaged('an LZ4 block overruns its size');
    if (literals >= BULK_COPY_BYTES || at + literals + 4 > inputEnd || to + literals + 4 > outputEnd) {
      output.set(input.subarray(at, at + literals), to);
    } else for (let n = 0; n < literals; n += 4) target.setInt32(to + n, source.getInt32(at + n, true), true);
    at += literals;
    to += literals;
    if (at === inputEnd) break;

    const distance = source.getUint16(at, true);
    at += 2;
    let length = (token & LONG_LENGTH) + MIN_MATCH;
    if (length === LONG_LENGTH + MIN_MATCH) {
      do length += source.getUint8(at);
      while (input[at++] === 0xff);
    }
    if (distance === 0 || distance > to || to + length > outputEnd)
      throw damaged('an LZ4 block points outside its data');
    if (distance >= 4 && to + length + 4 <= outputEnd) {
      for (let n = 0; n < length; n += 4) target.setInt32(to + n, target.getInt32(to + n - distance, true), true);
    } else for (let n = 0; n < length; n++) output[to + n] = output[to + n - distance];
    to += length;
  }
  return to;
}
