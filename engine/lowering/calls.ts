import { isAlwaysCoded, isWide } from '../columns/codec.ts';
import { BLOCK_ROWS } from '../columns/column.ts';
import { type Lane, laneFor } from '../columns/lane.ts';
import type { Graph, Masks, Node } from '../kernels/graph.ts';
import type { Operand } from '../kernels/operand.ts';
import { CELL_BYTES } from '../kernels/sink.ts';
import type { Literal } from '../plan/expression.ts';
import { type DataType, limitsOf } from '../types/data-type.ts';
import { bitOf, truthOf } from './choice.ts';
import type { Lowered, Pool, Whole } from './lowered.ts';
import { type Argument, type CallStep, Outcome } from './program.ts';
import type { ProgramBuilder } from './program-builder.ts';
import { realOf } from './real.ts';
import { isSmallRange, offsetInRange } from './small-range.ts';
import { wholeOf } from './whole.ts';

export interface CallSite {
  readonly builder: ProgramBuilder;
  /** The rows that are being evaluated. */
  readonly active: Masks;
}

export interface ScriptCall {
  readonly callee: CallStep['callee'];
  readonly args: readonly (Lowered | Literal)[];
  readonly type: DataType;
  /** Equal arguments give equal results, so one call may serve several rows. */
  readonly pure: boolean;
}

/** Has a TypeScript function computed for the active rows, and reads its results back into kernels. */
export function lowerScriptCall({ builder, active }: CallSite, { callee, args, type, pure }: ScriptCall): Lowered {
  const { graph } = builder;
  const varying = args.filter((arg) => 'form' in arg);
  const domain = pure && varying.length === 1 ? domainOf(varying[0], builder.rows) : undefined;
  const passed = args.map((arg): Argument => {
    if (!('form' in arg)) return { kind: 'constant', value: arg.value };
    return domain ? domain.argument : arrayOf(builder, arg);
  });

  const size = domain && Number(domain.whole.high - domain.whole.low) + 1;
  let index: Node | undefined;
  if (size) {
    const place = graph.select(varying[0].valid, offsetInRange(graph, domain.whole), graph.argument('i32', size));
    index = graph.select(active, place, graph.argument('i32', size + 1));
  }
  const places = size ? size + 2 : BLOCK_ROWS;
  const coded = isAlwaysCoded(type) || isWide(type);
  const step: CallStep = {
    kind: 'call',
    callee,
    args: passed,
    wanted: builder.spill(index ?? graph.all(active, 'i8')),
    domain: size,
    type,
    outcomes: size ? { kind: 'scratch', bytes: places } : builder.newArray(),
    numbers: size ? { kind: 'scratch', bytes: places * CELL_BYTES } : builder.newArray(),
    pool: coded ? { kind: 'results', size: places, lasting: Boolean(size) } : undefined,
  };
  builder.add(step);
  return resultOf(graph, step, index);
}

function resultOf(graph: Graph, { type, outcomes, numbers, pool }: CallStep, index: Node | undefined): Lowered {
  const read = (lane: Lane, array: Operand): Node =>
    index ? graph.lookUp(array, lane, index) : graph.node('load', lane, [], array);
  const exceeds = (outcome: number): Masks => [
    graph.compare('less', graph.constant('i8', outcome), read('i8', outcomes)),
  ];
  const valid = exceeds(Outcome.null);
  if (pool) {
    const codes = wholeOf(index ?? graph.node('row', 'i32', []), 0n, BigInt(pool.size - 1), valid);
    return { form: 'coded', codes, pool, valid };
  }
  if (type.kind === 'bool') return truthOf(exceeds(Outcome.present), valid);
  if (type.kind === 'float') return realOf(read('f64', numbers), -Infinity, Infinity, valid);
  const [low, high] = limitsOf(type);
  return wholeOf(graph.resize(read('i64', numbers), laneFor(low, high)), low, high, valid);
}

/** The integer that stands for a value, if it has few enough values that each is worth computing only once. */
function domainOf(value: Lowered, rows: number): { whole: Whole; argument: Argument } | undefined {
  if (value.form === 'coded') {
    const { codes, pool } = value;
    return isLasting(pool) ? { whole: codes, argument: { kind: 'domain', low: codes.low, pool } } : undefined;
  }
  const scaled = value.form === 'real' && value.scaled?.exact ? value.scaled : undefined;
  const whole = value.form === 'whole' ? value : scaled?.whole;
  if (!whole || !isSmallRange(whole, rows)) return undefined;
  return { whole, argument: { kind: 'domain', low: whole.low, scale: scaled?.scale } };
}

export function isLasting(pool: Pool): boolean {
  return pool.kind === 'joined' ? pool.parts.every(isLasting) : pool.kind !== 'results' || pool.lasting;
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
