import { BLOCK_ROWS } from '../../columns/column.ts';
import { type IntLane, laneFor } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Graph, Node } from '../../kernels/graph.ts';
import { port } from '../../kernels/operand.ts';
import { CELL_BYTES, FOLDS, type Fold } from '../../kernels/sink.ts';
import { COPIES } from '../../kernels/summaries.ts';
import { times } from '../../kernels/wat.ts';
import { floorBy } from '../../lowering/division.ts';
import { keyWords, type Ordered, orderedOf, sizeOf, type Word } from '../../lowering/key-words.ts';
import type { Bound, Whole } from '../../lowering/lowered.ts';
import { PipelineLowering } from '../../lowering/pipeline.ts';
import type { Program } from '../../lowering/program.ts';
import type { ProgramBuilder } from '../../lowering/program-builder.ts';
import type { Runtime } from '../../scheduling/runtime.ts';
import type { Group } from '../scan/layouts.ts';
import { lowerOnce } from '../scan/reuse.ts';
import { slotBytes } from './cells.ts';
import { formulasOf, type Grouping, outlineOf } from './grouping.ts';
import { extremeOutput, type Folded, Folds, keptValue, lowerMeasure } from './measures.ts';
import { type Cell, type FromDigit, type Output, SLOTS, type SlotPlan, type SummaryPlan } from './plan.ts';
import { type LoweredSummary, lowerSummary } from './summaries.ts';

/** With no more slots than this, neighbouring rows often meet in one. */
const FEW_SLOTS = 64;
/** Directly indexed slots take at most this share of the arena. */
const STATE_SHARE = 1 / 4;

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
  const purpose = { formulas: formulasOf(grouping), details: `fold ${maxSlots} ${outlineOf(grouping)}`, ...group };
  return lowerOnce(purpose, runtime, scope, (builder) => {
    const lowering = new PipelineLowering(builder, group.pipeline, group.layout);
    const bounds = lowering.applyFilters();
    if (needsDictionaries(lowering, grouping)) return undefined;
    const plan = lowerGrouping(lowering, grouping, maxSlots);
    const program = builder.finish();
    // Summaries are folded from scratch arrays, which hold one block.
    return { plan, program: plan.summaries.length > 0 ? { ...program, maxRows: BLOCK_ROWS } : program, bounds };
  });
}

/** Whether grouping must wait until a value that the result keeps has been computed and given a dictionary. */
function needsDictionaries(lowering: PipelineLowering, grouping: Grouping): boolean {
  const measures = grouping.measures.filter(({ accumulator }) => accumulator === 'min' || accumulator === 'max');
  return formulasOf({ ...grouping, measures }).some(
    (formula) => !orderedOf(lowering.formulas, lowering.result(formula)),
  );
}

/**
 * Ends a program with the sinks that fold its selected rows into slots. Unless the rows come `sorted`, keys index the
 * slots directly if that takes at most `maxSlots`, and are hashed otherwise.
 */
export function lowerGrouping(lowering: PipelineLowering, grouping: Grouping, maxSlots: number | 'sorted'): SlotPlan {
  const { builder, formulas } = lowering;
  const { graph } = builder;
  const keys = grouping.keys.map((key) => keptValue(lowering, key));
  const values = keys.map(([, value]) => value);
  const words = keyWords(
    graph,
    values.map((key) => ({ value: closedUp(graph, key), descending: false, nullsFirst: false })),
  );
  const folds = new Folds(graph, keys.length === 0 ? formulas.selected : []);
  const measures = grouping.measures.map((measure) => lowerMeasure(lowering, folds, measure));
  const summaries = (grouping.summaries ?? []).map((summary) => lowerSummary(lowering, summary));

  const size = words.length > 1 ? Infinity : words.length === 0 ? 1 : (words[0].size ?? Infinity);
  const ownCells = summaries.flatMap(({ cells }) => cells);
  const stateBytes = size * (slotBytes([...folds.list, ...ownCells]) || CELL_BYTES) * builder.runtime.seats;
  const direct = maxSlots !== 'sorted' && size <= maxSlots && stateBytes <= builder.arena.capacityBytes * STATE_SHARE;
  // A key that its slot does not give back is kept as the maximum of its group's equal values.
  const keyOutputs = keys.map(([stored], n): Output[] => [
    direct && !values.some((key) => key.whole?.spacing)
      ? { source: digitOf(values[n], values.slice(n + 1)), ...stored }
      : extremeOutput(lowering, folds, 'max', grouping.keys[n]),
  ]);
  const alwaysFolded = summaries.findIndex(({ valid, routine }) => valid.length === 0 && !routine.merges);
  if (direct && folds.witness === undefined && alwaysFolded < 0) folds.count([]);

  const order = inScatterOrder(folds.list);
  const renumbered = (cell: number): number => order.indexOf(folds.list[cell]);
  const firstCells = summaries.map((_, n) => order.length + summaries.slice(0, n).flatMap(({ cells }) => cells).length);
  const cells: Cell[] = [...order.map(({ fold, lane }) => ({ fold, lane })), ...ownCells];
  const witness =
    folds.witness === undefined
      ? firstCells[alwaysFolded] + summaries[alwaysFolded]?.witness
      : renumbered(folds.witness);

  const copies = size < FEW_SLOTS && (keys.length > 0 || summaries.length > 0) ? COPIES : 1;
  const [addressing, slot] = direct
    ? [{ kind: 'direct', slots: size + 1, copies, witness } as const, directSlot(lowering, words, size)]
    : listedSlot(lowering, maxSlots === 'sorted' ? undefined : words);
  if (keys.length === 0) reduce(builder, order, slotBytes(cells));
  else scatter(builder, order, slot, slotBytes(cells), direct ? times(copies, (copy) => copy * (size + 1)) : [0]);

  const outputs = [...keyOutputs, ...measures].map((digits) => digits.map((output) => moved(output, renumbered)));
  return {
    cells,
    addressing,
    summaries: summaries.map((summary, n) => spill(builder, summary, slot, firstCells[n])),
    outputs: [...outputs, ...summaries.flatMap((summary, n) => outputsOf(summary, firstCells[n]))],
  };
}

/** The key without the gaps between its values, in the same order. */
function closedUp(graph: Graph, key: Ordered): Ordered {
  return key.whole?.spacing ? { whole: floorBy(graph, key.whole, key.whole.spacing), valid: key.valid } : key;
}

function digitOf(key: Ordered, laterKeys: readonly Ordered[]): FromDigit {
  const weight = laterKeys.reduce((product, later) => product * Number(sizeOf(later)), 1);
  const { low } = key.whole as Whole;
  return { kind: 'digit', weight, size: Number(sizeOf(key)), low, nullable: key.valid.length > 0 };
}

/** Cells of one kind lie together, and a constant last among them, since it is the cheapest to add on its own. */
function inScatterOrder(cells: readonly Folded[]): Folded[] {
  const rankOf = ({ fold, lane, node }: Folded): number =>
    4 * FOLDS.indexOf(fold) + 2 * Number(lane === 'f64') + Number(node.op === 'constant');
  return cells.toSorted((a, b) => rankOf(a) - rankOf(b));
}

function moved(output: Output, renumbered: (cell: number) => number): Output {
  const { source } = output;
  if (source.kind === 'digit') return output;
  const present = source.present === undefined ? undefined : renumbered(source.present);
  return { ...output, source: { kind: 'cell', cell: renumbered(source.cell), present } };
}

function directSlot({ builder: { graph }, formulas }: PipelineLowering, words: readonly Word[], size: number): Node {
  const node = words[0]?.node ?? graph.constant('i8', 0);
  const word = node.op === 'widen' ? graph.resize(node, laneFor(0n, BigInt(size))) : node;
  return graph.keep(formulas.selected, graph.apply('add', word, graph.constant(word.lane, 1)));
}

/** Slots that the operator lists: when the program has stored the `words` to hash, or else before it runs. */
function listedSlot(
  { builder, formulas }: PipelineLowering,
  words: readonly Word[] | undefined,
): [SlotPlan['addressing'], Node] {
  const { graph } = builder;
  const slots = builder.newArray();
  const slot = graph.node('load', 'i32', [], slots);
  if (!words) return [{ kind: 'sorted', slots }, graph.keep(formulas.selected, slot)];
  const spilled = words.map(({ node }) => builder.spill(node));
  builder.sink({ op: 'store', inputs: [graph.all(formulas.selected, 'i32')], operands: [slots] });
  builder.add({ kind: 'pause' });
  return [{ kind: 'hashed', words: spilled, slots }, slot];
}

/** Without keys, every row goes to slot 1. */
function reduce(builder: ProgramBuilder, cells: readonly Folded[], bytes: number): void {
  for (const [n, { fold, node, hasHeadroom }] of cells.entries()) {
    const operands = [port(SLOTS, bytes + n * CELL_BYTES)];
    builder.sink({ op: 'reduce', inputs: [node], operands, folds: [fold], hasHeadroom });
  }
}

/** `copies` has the number of each copy's first slot. */
function scatter(builder: ProgramBuilder, cells: readonly Folded[], slot: Node, bytes: number, copies: number[]): void {
  if (cells.length === 0) return;
  // Integers of one fold share a lane, so that neighbouring cells are updated together.
  const laneOf = (fold: Fold): IntLane =>
    cells.some((cell) => cell.fold === fold && cell.node.lane === 'i64') ? 'i64' : 'i32';
  const values = cells.map(({ node, lane, fold }) =>
    lane === 'f64' ? node : builder.graph.resize(node, laneOf(fold)),
  );
  builder.sink({
    op: 'scatter',
    inputs: [slot, ...values],
    operands: [{ kind: 'constant', lane: 'i32', value: bytes }, ...copies.map((first) => port(SLOTS, first * bytes))],
    folds: cells.map(({ fold }) => fold),
  });
}

function spill(builder: ProgramBuilder, summary: LoweredSummary, slot: Node, firstCell: number): SummaryPlan {
  const { graph } = builder;
  const nodes = [graph.keep(summary.valid, graph.resize(slot, 'i32')), ...summary.inputs];
  return { firstCell, routine: summary.routine, arrays: nodes.map((node) => builder.spill(node)) };
}

function outputsOf({ outputs, witness }: LoweredSummary, firstCell: number): Output[][] {
  return outputs.map(({ nullable, ...stored }, n) => [
    { source: { kind: 'cell', cell: firstCell + n, present: nullable ? firstCell + witness : undefined }, ...stored },
  ]);
}
