import type { Scope } from '../../columns/scope.ts';
import { block, forRange, loop, loopWhile, returnWith, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { choose, scalar, variable } from '../../kernels/scalar.ts';
import { splat } from '../../kernels/vector.ts';
import { lanesPerVector } from '../../kernels/wat.ts';
import { damaged } from '../input/faults.ts';

const MAX_HEADER_SHIFT = 28;
/** Bit-packed numbers come in groups of so many. */
const GROUP = 8;

/** Dictionary codes, from the mix of repeated and bit-packed runs that Parquet calls RLE. */
export function decodeCodes(scratch: Scope, bytes: Uint8Array, bits: number, count: number): Int32Array {
  if (bits > 32) throw damaged(`a page declares codes of ${bits} bits`);
  return decodeInto(scratch, scratch.array(Int32Array, count), bytes, bits);
}

/** Levels or booleans, of at most eight bits, from the same. */
export function decodeLevels(scratch: Scope, bytes: Uint8Array, bits: number, count: number): Uint8Array {
  return decodeInto(scratch, scratch.array(Uint8Array, count), bytes, bits);
}

function decodeInto<View extends Int32Array | Uint8Array>(
  { arena }: Scope,
  numbers: View,
  bytes: Uint8Array,
  bits: number,
): View {
  if (bits === 0) return numbers.fill(0) as View;
  const run = decodeRuns(arena, numbers instanceof Int32Array ? 'i32' : 'i8');
  const [source, target] = [bytes.byteOffset, numbers.byteOffset];
  if (run({ source, sourceLength: bytes.length, bits, target, count: numbers.length })) return numbers;
  throw damaged("a Parquet page's runs do not fit its size or their bits");
}

/** Tells whether the runs were sound. */
const decodeRuns = routine({
  name: 'decodeRuns',
  params: { source: 'i32', sourceLength: 'i32', bits: 'i32', target: 'i32', count: 'i32' },
  result: 'i32',
  variants: combinations(['i8', 'i32']),
  write({ source, sourceLength, bits, target, count }, lane) {
    const [at, done] = [variable(0), variable(0)];
    const mask = scalar('i32', -1).shiftRight(scalar('i32', 32).minus(bits));
    const valueBytes = bits.plus(7).shiftRight(3);
    block((fail) => {
      loopWhile(
        () => done.below(count),
        () => {
          const [header, shift] = [variable(0n), variable(0)];
          loop(({ leave }) => {
            fail(at.atLeast(sourceLength).or(shift.above(MAX_HEADER_SHIFT)));
            const byte = arrayAt('u8', source).get(at);
            header.set(header.or(byte.and(0x7f).to('i64').shiftLeft(shift)));
            at.advance();
            shift.advance(7);
            leave(byte.below(0x80));
          });
          const isPacked = header.to('i32').and(1);
          const declared = header.shiftRight(1).times(choose(isPacked, BigInt(GROUP), 1n));
          const length = declared.min(count.minus(done).to('i64'));
          const size = choose(isPacked, length.times(bits.to('i64')).plus(7).shiftRight(3), valueBytes.to('i64'));
          fail(size.above(sourceLength.minus(at).to('i64')));
          const [run, rows] = [arrayAt(lane, arrayAt(lane, target).addressOf(done)), length.to('i32')];
          const start = variable(source.plus(at));

          const unpack = (): void =>
            forRange(0, rows, GROUP, (row) => {
              for (let member = 0; member < GROUP; member++) {
                const bit = bits.times(member);
                const word = arrayAt('i64', start.plus(bit.shiftRight(3))).get();
                run.set(row, word.shiftRight(bit.and(7)).to('i32').and(mask), member);
              }
              start.advance(bits);
            });
          const repeat = (): void => {
            const stored = scalar('i32', -1).shiftRight(valueBytes.times(-8).plus(32));
            const value = arrayAt('i32', start).get().and(stored);
            fail(value.above(mask, 'unsigned'));
            const values = splat(lane, value);
            forRange(0, rows, lanesPerVector(lane), (row) => run.setVector(row, values));
          };
          when(isPacked, unpack, repeat);
          at.advance(size.to('i32'));
          done.advance(rows);
        },
      );
      returnWith(scalar('i32', 1));
    });
    return scalar('i32', 0);
  },
});
