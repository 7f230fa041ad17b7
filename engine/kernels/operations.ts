import { INT_LANES, LANE_BYTES, type Lane } from '../columns/lane.ts';
import {
  elementAddress,
  extractLane,
  highHalf,
  lanesPerVector,
  load,
  lowHalves,
  pairOf,
  shuffle,
  simd,
  simdFrom,
  times,
  vectorAddress,
  vectorConstant,
  type Wat,
} from './wat.ts';

/** What an operation sees when it is asked for one of the vectors that make up a stride of its result. */
export interface Site {
  readonly lane: Lane;
  /** The lane of the first input. */
  readonly from: Lane;
  /** Which vector of the stride is wanted. */
  readonly vector: number;
  /** The stride's first row, and the mask of its rows that exist. */
  readonly row: Wat;
  readonly live: Wat;
  /** The node's operand: a constant's in every lane, and any other's as an i32. */
  readonly operand: Wat;
  /** A vector of an input: by default the one at the same position. */
  input(index: number, vector?: number): Wat;
}

/** The lane of a result, then those of its inputs. */
export type LaneSignature = readonly [Lane, ...Lane[]];

export interface Operation {
  readonly signatures: readonly LaneSignature[];
  readonly hasOperand?: true;
  emit(site: Site): Wat;
}

const NUMBER_LANES: readonly Lane[] = [...INT_LANES, 'f64'];
const ALL_LANES: readonly Lane[] = [...NUMBER_LANES, 'f32'];
const WIDENINGS: readonly LaneSignature[] = [
  ['i16', 'i8'],
  ['i32', 'i16'],
  ['i64', 'i32'],
];

function uniform(lanes: readonly Lane[], inputs: number): LaneSignature[] {
  return lanes.map((lane) => [lane, ...times(inputs, () => lane)]);
}

function lanewise(lanes: readonly Lane[], inputs: number, instruction: string): Operation {
  return {
    signatures: uniform(lanes, inputs),
    emit: (at) => simd(at.lane, instruction, ...times(inputs, (index) => at.input(index))),
  };
}

function bitwise(inputs: number, instruction: string): Operation {
  return {
    signatures: uniform(INT_LANES, inputs),
    emit: (at) => [`v128.${instruction}`, ...times(inputs, (index) => at.input(index))],
  };
}

function comparison(instruction: string, signed: string): Operation {
  return {
    signatures: [...uniform(INT_LANES, 2), ['i64', 'f64', 'f64']],
    emit: (at) => simd(at.from, at.from === 'f64' ? instruction : signed, at.input(0), at.input(1)),
  };
}

function shift(instruction: string): Operation {
  return {
    signatures: uniform(['i32', 'i64'], 1),
    hasOperand: true,
    emit: (at) => simd(at.lane, instruction, at.input(0), at.operand),
  };
}

/** The lesser or greater in each lane. `a` and `b` are cheap to repeat. */
export function extreme(which: 'min' | 'max', lane: Lane, a: Wat, b: Wat): Wat {
  if (lane === 'i64') return ['v128.bitselect', a, b, simd(lane, which === 'min' ? 'lt_s' : 'gt_s', a, b)];
  return simd(lane, lane === 'f64' ? `p${which}` : `${which}_s`, a, b);
}

// A result twice as wide as its input reads half a vector of it; one half as wide reads two.
const half = (at: Site): string => (at.vector % 2 === 0 ? 'low' : 'high');
const containing = (at: Site, index: number): Wat => at.input(index, at.vector >> 1);
const halfInLow = (at: Site): Wat => (at.vector % 2 === 0 ? containing(at, 0) : highHalf(containing(at, 0)));
const covered = (at: Site): [Wat, Wat] => [at.input(0, at.vector * 2), at.input(0, at.vector * 2 + 1)];

/** Everything that a kernel can compute. Fused kernels and those compiled ahead of time both come from here. */
export const OPERATIONS = {
  load: {
    signatures: uniform(ALL_LANES, 0),
    hasOperand: true,
    emit: (at) => load('v128', vectorAddress(elementAddress(at.operand, at.lane, at.row), at.vector)),
  },
  constant: { signatures: uniform(NUMBER_LANES, 0), hasOperand: true, emit: (at) => at.operand },
  /** Each row's position in its block. */
  row: {
    signatures: [['i32']],
    emit: (at) => {
      const inStride = vectorConstant('i32', (index) => at.vector * lanesPerVector('i32') + index);
      return simd('i32', 'add', simd('i32', 'splat', at.row), inStride);
    },
  },
  /** The mask of rows that exist: a block's last stride may run past them. */
  live: { signatures: [['i8']], emit: (at) => at.live },
  lookUp: {
    signatures: ALL_LANES.map((lane) => [lane, 'i32']),
    hasOperand: true,
    emit: (at) => {
      const [count, bits] = [lanesPerVector(at.lane), LANE_BYTES[at.lane] * 8];
      const [first, ...rest] = times(count, (index) => {
        const row = at.vector * count + index;
        const indexes = at.input(0, Math.floor(row / lanesPerVector('i32')));
        return elementAddress(at.operand, at.lane, extractLane('i32', indexes, row % lanesPerVector('i32')));
      });
      const start: Wat = [`v128.load${bits}_splat`, first];
      return rest.reduce((vector, address, index) => [`v128.load${bits}_lane`, index + 1, address, vector], start);
    },
  },

  add: lanewise(NUMBER_LANES, 2, 'add'),
  subtract: lanewise(NUMBER_LANES, 2, 'sub'),
  multiply: lanewise(['i16', 'i32', 'i64', 'f64'], 2, 'mul'),
  multiplyWidening: {
    signatures: WIDENINGS.map(([wide, narrow]) => [wide, narrow, narrow]),
    emit: (at) => simdFrom(at.lane, `extmul_${half(at)}`, at.from, containing(at, 0), containing(at, 1)),
  },
  /** Integers divide toward zero, and trap where the machine does. */
  divide: {
    signatures: uniform(['i64', 'f64'], 2),
    emit: (at) =>
      at.lane === 'f64'
        ? simd('f64', 'div', at.input(0), at.input(1))
        : pairOf('i64', (index) => ['i64.div_s', ...times(2, (n) => extractLane('i64', at.input(n), index))]),
  },
  min: { signatures: uniform(NUMBER_LANES, 2), emit: (at) => extreme('min', at.lane, at.input(0), at.input(1)) },
  max: { signatures: uniform(NUMBER_LANES, 2), emit: (at) => extreme('max', at.lane, at.input(0), at.input(1)) },
  negate: lanewise(['f64'], 1, 'neg'),
  abs: lanewise(NUMBER_LANES, 1, 'abs'),
  sqrt: lanewise(['f64'], 1, 'sqrt'),
  floor: lanewise(['f64'], 1, 'floor'),
  ceil: lanewise(['f64'], 1, 'ceil'),
  truncate: lanewise(['f64'], 1, 'trunc'),

  equal: comparison('eq', 'eq'),
  less: comparison('lt', 'lt_s'),
  atMost: comparison('le', 'le_s'),
  and: bitwise(2, 'and'),
  or: bitwise(2, 'or'),
  xor: bitwise(2, 'xor'),
  not: bitwise(1, 'not'),
  shiftLeft: shift('shl'),
  shiftRight: shift('shr_s'),
  /** By a mask, the second input or else the third. */
  select: {
    signatures: [...uniform(INT_LANES, 3), ['f64', 'i64', 'f64', 'f64']],
    emit: (at) => ['v128.bitselect', at.input(1), at.input(2), at.input(0)],
  },

  widen: { signatures: WIDENINGS, emit: (at) => simdFrom(at.lane, `extend_${half(at)}`, at.from, containing(at, 0)) },
  /** A float from two int32s: the low word of its bits, and the high word. */
  floatFromWords: {
    signatures: [['f64', 'i32', 'i32']],
    emit: (at) =>
      shuffle('i32', at.vector % 2 === 0 ? [0, 4, 1, 5] : [2, 6, 3, 7], containing(at, 0), containing(at, 1)),
  },
  /** Keeps the low half of each lane. */
  narrow: {
    signatures: WIDENINGS.map(([wide, narrow]) => [narrow, wide]),
    emit: (at) =>
      shuffle(
        at.lane,
        times(lanesPerVector(at.lane), (index) => 2 * index),
        ...covered(at),
      ),
  },
  toFloat: {
    signatures: [
      ['f64', 'i32'],
      ['f64', 'f32'],
      ['f64', 'i64'],
    ],
    emit: (at) =>
      at.from === 'i64'
        ? pairOf('f64', (index) => ['f64.convert_i64_s', extractLane('i64', at.input(0), index)])
        : simdFrom('f64', at.from === 'f32' ? 'promote_low' : 'convert_low', at.from, halfInLow(at)),
  },
  toFloat32: {
    signatures: [['f32', 'f64']],
    emit: (at) => lowHalves(...(covered(at).map((pair) => simd('f32', 'demote_f64x2_zero', pair)) as [Wat, Wat])),
  },
  toInt: {
    signatures: [['i64', 'f64']],
    emit: (at) => pairOf('i64', (index) => ['i64.trunc_sat_f64_s', extractLane('f64', at.input(0), index)]),
  },
  /** The same bits in the other 64-bit lane. */
  reinterpret: {
    signatures: [
      ['i64', 'f64'],
      ['f64', 'i64'],
    ],
    emit: (at) => at.input(0),
  },
} satisfies Record<string, Operation>;

export type OperationName = keyof typeof OPERATIONS;
