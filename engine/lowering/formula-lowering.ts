import type { Arena } from '../columns/arena.ts';
import { isWide } from '../columns/codec.ts';
import { BodkinError } from '../errors.ts';
import type { ScalarOverload } from '../functions/definition.ts';
import { both, type Graph, type Masks, type Node } from '../kernels/graph.ts';
import type { Operand } from '../kernels/operand.ts';
import { SPILL_BYTES } from '../kernels/sinks.ts';
import type { ValueRoutine } from '../kernels/value-routine.ts';
import { ExprKeys } from '../plan/expr-keys.ts';
import { type Call, type Cast, type ColumnRef, childrenOf, type Expr } from '../plan/expression.ts';
import { type DataType, INT64, typeName } from '../types/data-type.ts';
import { type CallSite, type FunctionCall, lowerCall } from './calls.ts';
import { emitCast } from './cast.ts';
import { lowerLiteral } from './inputs.ts';
import type { Coded, Emitter, Fault, Lowered, Real, Truth, Whole } from './lowered.ts';
import type { ProgramBuilder } from './program-builder.ts';
import { isSmallRange } from './small-range.ts';
import { wholeConstant } from './whole.ts';

/** Ends an `emit` that met a value past 64 bits. */
const PAST_64_BITS = new Error('The value has no SIMD form.');

/** Rows for which formulas are evaluated, and the results that hold only there. */
interface Region {
  readonly masks: Masks;
  readonly known: Map<number, Lowered>;
  readonly outer?: Region;
}

/**
 * Lowers formulas into a program. Kernels compute every row, so what may fail or call TypeScript is confined by masks
 * to the rows that are really evaluated.
 */
export class FormulaLowering implements Emitter {
  readonly graph: Graph;
  readonly arena: Arena;
  readonly rows: number;
  readonly #builder: ProgramBuilder;
  readonly #columnOf: (column: ColumnRef) => Lowered;
  readonly #keys = new ExprKeys();
  #base: Region;
  #region: Region;
  #current: Call | Cast | undefined;
  /** Counts the uses of a region's masks. A formula that makes none is the same in every region. */
  #confinements = 0;

  constructor(builder: ProgramBuilder, columnOf: (column: ColumnRef) => Lowered) {
    this.graph = builder.graph;
    this.arena = builder.arena;
    this.rows = builder.rows;
    this.#builder = builder;
    this.#columnOf = columnOf;
    this.#base = this.#region = { masks: [builder.live], known: new Map() };
  }

  /** The rows that exist and have passed every `restrict`. */
  get selected(): Masks {
    return this.#base.masks;
  }

  /** Leaves only these rows for all that follows. */
  restrict(masks: Masks): void {
    this.#base = this.#region = { masks: both(this.#base.masks, masks), known: this.#base.known };
  }

  /** Lowers for all the selected rows, even from inside a branch. */
  everywhere(expr: Expr): Lowered {
    return this.#inRegion(this.#base, () => this.lower(expr));
  }

  lower(expr: Expr): Lowered {
    if (expr.kind === 'column') return this.#columnOf(expr);
    const key = this.#keys.of(expr);
    for (let region: Region | undefined = this.#region; region; region = region.outer) {
      const known = region.known.get(key);
      if (known && region.outer) this.#confinements++;
      if (known) return known;
    }
    const confinements = this.#confinements;
    const lowered = expr.kind === 'literal' ? lowerLiteral(this.graph, expr) : this.#lowerApplication(expr);
    (confinements === this.#confinements ? this.#base : this.#region).known.set(key, lowered);
    return lowered;
  }

  whole(expr: Expr): Whole {
    const lowered = this.lower(expr);
    if (lowered.form !== 'whole') throw PAST_64_BITS;
    return lowered;
  }

  real(expr: Expr): Real {
    return this.lower(expr) as Real;
  }

  truth(expr: Expr): Truth {
    return this.lower(expr) as Truth;
  }

  coded(expr: Expr): Coded {
    const lowered = this.lower(expr);
    if (lowered.form === 'coded') return lowered;
    const callee: Cast = { kind: 'cast', type: expr.type, input: expr, mode: 'strict' };
    return this.#callOn(lowered, callee, expr.type) as Coded;
  }

  callRoutine(routine: ValueRoutine, args: readonly (Expr | Lowered)[], type?: DataType): Lowered {
    return this.#call(this.#current as Call | Cast, args, { routine, pure: true }, type);
  }

  callScript(): Lowered {
    const expr = this.#current as Call | Cast;
    const overload = this.#overloadOf(expr);
    if (expr.kind === 'call' && !overload?.prepare) {
      throw new BodkinError('unsupported', `${expr.name} does not take values past 64 bits.`, expr.place);
    }
    if (overload?.registered) this.#builder.stayLocal();
    const passed = childrenOf(expr).slice(
      0,
      overload?.readsConstants && overload.params.findIndex((param) => param.constant),
    );
    return this.#call(expr, passed, { pure: !overload?.registered, takesNulls: overload?.takesNulls });
  }

  within<Result>(masks: Masks, build: () => Result): Result {
    if (masks.length === 0) return build();
    return this.#inRegion({ masks: both(this.#region.masks, masks), known: new Map(), outer: this.#region }, build);
  }

  check(failing: Masks, { code, message, shown }: Fault): void {
    const { graph } = this;
    const mask = graph.all(both(this.#site().active, failing));
    const { form, node } = shown?.value ?? wholeConstant(graph, 0n);
    const spill: Operand = { kind: 'scratch', bytes: SPILL_BYTES };
    this.#builder.add({
      kind: 'sink',
      op: 'check',
      inputs: [mask, form === 'whole' ? graph.resize(node, 'i64') : node],
      operands: [spill],
      check: { code, message, place: this.#current?.place, spill, maskLane: mask.lane, shownType: shown?.type },
    });
  }

  pastInt64(failing: () => Masks): void {
    const current = this.#current as Call | Cast;
    const types = [current, ...childrenOf(current)].map((expr) => expr.type);
    if (types.some((type) => type.kind === 'decimal' || isWide(type))) throw PAST_64_BITS;
    const name = current.kind === 'call' ? current.name : 'cast';
    const message = `Overflow: the result of ${name} is out of range for ${typeName(current.type)}.`;
    this.check(failing(), { code: 'overflow', message });
  }

  tabulate(input: Whole | Coded, compute: (input: bigint) => bigint): Whole {
    if (input.form === 'whole' && isSmallRange(input, this.rows)) return this.#builder.lookUp(input, compute);
    this.#builder.stayLocal();
    return this.#callOn(input, compute, INT64) as Whole;
  }

  isAmong(input: Whole, members: readonly bigint[]): Masks | undefined {
    return this.#builder.isAmong(input, members);
  }

  tabulateFloat(input: Real, compute: (graph: Graph, x: Node) => Node): Node {
    return this.#builder.tabulateFloat(input, compute);
  }

  /** Calls a function that has a result for every value, so that the result is null just where its input is. */
  #callOn(input: Lowered, callee: FunctionCall['callee'], type: DataType): Lowered {
    const call = { callee, args: [input], type, pure: true, neverFails: true };
    return { ...this.within(input.valid, () => lowerCall(this.#site(), call)), valid: input.valid };
  }

  #lowerApplication(expr: Call | Cast): Lowered {
    const overload = this.#overloadOf(expr);
    const args = childrenOf(expr);
    const valid = overload?.takesNulls ? [] : args.map((arg) => this.lower(arg).valid).reduce(both, []);
    const outer = this.#current;
    this.#current = expr;
    try {
      const result = this.within(valid, () => this.#emit(expr, overload) ?? this.callScript());
      return result.valid === valid ? result : { ...result, valid: both(valid, result.valid) };
    } finally {
      this.#current = outer;
    }
  }

  #emit(expr: Call | Cast, overload: ScalarOverload | undefined): Lowered | undefined {
    try {
      return expr.kind === 'cast' ? emitCast(this, expr) : overload?.emit?.(this, expr);
    } catch (error) {
      if (error === PAST_64_BITS) return undefined;
      throw error;
    }
  }

  #call(
    callee: Call | Cast,
    given: readonly (Expr | Lowered)[],
    how: Pick<FunctionCall, 'routine' | 'pure' | 'takesNulls'>,
    type = callee.type,
  ): Lowered {
    const args = given.map((arg) => ('form' in arg || arg.kind === 'literal' ? arg : this.lower(arg)));
    const neverFails = callee.kind === 'cast' ? callee.mode === 'try' : Boolean(this.#overloadOf(callee)?.neverFails);
    return lowerCall(this.#site(), { ...how, callee, args, type, neverFails });
  }

  #overloadOf(expr: Call | Cast): ScalarOverload | undefined {
    return expr.kind === 'call' ? (this.#builder.runtime.registry.overloadOf(expr) as ScalarOverload) : undefined;
  }

  #site(): CallSite {
    this.#confinements++;
    return { builder: this.#builder, active: this.#region.masks };
  }

  #inRegion<Result>(region: Region, build: () => Result): Result {
    const outer = this.#region;
    this.#region = region;
    try {
      return build();
    } finally {
      this.#region = outer;
    }
  }
}
