import { balanced } from '../balanced.ts';
import { LANE_BYTES, type Lane } from '../columns/lane.ts';
import { extreme } from './operations.ts';
import { type CellLane, type Fold, type SinkWriter, strideOf } from './sink.ts';
import { type Body, extractLane, int32, lanesPerVector, simd, simdFrom, vectorConstant, type Wat } from './wat.ts';

// The sink that folds every row into one cell.

/** In one call over this many rows, no running sum overflows, and a uint16 names any row. */
export const MAX_KERNEL_ROWS = 65_536;

/** The value that leaves another as it is. */
export function identityOf(fold: Fold, lane: Lane): number | bigint {
  if (fold === 'sum') return 0;
  if (lane === 'f64') return fold === 'min' ? Infinity : -Infinity;
  const limit = 1n << BigInt(LANE_BYTES[lane] * 8 - 1);
  return fold === 'min' ? limit - 1n : -limit;
}

export function folded(body: Body, fold: Fold, lane: Lane, a: Wat, b: Wat): Wat {
  return body.define('v128', fold === 'sum' ? simd(lane, 'add', a, b) : extreme(fold, lane, a, b));
}

export function cellLaneOf(lane: Lane): CellLane {
  return lane === 'f64' ? lane : 'i64';
}

export function scalarOf(lane: Lane, vector: Wat, index: number): Wat {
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
    take: (vectors) => body.assign(vector, combine(vector, balanced(vectors, combine))),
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
      state.take(hasHeadroom ? [balanced(stride, (a, b) => folded(body, fold, node.lane, a, b))] : stride);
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
