import { type IntLane, laneFor } from '../../columns/lane.ts';
import type { Node } from '../../kernels/graph.ts';
import { type Operand, port } from '../../kernels/operand.ts';
import { PAIRED_SLOTS } from '../../kernels/scatter.ts';
import { CELL_BYTES, type Fold, type Sink } from '../../kernels/sink.ts';
import { COPIES } from '../../kernels/summaries.ts';
import { times, VECTOR_BYTES } from '../../kernels/wat.ts';
import type { Word } from '../../lowering/key-words.ts';
import type { PipelineLowering } from '../../lowering/pipeline.ts';
import type { ProgramBuilder } from '../../lowering/program-builder.ts';
import type { Folded } from './measures.ts';
import { type Direct, type Hashed, SLOTS, SPARE_SLOTS } from './plan.ts';

// The sinks that fold rows into slots of `bytes` each. They give each row's slot, which is 0 unless it is selected.

/** With no more slots than this, neighbouring rows often meet in one. */
const FEW_SLOTS = 64;
/** Clearing and emptying a front pays with so many rows for each of its slots. */
const ROWS_PER_FRONT_SLOT = 16;
/** The pairs of slots fit the nearest cache with this many cells. */
const PAIRED_CELLS = 12;

const constant = (value: number): Operand => ({ kind: 'constant', lane: 'i32', value });

export function foldOneGroup(
  { builder, formulas }: PipelineLowering,
  cells: readonly Folded[],
  bytes: number,
): [Direct, Node] {
  for (const [n, { fold, node, hasHeadroom }] of cells.entries()) {
    const operands = [port(SLOTS, bytes + n * CELL_BYTES)];
    builder.sink({ op: 'reduce', inputs: [node], operands, folds: [fold], hasHeadroom });
  }
  return [
    { kind: 'direct', slots: 2, copies: 1 },
    builder.graph.keep(formulas.selected, builder.graph.constant('i8', 1)),
  ];
}

export function foldDirectly(
  { builder, formulas }: PipelineLowering,
  cells: readonly Folded[],
  bytes: number,
  { node, size = 0 }: Word,
): [Direct, Node] {
  const { graph } = builder;
  const slots = size + 1;
  const word = node.op === 'widen' || slots <= PAIRED_SLOTS ? graph.resize(node, laneFor(0n, BigInt(size))) : node;
  const number = graph.apply('add', word, graph.constant(word.lane, 1));
  const slot = graph.keep(formulas.selected, number);
  if (bytes === 0) {
    builder.sink({ op: 'mark', inputs: [slot], operands: [port(SLOTS)] });
    return [{ kind: 'direct', slots, copies: 1 }, slot];
  }

  const copies = slots <= FEW_SLOTS ? COPIES : 1;
  const repays = (frontSlots: number): boolean => builder.rows >= frontSlots * ROWS_PER_FRONT_SLOT;
  if (slots <= PAIRED_SLOTS && cells.length <= PAIRED_CELLS && repays(PAIRED_SLOTS ** 2 * cells.length)) {
    const front: Operand = { kind: 'scratch', bytes: PAIRED_SLOTS ** 2 * cells.length * VECTOR_BYTES };
    scatter(builder, cells, bytes, slot, [port(SLOTS), front, constant(slots)], 'pairs');
    return [{ kind: 'direct', slots, copies: bytes > cells.length * CELL_BYTES ? copies : 1 }, slot];
  }
  if (copies > 1) {
    scatter(
      builder,
      cells,
      bytes,
      slot,
      times(copies, (copy) => port(SLOTS, copy * slots * bytes)),
    );
    return [{ kind: 'direct', slots, copies }, slot];
  }

  // If the rows that a filter removes all met in slot 0, each would wait for the one before it.
  const inStride = graph.apply('and', graph.node('row', 'i32', []), graph.constant('i32', SPARE_SLOTS - 1));
  const spare = graph.apply('add', inStride, graph.argument('i32', slots));
  const isFiltered = formulas.selected.some((mask) => mask !== builder.live);
  const target = isFiltered ? graph.select(formulas.selected, graph.resize(number, 'i32'), spare) : slot;
  const isPacked = bytes === 2 * CELL_BYTES && isSumAndCount(cells) && repays(slots);
  if (isPacked)
    scatter(builder, cells, bytes, target, [port(SLOTS), port(SLOTS, (slots + SPARE_SLOTS) * bytes)], 'packed');
  else scatter(builder, cells, bytes, target, [port(SLOTS)]);
  return [{ kind: 'direct', slots, copies, isPacked }, slot];
}

function isSumAndCount([sum, count]: readonly Folded[]): boolean {
  return count?.countsRows === true && sum.fold === 'sum' && sum.lane === 'i64' && sum.node.lane !== 'i64';
}

export function foldHashed(
  { builder, formulas }: PipelineLowering,
  cells: readonly Folded[],
  bytes: number,
  words: readonly Word[],
): [Hashed, Node] {
  const { graph } = builder;
  const slots = builder.newArray();
  const spilled = words.map(({ node }) => builder.spill(node));
  builder.sink({ op: 'store', inputs: [graph.all(formulas.selected, 'i32')], operands: [slots] });
  builder.add({ kind: 'pause' });
  const slot = graph.node('load', 'i32', [], slots);
  scatter(builder, cells, bytes, slot, [port(SLOTS)]);
  return [{ kind: 'hashed', words: spilled, slots }, slot];
}

function scatter(
  builder: ProgramBuilder,
  cells: readonly Folded[],
  bytes: number,
  slot: Node,
  operands: readonly Operand[],
  front?: Sink['front'],
): void {
  if (cells.length === 0) return;
  // Integers of one fold share a lane, so that neighbouring cells are updated together.
  const isWide = (cell: Folded, fold: Fold): boolean => cell.fold === fold && cell.node.lane === 'i64';
  const laneOf = (fold: Fold): IntLane => (cells.some((cell) => isWide(cell, fold)) ? 'i64' : 'i32');
  const values = cells.map(({ node, lane, fold }) =>
    lane === 'f64' ? node : builder.graph.resize(node, laneOf(fold)),
  );
  const folds = cells.map(({ fold }) => fold);
  builder.sink({ op: 'scatter', inputs: [slot, ...values], operands: [constant(bytes), ...operands], folds, front });
}
