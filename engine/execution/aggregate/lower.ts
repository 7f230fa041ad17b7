import { INT64_MAX, type IntLane, laneFor } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import { identityOf } from '../../kernels/folds.ts';
import { both, type Graph, type Masks, type Node } from '../../kernels/graph.ts';
import { port } from '../../kernels/operand.ts';
import { CELL_BYTES, FOLDS, type Fold } from '../../kernels/sink.ts';
import { vectorsPerStride } from '../../kernels/wat.ts';
import { bitOf } from '../../lowering/choice.ts';
import { floorBy } from '../../lowering/division.ts';
import type { FormulaLowering } from '../../lowering/formula-lowering.ts';
import { keyWords, type Ordered, orderedOf, sizeOf, type Word } from '../../lowering/key-words.ts';
import type { Bound, Coded, Real, Whole } from '../../lowering/lowered.ts';
import { PipelineLowering } from '../../lowering/pipeline.ts';
import type { Program } from '../../lowering/program.ts';
import type { ProgramBuilder } from '../../lowering/program-builder.ts';
import { magnitudeOf } from '../../lowering/whole.ts';
import type { Expr } from '../../plan/expression.ts';
import type { Runtime } from '../../scheduling/runtime.ts';
import { type DataType, limitsOf } from '../../types/data-type.ts';
import type { Group } from '../scan/layouts.ts';
import { lowerOnce } from '../scan/reuse.ts';
import { type Cell, slotBytes } from './cells.ts';
import { DIGIT_BITS, type Grouping, type Measure, type Output, SLOTS, type SlotPlan, typeOfMeasure } from './plan.ts';

/** With no more slots than this, neighbouring rows often meet in one. */
const FEW_SLOTS = 64;
const COPIES = 4;
/** Directly indexed slots take at most this share of the arena. */
const STATE_SHARE = 1 / 4;

/** The values that are folded into cells, each once. */
class Folds {
  readonly list: (Cell & { readonly node: Node; readonly hasHeadroom: boolean })[] = [];
  readonly #graph: Graph;
  /** The rows to leave out by masks. Rows of a grouped scan are left out by their slot. */
  readonly #selected: Masks;

  constructor(graph: Graph, selected: Masks) {
    this.#graph = graph;
    this.#selected = selected;
  }

  /** Gives the number of the cell. */
  add(fold: Fold, value: Node, valid: Masks, hasHeadroom = false): number {
    const graph = this.#graph;
    const masks = both(this.#selected, valid);
    const identity = graph.constant(value.lane, identityOf(fold, value.lane));
    const node = fold === 'sum' ? graph.keep(masks, value) : graph.select(masks, value, identity);
    const known = this.list.findIndex((cell) => cell.fold === fold && cell.node === node);
    return known >= 0
      ? known
      : this.list.push({ fold, node, hasHeadroom, lane: node.lane === 'f64' ? 'f64' : 'i64' }) - 1;
  }

  count(masks: Masks): number {
    return this.add('sum', bitOf(this.#graph, []).node, masks);
  }
}

export interface Folding {
  readonly plan: SlotPlan;
  readonly program: Program;
  readonly bounds: readonly Bound[];
}

/** How a group's rows are filtered and folded; or undefined if that needs dictionaries that do not exist yet. */
export function foldingOf(
  group: Group,
  grouping: Grouping,
  maxSlots: number,
  runtime: Runtime,
  scope: Scope,
): Folding | undefined {
  const { keys, measures } = grouping;
  const formulas = [...keys, ...measures.flatMap(({ argument }) => argument ?? [])];
  const details = `fold ${maxSlots} ${measures.map(({ accumulator, argument }) => `${accumulator} ${!argument}`)}`;
  return lowerOnce({ ...group, formulas, details }, runtime, scope, (builder) => {
    const lowering = new PipelineLowering(builder, group.pipeline, group.layout);
    const bounds = lowering.applyFilters();
    if (needsDictionaries(lowering, grouping)) return undefined;
    return { plan: lowerGrouping(lowering, grouping, maxSlots), program: builder.finish(), bounds };
  });
}

/**
 * Whether grouping must wait until a key, or the argument of `min` or `max`, has been computed and given a dictionary.
 */
function needsDictionaries(lowering: PipelineLowering, { keys, measures }: Grouping): boolean {
  const extremes = measures.flatMap(({ accumulator, argument }) =>
    argument && /min|max/.test(accumulator) ? [argument] : [],
  );
  return [...keys, ...extremes].some((formula) => !orderedOf(lowering.formulas, lowering.result(formula)));
}

/**
 * Ends a program with the sinks that fold its selected rows into slots. Keys index the slots directly if that takes at
 * most `maxSlots`, and are hashed otherwise.
 */
export function lowerGrouping(lowering: PipelineLowering, grouping: Grouping, maxSlots: number): SlotPlan {
  const { builder, formulas } = lowering;
  const { graph } = builder;
  const orderedValue = (formula: Expr): Ordered => orderedOf(formulas, lowering.result(formula)) as Ordered;
  const keys = grouping.keys.map(orderedValue);
  const words = keyWords(
    graph,
    keys.map((key) => ({ value: closedUp(graph, key), descending: false, nullsFirst: false })),
  );
  const folds = new Folds(graph, keys.length === 0 ? formulas.selected : []);
  const counter = folds.count([]);
  const measures = grouping.measures.map((measure) => lowerMeasure(lowering, folds, measure));

  const size = words.length > 1 ? Infinity : words.length === 0 ? 1 : (words[0].size ?? Infinity);
  const stateBytes = size * slotBytes(folds.list) * builder.runtime.seats;
  const direct = size <= maxSlots && (maxSlots === Infinity || stateBytes <= builder.arena.capacityBytes * STATE_SHARE);
  const isDigits = direct && !keys.some((key) => key.whole?.spacing);
  // A key that its slot does not give back is kept as the maximum of its group's equal values, which needs no code of
  // its own.
  const keyOutputs = keys.map((key, n) => {
    const { type } = grouping.keys[n];
    return (isDigits && digitOutput(type, key, keys.slice(n + 1))) || extremeOutput(folds, 'max', type, key);
  });

  // The count of rows comes last among its kind, since a constant is the cheapest to add on its own.
  const order = folds.list
    .toReversed()
    .sort(
      (a, b) => FOLDS.indexOf(a.fold) - FOLDS.indexOf(b.fold) || Number(a.lane === 'f64') - Number(b.lane === 'f64'),
    );
  const renumbered = (cell: number): number => order.indexOf(folds.list[cell]);
  const outputs = [...keyOutputs, ...measures].map((output): Output => {
    if (output.kind === 'digit') return output;
    const present = output.present === undefined ? undefined : renumbered(output.present);
    return { ...output, cells: output.cells.map(renumbered), present };
  });
  const addressing = addSinks(builder, order, words, formulas.selected, direct ? size : undefined);
  return { cells: order.map(({ fold, lane }) => ({ fold, lane })), counter: renumbered(counter), addressing, outputs };
}

/** The key without the gaps between its values, in the same order. */
function closedUp(graph: Graph, key: Ordered): Ordered {
  return key.whole?.spacing ? { whole: floorBy(graph, key.whole, key.whole.spacing), valid: key.valid } : key;
}

function addSinks(
  builder: ProgramBuilder,
  cells: Folds['list'],
  words: readonly Word[],
  selected: Masks,
  directSize: number | undefined,
): SlotPlan['addressing'] {
  const { graph } = builder;
  const bytes = slotBytes(cells);
  if (words.length === 0) {
    for (const [n, { fold, node, hasHeadroom }] of cells.entries()) {
      builder.sink({
        op: 'reduce',
        inputs: [node],
        operands: [port(SLOTS, bytes + n * CELL_BYTES)],
        folds: [fold],
        hasHeadroom,
      });
    }
    return { kind: 'direct', slots: 2, copies: 1 };
  }

  const scatter = (slot: Node, copies: readonly number[]): void => {
    // Integers of one fold share a lane, so that neighbouring cells are updated together.
    const laneOf = (fold: Fold): IntLane =>
      cells.some((cell) => cell.fold === fold && cell.node.lane === 'i64') ? 'i64' : 'i32';
    builder.sink({
      op: 'scatter',
      inputs: [
        slot,
        ...cells.map(({ node, lane, fold }) => (lane === 'f64' ? node : graph.resize(node, laneOf(fold)))),
      ],
      operands: [{ kind: 'constant', lane: 'i32', value: bytes }, ...copies.map((offset) => port(SLOTS, offset))],
      folds: cells.map(({ fold }) => fold),
    });
  };
  if (directSize === undefined) {
    const spilled = words.map(({ node }) => builder.spill(node));
    const slots = builder.newArray();
    builder.sink({ op: 'store', inputs: [graph.all(selected, 'i32')], operands: [slots] });
    builder.add({ kind: 'pause' });
    scatter(graph.node('load', 'i32', [], slots), [0]);
    return { kind: 'hashed', words: spilled, slots };
  }

  const slots = directSize + 1;
  const copies = slots <= FEW_SLOTS ? COPIES : 1;
  const [{ node }] = words;
  const word = node.op === 'widen' ? graph.resize(node, laneFor(0n, BigInt(directSize))) : node;
  const slot = graph.keep(selected, graph.apply('add', word, graph.constant(word.lane, 1)));
  scatter(
    slot,
    Array.from({ length: copies }, (_, copy) => copy * slots * bytes),
  );
  return { kind: 'direct', slots, copies };
}

function digitOutput(type: DataType, key: Ordered, laterKeys: readonly Ordered[]): Output | undefined {
  if (!key.whole || magnitudeOf(key.whole) >= Number.MAX_SAFE_INTEGER) return undefined;
  const weight = laterKeys.reduce((product, later) => product * Number(sizeOf(later)), 1);
  const { whole, scale, dictionary, valid } = key;
  const digit = { weight, size: Number(sizeOf(key)), low: Number(whole.low), nullable: valid.length > 0 };
  return { kind: 'digit', type, scale, dictionary, ...digit };
}

function extremeOutput(folds: Folds, fold: Fold, type: DataType, value: Ordered): Output {
  const cell = folds.add(fold, value.whole ? value.whole.node : value.float, value.valid);
  const meaning = value.whole && { scale: value.scale, dictionary: value.dictionary };
  return { kind: 'cells', type, ...meaning, cells: [cell], present: presentCell(folds, value.valid) };
}

function presentCell(folds: Folds, valid: Masks): number | undefined {
  return valid.length > 0 ? folds.count(valid) : undefined;
}

function lowerMeasure(lowering: PipelineLowering, folds: Folds, measure: Measure): Output {
  const { formulas } = lowering;
  const { accumulator, argument } = measure;
  const type = typeOfMeasure(measure);
  const value = argument && lowering.result(argument);
  if (accumulator === 'count' || !argument || !value) {
    const counted = value?.form === 'truth' ? both(value.valid, value.masks) : (value?.valid ?? []);
    return { kind: 'cells', type, cells: [folds.count(counted)] };
  }
  if (accumulator !== 'sum') return extremeOutput(folds, accumulator, type, orderedOf(formulas, value) as Ordered);
  const { terms, scale, hasHeadroom } = termsOfSum(formulas, value as Real | Whole | Coded, argument.type);
  const cells = terms.map((term) => folds.add('sum', term, value.valid, hasHeadroom));
  return { kind: 'cells', type, scale, cells, present: presentCell(folds, value.valid) };
}

function alone(whole: Whole): { terms: Node[]; hasHeadroom: boolean } {
  const { node } = whole;
  return {
    terms: [node],
    hasHeadroom: node.lane === 'i32' && magnitudeOf(whole) * BigInt(vectorsPerStride('i32')) < 2n ** 31n,
  };
}

/** What to add up: the value itself where no cell can overflow, and else its 32-bit digits. */
function termsOfSum(
  formulas: FormulaLowering,
  value: Real | Whole | Coded,
  type: DataType,
): { terms: Node[]; scale?: number; hasHeadroom?: boolean } {
  const { graph } = formulas;
  const cannotOverflow = (whole: Whole): boolean => magnitudeOf(whole) * BigInt(formulas.rows) <= INT64_MAX;
  if (value.form === 'real') {
    const { scaled } = value;
    return scaled && cannotOverflow(scaled.whole)
      ? { ...alone(scaled.whole), scale: scaled.scale }
      : { terms: [value.node] };
  }
  if (value.form === 'whole') {
    if (cannotOverflow(value)) return alone(value);
    const node = graph.resize(value.node, 'i64');
    return {
      terms: [
        graph.apply('and', node, graph.constant('i64', 2 ** DIGIT_BITS - 1)),
        graph.shift('shiftRight', node, DIGIT_BITS),
      ],
    };
  }
  const digits = Math.ceil(limitsOf(type)[1].toString(2).length / DIGIT_BITS);
  const digitOf =
    (digit: number) =>
    (wide: bigint): bigint => {
      const shifted = wide >> BigInt(digit * DIGIT_BITS);
      return digit === digits - 1 ? shifted : BigInt.asUintN(DIGIT_BITS, shifted);
    };
  return { terms: Array.from({ length: digits }, (_, digit) => formulas.tabulate(value, digitOf(digit)).node) };
}
