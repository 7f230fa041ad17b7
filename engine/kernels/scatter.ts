import { LANE_BYTES } from '../columns/lane.ts';
import { forEach, when } from './control.ts';
import { emitInto } from './emitting.ts';
import { cellLaneOf, folded, identityOf, scalarOf } from './folds.ts';
import type { Node } from './graph.ts';
import { arrayAt } from './memory.ts';
import { computed, Scalar, variable } from './scalar.ts';
import { CELL_BYTES, type Fold, type Loop, type SinkWriter } from './sink.ts';
import { splat, Vector } from './vector.ts';
import {
  extractLane,
  lanesPerVector,
  STRIDE_ROWS,
  shuffle,
  simd,
  simdFrom,
  times,
  VECTOR_BYTES,
  type Wat,
} from './wat.ts';

// The sinks that fold each row into the slot that their first input names.

/** A row's integer as an i64. Lanes leave their vector 64 bits at a time, since each such move is slow. */
function integerAt(loop: Loop, node: Node, row: number): Scalar {
  const [bits, perVector] = [LANE_BYTES[node.lane] * 8, lanesPerVector(node.lane)];
  const first = (row % perVector) * bits;
  const word = computed('i64', extractLane('i64', loop.vectorOf(node, Math.floor(row / perVector)), first >> 6));
  return word.shiftLeft(64 - bits - (first % 64)).shiftRight(64 - bits, 'signed');
}

/** As `integerAt`, for a number that is not negative, which takes one instruction less. */
function slotAt(loop: Loop, node: Node, row: number): Scalar {
  const bits = LANE_BYTES[node.lane] * 8;
  const first = row * bits;
  const word = computed('i64', extractLane('i64', loop.vectorOf(node, first >> 7), (first >> 6) % 2));
  return word
    .shiftRight(first % 64)
    .and(2 ** bits - 1)
    .to('i32');
}

/** The values of an even row and the next, in 64-bit lanes. */
function twoRowsAt(loop: Loop, node: Node, row: number): Wat {
  const vector = loop.vectorOf(node, Math.floor(row / lanesPerVector(node.lane)));
  return node.lane === 'i32' ? simdFrom('i64', row % 4 === 0 ? 'extend_low' : 'extend_high', 'i32', vector) : vector;
}

/**
 * A row's value in the first 64-bit lane. On Arm, a shuffle of such lanes takes four instructions, but not a rotation.
 */
function firstAt(loop: Loop, node: Node, row: number): Wat {
  const two = loop.body.define('v128', twoRowsAt(loop, node, row - (row % 2)));
  return row % 2 === 0 ? two : shuffle('i64', [1, 0], two, two);
}

/** A row's values of two nodes, side by side in 64-bit lanes. */
function pairAt(loop: Loop, a: Node, b: Node, row: number): Wat {
  const [x, y] = [a, b].map((node) => loop.vectorOf(node, Math.floor(row / lanesPerVector(a.lane))));
  if (a.lane !== 'i32') {
    const [kept, other] = row % 2 === 0 ? [x, y] : [y, x];
    return simd('f64', 'replace_lane', 1 - (row % 2), kept, extractLane('f64', other, row % 2));
  }
  const twoRows = shuffle('i32', row % 4 < 2 ? [0, 4, 1, 5] : [2, 6, 3, 7], x, y);
  return simdFrom('i64', row % 2 === 0 ? 'extend_low' : 'extend_high', 'i32', twoRows);
}

/** Folds a vector into the cell at an address, and into the next one too if there are two. */
function foldAt({ body }: Loop, fold: Fold, node: Node, address: Scalar, value: Wat, cells: 1 | 2): void {
  const before = body.define('v128', [cells === 2 ? 'v128.load' : 'v128.load64_zero', address.wat]);
  const after = folded(body, fold, cellLaneOf(node.lane), before, body.define('v128', value));
  body.emit(cells === 2 ? ['v128.store', address.wat, after] : ['v128.store64_lane', 0, address.wat, after]);
}

function addAt(address: Scalar, value: Scalar): void {
  const cell = arrayAt('i64', address);
  cell.set(0, cell.get().plus(value));
}

function integerConstantOf(loop: Loop, node: Node): Scalar | false {
  return (
    node.op === 'constant' && node.lane !== 'f64' && computed('i64', scalarOf(node.lane, loop.vectorOf(node, 0), 0))
  );
}

type Turns = ReturnType<SinkWriter>;

interface Scattering {
  readonly loop: Loop;
  readonly slots: Node;
  readonly values: readonly Node[];
  readonly folds: readonly Fold[];
  /** After a slot's bytes. */
  readonly operands: readonly Scalar[];
}

function intoSlots({ loop, slots, values, folds, operands: copies }: Scattering): Turns {
  const slotBytes = new Scalar('i32', loop.operand(0));
  const constants = values.map((node) => integerConstantOf(loop, node));

  /** Folds a row's value into its cell, with the next cell too if one instruction serves both. Gives how many. */
  function update(address: Scalar, row: number, cell: number): number {
    const [fold, node] = [folds[cell], values[cell]];
    if (folds[cell + 1] === fold && values[cell + 1].lane === node.lane) {
      foldAt(loop, fold, node, address, pairAt(loop, node, values[cell + 1], row), 2);
      return 2;
    }
    // A scalar minimum would branch.
    if (fold !== 'sum' || node.lane === 'f64') foldAt(loop, fold, node, address, firstAt(loop, node, row), 1);
    else addAt(address, constants[cell] || integerAt(loop, node, row));
    return 1;
  }

  return {
    turn() {
      for (let row = 0; row < STRIDE_ROWS; row++) {
        const address = copies[row % copies.length].plus(slotAt(loop, slots, row).times(slotBytes));
        for (let cell = 0; cell < values.length; ) cell += update(address.plus(cell * CELL_BYTES), row, cell);
      }
    },
  };
}

/** The most slots whose pairs can be numbered by two digits of four bits. */
export const PAIRED_SLOTS = 16;

/**
 * With few slots, the front has one for each pair of them, with two lanes to a cell, so that one update takes two rows.
 * Its operands are the slots, the front and the count of slots. It is emptied into the slots at the end of each call.
 */
function intoPairs({ loop, slots, values, folds, operands: [base, front, count] }: Scattering): Turns {
  const pairBytes = values.length * VECTOR_BYTES;
  const eachCell = (visit: (address: Scalar, cell: number, a: Scalar, b: Scalar) => void): void =>
    forEach(count, (b) =>
      forEach(count, (a) => {
        const pair = front.plus(b.times(PAIRED_SLOTS).plus(a).times(pairBytes));
        for (const cell of values.keys()) visit(pair.plus(cell * VECTOR_BYTES), cell, a, b);
      }),
    );
  eachCell((address, cell) => {
    const lane = cellLaneOf(values[cell].lane);
    arrayAt(lane, address).setVector(0, splat(lane, identityOf(folds[cell], lane)));
  });
  // What is added for every row is the same in both lanes, so only the first is kept, by cheaper instructions.
  const steps = values.map((node, cell) => folds[cell] === 'sum' && integerConstantOf(loop, node));
  return {
    turn() {
      // Each int16 has the slots of two rows, and gets the second's beside the first's in its low byte.
      const both = new Vector('i16', loop.vectorOf(slots, 0));
      const pairs = both.bitwise('or', both.shift('shr_u', 4)).as('i64');
      const halves = [pairs.at(0), pairs.at(1)];
      for (let row = 0; row < STRIDE_ROWS; row += 2) {
        const pair = halves[row >> 3].shiftRight(8 * (row % 8)).and(0xff);
        const address = front.plus(pair.to('i32').times(pairBytes));
        for (const [cell, node] of values.entries()) {
          const [own, step] = [address.plus(cell * VECTOR_BYTES), steps[cell]];
          if (step) addAt(own, step);
          else foldAt(loop, folds[cell], node, own, twoRowsAt(loop, node, row), 2);
        }
      }
    },
    finish: () =>
      eachCell((address, cell, ...pair) => {
        for (const [lane, slot] of pair.entries()) {
          const target = base.plus(slot.times(new Scalar('i32', loop.operand(0)))).plus(cell * CELL_BYTES);
          foldAt(
            loop,
            folds[cell],
            values[cell],
            target,
            ['v128.load64_zero', address.plus(steps[cell] ? 0 : lane * CELL_BYTES).wat],
            1,
          );
        }
      }),
  };
}

/**
 * A packed word has a count from this bit on, and below that a sum of int32s, which cannot overflow before the count.
 */
const COUNT_SHIFT = 48;

/** Adds a packed word to a slot that is a sum and a count. */
export function unpack(word: Scalar, slot: Scalar): void {
  const cells = arrayAt('i64', slot);
  const sum = word.shiftLeft(64 - COUNT_SHIFT).shiftRight(64 - COUNT_SHIFT, 'signed');
  cells.set(0, cells.get(0).plus(sum));
  cells.set(1, cells.get(1).plus(word.minus(sum).shiftRight(COUNT_SHIFT)));
}

/**
 * A sum and a count share one word of the front, so that twice as many slots fit the cache. A word is emptied into its
 * slot when it turns negative, and the rest by `unpackSlots`. Its operands are the slots and the front.
 */
function intoPacked({ loop, slots, values: [value], operands: [base, front] }: Scattering): Turns {
  const oneRow = variable(1n << BigInt(COUNT_SHIFT));
  return {
    turn() {
      for (let row = 0; row < STRIDE_ROWS; row++) {
        const slot = slotAt(loop, slots, row);
        const packed = arrayAt('i64', arrayAt('i64', front).addressOf(slot));
        const word = packed.get().plus(integerAt(loop, value, row).plus(oneRow));
        packed.set(0, word);
        when(word.below(0), () => {
          unpack(word, base.plus(slot.times(2 * CELL_BYTES)));
          packed.set(0, 0);
        });
      }
    },
  };
}

export const scatter: SinkWriter = ({ inputs: [slots, ...values], operands, folds = [], front }, loop) => {
  const given = times(operands.length - 1, (index) => new Scalar('i32', loop.operand(index + 1)));
  const write = front === 'pairs' ? intoPairs : front === 'packed' ? intoPacked : intoSlots;
  const { turn, finish } = emitInto(loop.body, () => write({ loop, slots, values, folds, operands: given }));
  return { turn: () => emitInto(loop.body, turn), finish: finish && (() => emitInto(loop.body, finish)) };
};

export const mark: SinkWriter = ({ inputs: [slots] }, loop) => ({
  turn: () =>
    emitInto(loop.body, () => {
      for (let row = 0; row < STRIDE_ROWS; row++) {
        const slot = slotAt(loop, slots, row);
        const word = arrayAt('i32', arrayAt('i32', new Scalar('i32', loop.operand(0))).addressOf(slot.shiftRight(5)));
        word.set(0, word.get().or(variable(1).shiftLeft(slot)));
      }
    }),
});
