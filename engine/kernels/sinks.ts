import { INT_LANES, LANE_BYTES, type Lane } from '../columns/lane.ts';
import { reduce, scatter } from './folds.ts';
import type { Node } from './graph.ts';
import { CELL_BYTES, type Loop, type Sink, type SinkWriter, strideOf, tree } from './sink.ts';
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
  vectorConstant,
  vectorsPerStride,
  type Wat,
} from './wat.ts';

interface SinkKind {
  readonly operands: number;
  /** The lanes of its inputs, in the kernels that are compiled ahead of time. */
  readonly signatures: readonly (readonly Lane[])[];
  readonly folds?: true;
  readonly write: SinkWriter;
}

/** A failed check leaves the stride's mask at the start of its operand, and the stride's values here. */
export const SPILLED_VALUES = STRIDE_ROWS * CELL_BYTES;
export const SPILL_BYTES = 2 * SPILLED_VALUES;

const SET_BIT_COUNTS = 256 * VECTOR_BYTES;

/** For each byte, the positions of its set bits as eight uint16s; and after those, for each byte, how many it has. */
export const SET_BITS = new Uint8Array(SET_BIT_COUNTS + 256);
for (let byte = 0; byte < 256; byte++) {
  const set = times(8, Number).filter((bit) => byte & (1 << bit));
  new Uint16Array(SET_BITS.buffer, byte * VECTOR_BYTES).set(set);
  SET_BITS[SET_BIT_COUNTS + byte] = set.length;
}

function storeStride(loop: Loop, node: Node, address: Wat, offset = 0): void {
  for (let vector = 0; vector < vectorsPerStride(node.lane); vector++) {
    loop.body.emit(store('v128', address, loop.vectorOf(node, vector), offset + vector * VECTOR_BYTES));
  }
}

const listRows: SinkWriter = ({ inputs: [mask] }, loop) => {
  const { body } = loop;
  const [list, setBits, count] = times(3, loop.operand);
  const listed = body.define('i32', int32(0));
  const [rowBits, everyByte] = ['0x8040201008040201', '0x0101010101010101'].map((bits) =>
    body.define('i64', ['i64.const', bits]),
  );
  const [firstRow, eight] = [0, 8].map((value) =>
    body.define(
      'v128',
      vectorConstant('i16', () => value),
    ),
  );
  return {
    turn() {
      for (const half of [0, 1]) {
        // Each row keeps one bit of its byte, and the product adds the bytes up. Arm's bitmask takes twice as long.
        const bits = ['i64.and', extractLane('i64', loop.vectorOf(mask, 0), half), rowBits];
        const byte = body.define('i32', [
          'i32.wrap_i64',
          ['i64.shr_u', ['i64.mul', bits, everyByte], ['i64.const', 56]],
        ]);
        const positions = load('v128', ['i32.add', setBits, ['i32.mul', byte, int32(VECTOR_BYTES)]]);
        body.emit(store('v128', elementAddress(list, 'i16', listed), simd('i16', 'add', positions, firstRow)));
        body.assign(listed, [
          'i32.add',
          listed,
          ['i32.load8_u', `offset=${SET_BIT_COUNTS}`, ['i32.add', setBits, byte]],
        ]);
        body.assign(firstRow, simd('i16', 'add', firstRow, eight));
      }
    },
    finish: () => body.emit(store('i32', count, listed)),
  };
};

const storeExactly: SinkWriter = ({ inputs: [node] }, loop) => {
  const { body, row, rows } = loop;
  const [array, lastStride] = times(2, loop.operand);
  const wholeStrides = body.define('i32', ['i32.and', rows, int32(-STRIDE_ROWS)]);
  return {
    turn() {
      const address = ['select', elementAddress(array, node.lane, row), lastStride, ['i32.lt_u', row, wholeStrides]];
      storeStride(loop, node, body.define('i32', address));
    },
    finish() {
      const bytes = ['i32.mul', ['i32.sub', rows, wholeStrides], int32(LANE_BYTES[node.lane])];
      body.emit(['memory.copy', elementAddress(array, node.lane, wholeStrides), lastStride, bytes]);
    },
  };
};

const CELL_LANES: readonly Lane[] = ['i64', 'f64'];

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
    write: ({ inputs: [mask, shown] }, loop) => ({
      turn: () =>
        loop.failIf(['v128.any_true', tree(strideOf(loop, mask), (a, b) => ['v128.or', a, b])], () => {
          storeStride(loop, mask, loop.operand(0));
          storeStride(loop, shown, loop.operand(0), SPILLED_VALUES);
        }),
    }),
  },
  /** Folds every row of its input into the cell at its operand. */
  reduce: { operands: 1, signatures: [...INT_LANES, 'f64' as const].map((lane) => [lane]), folds: true, write: reduce },
  /**
   * Folds each row's values into the consecutive cells of the slot that the first input names. Its operands are a
   * slot's bytes, then the address of each copy of the slots. Rows take turns among the copies.
   */
  scatter: {
    operands: 2,
    signatures: INT_LANES.slice(0, -1).flatMap((slot) => ['i32' as const, ...CELL_LANES].map((value) => [slot, value])),
    folds: true,
    write: scatter,
  },
  /** Lists the rows where a mask holds, as uint16s. Its operands are the list, `SET_BITS` and the count. */
  listRows: { operands: 3, signatures: [['i8']], write: listRows },
};
