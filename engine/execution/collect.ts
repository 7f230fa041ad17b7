import { type Column, ownersOf, rowsIn, type Segment } from '../columns/column.ts';
import type { Scope } from '../columns/scope.ts';
import type { Stored } from '../lowering/inputs.ts';
import { PipelineLowering } from '../lowering/pipeline.ts';
import type { ProgramBuilder } from '../lowering/program-builder.ts';
import type { Expr } from '../plan/expression.ts';
import type { Execution } from '../scheduling/execution.ts';
import { performEach, type Work } from '../scheduling/task.ts';
import { concatSegments } from './concat.ts';
import { SETTLE_COLUMN, type Unsettled } from './intern.ts';
import type { Piece, Relation } from './relation.ts';
import { type Group, groupByLayout, loosened } from './scan/layouts.ts';
import { lowerOnce } from './scan/reuse.ts';
import type { Span } from './scan/scan.ts';
import { type RowWindow, selectRows, trimmed } from './select.ts';
import { loadWave, type Wave, wavesOf } from './waves.ts';
import { allocateColumn, ColumnWriter, listedRow, type Writing, writing } from './write.ts';

/** The formulas' values for every row of a relation, held by `scope`. */
export function* collect(
  relation: Relation,
  formulas: readonly Expr[],
  execution: Execution,
  scope: Scope,
): Work<Segment[]> {
  const segments: Segment[][] = [];
  for (const wave of wavesOf(relation, execution)) segments.push(yield* collectWave(wave, formulas, execution, scope));
  return segments.flat();
}

/** The formulas' values as one segment. A formula that is listed twice is copied once. */
export function* collectTogether(
  relation: Relation,
  formulas: readonly Expr[],
  execution: Execution,
  scope: Scope,
): Work<Segment> {
  const { distinct, places } = distinctFormulas(formulas);
  const working = scope.child();
  const segments = yield* collect(relation, distinct, execution, working);
  const types = distinct.map(({ type }) => type);
  const { rows, columns } = yield* concatSegments(types, segments, execution, scope);
  working.release();
  return { rows, columns: places.map((place) => columns[place]) };
}

/** Each formula once, and the place among those of each that was given. */
export function distinctFormulas(formulas: readonly Expr[]): { distinct: Expr[]; places: number[] } {
  const identities = formulas.map((formula) => (formula.kind === 'column' ? formula.id : formula));
  const distinct = new Map(identities.map((identity, n) => [identity, formulas[n]]));
  const places = new Map([...distinct.keys()].map((identity, place) => [identity, place]));
  return { distinct: [...distinct.values()], places: identities.map((identity) => places.get(identity) as number) };
}

export function* collectWave(
  wave: Wave,
  formulas: readonly Expr[],
  execution: Execution,
  scope: Scope,
  window?: RowWindow,
): Work<Segment[]> {
  const pinned = scope.child();
  const segments = yield* collectPieces(yield* loadWave(wave, execution, pinned), formulas, execution, scope, window);
  pinned.release();
  return segments;
}

/** A result's segment while it is being written. */
interface Draft {
  readonly rows: number;
  readonly columns: Column[];
  /** For each output of the program, its place in `columns`. */
  readonly written: readonly number[];
}

/**
 * One segment for each piece with rows left. Rows are counted first and then copied straight to their places, and
 * formulas run only on those. A column that no filter thins is shared with the input.
 */
export function* collectPieces(
  pieces: readonly Piece[],
  formulas: readonly Expr[],
  execution: Execution,
  scope: Scope,
  window?: RowWindow,
): Work<Segment[]> {
  const named = window ? undefined : namedColumns(pieces, formulas);
  if (named) {
    for (const piece of pieces) if (piece.counted) execution.stats.rowsScanned += piece.segment.rows;
    scope.hold(ownersOf(named));
    return named;
  }
  const working = scope.child();
  const groups = groupByLayout(pieces).map(loosened);
  const selected = yield* selectRows(groups, execution, working);
  const spansOf = (piece: Piece): Span[] => selected.get(piece) as Span[];
  if (window) for (const piece of pieces) selected.set(piece, trimmed(spansOf(piece), window));

  const writer = new ColumnWriter();
  const drafts = new Map<Piece, Draft>();
  const numbered: Draft[] = [];
  for (const group of groups) {
    const kept = group.pieces.filter((piece) => spansOf(piece).length > 0);
    if (kept.length === 0) continue;
    const copies = group.pipeline.filters.length > 0 || window !== undefined;
    const purpose = { formulas, details: `collect ${copies}`, ...group, rows: rowsIn(kept.flatMap(spansOf)) };
    const { inputs, written, outputs, program } = lowerOnce(purpose, execution.runtime, working, (builder) =>
      lowerOutputs(builder, group, formulas, copies),
    );
    if (program) writer.addProgram(program);

    for (const piece of kept) {
      const rows = rowsIn(spansOf(piece));
      const columns = inputs.map((input) => piece.segment.columns[input ?? 0]);
      const draft = { rows, columns, written };
      drafts.set(piece, draft);
      if (written.length === 0) continue;
      for (const [n, place] of written.entries()) {
        const { encoding } = inputs[place] === undefined ? outputs[n] : columns[place];
        columns[place] = allocateColumn({ ...outputs[n], encoding }, rows, working);
      }
      const targets = written.map((place) => columns[place]);
      numbered[writer.addPiece(piece, spansOf(piece), targets)] = draft;
    }
  }

  yield* settle(yield* writer.write(working), numbered, formulas, working);
  const segments = pieces.flatMap((piece) => drafts.get(piece) ?? []).map(({ rows, columns }) => ({ rows, columns }));
  scope.hold(ownersOf(segments));
  working.release();
  return segments;
}

/** The result, if it is just some of the pieces' own columns, as that of an aggregate or a sort often is. */
function namedColumns(pieces: readonly Piece[], formulas: readonly Expr[]): Segment[] | undefined {
  const pipeline = pieces[0]?.pipeline;
  if (pipeline?.filters.length !== 0 || pieces.some((piece) => piece.pipeline !== pipeline)) return undefined;
  const places = new Map(pipeline.inputs.map(({ id }, input) => [id, input]));
  const inputs = formulas.map((formula) => (formula.kind === 'column' ? places.get(formula.id) : undefined));
  if (inputs.includes(undefined)) return undefined;
  return pieces
    .filter(({ segment }) => segment.rows > 0)
    .map(({ segment: { rows, columns } }) => ({ rows, columns: inputs.map((input) => columns[input as number]) }));
}

interface Outputs extends Pick<Draft, 'written'> {
  /** For each formula, the input that it merely names, if it does. */
  readonly inputs: readonly (number | undefined)[];
  readonly outputs: readonly Stored[];
  readonly program: Writing | undefined;
}

/** Unless it `copies`, the program leaves out the formulas that are inputs. */
function lowerOutputs(
  builder: ProgramBuilder,
  { pipeline, layout }: Group,
  formulas: readonly Expr[],
  copies: boolean,
): Outputs {
  const lowering = new PipelineLowering(
    builder,
    pipeline,
    layout,
    pipeline.filters.length > 0 ? listedRow(builder) : undefined,
  );
  const inputs = formulas.map((formula) => lowering.inputOf(formula));
  const written = formulas.flatMap((_, n) => (copies || inputs[n] === undefined ? [n] : []));
  const outputs = written.map((n) =>
    inputs[n] === undefined ? lowering.stored(formulas[n]) : lowering.storedInput(inputs[n]),
  );
  const types = written.map((n) => formulas[n].type);
  return { inputs, written, outputs, program: written.length > 0 ? writing(builder, outputs, types) : undefined };
}

/** Roughly the nanoseconds that building a dictionary takes for each row. */
const SETTLING_COST = 20;

/** Gives the columns that point into pools their dictionaries. */
function* settle(
  values: Unsettled['kept'],
  drafts: readonly Draft[],
  formulas: readonly Expr[],
  scope: Scope,
): Work<void> {
  if (values.length === 0) return;
  const items = drafts.flatMap((draft, piece) =>
    draft.written.flatMap((place, output) => {
      const kept = values.filter((part) => part.piece === piece && part.output === output);
      const unsettled = { type: formulas[place].type, column: draft.columns[place], rows: draft.rows, kept };
      return kept.length > 0 ? [{ draft, place, unsettled }] : [];
    }),
  );
  const unsettled = items.map((item) => item.unsettled);
  const columns = yield* performEach(SETTLE_COLUMN, unsettled, { cost: rowsIn(unsettled) * SETTLING_COST, scope });
  for (const [n, { draft, place }] of items.entries()) draft.columns[place] = columns[n];
}
