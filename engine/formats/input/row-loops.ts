import type { Arena } from '../../columns/arena.ts';
import { BLOCK_ROWS } from '../../columns/column.ts';
import { inArena, type NumberArray, typeOf } from '../../columns/copy.ts';
import { INT_LANES, type IntLane } from '../../columns/lane.ts';
import { loadStep, presenceMasks, STEP_ROWS, storeStep } from '../../columns/number-blocks.ts';
import type { Scope } from '../../columns/scope.ts';
import { gatherValues } from '../../kernels/arrays.ts';
import { forEach, forRange } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { combinations, routine } from '../../kernels/routine.ts';
import { blend, scalar, variable } from '../../kernels/scalar.ts';
import { splat, vectorVariable } from '../../kernels/vector.ts';
import { damaged } from './faults.ts';

/** Calls a routine for each block of rows, since V8 optimizes one only between calls. */
export function inBlocks(rows: number, run: (from: number, to: number) => void): void {
  for (let from = 0; from < rows; from += BLOCK_ROWS) run(from, Math.min(rows, from + BLOCK_ROWS));
}

const EACH_BYTE = 0x0101_0101_0101_0101n;

/** One byte for each of `count` bits from `first` on, lowest bit first. The bits are in the arena. */
export function unpackBits(scratch: Scope, bits: Uint8Array, first: number, count: number): Uint8Array {
  const bytes = scratch.array(Uint8Array, count);
  const run = unpackBlock(scratch.arena);
  inBlocks(count, (from, to) => run({ bits: bits.byteOffset, first, from, to, bytes: bytes.byteOffset }));
  return bytes;
}

const unpackBlock = routine({
  name: 'unpackBits',
  params: { bits: 'i32', first: 'i32', from: 'i32', to: 'i32', bytes: 'i32' },
  write({ bits, first, from, to, bytes }) {
    forRange(from, to, 8, (row) => {
      const bit = first.plus(row);
      const word = arrayAt('u16', bits.plus(bit.shiftRight(3))).get();
      const eight = word.shiftRight(bit.and(7)).and(0xff).to('i64');
      // Each byte keeps its own bit, which the sum carries to that byte's top.
      const spread = eight.times(EACH_BYTE).and(0x8040_2010_0804_0201n);
      const flags = spread.plus(0x7fn * EACH_BYTE).shiftRight(7);
      arrayAt('i64', bytes.plus(row)).set(0, flags.and(EACH_BYTE));
    });
  },
});

/** How many of these bytes in the arena equal `byte`. */
export function countEqual(arena: Arena, bytes: Uint8Array, byte: number): number {
  let count = 0;
  inBlocks(bytes.length, (from, to) => {
    count += countBlock(arena)({ bytes: bytes.byteOffset + from, count: to - from, byte });
  });
  return count;
}

const countBlock = routine({
  name: 'countEqual',
  params: { bytes: 'i32', count: 'i32', byte: 'i32' },
  result: 'i32',
  write({ bytes, count, byte }) {
    const [source, wanted, whole] = [arrayAt('u8', bytes), splat('i8', byte), count.and(-16)];
    const negated = vectorVariable(splat('i16', 0));
    forRange(0, whole, 16, (at) => {
      negated.set(negated.apply('add', source.getVector(at).apply('eq', wanted).convert('i16', 'extadd_pairwise')));
    });
    const total = variable(negated.reduce((a, b) => a.plus(b)).times(-1));
    forRange(whole, count, 1, (at) => total.advance(source.get(at).equals(byte)));
    return total;
  },
});

/** Checks that the codes of the rows present point into `size` entries, and zeroes the others. All are in the arena. */
export function checkCodes(arena: Arena, codes: Int32Array, size: number, validity?: Uint8Array): void {
  inBlocks(codes.length, (from, to) => {
    const [first, flags] = [codes.subarray(from).byteOffset, validity ? validity.byteOffset + from : 0];
    if (checkBlock(arena)({ codes: first, validity: flags, count: to - from, size })) {
      throw damaged(`a dictionary code lies outside its ${size} entries`);
    }
  });
}

const checkBlock = routine({
  name: 'checkCodes',
  params: { codes: 'i32', validity: 'i32', count: 'i32', size: 'i32' },
  result: 'i32',
  write({ codes, validity, count, size }) {
    const [sizes, faults] = [splat('i32', size), vectorVariable(splat('i32', 0))];
    const masksAt = presenceMasks('i32', validity, count);
    forRange(0, count, STEP_ROWS, (row) => {
      const [vectors, masks] = [loadStep('i32', codes, row), masksAt(row)];
      const outside = vectors.map((vector, n) => vector.apply('ge_u', sizes).bitwise('and', masks[n]));
      faults.set(outside.reduce((a, b) => a.bitwise('or', b), faults));
      storeStep(
        codes,
        row,
        vectors.map((vector, n) => vector.bitwise('and', masks[n])),
      );
    });
    return faults.anyTrue();
  },
});

function laneOf(array: NumberArray): IntLane {
  return INT_LANES[Math.log2(array.BYTES_PER_ELEMENT)];
}

/** The numbers at checked positions, which are in the arena. */
export function gather<View extends NumberArray>(scratch: Scope, numbers: View, positions: Int32Array): View {
  const [source, taken] = [inArena(scratch, numbers), scratch.array(typeOf(numbers), positions.length)];
  const run = gatherValues(scratch.arena, laneOf(numbers));
  inBlocks(positions.length, (first, end) => {
    const [rows, to] = [positions, taken].map((array) => array.subarray(first).byteOffset);
    run({ from: source.byteOffset, rows, count: end - first, to });
  });
  return taken;
}

/** A number for each row: the next of `numbers` where `validity`, in the arena, has a 1, and zero where it has a 0. */
export function spread<View extends NumberArray>(scratch: Scope, numbers: View, validity: Uint8Array): View {
  const rows = scratch.array(typeOf(numbers), validity.length);
  const run = spreadBlock(scratch.arena, laneOf(numbers));
  let source = inArena(scratch, numbers).byteOffset;
  inBlocks(rows.length, (from, to) => {
    const block = { validity: validity.byteOffset + from, rows: rows.subarray(from).byteOffset, count: to - from };
    source += run({ source, ...block }) * numbers.BYTES_PER_ELEMENT;
  });
  return rows;
}

/** Gives the count of numbers that it took. */
const spreadBlock = routine({
  name: 'spreadPresent',
  params: { source: 'i32', validity: 'i32', rows: 'i32', count: 'i32' },
  result: 'i32',
  variants: combinations(INT_LANES),
  write({ source, validity, rows, count }, lane) {
    const next = variable(0);
    forEach(count, (row) => {
      const isPresent = arrayAt('u8', validity).get(row);
      const number = arrayAt(lane, source).get(next);
      arrayAt(lane, rows).set(row, blend(isPresent, number, scalar(number.type, 0)));
      next.advance(isPresent);
    });
    return next;
  },
});
