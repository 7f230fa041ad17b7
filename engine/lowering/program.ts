import { BLOCK_ROWS } from '../columns/column.ts';
import type { Lane } from '../columns/lane.ts';
import type { ErrorCode, Place } from '../errors.ts';
import { MAX_KERNEL_ROWS } from '../kernels/folds.ts';
import type { Node } from '../kernels/graph.ts';
import type { KernelHandle, KernelLibrary } from '../kernels/library.ts';
import type { Operand } from '../kernels/operand.ts';
import { addNodes, shapeOf, weightOf } from '../kernels/shape.ts';
import type { Sink } from '../kernels/sink.ts';
import { SINKS } from '../kernels/sinks.ts';
import { Unfuser } from '../kernels/unfused.ts';
import type { ValueRoutine } from '../kernels/value-routine.ts';
import type { Call, Cast } from '../plan/expression.ts';
import type { DataType, Value } from '../types/data-type.ts';
import type { Pool } from './lowered.ts';

/** What a thread does with each block. Unless it is `local` it is plain data. */
export interface Program {
  readonly steps: readonly (KernelStep | CallStep | PauseStep)[];
  readonly tables: readonly Table[];
  /** It calls a closure, so it runs on the thread that made it. */
  readonly local: boolean;
  /** Roughly the nanoseconds that a row takes. */
  readonly costPerRow: number;
  /** The most rows that it takes at once. */
  readonly maxRows: number;
}

/** Floats that a thread computes before its first block. The program writes those of its rows to port 0. */
export interface Table {
  readonly program: Program;
  readonly floats: Operand;
}

export interface KernelStep {
  readonly kind: 'kernel';
  readonly kernel: KernelHandle;
  readonly operands: readonly Operand[];
  /** By sink. */
  readonly checks: readonly (Check | undefined)[];
}

/** The error for a failed check, and how to read the value that it spilled. */
export interface Check {
  readonly code: ErrorCode;
  readonly message: string;
  readonly place: Place | undefined;
  readonly spill: Operand;
  readonly maskLane: Lane;
  readonly shownType: DataType | undefined;
}

/** Calls a function, once for each row or once for each set of values that its arguments can have. */
export interface CallStep {
  readonly kind: 'call';
  readonly callee: Call | Cast | ((input: bigint) => bigint);
  /** Takes the place of the callee's TypeScript, except where it defers to that. */
  readonly routine?: ValueRoutine;
  /** No value makes it throw, so it may run on values that no row wants. */
  readonly neverFails: boolean;
  readonly args: readonly Argument[];
  /**
   * Without `domain`, a byte a row, set where the result is wanted. With it, each row's place in a domain of that size
   * as an int32. The place after the last stands for a row that is not wanted.
   */
  readonly wanted: Operand;
  readonly domain?: number;
  readonly type: DataType;
  /** The width of a result's number. A bool has none, and that for `pool` is a span. */
  readonly lane: 'i8' | 'i32' | 'i64';
  /** By row or by place in the domain: an `Outcome` byte, and a number. */
  readonly outcomes: Operand;
  readonly numbers: Operand;
  readonly pool?: Pool;
}

export type Argument =
  | { readonly kind: 'constant'; readonly type: DataType; readonly value: Value }
  /** Floats, bools as 0 and 1, whole numbers as int64, or int32 codes into `pool`. */
  | {
      readonly kind: 'array';
      readonly lane: Lane;
      readonly data: Operand;
      readonly validity?: Operand;
      readonly pool?: Pool;
    }
  /**
   * At a place it is `low + place / stride % size`: a code into `pool`, a float's digits if there is a `scale`, or else
   * a whole number. It is null where that offset from `low` is `nullAt`.
   */
  | {
      readonly kind: 'domain';
      readonly low: bigint;
      readonly stride: number;
      readonly size: number;
      readonly nullAt?: number;
      readonly scale?: number;
      readonly pool?: Pool;
    };

/** Lets the operator work between two kernels. */
export interface PauseStep {
  readonly kind: 'pause';
}

export type Effect = (Sink & { readonly kind: 'sink'; readonly check?: Check }) | CallStep | PauseStep;
type SinkEffect = Extract<Effect, { kind: 'sink' }>;

/** Past this many vectors a stride, a kernel takes longer to compile than fusion saves. */
const MAX_KERNEL_WEIGHT = 1500;

export interface Assembly {
  readonly library: KernelLibrary;
  readonly fuse: boolean;
  /** The size of a scratch array that holds any lane for the largest block. */
  readonly arrayBytes: number;
  readonly local: boolean;
  readonly tables: readonly Table[];
}

/** The sinks of one kernel, or a step between kernels. */
type Stage = SinkEffect[] | CallStep | PauseStep;

/** Turns effects into steps, in order. It fuses only if the library has every kernel that this takes. */
export function assembleProgram(
  effects: readonly Effect[],
  { library, fuse, arrayBytes, local, tables }: Assembly,
): Program {
  const needed = effects.filter((effect) => !isSkip(effect));
  const sinks = needed.filter((effect) => effect.kind === 'sink');
  const weight = weightOfSinks(sinks);
  const small = weight <= MAX_KERNEL_WEIGHT;
  const fusible = fuse && (small || sinks.every((sink) => weightOfSinks([sink]) <= MAX_KERNEL_WEIGHT));
  const fused = fusible ? stepsOf(fusedStages(effects, small), library) : undefined;
  const steps = fused ?? stepsOf(chainedStages(needed, new Unfuser(sinks, arrayBytes)), library);
  if (!steps) throw new Error('The module of kernels lacks an operation. Build it again.');

  const calls = effects.filter((effect) => effect.kind === 'call');
  const costPerRow = calls.reduce((cost, call) => cost + (call.domain === undefined ? 50 : 5), 0.2 + weight / 100);
  // Only scratch arrays hold a program to one block, and those pass results between steps.
  const maxRows = fused?.length === 1 ? MAX_KERNEL_ROWS : BLOCK_ROWS;
  return { steps, tables, local, costPerRow, maxRows };
}

/** Neighbouring sinks share a kernel, as far as its weight allows. */
function fusedStages(effects: readonly Effect[], small: boolean): Stage[] {
  const stages: Stage[] = [];
  for (const effect of effects) {
    const last = stages.at(-1);
    if (effect.kind !== 'sink') stages.push(effect);
    else if (Array.isArray(last) && (small || weightOfSinks([...last, effect]) <= MAX_KERNEL_WEIGHT)) last.push(effect);
    else stages.push([effect]);
  }
  return stages.flatMap((stage): Stage[] => {
    if (!Array.isArray(stage)) return [stage];
    const kept = stage.filter((sink, index) => !isSkip(sink) || canSkip(stage.slice(index + 1)));
    return kept.length > 0 ? [kept] : [];
  });
}

function isSkip(effect: Effect): boolean {
  return effect.kind === 'sink' && effect.op === 'skipUnless';
}

function canSkip(sinks: readonly Sink[]): boolean {
  return sinks.length > 0 && sinks.every(({ op }) => SINKS[op].skippable);
}

function chainedStages(effects: readonly Effect[], unfuser: Unfuser): Stage[] {
  return effects.flatMap((effect): Stage[] =>
    effect.kind === 'sink' ? unfuser.split(effect).map((part) => [{ kind: 'sink', ...part }]) : [effect],
  );
}

/** Undefined if the library lacks a kernel. */
function stepsOf(stages: readonly Stage[], library: KernelLibrary): Program['steps'] | undefined {
  const steps = stages.map((stage) => (Array.isArray(stage) ? kernelStep(stage, library) : stage));
  return steps.every((step) => step !== undefined) ? steps : undefined;
}

function kernelStep(sinks: readonly SinkEffect[], library: KernelLibrary): KernelStep | undefined {
  const shape = shapeOf(sinks);
  if (!library.has(shape)) return undefined;
  return {
    kind: 'kernel',
    kernel: library.find(shape),
    operands: shape.operands,
    checks: sinks.map(({ check }) => check),
  };
}

function weightOfSinks(sinks: readonly Sink[]): number {
  const roots = sinks.flatMap((sink) => sink.inputs);
  return weightOf(addNodes(roots, new Set<Node>())) + weightOf(roots);
}
