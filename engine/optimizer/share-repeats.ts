import type { Registry } from '../functions/registry.ts';
import { ExprKeys } from '../plan/expr-keys.ts';
import { type ColumnRef, childrenOf, type Expr, withChildren } from '../plan/expression.ts';
import type { AggregateNode, ComputeNode, Definition, FilterNode, PlanNode } from '../plan/node.ts';
import { formulasOf, mapFormulas, mapInputs } from '../plan/tree.ts';
import type { DataType } from '../types/data-type.ts';
import { isHarmless } from './formulas.ts';

type Stage = FilterNode | ComputeNode | AggregateNode;

export type ColumnMaker = (name: string, type: DataType) => ColumnRef;

/**
 * Names each subexpression that a run of filters and computes, with the aggregate that ends it, repeats. It gets its
 * name at the first place that always evaluates it; or inside a branch, if it is harmless. Leaves outputs too wide.
 */
export function shareRepeats(root: PlanNode, registry: Registry, makeColumn: ColumnMaker): PlanNode {
  let named = 0;
  const commonColumn = (type: DataType): ColumnRef => makeColumn(`common${++named}`, type);
  const visit = (top: PlanNode): PlanNode => {
    const stages: Stage[] = [];
    let below = top;
    while (below.kind === 'filter' || below.kind === 'compute' || (below.kind === 'aggregate' && below === top)) {
      stages.unshift(below);
      below = below.input;
    }
    if (stages.length === 0) return mapInputs(top, visit);

    const source = visit(below);
    const shapes = new ExprKeys();
    const repeated = repeatedShapes(stages.flatMap(formulasOf), shapes);
    if (repeated.size === 0) {
      return source === below ? top : stages.reduce<PlanNode>((input, stage) => ({ ...stage, input }), source);
    }
    const sharing = new Sharing(repeated, shapes, registry, commonColumn);
    return { ...stages.reduce((input, stage) => sharing.stack(stage, input), source), output: top.output };
  };
  return visit(root);
}

/** An occurrence inside a repeated formula counts once. */
function repeatedShapes(formulas: readonly Expr[], shapes: ExprKeys): Set<number> {
  const [seen, repeated] = [new Set<number>(), new Set<number>()];
  const count = (expr: Expr): void => {
    if (expr.kind === 'column' || expr.kind === 'literal') return;
    const shape = shapes.of(expr);
    if (seen.has(shape)) return void repeated.add(shape);
    seen.add(shape);
    for (const child of childrenOf(expr)) count(child);
  };
  for (const formula of formulas) count(formula);
  return repeated;
}

/** Rebuilds one run of stages from the bottom up. */
class Sharing {
  readonly #repeated: ReadonlySet<number>;
  readonly #shapes: ExprKeys;
  readonly #registry: Registry;
  readonly #makeColumn: (type: DataType) => ColumnRef;
  readonly #named = new Map<number, ColumnRef>();
  /** What was rewritten inside branches, so that shared subtrees are entered once. */
  readonly #inBranches = new Map<number, Expr>();
  #definitions: Definition[] = [];

  constructor(
    repeated: ReadonlySet<number>,
    shapes: ExprKeys,
    registry: Registry,
    makeColumn: (type: DataType) => ColumnRef,
  ) {
    this.#repeated = repeated;
    this.#shapes = shapes;
    this.#registry = registry;
    this.#makeColumn = makeColumn;
  }

  /** The stage over `input`. It passes every column on, since a later stage may read a name that was given here. */
  stack(stage: Stage, input: PlanNode): PlanNode {
    if (stage.kind === 'compute') {
      for (const { column, formula } of stage.definitions) this.#define(column, formula);
      return this.#computed(input);
    }
    const rewritten = mapFormulas(stage, (formula) => this.#rewrite(formula, false)) as Stage;
    const computed = this.#computed(input);
    return { ...rewritten, input: computed, output: stage.kind === 'filter' ? computed.output : stage.output };
  }

  #computed(input: PlanNode): PlanNode {
    const definitions = this.#definitions;
    this.#definitions = [];
    if (definitions.length === 0) return input;
    return {
      kind: 'compute',
      input,
      definitions,
      output: [...input.output, ...definitions.map(({ column }) => column)],
    };
  }

  #define(column: ColumnRef, formula: Expr): void {
    const shape = this.#shapes.of(formula);
    const rewritten = this.#named.get(shape) ?? this.#rewriteChildren(formula, false);
    this.#definitions.push({ column, formula: rewritten });
    if (this.#repeated.has(shape) && !this.#named.has(shape)) this.#named.set(shape, column);
  }

  #rewrite(expr: Expr, inBranch: boolean): Expr {
    if (expr.kind === 'column' || expr.kind === 'literal') return expr;
    const shape = this.#shapes.of(expr);
    const known = this.#named.get(shape) ?? (inBranch ? this.#inBranches.get(shape) : undefined);
    if (known) return known;
    const rewritten = this.#rewriteChildren(expr, inBranch);
    if (!this.#repeated.has(shape)) return rewritten;
    if (inBranch && !isHarmless(rewritten, this.#registry)) {
      this.#inBranches.set(shape, rewritten);
      return rewritten;
    }
    const column = this.#makeColumn(expr.type);
    this.#definitions.push({ column, formula: rewritten });
    this.#named.set(shape, column);
    return column;
  }

  /** A function that takes nulls may settle its result by its first argument, so the others are branches. */
  #rewriteChildren(expr: Expr, inBranch: boolean): Expr {
    const branches = expr.kind === 'call' && 'takesNulls' in this.#registry.overloadOf(expr);
    return withChildren(
      expr,
      childrenOf(expr).map((child, n) => this.#rewrite(child, inBranch || (branches && n > 0))),
    );
  }
}
