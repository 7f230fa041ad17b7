import { INT_LANES, LANE_BYTES, type Lane } from '../columns/lane.ts';
import type { Node } from './graph.ts';
import type { Operand } from './operand.ts';
import { extreme } from './operations.ts';
import {
  type Body,
  elementAddress,
  extractLane,
  highHalf,
  int32,
  lanesPerVector,
  load,
  STRIDE_ROWS,
  shuffle,
  simd,
  simdFrom,
  store,
  times,
  VECTOR_BYTES,
  vectorConstant,
  vectorsPerStride,
  type Wat,
} from './wat.ts';

/** How a value joins a running one. The running value is a cell: an int64 or float64 in memory. */
export type Fold = 'sum' | 'min' | 'max';
export const FOLDS: readonly Fold[] = ['sum', 'min', 'max'];
export const CELL_BYTES = 8;

/** What a kernel does with its nodes. `SINKS` says what each takes. */
export interface Sink {
  readonly op: keyof typeof SINKS;
  readonly inputs: readonly Node[];
  readonly operands: readonly Operand[];
  readonly folds?: readonly Fold[];
  /** For a sum: a whole stride adds up within the input's own lane. */
  readonly hasHeadroom?: boolean;
}

/** The loop in which a sink writes its code. */
export interface Loop {
  readonly body: Body;
  readonly row: Wat;
  readonly rows: Wat;
  /** One vector of the current stride of a node. */
  vectorOf(node: Node, vector: number): Wat;
  address(operand: number): Wat;
  /** Leaves the kernel, answering that this sink failed, after the statements that `write` emits. */
  failIf(condition: Wat, write: () => void): void;
}

/** Called before the loop, it gives what to emit in each turn and after the last. */
export type SinkWriter = (sink: Sink, loop: Loop) => { turn(): void; finish?(): void };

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

/** For each byte of mask bits, the positions of its set bits, as eight uint16s. */
export const BIT_POSITIONS = Uint16Array.from({ length: 256 * 8 }, (_, at) => {
  const set = times(8, Number).filter((bit) => (at >> 3) & (1 << bit));
  return set[at % 8] ?? 0;
});

function strideOf(loop: Loop, node: Node): Wat[] {
  return times(vectorsPerStride(node.lane), (vector) => loop.vectorOf(node, vector));
}

function storeStride(loop: Loop, node: Node, address: Wat, offset = 0): void {
  for (let vector = 0; vector < vectorsPerStride(node.lane); vector++) {
    loop.body.emit(store('v128', address, loop.vectorOf(node, vector), offset + vector * VECTOR_BYTES));
  }
}

function folded(body: Body, fold: Fold, lane: Lane, a: Wat, b: Wat): Wat {
  return body.define('v128', fold === 'sum' ? simd(lane, 'add', a, b) : extreme(fold, lane, a, b));
}

/** Combines in a balanced tree, so that the processor can work on the branches at once. */
function tree(items: readonly Wat[], combine: (a: Wat, b: Wat) => Wat): Wat {
  if (items.length === 1) return items[0];
  return combine(tree(items.slice(0, items.length / 2), combine), tree(items.slice(items.length / 2), combine));
}

/** The value that leaves another as it is. */
export function identityOf(fold: Fold, lane: Lane): number | bigint {
  if (fold === 'sum') return 0;
  if (lane === 'f64') return fold === 'min' ? Infinity : -Infinity;
  const limit = 1n << BigInt(LANE_BYTES[lane] * 8 - 1);
  return fold === 'min' ? limit - 1n : -limit;
}

/** Narrow integers are summed in a lane that a whole block cannot overflow. */
const SUM_LANE: Readonly<Partial<Record<Lane, Lane>>> = { i8: 'i32', i16: 'i32', i32: 'i64' };

function widenedSum(lane: Lane, vector: Wat): Wat {
  if (lane === 'i8') return widenedSum('i16', simdFrom('i16', 'extadd_pairwise', 'i8', vector));
  if (lane === 'i16') return simdFrom('i32', 'extadd_pairwise', 'i16', vector);
  if (lane !== 'i32') return vector;
  return simd('i64', 'add', simdFrom('i64', 'extend_low', lane, vector), simdFrom('i64', 'extend_high', lane, vector));
}

const reduce: SinkWriter = ({ inputs: [node], folds: [fold] = [], hasHeadroom }, loop) => {
  const { body } = loop;
  const lane = (fold === 'sum' && SUM_LANE[node.lane]) || node.lane;
  const identity = String(identityOf(fold, lane)).replace('Infinity', 'inf');
  const running = body.define(
    'v128',
    vectorConstant(lane, () => identity),
  );
  const combine = (a: Wat, b: Wat): Wat => folded(body, fold, lane, a, b);
  return {
    turn() {
      const stride = strideOf(loop, node);
      const terms = hasHeadroom ? [tree(stride, (a, b) => folded(body, fold, node.lane, a, b))] : stride;
      const vectors = terms.map((vector) => (fold === 'sum' ? widenedSum(node.lane, vector) : vector));
      body.assign(running, combine(running, tree(vectors, combine)));
    },
    finish() {
      const cellLane = lane === 'f64' ? lane : 'i64';
      let cell = body.define('v128', ['v128.load64_splat', loop.address(0)]);
      for (let index = 0; index < lanesPerVector(lane); index++) {
        const scalar = extractLane(lane, running, index);
        const value = simd(cellLane, 'splat', lane === cellLane ? scalar : ['i64.extend_i32_s', scalar]);
        cell = folded(body, fold, cellLane, cell, value);
      }
      body.emit(['v128.store64_lane', 0, loop.address(0), cell]);
    },
  };
};

const scatter: SinkWriter = ({ inputs: [offsets, ...values], folds = [] }, loop) => {
  const { body } = loop;

  /** Folds a row's value into its cell, with the next cell too if one instruction serves both. Gives how many. */
  function update(address: Wat, row: number, cell: number): number {
    const [fold, { lane }, offset] = [folds[cell], values[cell], `offset=${cell * CELL_BYTES}`];
    const vectorAt = (index: number): Wat => loop.vectorOf(values[index], row >> 1);
    if (folds[cell + 1] === fold && values[cell + 1].lane === lane) {
      const pair = body.define('v128', shuffle(lane, [row % 2, 2 + (row % 2)], vectorAt(cell), vectorAt(cell + 1)));
      const before = body.define('v128', ['v128.load', offset, address]);
      body.emit(['v128.store', offset, address, folded(body, fold, lane, before, pair)]);
      return 2;
    }
    if (fold === 'sum') {
      const value = extractLane(lane, vectorAt(cell), row % 2);
      body.emit([`${lane}.store`, offset, address, [`${lane}.add`, [`${lane}.load`, offset, address], value]]);
      return 1;
    }
    const value = row % 2 === 0 ? vectorAt(cell) : highHalf(vectorAt(cell));
    const before = body.define('v128', ['v128.load64_zero', offset, address]);
    body.emit(['v128.store64_lane', offset, 0, address, folded(body, fold, lane, before, value)]);
    return 1;
  }

  return {
    turn() {
      const perVector = lanesPerVector('i32');
      for (let row = 0; row < STRIDE_ROWS; row++) {
        const offset = extractLane('i32', loop.vectorOf(offsets, Math.floor(row / perVector)), row % perVector);
        const address = body.define('i32', ['i32.add', loop.address(0), offset]);
        for (let cell = 0; cell < values.length; ) cell += update(address, row, cell);
      }
    },
  };
};

const listRows: SinkWriter = ({ inputs: [mask] }, loop) => {
  const { body } = loop;
  const [list, bitPositions, count] = times(3, loop.address);
  const listed = body.define('i32', int32(0));
  return {
    turn() {
      const bits = body.define('i32', simd('i8', 'bitmask', loop.vectorOf(mask, 0)));
      for (const first of [0, 8]) {
        const byte = body.define('i32', ['i32.and', ['i32.shr_u', bits, int32(first)], int32(0xff)]);
        const positions = load('v128', ['i32.add', bitPositions, ['i32.mul', byte, int32(VECTOR_BYTES)]]);
        const rows = simd('i16', 'add', positions, simd('i16', 'splat', ['i32.add', loop.row, int32(first)]));
        body.emit(store('v128', elementAddress(list, 'i16', listed), rows));
        body.assign(listed, ['i32.add', listed, ['i32.popcnt', byte]]);
      }
    },
    finish: () => body.emit(store('i32', count, listed)),
  };
};

const storeExactly: SinkWriter = ({ inputs: [node] }, loop) => {
  const { body, row, rows } = loop;
  const [array, lastStride] = times(2, loop.address);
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

export const SINKS = {
  /** Writes its input to the array at its operand, up to a whole stride past the last row. */
  store: {
    operands: 1,
    signatures: [],
    write: ({ inputs: [node] }, loop) => ({
      turn: () =>
        storeStride(loop, node, loop.body.define('i32', elementAddress(loop.address(0), node.lane, loop.row))),
    }),
  },
  /** Writes nothing past the last row, where another thread may be writing. Its second operand has room for a stride. */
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
          storeStride(loop, mask, loop.address(0));
          storeStride(loop, shown, loop.address(0), SPILLED_VALUES);
        }),
    }),
  },
  /** Folds every row of its input into the cell at its operand. */
  reduce: { operands: 1, signatures: [...INT_LANES, 'f64' as const].map((lane) => [lane]), folds: true, write: reduce },
  /** Folds each row's values into consecutive cells, which start at the operand plus the first input. */
  scatter: { operands: 1, signatures: CELL_LANES.map((lane) => ['i32', lane]), folds: true, write: scatter },
  /** Lists the rows where a mask holds, as uint16s. Its operands are the list, `BIT_POSITIONS` and the count. */
  listRows: { operands: 3, signatures: [['i8']], write: listRows },
} satisfies Record<string, SinkKind>;
