import { isAlwaysCoded, isWide } from '../columns/codec.ts';
import { BLOCK_ROWS } from '../columns/column.ts';
import { LANE_BYTES, type Lane, laneFor } from '../columns/lane.ts';
import type { Graph, Masks, Node } from '../kernels/graph.ts';
import type { Operand } from '../kernels/operand.ts';
import { Outcome } from '../kernels/value-routine.ts';
import type { Literal } from '../plan/expression.ts';
import { limitsOf } from '../types/data-type.ts';
import { bitOf, truthOf } from './choice.ts';
import type { Lowered, Pool, Whole } from './lowered.ts';
import type { Argument, CallStep } from './program.ts';
import type { ProgramBuilder } from './program-builder.ts';
import { anyReal } from './real.ts';
import { isSmallRange, offsetInRange } from './small-range.ts';
import { wholeOf } from './whole.ts';

export interface CallSite {
  readonly builder: ProgramBuilder;
  /** The rows that are being evaluated. */
  readonly active: Masks;
}

export interface FunctionCall extends Pick<CallStep, 'callee' | 'routine' | 'neverFails' | 'type'> {
  readonly args: readonly (Lowered | Literal)[];
  /** Equal arguments give equal results, so one call may serve several rows. */
  readonly pure: boolean;
  /** Else no argument is null in an active row. */
  readonly takesNulls?: boolean;
}

/** Has a routine or a TypeScript function computed for the active rows, and reads its results back into kernels. */
export function lowerCall({ builder, active }: CallSite, { args, pure, takesNulls, ...call }: FunctionCall): Lowered {
  const { graph } = builder;
  const { type } = call;
  const varying = [...new Set(args.filter((arg) => 'form' in arg))];
  const domain = pure ? domainOf(builder, varying, takesNulls) : undefined;
  const passed = args.map((arg): Argument => {
    if (!('form' in arg)) return { kind: 'constant', type: arg.type, value: arg.value };
    return domain ? domain.args[varying.indexOf(arg)] : arrayOf(builder, arg);
  });

  const index = domain && graph.select(active, domain.place, graph.argument('i32', domain.size));
  const table = (width: number): Operand =>
    domain ? { kind: 'scratch', bytes: (domain.size + 1) * width } : builder.newArray();
  const lane = type.kind === 'bool' ? 'i8' : call.routine?.givesPosition ? 'i32' : 'i64';
  const [outcomes, numbers] = [table(1), table(lane === 'i8' ? 0 : LANE_BYTES[lane])];
  const pool: Pool | undefined =
    isAlwaysCoded(type) || isWide(type)
      ? { kind: 'results', type, size: domain?.size ?? BLOCK_ROWS, spans: numbers, outcomes: domain && outcomes }
      : undefined;
  const wanted = builder.spill(index ?? graph.all(active, 'i8'));
  const step: CallStep = {
    kind: 'call',
    ...call,
    args: passed,
    wanted,
    domain: domain?.size,
    lane,
    outcomes,
    numbers,
    pool,
  };
  builder.add(step);
  return resultOf(graph, step, index);
}

const POSITIONS = [-1n, 2n ** 31n - 2n] as const;

function resultOf(
  graph: Graph,
  { type, routine, lane, outcomes, numbers, pool }: CallStep,
  index: Node | undefined,
): Lowered {
  const read = (stored: Lane, array: Operand): Node =>
    index ? graph.lookUp(array, stored, index) : graph.node('load', stored, [], array);
  const exceeds = (outcome: number): Masks => [
    graph.compare('less', graph.constant('i8', outcome), read('i8', outcomes)),
  ];
  const valid = routine && !routine.mayGiveNull ? [] : exceeds(Outcome.null);
  if (pool) {
    const codes = wholeOf(index ?? graph.node('row', 'i32', []), 0n, BigInt(pool.size - 1), valid);
    return { form: 'coded', codes, pool, valid };
  }
  if (type.kind === 'bool') return truthOf(exceeds(Outcome.present), valid);
  // TypeScript's null is a NaN here, which spares reading the outcome.
  if (type.kind === 'float') return anyReal(graph, read('f64', numbers), routine ? valid : []);
  const [low, high] = routine?.givesPosition ? POSITIONS : limitsOf(type);
  return wholeOf(graph.resize(read(lane, numbers), laneFor(low, high)), low, high, valid);
}

/** Every set of values that some arguments can have, numbered. */
interface Domain {
  readonly size: number;
  /** That of each row. */
  readonly place: Node;
  readonly args: readonly Argument[];
}

/** Beyond so many entries a row, their tables would cost more than the calls that they save. */
const ENTRIES_PER_ROW = 16;

/** Undefined unless there are few enough sets of values that each is worth computing only once. */
function domainOf({ graph, rows }: ProgramBuilder, values: readonly Lowered[], takesNulls = false): Domain | undefined {
  const parts = values.map(integerOf);
  if (!parts.every((part) => part !== undefined)) return undefined;
  const count = parts.reduce((product, { whole }) => product * (whole.high - whole.low + 1n), 1n);
  const isOnePool = parts.length === 1 && parts[0].pool !== undefined && count <= rows * ENTRIES_PER_ROW;
  if (!isOnePool && !isSmallRange({ low: 1n, high: count }, rows)) return undefined;

  let [stride, place] = [1, graph.constant('i32', 0)];
  const args = parts.map(({ whole, ...meaning }, n): Argument => {
    const present = Number(whole.high - whole.low) + 1;
    const valid = takesNulls ? values[n].valid : [];
    const offset = graph.select(valid, offsetInRange(graph, whole), graph.argument('i32', present));
    place =
      n === 0 ? offset : graph.apply('add', place, graph.apply('multiply', offset, graph.argument('i32', stride)));
    const size = present + (valid.length > 0 ? 1 : 0);
    stride *= size;
    return { kind: 'domain', ...meaning, low: whole.low, stride: stride / size, size, nullAt: present };
  });
  return isOnePool || isSmallRange({ low: 1n, high: BigInt(stride) }, rows) ? { size: stride, place, args } : undefined;
}

/** The integer that stands for a value in every block, if there is one. */
function integerOf(value: Lowered): { whole: Whole; pool?: Pool; scale?: number } | undefined {
  if (value.form === 'coded') {
    return isLasting(value.pool) && value.pool.size > 0 ? { whole: value.codes, pool: value.pool } : undefined;
  }
  if (value.form === 'whole') return { whole: value };
  return value.form === 'real' && value.scaled?.exact
    ? { whole: value.scaled.whole, scale: value.scaled.scale }
    : undefined;
}

export function isLasting(pool: Pool): boolean {
  return pool.kind === 'joined' ? pool.parts.every(isLasting) : pool.kind !== 'results' || pool.outcomes !== undefined;
}

function arrayOf(builder: ProgramBuilder, value: Lowered): Argument {
  const { graph } = builder;
  const validity = value.valid.length > 0 ? builder.spill(graph.all(value.valid, 'i8')) : undefined;
  const array = (node: Node, pool?: Pool): Argument => ({
    kind: 'array',
    lane: node.lane,
    data: builder.spill(node),
    validity,
    pool,
  });
  if (value.form === 'coded') return array(graph.resize(value.codes.node, 'i32'), value.pool);
  if (value.form === 'truth') return array(bitOf(graph, value.masks).node);
  return array(value.form === 'whole' ? graph.resize(value.node, 'i64') : value.node);
}
