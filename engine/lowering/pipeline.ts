import { laneFor } from '../columns/lane.ts';
import type { Node } from '../kernels/graph.ts';
import { type ColumnId, type ColumnRef, columnsRead, type Expr } from '../plan/expression.ts';
import type { Definition } from '../plan/node.ts';
import { FormulaLowering } from './formula-lowering.ts';
import { type ColumnLayout, lowerStored, readStored, type Stored } from './inputs.ts';
import type { Bound, Lowered } from './lowered.ts';
import { storedOf } from './outputs.ts';
import type { ProgramBuilder } from './program-builder.ts';
import { wholeOf } from './whole.ts';

/** Row-by-row work over input columns, which runs in one pass and copies nothing. */
export interface Pipeline {
  readonly inputs: readonly ColumnRef[];
  /** Each may read the inputs and those before it. One is computed only if something reads it. */
  readonly definitions: readonly Definition[];
  /** Columns that hold a row's position in the input, plus an offset. */
  readonly positions: readonly { readonly column: ColumnRef; readonly offset: number }[];
  /** Each sees only the rows that passed those before it. */
  readonly filters: readonly Expr[];
}

/** How the inputs of a pipeline lie in some segments. */
export interface Layout {
  readonly columns: readonly ColumnLayout[];
  /** No row's position reaches this. */
  readonly end: number;
}

/** The columns of a pipeline, lowered for one layout. */
export class PipelineLowering {
  readonly builder: ProgramBuilder;
  readonly formulas: FormulaLowering;
  readonly #pipeline: Pipeline;
  readonly #layout: Layout;
  readonly #index: Node | undefined;
  readonly #definitions = new Map<ColumnId, Expr>();
  readonly #lowered = new Map<ColumnId, Lowered>();
  readonly #inputPlaces: ReadonlyMap<ColumnId, number>;
  readonly #results = new Map<Lowered, Lowered>();
  readonly #inputs: Stored[] = [];

  /** With `index`, the program's rows are those of the block that it names. */
  constructor(builder: ProgramBuilder, pipeline: Pipeline, layout: Layout, index?: Node) {
    this.builder = builder;
    this.formulas = new FormulaLowering(builder, (column) => this.#column(column));
    this.#pipeline = pipeline;
    this.#layout = layout;
    this.#index = index;
    this.#inputPlaces = new Map(pipeline.inputs.map(({ id }, input) => [id, input]));
    for (const { column, formula } of pipeline.definitions) this.#definitions.set(column.id, formula);
  }

  /** Narrows `formulas.selected` to the rows that pass the filters, and gives what holds in all of them. */
  applyFilters(): Bound[] {
    const { builder, formulas } = this;
    const allowed = this.#pipeline.filters.flatMap((filter) => {
      const { masks, valid, bounds } = formulas.truth(filter);
      formulas.restrict([...masks, ...valid]);
      return bounds;
    });
    if (this.#pipeline.filters.length > 0)
      builder.sink({ op: 'skipUnless', inputs: [builder.graph.all(formulas.selected)], operands: [] });
    return allowed;
  }

  /** The position among the inputs of the column that a formula merely names, if it does. */
  inputOf(expr: Expr): number | undefined {
    const named = this.#resolved(expr);
    return named.kind === 'column' ? this.#inputPlaces.get(named.id) : undefined;
  }

  storedInput(input: number): Stored {
    const [data, validity] = [{ kind: 'data', input } as const, { kind: 'validity', input } as const];
    this.#inputs[input] ??= readStored(this.builder.graph, this.#layout.columns[input], data, validity, this.#index);
    return this.#inputs[input];
  }

  /** A formula's values for an operator to keep, with a dictionary if that is known before any row is. */
  result(expr: Expr): Lowered {
    const lowered = this.formulas.lower(expr);
    if (!this.#results.has(lowered)) this.#results.set(lowered, this.builder.withDictionary(lowered, expr.type));
    return this.#results.get(lowered) as Lowered;
  }

  /** A formula's values in their narrowest form. NaN becomes null, unless a column is only widened, as a merge does. */
  stored(expr: Expr): Stored {
    const stored = storedOf(this.builder.graph, expr.type, this.result(expr));
    const formula = this.#resolved(expr);
    const input = formula.kind === 'cast' && formula.mode === 'exact' ? this.inputOf(formula.input) : undefined;
    const source = input === undefined ? undefined : this.storedInput(input);
    if (source?.encoding.form !== 'float' || stored.encoding.form !== 'float') return stored;
    return { ...stored, valid: source.valid, encoding: { ...stored.encoding, hasNaN: source.encoding.hasNaN } };
  }

  /** What a formula stands for, past any names for names. */
  #resolved(expr: Expr): Expr {
    let resolved = expr;
    while (resolved.kind === 'column' && this.#definitions.has(resolved.id)) {
      resolved = this.#definitions.get(resolved.id) as Expr;
    }
    return resolved;
  }

  #column(column: ColumnRef): Lowered {
    if (!this.#lowered.has(column.id)) {
      if (this.#definitions.has(column.id)) this.#define(column.id);
      else this.#lowered.set(column.id, this.#source(column));
    }
    return this.#lowered.get(column.id) as Lowered;
  }

  /** Lowers what a definition rests on first and in order, so that a long chain of them needs no deep stack. */
  #define(id: ColumnId): void {
    const needed = new Set([id]);
    for (const next of needed) {
      for (const read of columnsRead([this.#definitions.get(next) as Expr])) {
        if (this.#definitions.has(read) && !this.#lowered.has(read)) needed.add(read);
      }
    }
    for (const next of needed.size === 1 ? needed : this.#definitions.keys()) {
      if (!needed.has(next)) continue;
      const formula = this.#definitions.get(next) as Expr;
      const lowered = this.formulas.everywhere(formula);
      // A formula may hand an input's numbers on unchanged, and yet have nulls that the input's zones do not count.
      this.#lowered.set(next, formula.kind === 'column' ? lowered : { ...lowered, input: undefined });
    }
  }

  #source(column: ColumnRef): Lowered {
    const { graph } = this.builder;
    const input = this.inputOf(column);
    if (input !== undefined) return lowerStored(graph, column.type, this.storedInput(input), input);
    const position = this.#pipeline.positions.find((candidate) => candidate.column.id === column.id);
    if (!position) throw new Error(`The column ${column.name} is not in the pipeline.`);
    const high = BigInt(this.#layout.end + position.offset);
    const lane = laneFor(0n, high) === 'i64' ? 'i64' : 'i32';
    const first = graph.node('constant', lane, [], { kind: 'position', offset: position.offset });
    const inBlock = graph.resize(this.#index ?? graph.node('row', 'i32', []), lane);
    return wholeOf(graph.apply('add', first, inBlock), 0n, high);
  }
}
