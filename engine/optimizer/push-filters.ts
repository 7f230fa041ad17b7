import type { Registry } from '../functions/registry.ts';
import {
  type ColumnId,
  type ColumnRef,
  childrenOf,
  columnsRead,
  type Expr,
  nodesOf,
  withChildren,
} from '../plan/expression.ts';
import type { Definition, JoinKind, JoinNode, PlanNode } from '../plan/node.ts';
import { mapInputs, withOutput } from '../plan/tree.ts';
import { isHarmless, isRegistered, substitute } from './formulas.ts';

/** A definition is copied into a condition only up to this many terms, since it may then be computed twice. */
const LARGEST_COPY = 32;

/** Copies may make a condition grow to this many terms. */
const LARGEST_CONDITION = 256;

/** The most conditions that are copied in one plan, so that it cannot grow without bound. */
const MOST_COPIES = 4096;

/** For each side of a join that may be filtered first, whether all its rows reach the join's output. */
const FILTERABLE_SIDES: Readonly<
  Record<JoinKind, { readonly left?: 'all' | 'some'; readonly right?: 'all' | 'some' }>
> = {
  inner: { left: 'some', right: 'some' },
  cross: { left: 'some', right: 'some' },
  semi: { left: 'some' },
  anti: { left: 'some' },
  left: { left: 'all' },
  asof: { left: 'all' },
  right: { right: 'all' },
  full: {},
};

/** Gives a condition as the input sees it; or undefined if it has to stay above. */
type Mover = (condition: Expr) => Expr | undefined;

interface Parted {
  readonly moved: Expr[];
  readonly kept: Expr[];
}

/**
 * Moves filters towards the sources. A condition that can fail never comes to see a row that it would not have seen:
 * it passes neither an earlier condition, nor a join that drops rows.
 */
export function pushFilters(root: PlanNode, registry: Registry): PlanNode {
  return new FilterPusher(registry).push(root, []);
}

class FilterPusher {
  readonly #registry: Registry;
  #copies = 0;

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  /** The node's rows that pass `conditions`, which apply in order. The output stays as it is. */
  push(node: PlanNode, conditions: readonly Expr[]): PlanNode {
    if (node.kind === 'filter') return withOutput(this.push(node.input, [node.condition, ...conditions]), node.output);
    if (conditions.length === 0) return mapInputs(node, (input) => this.push(input, []));
    if (node.kind === 'join') return this.#pushIntoJoin(node, conditions);
    if (node.kind === 'union' && this.#mayCopy(conditions.length * node.inputs.length)) {
      return mapInputs(node, (input) => {
        const columns = new Map(node.output.map(({ id }, position) => [id, input.output[position]]));
        return this.push(
          input,
          conditions.map((condition) => substitute(condition, columns)),
        );
      });
    }
    const { moved, kept } = this.#part(conditions, this.#moverThrough(node));
    return filtered(
      mapInputs(node, (input) => this.push(input, moved)),
      kept,
    );
  }

  #mayCopy(count: number): boolean {
    this.#copies += count;
    return this.#copies <= MOST_COPIES;
  }

  #moverThrough(node: PlanNode): Mover {
    if (node.kind === 'compute') return this.#inliner(node.definitions, node.input.output);
    if (node.kind === 'unpivot') return this.#inliner([], node.input.output);
    if (node.kind === 'sort' && node.limit === undefined) return (condition) => condition;
    if (node.kind !== 'aggregate' || node.keys.length === 0) return () => undefined;
    // Floats that are equal as keys, such as the two zeros, may differ in a formula.
    const inline = this.#inliner(
      node.keys.filter(({ column }) => column.type.kind !== 'float'),
      node.input.output,
    );
    return (condition) => (this.#callsHost(condition) ? undefined : inline(condition));
  }

  /** Writes a condition in terms of the input, by copying in the definitions that it reads. */
  #inliner(definitions: readonly Definition[], input: readonly ColumnRef[]): Mover {
    const copies = new Map<ColumnId, Expr>();
    for (const { column, formula } of definitions) {
      const copy = substitute(formula, copies);
      if (hasAtMost(LARGEST_COPY, copy) && !this.#callsHost(copy)) copies.set(column.id, copy);
    }
    const readsInput = readsOnly(input);
    return (condition) => {
      const inlined = substitute(condition, copies);
      return readsInput(inlined) &&
        (inlined === condition || (hasAtMost(LARGEST_CONDITION, inlined) && this.#mayCopy(1)))
        ? inlined
        : undefined;
    };
  }

  #pushIntoJoin(node: JoinNode, conditions: readonly Expr[]): PlanNode {
    const sides = { left: node.left, right: node.right };
    let remaining = conditions;
    for (const side of ['left', 'right'] as const) {
      const reach = FILTERABLE_SIDES[node.how][side];
      const readsSide = readsOnly(node[side].output);
      const { moved, kept } = this.#part(remaining, (condition) => {
        if (!reach || !readsSide(condition)) return undefined;
        return reach === 'all' || isHarmless(condition, this.#registry) ? condition : undefined;
      });
      sides[side] = this.push(node[side], moved);
      remaining = kept;
    }
    return filtered({ ...node, ...sides }, remaining);
  }

  /** Splits conditions, and the terms of each `&&`, into those that move and those that stay. */
  #part(conditions: readonly Expr[], move: Mover): Parted {
    let someStay = false;
    const split = (condition: Expr): [Expr | undefined, Expr | undefined] => {
      if (condition.kind === 'call' && condition.name === 'and') {
        const parts = condition.args.map(split);
        return [
          rejoined(
            condition,
            parts.map(([moved]) => moved),
          ),
          rejoined(
            condition,
            parts.map(([, kept]) => kept),
          ),
        ];
      }
      const moved = move(condition);
      if (moved && (!someStay || isHarmless(moved, this.#registry))) return [moved, undefined];
      someStay = true;
      return [undefined, condition];
    };
    const parts = conditions.map(split);
    return { moved: parts.flatMap(([moved]) => moved ?? []), kept: parts.flatMap(([, kept]) => kept ?? []) };
  }

  #callsHost(formula: Expr): boolean {
    return [...nodesOf([formula])].some((expr) => isRegistered(expr, this.#registry));
  }
}

function rejoined(and: Expr, terms: readonly (Expr | undefined)[]): Expr | undefined {
  const present = terms.filter((term) => term !== undefined);
  return present.length > 1 ? withChildren(and, present) : present[0];
}

/** Counts terms as they would be written out, other than literals. */
function hasAtMost(most: number, formula: Expr): boolean {
  const terms = [formula];
  for (const term of terms) {
    if (terms.length > most) return false;
    for (const child of childrenOf(term)) if (child.kind !== 'literal') terms.push(child);
  }
  return true;
}

function readsOnly(columns: readonly ColumnRef[]): (formula: Expr) => boolean {
  const ids = new Set(columns.map(({ id }) => id));
  return (formula) => [...columnsRead([formula])].every((id) => ids.has(id));
}

/** Filters stay apart, since `a && b` evaluates `b` where `a` is null. */
function filtered(node: PlanNode, conditions: readonly Expr[]): PlanNode {
  return conditions.reduce<PlanNode>(
    (input, condition) => ({ kind: 'filter', input, condition, output: node.output }),
    node,
  );
}
