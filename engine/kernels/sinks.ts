import { balanced } from '../balanced.ts';
import { INT_LANES, LANE_BYTES, type Lane } from '../columns/lane.ts';
import { reduce } from './folds.ts';
import type { Node } from './graph.ts';
import { mark, scatter } from './scatter.ts';
import { CELL_BYTES, CELL_LANES, type Loop, type Sink, type SinkWriter, strideOf } from './sink.ts';
import {
  elementAddress,
  extractLane,
  int32,
  load,
  STRIDE_ROWS,
  simd,
  store,
  times,
  VECTOR_BYTES,
  vectorAddress,
  vectorConstant,
  vectorsPerStride,
  type Wat,
} from './wat.ts';

interface SinkKind {
  readonly operands: number;
  /** The lanes of its inputs, in the kernels that are compiled ahead of time. */
  readonly signatures: readonly (readonly Lane[])[];
  readonly folds?: true;
  /** It has no effect in a stride where no row passed the filters. */
  readonly skippable?: true;
  readonly write: SinkWriter;
}

/** A failed check leaves the stride's mask at the start of its operand, and the stride's values here. */
export const SPILLED_VALUES = STRIDE_ROWS * CELL_BYTES;
export const SPILL_BYTES = 2 * SPILLED_VALUES;

/** For each byte, the positions of its set bits as eight uint16s. */
export const SET_BITS = new Uint8Array(256 * VECTOR_BYTES);
for (let byte = 0; byte < 256; byte++) {
  new Uint16Array(SET_BITS.buffer, byte * VECTOR_BYTES).set(times(8, Number).filter((bit) => byte & (1 << bit)));
}

function storeStride(loop: Loop, node: Node, address: Wat): void {
  for (let vector = 0; vector < vectorsPerStride(node.lane); vector++) {
    loop.body.emit(store('v128', vectorAddress(address, vector), loop.vectorOf(node, vector)));
  }
}

function anyHolds(loop: Loop, mask: Node): Wat {
  return ['v128.any_true', balanced(strideOf(loop, mask), (a, b) => ['v128.or', a, b])];
}

const listRows: SinkWriter = ({ inputs: [mask] }, loop) => {
  const { body } = loop;
  const [list, setBits, count] = times(3, loop.operand);
  const next = body.define('i32', list);
  const [everyByte, bitPerByte] = ['0x0101010101010101', '0x0102040810204080'].map((bits) =>
    body.define('i64', ['i64.const', bits]),
  );
  const eight = body.define(
    'v128',
    vectorConstant('i16', () => 8),
  );
  // A product adds the bytes of a word up in its top byte. Arm's bitmask and popcnt take twice as long.
  const weighted = (bytes: Wat, weights: Wat): Wat => [
    'i32.wrap_i64',
    ['i64.shr_u', ['i64.mul', bytes, weights], ['i64.const', 56]],
  ];
  return {
    turn() {
      const firstRow = body.define('v128', simd('i16', 'splat', loop.row));
      for (const [half, from] of [firstRow, simd('i16', 'add', firstRow, eight)].entries()) {
        const ones = body.define('i64', ['i64.and', extractLane('i64', loop.vectorOf(mask, 0), half), everyByte]);
        const entry = ['i32.add', setBits, ['i32.mul', weighted(ones, bitPerByte), int32(VECTOR_BYTES)]];
        body.emit(store('v128', next, simd('i16', 'add', load('v128', entry), from)));
        body.assign(next, elementAddress(next, 'i16', weighted(ones, everyByte)));
      }
    },
    finish: () => body.emit(store('i32', count, ['i32.shr_u', ['i32.sub', next, list], int32(1)])),
  };
};

/** A stride that is not skipped costs a wrong prediction and cache misses, which so many skipped strides repay. */
const SKIPS_PER_MISS = 10;
const FREE_MISSES = 4;

const skipUnless: SinkWriter = ({ inputs: [mask] }, loop) => {
  const { body } = loop;
  const credit = body.define('i32', int32(FREE_MISSES * SKIPS_PER_MISS));
  const earn = (amount: number): void => body.assign(credit, ['i32.add', credit, int32(amount)]);
  return {
    turn() {
      // Outside the branch, or its loads would be repeated after it.
      const holds = anyHolds(loop, mask);
      loop.branch(['i32.gt_s', credit, int32(0)], () => {
        earn(1);
        loop.branch(['i32.eqz', holds], loop.skipStride);
        earn(-SKIPS_PER_MISS);
      });
    },
  };
};

const storeExactly: SinkWriter = ({ inputs: [node] }, loop) => {
  const { body, row, rows } = loop;
  const [array, lastStride] = times(2, loop.operand);
  const base = body.define('i32', array);
  const bytesOf = (count: Wat): Wat => ['i32.mul', count, int32(LANE_BYTES[node.lane])];
  return {
    turn: () => storeStride(loop, node, body.define('i32', elementAddress(base, node.lane, row))),
    beforeShortStride: () => body.assign(base, ['i32.sub', lastStride, bytesOf(row)]),
    finish() {
      const end = elementAddress(array, node.lane, ['i32.and', rows, int32(-STRIDE_ROWS)]);
      body.emit(['memory.copy', end, lastStride, bytesOf(['i32.and', rows, int32(STRIDE_ROWS - 1)])]);
    },
  };
};

export const SINKS: Readonly<Record<Sink['op'], SinkKind>> = {
  /** Writes its input to the array at its operand, up to a whole stride past the last row. */
  store: {
    operands: 1,
    signatures: [],
    write: ({ inputs: [node] }, loop) => ({
      turn: () =>
        storeStride(loop, node, loop.body.define('i32', elementAddress(loop.operand(0), node.lane, loop.row))),
    }),
  },
  /**
   * Writes nothing past the last row, where another thread may be writing. Its second operand has room for a stride.
   */
  storeExactly: {
    operands: 2,
    signatures: [...INT_LANES, 'f32' as const, 'f64' as const].map((lane) => [lane]),
    write: storeExactly,
  },
  /** Fails where its first input, a mask, holds. It spills that and its second input to its operand. */
  check: {
    operands: 1,
    signatures: INT_LANES.flatMap((mask) => CELL_LANES.map((shown) => [mask, shown])),
    skippable: true,
    write: ({ inputs: [mask, shown] }, loop) => ({
      turn: () =>
        loop.branch(anyHolds(loop, mask), () => {
          storeStride(loop, mask, loop.operand(0));
          storeStride(loop, shown, ['i32.add', loop.operand(0), int32(SPILLED_VALUES)]);
          loop.fail();
        }),
    }),
  },
  /** Folds every row of its input into the cell at its operand. */
  reduce: {
    operands: 1,
    signatures: [...INT_LANES, 'f64' as const].map((lane) => [lane]),
    folds: true,
    skippable: true,
    write: reduce,
  },
  /**
   * Folds each row's values into the consecutive cells of the slot that the first input names. Its operands are a
   * slot's bytes, then the address of each copy of the slots. Rows take turns among the copies. With a
   * `front`, that takes the place of further copies.
   */
  scatter: {
    operands: 2,
    signatures: INT_LANES.slice(0, -1).flatMap((slot) => ['i32' as const, ...CELL_LANES].map((value) => [slot, value])),
    folds: true,
    skippable: true,
    write: scatter,
  },
  /** Sets the bit that its input names, in the array at its operand. */
  mark: { operands: 1, signatures: INT_LANES.slice(0, -1).map((slot) => [slot]), skippable: true, write: mark },
  /** Lists the rows where a mask holds, as uint16s. Its operands are the list, `SET_BITS` and the count. */
  listRows: { operands: 3, signatures: [['i8']], skippable: true, write: listRows },
  /** Spares the sinks after it, which are all `skippable`, the strides where its mask never holds. */
  skipUnless: { operands: 0, signatures: [], write: skipUnless },
};
