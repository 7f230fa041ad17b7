import { codedColumnFromValues, columnFromValues } from '../columns/build.ts';
import { type Column, type Encoding, ownersOf, rowsIn, type Segment } from '../columns/column.ts';
import { withSharedDictionaries } from '../columns/dictionary.ts';
import { laneFor } from '../columns/lane.ts';
import { readValues } from '../columns/read.ts';
import type { Scope } from '../columns/scope.ts';
import { BodkinError } from '../errors.ts';
import type { Node } from '../kernels/graph.ts';
import type { Stored } from '../lowering/inputs.ts';
import type { Real } from '../lowering/lowered.ts';
import type { PipelineLowering } from '../lowering/pipeline.ts';
import type { ColumnRef } from '../plan/expression.ts';
import type { Execution } from '../scheduling/execution.ts';
import { itemTask, performEach, type Work } from '../scheduling/task.ts';
import type { DataType } from '../types/data-type.ts';
import { powerOfTen } from '../types/exact.ts';
import { columnsTyped, groupByLayout, lowerGroup, piecesOf, spanning } from './scan/layouts.ts';
import { type Unified, unifyDictionaries, withUsedEntries } from './unify.ts';
import { allBlocks, allocateColumn, ColumnWriter, writing } from './write.ts';

/** Operators name rows by int32s. */
const MAX_ROWS = 2 ** 31 - 2;
/** Roughly the nanoseconds that one entry takes to hash and sort. */
const ENTRY_COST = 100;

export const CODE_NUMBERS = itemTask<{ type: DataType; column: Column; rows: number }, Column>(
  'codeNumbers',
  ({ type, column, rows }, { arena, scope }) =>
    codedColumnFromValues(scope, type, readValues(arena, type, column, rows)),
);

/** All the rows as one segment, held by `scope`. Each column gets one encoding and one dictionary. */
export function* concatSegments(
  types: readonly DataType[],
  all: readonly Segment[],
  execution: Execution,
  scope: Scope = execution.scope,
): Work<Segment> {
  const rows = rowsIn(all);
  if (rows > MAX_ROWS)
    throw new BodkinError('limit_exceeded', `This step takes at most ${MAX_ROWS} rows. Filter first.`);
  if (rows === 0) return { rows, columns: types.map((type) => columnFromValues(scope, type, [])) };
  const working = scope.child();
  const present = all.filter((segment) => segment.rows > 0);
  const result =
    present.length === 1 || types.length === 0
      ? { ...present[0], rows }
      : yield* copyTogether(types, present, execution, working);
  scope.hold(ownersOf([result]));
  working.release();
  return result;
}

function* copyTogether(
  types: readonly DataType[],
  parts: readonly Segment[],
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const alike = withSharedDictionaries(scope.arena, yield* withOneForm(types, parts, scope));
  const segments = yield* withUsedEntries(alike, scope);
  const byColumn = types.map((_, index) => segments.map((segment) => segment.columns[index]));
  const unified = yield* unifyDictionaries(byColumn, scope);
  const encodings = byColumn.map((columns, index) => sharedEncoding(types[index], columns, unified[index]));

  const inputs = columnsTyped(types);
  const pieces = piecesOf(inputs, segments);
  const firstRows = new Map(pieces.map((piece) => [piece, 0]));
  let rows = 0;
  for (const piece of pieces) {
    firstRows.set(piece, rows);
    rows += piece.segment.rows;
  }

  const writer = new ColumnWriter();
  let columns: Column[] | undefined;
  for (const group of groupByLayout(pieces)) {
    const lowering = lowerGroup(group, execution, scope);
    const outputs = inputs.map((input, index): Stored => {
      const { valid, dictionary } = lowering.storedInput(index);
      const nullable = byColumn[index].some((column) => column.validity !== 0);
      return {
        node: recoded(lowering, input, encodings[index], unified[index]),
        valid: nullable ? [lowering.builder.graph.all(valid)] : [],
        encoding: encodings[index],
        dictionary: unified[index]?.dictionary ?? dictionary,
      };
    });
    columns ??= outputs.map((output) => allocateColumn(output, rows, scope));
    writer.addProgram(writing(lowering.builder, outputs));
    for (const piece of group.pieces)
      writer.addPiece(piece, allBlocks(piece.segment.rows), columns, firstRows.get(piece));
  }
  yield* writer.write(scope);
  return { rows, columns: columns as Column[] };
}

/** Where some segments of a column have numbers past 64 bits, the others' become codes too. */
function* withOneForm(types: readonly DataType[], segments: readonly Segment[], scope: Scope): Work<Segment[]> {
  const copies = segments.map(({ rows, columns }) => ({ rows, columns: [...columns] }));
  const plain = types.flatMap((type, index) => {
    const uncoded = copies.filter((segment) => !segment.columns[index].dictionary);
    return uncoded.length < copies.length ? uncoded.map((segment) => ({ type, segment, index })) : [];
  });
  const items = plain.map(({ type, segment, index }) => ({ type, column: segment.columns[index], rows: segment.rows }));
  const coded = yield* performEach(CODE_NUMBERS, items, { cost: rowsIn(items) * ENTRY_COST, scope });
  for (const [n, { segment, index }] of plain.entries()) segment.columns[index] = coded[n];
  return copies;
}

function sharedEncoding(type: DataType, columns: readonly Column[], unified: Unified | undefined): Encoding {
  const dictionary = unified?.dictionary ?? columns[0].dictionary;
  if (dictionary) return { form: 'coded', lane: laneFor(0n, BigInt(dictionary.size)) };
  const encodings = columns.map((column) => column.encoding);
  if (encodings.every((encoding) => encoding.form === 'whole')) {
    const scale = encodings.reduce((finest, encoding) => Math.max(finest, encoding.scale), 0);
    const span = encodings
      .map((encoding): Encoding => {
        const factor = powerOfTen(scale - encoding.scale);
        return { ...encoding, low: encoding.low * factor, high: encoding.high * factor, scale };
      })
      .reduce(spanning) as (typeof encodings)[number];
    const lane = laneFor(span.low, span.high);
    if (type.kind !== 'float' || lane !== 'i64') return { ...span, lane };
  }
  const lane = type.kind === 'float' && type.bits < 64 ? 'f32' : 'f64';
  return encodings
    .map((encoding): Encoding => {
      if (encoding.form !== 'whole') return { ...encoding, lane } as Encoding;
      const [low, high] = [encoding.low, encoding.high].map((bound) => Number(bound) / 10 ** encoding.scale);
      return { form: 'float', lane, low, high, hasNaN: false };
    })
    .reduce(spanning);
}

/** An input's stored numbers in another encoding. */
function recoded(lowering: PipelineLowering, input: ColumnRef, to: Encoding, unified: Unified | undefined): Node {
  const { graph, live } = lowering.builder;
  const { node, valid, encoding, dictionary } = lowering.storedInput(input.id);
  if (to.form === 'float') {
    if (encoding.lane === to.lane) return node;
    const float = (lowering.formulas.lower(input) as Real).node;
    return to.lane === 'f64' ? float : graph.node('toFloat32', 'f32', [float]);
  }
  const table = dictionary && unified?.tables.get(dictionary.address);
  if (table) {
    const code = graph.lookUp({ kind: 'address', address: table }, 'i32', graph.keep([live, ...valid], node));
    return graph.resize(code, to.lane);
  }
  const digits = to.form === 'whole' && encoding.form === 'whole' ? to.scale - encoding.scale : 0;
  if (digits === 0) return graph.resize(node, to.lane);
  return graph.resize(graph.apply('multiply', graph.resize(node, 'i32'), graph.constant('i32', 10 ** digits)), to.lane);
}
