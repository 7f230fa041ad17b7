import { copyInto } from '../../../columns/copy.ts';
import type { Scope } from '../../../columns/scope.ts';
import { damaged } from '../../input/faults.ts';
import { Fields, OVERRUN } from './bits.ts';
import { Literals } from './literals.ts';
import { Sequences } from './sequences.ts';

// ZSTD, as RFC 8878 defines it, without dictionaries. The whole output is the window.

const MAGIC = 0xfd2fb528;
/** The magic of a frame that holds its writer's own notes. Its last four bits are free. */
const SKIPPABLE = 0x184d2a50;
const SINGLE_SEGMENT = 0x20;
const HAS_CHECKSUM = 0x04;
const [RAW, REPEATED, COMPRESSED] = [0, 1, 2];

/** Each block may bring tables to fill, so a great many tiny ones would take long. */
const LEAST_BYTES_PER_BLOCK = 512;
const SPARE_BLOCKS = 16;

/** Gives the length written. */
export function decodeZstd(input: Uint8Array, output: Uint8Array, scope: Scope): number {
  const fields = new Fields(input);
  let [written, blocks] = [0, 0];
  const countBlock = (bytes: number): void => {
    written += bytes;
    if (++blocks > SPARE_BLOCKS + written / LEAST_BYTES_PER_BLOCK) throw damaged('ZSTD blocks are implausibly small');
  };
  const takeWord = (): number => fields.take(16) + fields.take(16) * 2 ** 16;
  while (fields.bytesLeft > 0) {
    const magic = takeWord();
    if (magic >>> 4 === SKIPPABLE >>> 4) fields.takeBytes(takeWord());
    else if (magic !== MAGIC) throw damaged('a ZSTD frame has a bad header');
    else scope.briefly((scratch) => decodeFrame(fields, output.subarray(written), countBlock, scratch));
  }
  return written;
}

function decodeFrame(fields: Fields, output: Uint8Array, onBlock: (bytes: number) => void, scratch: Scope): void {
  const flags = fields.take(8);
  const isSingle = (flags & SINGLE_SEGMENT) !== 0;
  if (!isSingle) fields.takeBytes(1);
  if (fields.takeBytes([0, 1, 2, 4][flags & 3]).some(Boolean)) throw damaged('a ZSTD frame needs a dictionary');
  fields.takeBytes([isSingle ? 1 : 0, 2, 4, 8][flags >> 6]);

  const [literals, sequences] = [new Literals(output.length, scratch), new Sequences(output, scratch)];
  const decodeBlock = (kind: number, size: number, start: number): number => {
    if (kind === COMPRESSED) {
      const block = new Fields(fields.takeBytes(size));
      return sequences.execute(block, literals.read(block), start);
    }
    if (start + size > output.length) throw damaged(OVERRUN);
    if (kind === RAW) copyInto(scratch.arena, output.subarray(start), fields.takeBytes(size));
    else if (kind === REPEATED) output.fill(fields.take(8), start, start + size);
    else throw damaged('a ZSTD block is of no known kind');
    return start + size;
  };
  for (let at = 0, isLast = 0; !isLast; ) {
    isLast = fields.take(1);
    const end = decodeBlock(fields.take(2), fields.take(21), at);
    onBlock(end - at);
    at = end;
  }
  if (flags & HAS_CHECKSUM) fields.takeBytes(4);
}
