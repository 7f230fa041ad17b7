import type { Registry } from '../functions/registry.ts';
import { ExprKeys } from '../plan/expr-keys.ts';
import { type ColumnId, type ColumnRef, type Expr, nodesOf } from '../plan/expression.ts';
import type { AggregateNode, PlanNode } from '../plan/node.ts';
import { inputsOf, mapInputs } from '../plan/tree.ts';
import { isRegistered, substitute } from './formulas.ts';

/**
 * Marks aggregates that group the same rows in the same way, as two mentions of a CTE do, so that one can serve all.
 */
export function shareAggregates(root: PlanNode, registry: Registry): PlanNode {
  if (groupingsIn(root) < 2) return root;
  const numbering = new Numbering(registry);
  numbering.rowsOf(root);
  const counts = new Map<number, number>();
  for (const { groups } of numbering.aggregates.values()) counts.set(groups, (counts.get(groups) ?? 0) + 1);
  const marked = (node: PlanNode): PlanNode => {
    const rebuilt = mapInputs(node, marked);
    const shared = numbering.aggregates.get(node);
    return rebuilt.kind === 'aggregate' && shared && counts.get(shared.groups) !== 1 ? { shared, ...rebuilt } : rebuilt;
  };
  return counts.size < numbering.aggregates.size ? marked(root) : root;
}

function groupingsIn(node: PlanNode): number {
  return inputsOf(node).reduce((count, input) => count + groupingsIn(input), Number(node.kind === 'aggregate'));
}

/** Gives the same number to nodes that have the same rows, and to columns that have the same values in them. */
class Numbering {
  readonly aggregates = new Map<PlanNode, NonNullable<AggregateNode['shared']>>();
  readonly #registry: Registry;
  readonly #numbers = new Map<unknown, number>();
  readonly #shapes = new ExprKeys();
  /** Each column under its number, in place of its id. */
  readonly #columns = new Map<ColumnId, ColumnRef>();

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  rowsOf(node: PlanNode): number {
    const inputs = inputsOf(node).map((input) => this.rowsOf(input));
    switch (node.kind) {
      case 'scan': {
        const rows = this.#number(node.table);
        for (const [n, column] of node.output.entries()) this.#name(column, `${rows} column ${node.indexes[n]}`);
        return rows;
      }
      case 'filter':
        return this.#number(`${inputs} filter ${this.#valuesOf(node.condition)}`);
      case 'compute':
        for (const { column, formula } of node.definitions) {
          const named = formula.kind === 'column' && this.#columns.get(formula.id);
          if (named) this.#columns.set(column.id, named);
          else this.#name(column, `${inputs} formula ${this.#valuesOf(formula)}`);
        }
        return inputs[0];
      case 'join': {
        if (node.nearest) break;
        // A table that is joined to itself has different values on the two sides.
        for (const side of ['left', 'right'] as const) {
          for (const column of node[side].output) this.#name(column, `${side} of ${inputs} ${this.#valuesOf(column)}`);
        }
        const keys = node.keys.map(({ left, right }) => `${this.#valuesOf(left)}=${this.#valuesOf(right)}`);
        return this.#number(`${inputs} ${node.how} ${keys} ${node.condition && this.#valuesOf(node.condition)}`);
      }
      case 'aggregate': {
        const groups = this.#number(`${inputs} by ${node.keys.map(({ formula }) => this.#valuesOf(formula))}`);
        const columns = [...node.keys, ...node.aggregates].map(({ formula }) => this.#valuesOf(formula));
        for (const [n, { column }] of [...node.keys, ...node.aggregates].entries())
          this.#name(column, `${groups} of ${columns[n]}`);
        if (!node.kept) this.aggregates.set(node, { groups, columns });
        return groups;
      }
    }
    const rows = this.#number(node);
    for (const column of node.output) this.#name(column, `${rows} column ${column.id}`);
    return rows;
  }

  #valuesOf(formula: Expr): number {
    if ([...nodesOf([formula])].some((expr) => isRegistered(expr, this.#registry))) return this.#number({});
    return this.#number(`values ${this.#shapes.of(substitute(formula, this.#columns))}`);
  }

  #name({ id, type, name }: ColumnRef, description: string): void {
    this.#columns.set(id, { kind: 'column', type, name, id: -1 - this.#number(description) });
  }

  #number(description: unknown): number {
    const number = this.#numbers.get(description) ?? this.#numbers.size;
    this.#numbers.set(description, number);
    return number;
  }
}
