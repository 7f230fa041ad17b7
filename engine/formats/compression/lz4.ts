import { copyInto } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { block, loop, loopWhile, returnWith, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { type Scalar, scalar, variable } from '../../kernels/scalar.ts';
import { viewOf } from '../bytes.ts';
import { damaged } from '../input/faults.ts';
import { copyLiterals, copyMatch } from './copies.ts';

const FRAME_MAGIC = 0x184d_2204;
const HAS_DICTIONARY = 0x01;
const HAS_CONTENT_CHECKSUM = 0x04;
const HAS_CONTENT_SIZE = 0x08;
const HAS_BLOCK_CHECKSUMS = 0x10;
const STORED_BLOCK = 0x8000_0000;

const OVERRUN = 'an LZ4 block points outside its data';

const MIN_MATCH = 4;
const LONG_LENGTH = 15;

/** LZ4's frame format, as Arrow uses it. Blocks may refer to those before them. Gives the length written. */
export function decodeLz4Frames(input: Uint8Array, output: Uint8Array, scope: Scope): number {
  const view = viewOf(input);
  let [at, written] = [0, 0];
  while (at < input.length) {
    const flags = view.getUint8(at + 4);
    if (view.getUint32(at, true) !== FRAME_MAGIC || flags & HAS_DICTIONARY)
      throw damaged('an LZ4 frame has a bad header');
    at += flags & HAS_CONTENT_SIZE ? 15 : 7;
    for (let header = view.getUint32(at, true); header !== 0; header = view.getUint32(at, true)) {
      const block = input.subarray(at + 4, at + 4 + (header & ~STORED_BLOCK));
      if (header < STORED_BLOCK) written = decodeLz4Block(block, output, scope, written);
      else {
        if (written + block.length > output.length) throw damaged(OVERRUN);
        copyInto(scope.arena, output.subarray(written), block);
        written += block.length;
      }
      at += block.length + (flags & HAS_BLOCK_CHECKSUMS ? 8 : 4);
    }
    at += flags & HAS_CONTENT_CHECKSUM ? 8 : 4;
  }
  return written;
}

/** Parquet's first LZ4 codec: Hadoop puts both sizes before each block, and other writers wrote one bare block. */
export function decodeHadoopLz4(input: Uint8Array, output: Uint8Array, scope: Scope): number {
  const view = viewOf(input);
  const blocks: Uint8Array[] = [];
  let [at, declared] = [0, 0];
  for (; at + 8 <= input.length; at += 8 + view.getUint32(at + 4)) {
    declared += view.getUint32(at);
    blocks.push(input.subarray(at + 8, at + 8 + view.getUint32(at + 4)));
  }
  const framed = at === input.length && declared === output.length;
  return (framed ? blocks : [input]).reduce((written, block) => decodeLz4Block(block, output, scope, written), 0);
}

/** Writes at `start`, and gives the position after the last byte. */
export function decodeLz4Block(input: Uint8Array, output: Uint8Array, scope: Scope, start = 0): number {
  const [source, target] = [input.byteOffset, output.byteOffset];
  const end = decodeSequences(scope.arena)({ source, sourceLength: input.length, target, room: output.length, start });
  if (end < 0) throw damaged(OVERRUN);
  return end;
}

const decodeSequences = routine({
  name: 'decodeLz4',
  params: { source: 'i32', sourceLength: 'i32', target: 'i32', room: 'i32', start: 'i32' },
  result: 'i32',
  write({ source, sourceLength, target, room, start }) {
    const [bytes, at, written] = [arrayAt('u8', source), variable(0), variable(start)];
    block((fail) => {
      const takeLength = (nibble: Scalar): Scalar => {
        const length = variable(nibble);
        when(nibble.equals(LONG_LENGTH), () =>
          loop(({ leave }) => {
            fail(at.atLeast(sourceLength).or(length.above(room)));
            const more = bytes.get(at);
            length.advance(more);
            at.advance();
            leave(more.below(0xff));
          }),
        );
        return length;
      };
      loopWhile(
        () => at.below(sourceLength),
        ({ leave }) => {
          const token = bytes.get(at);
          at.advance();
          const literals = takeLength(token.shiftRight(4));
          fail(literals.above(sourceLength.minus(at), 'unsigned'));
          fail(literals.above(room.minus(written), 'unsigned'));
          copyLiterals(target.plus(written), source.plus(at), literals);
          at.advance(literals);
          written.advance(literals);
          leave(at.equals(sourceLength));

          const distance = arrayAt('u16', source.plus(at)).get();
          at.advance(2);
          const length = takeLength(token.and(LONG_LENGTH)).plus(MIN_MATCH);
          fail(distance.minus(1).atLeast(written, 'unsigned'));
          fail(length.above(room.minus(written), 'unsigned'));
          copyMatch(target.plus(written), distance, length);
          written.advance(length);
        },
      );
      fail(at.above(sourceLength));
      returnWith(written);
    });
    return scalar('i32', -1);
  },
});
