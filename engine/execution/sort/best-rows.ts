import type { Arena } from '../../columns/arena.ts';
import { BLOCK_ROWS, dataOf, validityOf, ZONE_LENGTH } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import type { Operand } from '../../kernels/operand.ts';
import { type Key, keyWords, orderedOf } from '../../lowering/key-words.ts';
import type { Bound } from '../../lowering/lowered.ts';
import { PipelineLowering } from '../../lowering/pipeline.ts';
import type { Program } from '../../lowering/program.ts';
import type { ProgramBuilder } from '../../lowering/program-builder.ts';
import type { SortKey } from '../../plan/node.ts';
import type { Execution } from '../../scheduling/execution.ts';
import { perform, type Task, type Work } from '../../scheduling/task.ts';
import type { Piece } from '../relation.ts';
import type { Group } from '../scan/layouts.ts';
import type { ProgramRunner } from '../scan/program-runner.ts';
import { lowerOnce } from '../scan/reuse.ts';
import { blocksOf, type Scan, ScanBuilder, type Span } from '../scan/scan.ts';
import { blocksToScan } from '../scan/skipping.ts';
import { createHeap, type Heap, namesIn, offerRows, sortHeap, VACANT } from './heap.ts';
import { tableOf } from './words.ts';

/** A program that leaves a block's key words and positions in scratch arrays, and its filters' mask if it has any. */
export interface Ranking {
  readonly program: Program;
  readonly words: readonly Operand[];
  readonly mask: Operand | undefined;
  readonly bounds: readonly Bound[];
  /** The input that the first key merely names, if it does. */
  readonly input: number | undefined;
}

/** Undefined if a key has no dictionary yet. */
export function rankingOf(
  group: Group,
  keys: readonly SortKey[],
  execution: Execution,
  scope: Scope,
): Ranking | undefined {
  const formulas = keys.map(({ formula }) => formula);
  const details = `rank ${keys.map(({ descending, nullsFirst }) => `${descending} ${nullsFirst}`)}`;
  return lowerOnce({ formulas, details, ...group }, execution.runtime, scope, (builder) =>
    lowerRanking(builder, group, keys),
  );
}

function lowerRanking(
  builder: ProgramBuilder,
  { pipeline, layout }: Group,
  keys: readonly SortKey[],
): Ranking | undefined {
  const { graph } = builder;
  const lowering = new PipelineLowering(builder, pipeline, layout);
  const bounds = lowering.applyFilters();
  const { selected } = lowering.formulas;
  const lowered = keys.map((key) => ({ value: orderedOf(lowering.formulas, lowering.result(key.formula)), ...key }));
  if (lowered.some(({ value }) => !value)) return undefined;
  const [first, ...later] = keyWords(graph, lowered as Key[]).map(({ node }) => node);
  const start = graph.node('constant', 'i32', [], { kind: 'position', offset: 0 });
  const position = graph.apply('add', start, graph.node('row', 'i32', []));
  const isFiltered = pipeline.filters.length > 0;
  const leading = isFiltered ? graph.select(selected, first, graph.constant('i32', -1)) : first;
  const words = [leading, ...later, position].map((node) => builder.spill(node));
  const mask = isFiltered ? builder.spill(graph.all(selected, 'i8')) : undefined;
  const program = { ...builder.finish(), maxRows: BLOCK_ROWS };
  return { program, words, mask, bounds, input: lowering.inputOf(keys[0].formula) };
}

export const FIND_BEST: Task<Pick<Ranking, 'words' | 'mask'> & { scan: Scan; heaps: readonly Heap[] }, void> = {
  name: 'findBest',
  run({ scan, words, mask, heaps }, context) {
    const addressIn = (runner: ProgramRunner, array: Operand): number => runner.array(Uint8Array, array).byteOffset;
    const { table, depth, size } = heaps[context.seat];
    let source = 0;
    for (const block of blocksOf(scan, context)) {
      const { runner, rows } = block;
      source ||= tableOf(
        words.map((word) => addressIn(runner, word)),
        context.scratch,
      );
      runner.run(block);
      offerRows(context.arena)({ table, depth, size, source, mask: mask ? addressIn(runner, mask) : 0, rows });
    }
  },
};

/** Blocks are scanned in rounds, the most promising first, so that the rows found so far rule out others. */
const FIRST_ROUND_BLOCKS = 2;
const ROUND_GROWTH = 4;

/** A block, with the best that its first key can be. Less is better. */
interface Prospect {
  readonly piece: Piece;
  readonly span: Span;
  readonly best: number;
}

/** The positions of a group's first `limit` rows by the keys, in order. Its pieces' positions must not overlap. */
export function* bestRows(
  group: Group,
  ranking: Ranking,
  key: SortKey,
  limit: number,
  execution: Execution,
  scope: Scope,
): Work<Uint32Array> {
  const { arena } = scope;
  const { program, words, mask, input } = ranking;
  let waiting = prospectsOf(group, ranking, key, execution);
  const seats = Math.max(1, Math.min(execution.runtime.seats, waiting.length));
  const heaps = Array.from({ length: seats }, () => createHeap(words.length, Math.min(limit, group.rows), scope));
  for (let blocks = FIRST_ROUND_BLOCKS; waiting.length > 0; blocks *= ROUND_GROWTH) {
    const scan = new ScanBuilder();
    scan.addProgram(program);
    for (const [piece, spans] of byPiece(waiting.splice(0, blocks))) scan.addPiece(piece, spans);
    yield* perform(scan.job(FIND_BEST, { words, mask, heaps }, scope));
    if (input === undefined || waiting.length === 0) continue;

    const thresholds = heaps.map((heap) => keyAt(namesIn(arena, heap)[0], group, input, key, arena));
    const threshold = Math.min(...thresholds);
    for (const { piece, span, best } of waiting) {
      if (best <= threshold || !piece.counted) continue;
      execution.stats.rowsScanned -= span.rows;
      execution.stats.blocksSkipped++;
    }
    waiting = waiting.filter(({ best }) => best <= threshold);
  }

  const [{ table, depth, size }, ...others] = heaps;
  for (const other of others) offerRows(arena)({ table, depth, size, source: other.table, mask: 0, rows: size });
  sortHeap(arena)(heaps[0]);
  const positions = namesIn(arena, heaps[0]);
  const vacant = positions.indexOf(VACANT);
  return vacant < 0 ? positions : positions.subarray(0, vacant);
}

/** Where zones tell nothing, both ends come first, since rows often come in the key's order. */
function prospectsOf({ pieces }: Group, { bounds, input }: Ranking, key: SortKey, execution: Execution): Prospect[] {
  const prospects = pieces.flatMap((piece) => {
    const address = input === undefined ? 0 : piece.segment.columns[input].zones;
    const length = Math.ceil(piece.segment.rows / BLOCK_ROWS) * ZONE_LENGTH;
    const zones = address ? execution.runtime.arena.view(Float64Array, address, length) : undefined;
    return blocksToScan(piece, bounds, execution).map((span): Prospect => {
      const zone = (span.start / BLOCK_ROWS) * ZONE_LENGTH;
      if (!zones || (key.nullsFirst && zones[zone + 2] > 0)) return { piece, span, best: -Infinity };
      return { piece, span, best: key.descending ? -zones[zone + 1] : zones[zone] };
    });
  });
  prospects.splice(1, 0, ...prospects.splice(-1));
  return prospects.sort((a, b) => (a.best === b.best ? 0 : a.best - b.best));
}

function byPiece(prospects: Prospect[]): Map<Piece, Span[]> {
  const spans = new Map(prospects.map(({ piece }): [Piece, Span[]] => [piece, []]));
  for (const { piece, span } of prospects) spans.get(piece)?.push(span);
  return spans;
}

/** A row's first key, on the scale of `Prospect.best`. A null or a vacant place rules nothing out. */
function keyAt(position: number, { pieces }: Group, input: number, { descending }: SortKey, arena: Arena): number {
  if (position === VACANT) return Infinity;
  const piece = pieces.findLast((candidate) => candidate.position <= position) as Piece;
  const [column, row] = [piece.segment.columns[input], position - piece.position];
  const stored = Number(dataOf(arena, column, row + 1)[row]);
  if (validityOf(arena, column, row + 1)?.[row] === 0 || Number.isNaN(stored)) return Infinity;
  return descending ? -stored : stored;
}
