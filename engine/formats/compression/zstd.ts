import { Decompress } from 'fzstd';
import { viewOf } from '../bytes.ts';
import { damaged } from '../input/faults.ts';

const FRAME_MAGIC = 0xfd2f_b528;
const SINGLE_SEGMENT = 0x20;
const HAS_CHECKSUM = 0x04;
const REPEATED_BYTE_BLOCK = 1;

/** The most that the reference decoder accepts by default. */
const MAX_WINDOW_BYTES = 2 ** 27;

/** Gives the length written. */
export function decodeZstd(input: Uint8Array, output: Uint8Array): number {
  // The decoder moves its whole window for each block, so tiny blocks under a huge window would keep it busy for hours.
  if (windowTraffic(input) > 2 * MAX_WINDOW_BYTES + 2048 * output.length)
    throw damaged('ZSTD blocks are implausibly small');
  let written = 0;
  const decoder = new Decompress((block) => {
    output.set(block, written);
    written += block.length;
  });
  decoder.push(input, true);
  return written;
}

/** The sum, over all blocks, of their frame's window. */
function windowTraffic(input: Uint8Array): number {
  const view = viewOf(input);
  const readUnsigned = (at: number, bytes: number): number =>
    bytes === 0 ? 0 : view.getUint8(at) + 256 * readUnsigned(at + 1, bytes - 1);
  let [at, traffic] = [0, 0];
  while (at < input.length) {
    if (view.getUint32(at, true) !== FRAME_MAGIC) throw damaged('a ZSTD frame has a bad header');
    const [flags, descriptor] = [view.getUint8(at + 4), view.getUint8(at + 5)];
    const single = (flags & SINGLE_SEGMENT) !== 0;
    const sizeBytes = [single ? 1 : 0, 2, 4, 8][flags >> 6];
    at += (single ? 5 : 6) + [0, 1, 2, 4][flags & 3];
    const window = single ? readUnsigned(at, sizeBytes) : 2 ** (7 + (descriptor >> 3)) * (8 + (descriptor & 7));
    if (window > MAX_WINDOW_BYTES) throw damaged('a ZSTD frame asks for a window above 128 MiB');
    at += sizeBytes;
    for (let last = false; !last; traffic += window) {
      const header = readUnsigned(at, 3);
      last = (header & 1) === 1;
      at += 3 + (((header >> 1) & 3) === REPEATED_BYTE_BLOCK ? 1 : header >> 3);
    }
    if (flags & HAS_CHECKSUM) at += 4;
  }
  return traffic;
}
