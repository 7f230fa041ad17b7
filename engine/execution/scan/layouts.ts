import type { Column, Encoding, Segment } from '../../columns/column.ts';
import { laneFor } from '../../columns/lane.ts';
import type { Scope } from '../../columns/scope.ts';
import type { ColumnLayout } from '../../lowering/inputs.ts';
import { type Layout, type Pipeline, PipelineLowering } from '../../lowering/pipeline.ts';
import { ProgramBuilder } from '../../lowering/program-builder.ts';
import { greater, lesser } from '../../lowering/whole.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import type { Execution } from '../../scheduling/execution.ts';
import type { DataType } from '../../types/data-type.ts';
import { type Piece, pipelineOver } from '../relation.ts';

const FEW_ROWS = 4096;

/** Pieces that one program serves. */
export interface Group {
  readonly pipeline: Pipeline;
  readonly layout: Layout;
  readonly pieces: readonly Piece[];
  readonly rows: number;
}

function layoutOf({ encoding, validity, dictionary }: Column): ColumnLayout {
  return { encoding, nullable: validity !== 0, dictionary };
}

/** Names for the columns of an operator's own segments. */
export function columnsTyped(types: readonly DataType[]): ColumnRef[] {
  return types.map((type, id) => ({ kind: 'column', type, id, name: `#${id}` }));
}

/** An operator's own segments, to be read under these names. */
export function piecesOf(columns: readonly ColumnRef[], segments: readonly Segment[]): Piece[] {
  const pipeline = pipelineOver(columns);
  return segments.filter(({ rows }) => rows > 0).map((segment) => ({ pipeline, segment, position: 0, counted: false }));
}

export function groupByLayout(pieces: readonly Piece[]): Group[] {
  if (pieces.length === 1) return [groupOf(pieces)];
  const byPipeline = new Map<Pipeline, Map<string, Piece[]>>();
  for (const piece of pieces) {
    const byLayout = byPipeline.get(piece.pipeline) ?? new Map<string, Piece[]>();
    const signature = piece.segment.columns.map(signatureOf).join();
    const alike = byLayout.get(signature) ?? [];
    alike.push(piece);
    byPipeline.set(piece.pipeline, byLayout.set(signature, alike));
  }
  return [...byPipeline.values()].flatMap((byLayout) => [...byLayout.values()].map(groupOf));
}

export function lowerGroup(group: Group, execution: Execution, scope: Scope): PipelineLowering {
  return new PipelineLowering(new ProgramBuilder(execution.runtime, scope, group.rows), group.pipeline, group.layout);
}

/**
 * The bounds of a few rows that were just computed or appended differ from run to run, and tell too little to be worth
 * a program each. Moved out to round numbers, they seldom do.
 */
export function loosened(group: Group): Group {
  const [{ counted, position }] = group.pieces;
  if (group.rows > FEW_ROWS || (counted && position === 0)) return group;
  const columns = group.layout.columns.map((column) => ({ ...column, encoding: rounded(column.encoding) }));
  return { ...group, layout: { columns, end: group.layout.end } };
}

/** To multiples of a power of two: for integers, which may index slots, one that is about their span. */
export function rounded(encoding: Encoding): Encoding {
  if (encoding.form === 'coded') return encoding;
  const [least, greatest] = [Number(encoding.low), Number(encoding.high)];
  const span = greatest - least;
  if (!(span >= 0 && Math.max(-least, greatest) < 2 ** 50)) return encoding;
  const step =
    2 ** Math.floor(Math.log2(encoding.form === 'float' ? Math.max(1, -least, greatest) : Math.max(1, span)));
  const [low, high] = [Math.min(least, Math.floor(least / step) * step), Math.ceil(greatest / step) * step];
  if (encoding.form === 'float') return { ...encoding, low, high: Math.max(greatest, high) };
  const wider = { ...encoding, low: BigInt(low), high: BigInt(high) };
  return laneFor(wider.low, wider.high) === laneFor(encoding.low, encoding.high) ? wider : encoding;
}

export function haveOneLayout(a: Segment, b: Segment): boolean {
  return a.columns.every((column, n) => signatureOf(column) === signatureOf(b.columns[n]));
}

function signatureOf({ encoding, validity, dictionary }: Column): string {
  const detail = encoding.form === 'whole' ? encoding.scale : (dictionary?.address ?? '');
  return `${encoding.form} ${encoding.lane} ${detail} ${validity !== 0}`;
}

function groupOf(pieces: readonly Piece[]): Group {
  const [{ pipeline, segment }] = pieces;
  const columns = segment.columns.map((column, index) => ({
    ...layoutOf(column),
    encoding: pieces.map((piece) => piece.segment.columns[index].encoding).reduce(spanning),
  }));
  const end = pieces.reduce((last, piece) => Math.max(last, piece.position + piece.segment.rows), 0);
  return {
    pipeline,
    layout: { columns, end },
    pieces,
    rows: pieces.reduce((sum, piece) => sum + piece.segment.rows, 0),
  };
}

/** Two encodings that differ only in their bounds, with bounds that hold for both. */
export function spanning(a: Encoding, b: Encoding): Encoding {
  if (a.form === 'whole' && b.form === 'whole') {
    return a.low <= b.low && a.high >= b.high ? a : { ...a, low: lesser(a.low, b.low), high: greater(a.high, b.high) };
  }
  if (a.form !== 'float' || b.form !== 'float') return a;
  return { ...a, low: Math.min(a.low, b.low), high: Math.max(a.high, b.high), hasNaN: a.hasNaN || b.hasNaN };
}
