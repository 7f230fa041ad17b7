import { LANE_BYTES, type Lane } from '../columns/lane.ts';
import type { Node } from './graph.ts';
import { extreme } from './operations.ts';
import { CELL_BYTES, type Fold, type Loop, type SinkWriter, strideOf, tree } from './sink.ts';
import {
  type Body,
  extractLane,
  int32,
  lanesPerVector,
  STRIDE_ROWS,
  shuffle,
  simd,
  simdFrom,
  times,
  vectorConstant,
  type Wat,
} from './wat.ts';

// The sinks that aggregate: `reduce` into one cell, and `scatter` into the cells of each row's slot.

/** In one call over this many rows, no running sum overflows, and a uint16 names any row. */
export const MAX_KERNEL_ROWS = 65_536;

/** The value that leaves another as it is. */
export function identityOf(fold: Fold, lane: Lane): number | bigint {
  if (fold === 'sum') return 0;
  if (lane === 'f64') return fold === 'min' ? Infinity : -Infinity;
  const limit = 1n << BigInt(LANE_BYTES[lane] * 8 - 1);
  return fold === 'min' ? limit - 1n : -limit;
}

function folded(body: Body, fold: Fold, lane: Lane, a: Wat, b: Wat): Wat {
  return body.define('v128', fold === 'sum' ? simd(lane, 'add', a, b) : extreme(fold, lane, a, b));
}

function cellLaneOf(lane: Lane): 'i64' | 'f64' {
  return lane === 'f64' ? lane : 'i64';
}

function scalarOf(lane: Lane, vector: Wat, index: number): Wat {
  const scalar = extractLane(lane, vector, index);
  return lane === cellLaneOf(lane) ? scalar : ['i64.extend_i32_s', scalar];
}

/** A vector of running values, and the cell's worth in each of its lanes at the end. */
interface Running {
  readonly lanes: number;
  take(vectors: readonly Wat[]): void;
  result(index: number): Wat;
}

function running(body: Body, fold: Fold, lane: Lane): Running {
  const identity = String(identityOf(fold, lane)).replace('Infinity', 'inf');
  const vector = body.define(
    'v128',
    vectorConstant(lane, () => identity),
  );
  const combine = (a: Wat, b: Wat): Wat => folded(body, fold, lane, a, b);
  return {
    lanes: lanesPerVector(lane),
    take: (vectors) => body.assign(vector, combine(vector, tree(vectors, combine))),
    result: (index) => scalarOf(lane, vector, index),
  };
}

function runningSum(body: Body, lane: Lane): Running {
  if (lane === cellLaneOf(lane)) return running(body, 'sum', lane);
  const sum = running(body, 'sum', 'i32');
  if (lane !== 'i32') {
    const toInt16 = (vector: Wat): Wat => (lane === 'i8' ? simdFrom('i16', 'extadd_pairwise', 'i8', vector) : vector);
    return {
      ...sum,
      take: (vectors) => sum.take(vectors.map((vector) => simdFrom('i32', 'extadd_pairwise', 'i16', toInt16(vector)))),
    };
  }
  // Widening is slow. So the sum wraps, and the exact sum of the upper halves tells by how much.
  const upper = running(body, 'sum', 'i32');
  return {
    lanes: sum.lanes,
    take(vectors) {
      sum.take(vectors);
      upper.take(vectors.map((vector) => simd('i32', 'shr_s', vector, int32(16))));
    },
    result(index) {
      const uppers = body.define('i64', ['i64.shl', upper.result(index), ['i64.const', 16]]);
      return ['i64.add', uppers, ['i64.extend_i32_u', ['i32.wrap_i64', ['i64.sub', sum.result(index), uppers]]]];
    },
  };
}

export const reduce: SinkWriter = ({ inputs: [node], folds: [fold] = [], hasHeadroom }, loop) => {
  const { body } = loop;
  const state = fold === 'sum' ? runningSum(body, node.lane) : running(body, fold, node.lane);
  return {
    turn() {
      const stride = strideOf(loop, node);
      state.take(hasHeadroom ? [tree(stride, (a, b) => folded(body, fold, node.lane, a, b))] : stride);
    },
    finish() {
      const lane = cellLaneOf(node.lane);
      let cell = body.define('v128', ['v128.load64_splat', loop.operand(0)]);
      for (let index = 0; index < state.lanes; index++)
        cell = folded(body, fold, lane, cell, simd(lane, 'splat', state.result(index)));
      body.emit(['v128.store64_lane', 0, loop.operand(0), cell]);
    },
  };
};

/** A row's integer as an i64. Lanes leave their vector 64 bits at a time, since each such move is slow. */
function integerAt(loop: Loop, node: Node, row: number): Wat {
  const [bits, perVector] = [LANE_BYTES[node.lane] * 8, lanesPerVector(node.lane)];
  const first = (row % perVector) * bits;
  const word = extractLane('i64', loop.vectorOf(node, Math.floor(row / perVector)), first >> 6);
  return ['i64.shr_s', ['i64.shl', word, ['i64.const', 64 - bits - (first % 64)]], ['i64.const', 64 - bits]];
}

/** A row's values of two nodes, side by side in 64-bit lanes. */
function pairAt(loop: Loop, a: Node, b: Node, row: number): Wat {
  const perVector = lanesPerVector(a.lane);
  const [x, y] = [a, b].map((node) => loop.vectorOf(node, Math.floor(row / perVector)));
  if (a.lane !== 'i32') return shuffle(a.lane, [row % 2, 2 + (row % 2)], x, y);
  const twoRows = shuffle('i32', row % 4 < 2 ? [0, 4, 1, 5] : [2, 6, 3, 7], x, y);
  return simdFrom('i64', row % 2 === 0 ? 'extend_low' : 'extend_high', 'i32', twoRows);
}

export const scatter: SinkWriter = ({ inputs: [slots, ...values], operands, folds = [] }, loop) => {
  const { body } = loop;
  const [slotBytes, ...copies] = times(operands.length, loop.operand);
  const constants = values.map(
    (node) =>
      node.op === 'constant' && body.define(cellLaneOf(node.lane), scalarOf(node.lane, loop.vectorOf(node, 0), 0)),
  );

  /** Folds a row's value into its cell, with the next cell too if one instruction serves both. Gives how many. */
  function update(address: Wat, row: number, cell: number): number {
    const [fold, node, offset] = [folds[cell], values[cell], `offset=${cell * CELL_BYTES}`];
    const lane = cellLaneOf(node.lane);
    if (folds[cell + 1] === fold && values[cell + 1].lane === node.lane) {
      const pair = body.define('v128', pairAt(loop, node, values[cell + 1], row));
      const before = body.define('v128', ['v128.load', offset, address]);
      body.emit(['v128.store', offset, address, folded(body, fold, lane, before, pair)]);
      return 2;
    }
    const varying = (): Wat =>
      lane === 'f64' ? extractLane(lane, loop.vectorOf(node, row >> 1), row % 2) : integerAt(loop, node, row);
    const [value, before] = [constants[cell] || varying(), [`${lane}.load`, offset, address]].map((scalar) =>
      body.define(lane, scalar),
    );
    const beats = [`${lane}.${fold === 'min' ? 'lt' : 'gt'}${lane === 'f64' ? '' : '_s'}`, value, before];
    body.emit([
      `${lane}.store`,
      offset,
      address,
      fold === 'sum' ? [`${lane}.add`, before, value] : ['select', value, before, beats],
    ]);
    return 1;
  }

  return {
    turn() {
      for (let row = 0; row < STRIDE_ROWS; row++) {
        const offset = ['i32.mul', ['i32.wrap_i64', integerAt(loop, slots, row)], slotBytes];
        const address = body.define('i32', ['i32.add', copies[row % copies.length], offset]);
        for (let cell = 0; cell < values.length; ) cell += update(address, row, cell);
      }
    },
  };
};
