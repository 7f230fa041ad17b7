import { BodkinError, type Place } from '../errors.ts';
import type { Param } from '../frontends/query.ts';
import { checkLimit, type Limit } from '../limits.ts';
import { type ColumnRef, childrenOf, type Expr } from '../plan/expression.ts';
import type { Definition } from '../plan/node.ts';
import type { Runtime } from '../scheduling/runtime.ts';
import type { DataType } from '../types/data-type.ts';

interface Measure {
  readonly depth: number;
  /** The depth through the definitions of the columns that it reads, too. */
  readonly chain: number;
  /** With shared subtrees written out. */
  readonly terms: number;
}

const LEAF: Measure = { depth: 0, chain: 0, terms: 1 };

/** The state of binding one query: its column ids, its clock, and what it has used of each limit. */
export class Binding {
  readonly runtime: Runtime;
  clockReads = 0;
  /** When what was read of the clock may next give other rows. */
  changesAt = Infinity;
  /** A registered function need not give the same result twice. */
  callsHost = false;
  readonly #now: number;
  #nextId = 0;
  readonly #spent = new Map<Limit, number>();
  readonly #measures = new Map<Expr, Measure>();
  readonly #hiddenParams = new Map<Param, Place>();
  readonly #dollarParams = new Set<Param>();

  constructor(runtime: Runtime, now: number) {
    this.runtime = runtime;
    this.#now = now;
  }

  /** `holdsUntil` gives the time until which a later reading would make no difference. */
  now(holdsUntil = (now: number): number => now + 1000): number {
    this.clockReads++;
    this.changesAt = Math.min(this.changesAt, holdsUntil(this.#now));
    return this.#now;
  }

  column(name: string, type: DataType): ColumnRef {
    return { kind: 'column', type, id: this.#nextId++, name };
  }

  define<Formula extends Expr>(name: string, formula: Formula): Definition<Formula> {
    const column = this.column(name, formula.type);
    this.#measures.set(column, { ...LEAF, chain: this.#measureOf(formula).chain });
    return { column, formula };
  }

  spent(limit: Limit): number {
    return this.#spent.get(limit) ?? 0;
  }

  /** Counts towards a limit on the whole query. */
  spend(limit: Limit, amount: number, place: Place | undefined): void {
    const spent = this.spent(limit) + amount;
    checkLimit(limit, spent, place);
    this.#spent.set(limit, spent);
  }

  /** Counts a new call or cast towards the limits. */
  admit<Operation extends Expr>(operation: Operation, place: Place): Operation {
    let [depth, chain, terms] = [1, 1, 1];
    for (const child of childrenOf(operation)) {
      const measure = this.#measureOf(child);
      depth = Math.max(depth, measure.depth + 1);
      chain = Math.max(chain, measure.chain + 1);
      terms += measure.terms;
    }
    checkLimit('formulaDepth', depth, place);
    checkLimit('chainDepth', chain, place);
    checkLimit('terms', terms, place);
    this.spend('operations', 1, place);
    this.#measures.set(operation, { depth, chain, terms });
    return operation;
  }

  /** Counts a whole formula towards the limits. */
  finish(formula: Expr, place: Place): Expr {
    this.spend('terms', this.#measureOf(formula).terms, place);
    return formula;
  }

  noteHidden(param: Param, place: Place): void {
    if (!this.#hiddenParams.has(param)) this.#hiddenParams.set(param, place);
  }

  noteDollar(param: Param): void {
    this.#dollarParams.add(param);
  }

  /** A param that nothing can read was meant where a column took its place. */
  refuseHiddenParams(): void {
    for (const [param, place] of this.#hiddenParams) {
      if (this.#dollarParams.has(param)) continue;
      const name = param.value.param;
      const message = `The column "${name}" hides the param of that name. Write $${name} for the param, or rename it.`;
      throw new BodkinError('invalid_formula', message, place);
    }
  }

  #measureOf(expr: Expr): Measure {
    return this.#measures.get(expr) ?? LEAF;
  }
}
