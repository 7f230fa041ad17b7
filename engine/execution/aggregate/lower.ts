import { BLOCK_ROWS } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Node } from '../../kernels/graph.ts';
import type { Operand } from '../../kernels/operand.ts';
import { FOLDS } from '../../kernels/sink.ts';
import { orderedOf } from '../../lowering/key-words.ts';
import type { Bound } from '../../lowering/lowered.ts';
import { PipelineLowering } from '../../lowering/pipeline.ts';
import type { Program } from '../../lowering/program.ts';
import type { ProgramBuilder } from '../../lowering/program-builder.ts';
import type { Runtime } from '../../scheduling/runtime.ts';
import type { Group } from '../scan/layouts.ts';
import { lowerOnce } from '../scan/reuse.ts';
import { copyBytesOf, slotBytes } from './cells.ts';
import { formulasOf, type Grouping, outlineOf } from './grouping.ts';
import { keyOutputs, wordsOfKeys } from './keys.ts';
import { type Folded, Folds, lowerMeasure } from './measures.ts';
import type { Cell, Output, SlotPlan } from './plan.ts';
import { foldDirectly, foldHashed, foldOneGroup } from './sinks.ts';
import { lowerQuantiles, lowerSummary, type OwnCells } from './summaries.ts';

/** Directly indexed slots take at most this share of the arena. */
const STATE_SHARE = 1 / 4;
/** Summaries branch on what they read, so their cache misses do not overlap. Past these bytes, dealing is faster. */
const SUMMARY_BYTES = 16 << 20;
/** So many slots that are bits cost as much as one with cells. */
const BITS_PER_SLOT = 8;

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
 * Ends a program with the sinks that fold its selected rows into slots. Keys index the slots directly if that takes at
 * most `maxSlots`, and are hashed otherwise.
 */
export function lowerGrouping(lowering: PipelineLowering, grouping: Grouping, maxSlots: number): SlotPlan {
  const { builder, formulas } = lowering;
  const words = wordsOfKeys(lowering, grouping.keys);
  const isOneGroup = grouping.keys.length === 0;
  const folds = new Folds(builder.graph, isOneGroup ? formulas.selected : []);
  const folded = [
    ...keyOutputs(lowering, grouping.keys, folds).map((output) => [output]),
    ...grouping.measures.map((measure) => lowerMeasure(lowering, folds, measure)),
  ];
  const summaries = (grouping.summaries ?? []).map((summary) => lowerSummary(lowering, summary, isOneGroup));
  const quantiles = grouping.quantiles ?? [];
  const others = [...summaries, ...quantiles.map((own) => lowerQuantiles(lowering, own))];
  const otherCells = others.flatMap(({ cells }) => cells);

  const size = words.length > 1 ? Infinity : (words[0].size ?? Infinity);
  const hasBits = !isOneGroup && folds.list.length + others.length === 0;
  const mostBytes = Math.min(
    (builder.arena.capacityBytes * STATE_SHARE) / builder.runtime.seats,
    summaries.length > 0 ? SUMMARY_BYTES : Infinity,
  );
  const isDirect =
    size <= maxSlots * (hasBits ? BITS_PER_SLOT : 1) && copyBytesOf([...folds.list, ...otherCells], size) <= mostBytes;
  const witnessing = others.find(({ witness }) => witness !== undefined);
  if (isDirect && !hasBits && folds.witness === undefined && !witnessing) folds.count([]);

  const order = inScatterOrder(folds.list);
  const cells: Cell[] = [...order.map(({ fold, lane }) => ({ fold, lane })), ...otherCells];
  const renumbered = (cell: number): number => order.indexOf(folds.list[cell]);
  const firstCellOf = (own: OwnCells): number =>
    order.length + others.slice(0, others.indexOf(own)).flatMap((earlier) => earlier.cells).length;
  const [addressing, slot] = !isDirect
    ? foldHashed(lowering, order, slotBytes(cells), words)
    : isOneGroup
      ? foldOneGroup(lowering, order, slotBytes(cells))
      : foldDirectly(lowering, order, slotBytes(cells), words[0]);
  const stored = others.map((own) => ({ firstCell: firstCellOf(own), arrays: spill(builder, own, slot) }));
  return {
    cells,
    addressing,
    witness:
      folds.witness === undefined
        ? witnessing && firstCellOf(witnessing) + (witnessing.witness ?? 0)
        : renumbered(folds.witness),
    summaries: summaries.map(({ routine }, n) => ({ routine, ...stored[n] })),
    quantiles: quantiles.map(({ fractions }, n) => ({ fractions, ...stored[summaries.length + n] })),
    outputs: [
      ...folded.map((digits) => digits.map((output) => moved(output, renumbered))),
      ...others.flatMap((own) => own.outputs.map((output) => [moved(output, (cell) => firstCellOf(own) + cell)])),
    ],
  };
}

/**
 * Cells of one kind lie together, and the count of rows last among them, since it is the cheapest to add on its own.
 */
function inScatterOrder(cells: readonly Folded[]): Folded[] {
  const rankOf = ({ fold, lane, countsRows }: Folded): number =>
    4 * FOLDS.indexOf(fold) + 2 * Number(lane === 'f64') + (countsRows ? 1 : 0);
  return cells.toSorted((a, b) => rankOf(a) - rankOf(b));
}

function moved(output: Output, renumbered: (cell: number) => number): Output {
  const { source } = output;
  if (source.kind !== 'cell') return output;
  const present = source.present === undefined ? undefined : renumbered(source.present);
  return { ...output, source: { kind: 'cell', cell: renumbered(source.cell), present } };
}

function spill(builder: ProgramBuilder, { valid, inputs }: OwnCells, slot: Node): Operand[] {
  const { graph } = builder;
  return [graph.keep(valid, graph.resize(slot, 'i32')), ...inputs].map((node) => builder.spill(node));
}
