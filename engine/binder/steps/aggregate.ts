import { BodkinError, type Place } from '../../errors.ts';
import type { StepOf } from '../../frontends/query.ts';
import { rewriteFormula } from '../../optimizer/formulas.ts';
import { ExprKeys } from '../../plan/expr-keys.ts';
import { type Call, type ColumnId, type ColumnRef, columnsRead, type Expr, nodesOf } from '../../plan/expression.ts';
import type { Definition, PlanNode } from '../../plan/node.ts';
import type { Binding } from '../binding.ts';
import { FormulaBinder, type StepContext } from '../formula-binder.ts';
import { addColumn, columnNamed, type Relation } from '../relation.ts';

/**
 * Inside an aggregate, a name is first a column of the input, so `v = sum(v)` leaves `max(v)` its meaning. Outside, it
 * is first a key or an earlier result.
 */
export function bindAggregate(input: Relation, step: StepOf<'agg'>, context: StepContext): Relation {
  const grouping = new Grouping(context.binding);
  const withinGroup = new Map<string, Expr>(input.columns);
  const outside = new Map<string, Expr>(input.columns);
  const columns = new Map<string, ColumnRef>();
  const add = (entry: StepOf<'agg'>['by'][number], column: ColumnRef, perRow: Expr): void => {
    addColumn(columns, entry, column);
    outside.set(entry.name, column);
    if (!withinGroup.has(entry.name)) withinGroup.set(entry.name, perRow);
  };

  const keyBinder = new FormulaBinder(context, input.node, { columns: withinGroup });
  for (const key of step.by) {
    const formula = keyBinder.bind(key.formula);
    add(key, grouping.addKey(key.name, formula), formula);
  }
  const collect = (call: Call): Expr => grouping.addAggregate(call);
  const binder = new FormulaBinder(context, keyBinder.builder.build(), { columns: outside, withinGroup, collect });
  for (const entry of step.columns) {
    const formula = binder.bind(entry.formula);
    if (formula === columns.get(entry.name)) continue;
    const column = grouping.addResult(entry.name, formula, entry.formula.place);
    add(entry, column, column);
  }
  return { node: grouping.build(binder.builder.build(), [...columns.values()]), columns };
}

export function bindDistinct(input: Relation, step: StepOf<'distinct'>, { binding }: StepContext): Relation {
  const listed = step.columns.map((name) => columnNamed(input.columns, name));
  const chosen = listed.length > 0 ? new Map(listed) : input.columns;
  if (chosen.size === 0) {
    return { ...input, node: { kind: 'limit', input: input.node, offset: 0, count: 1, fromEnd: false, output: [] } };
  }
  const grouping = new Grouping(binding);
  const columns = new Map(Array.from(chosen, ([name, column]) => [name, grouping.addKey(name, column)]));
  return { node: grouping.build(input.node, [...columns.values()]), columns };
}

/** Gathers an aggregate node, and the formulas over its results. */
class Grouping {
  readonly #binding: Binding;
  readonly #shapes = new ExprKeys();
  readonly #keys: Definition[] = [];
  readonly #aggregates: Definition<Call>[] = [];
  readonly #results: Definition[] = [];
  readonly #byShape = new Map<number, ColumnRef>();
  /** The columns that have one value a group. */
  readonly #perGroup = new Set<ColumnId>();

  constructor(binding: Binding) {
    this.#binding = binding;
  }

  addKey(name: string, formula: Expr): ColumnRef {
    const column = this.#add(this.#keys, name, formula);
    this.#byShape.set(this.#shapes.of(formula), column);
    return column;
  }

  addAggregate(call: Call): ColumnRef {
    if (this.#binding.runtime.registry.overloadOf(call).kind === 'window') {
      throw new BodkinError('invalid_formula', `${call.name} gives a value for each row. Use it in a window step.`);
    }
    if ([...columnsRead(call.args)].some((id) => this.#perGroup.has(id))) {
      const message = `${call.name} cannot read another aggregate. Use two agg steps, or a window step before this one.`;
      throw new BodkinError('invalid_formula', message);
    }
    const shape = this.#shapes.of(call);
    const column = this.#byShape.get(shape) ?? this.#add(this.#aggregates, call.name, call);
    this.#byShape.set(shape, column);
    return column;
  }

  addResult(name: string, formula: Expr, place: Place): ColumnRef {
    const keyed = rewriteFormula(formula, {
      replace: (expr) => (expr.kind === 'literal' ? expr : this.#byShape.get(this.#shapes.of(expr))),
    });
    for (const node of nodesOf([keyed])) {
      if (node.kind !== 'column' || this.#perGroup.has(node.id)) continue;
      const message = `"${node.name}" has a value for each row. Put it in an aggregate, such as first or sum, or in "by".`;
      throw new BodkinError('invalid_formula', message, place);
    }
    return this.#add(this.#results, name, keyed);
  }

  build(input: PlanNode, output: readonly ColumnRef[]): PlanNode {
    const [keys, aggregates] = [this.#keys, this.#aggregates];
    const grouped = [...keys, ...aggregates].map(({ column }) => column);
    const node: PlanNode = { kind: 'aggregate', input, keys, aggregates, output: grouped };
    return this.#results.length > 0 ? { kind: 'compute', input: node, definitions: this.#results, output } : node;
  }

  #add<Formula extends Expr>(list: Definition<Formula>[], name: string, formula: Formula): ColumnRef {
    const definition = this.#binding.define(name, formula);
    list.push(definition);
    this.#perGroup.add(definition.column.id);
    return definition.column;
  }
}
