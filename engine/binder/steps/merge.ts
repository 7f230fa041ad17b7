import { BodkinError, type Place } from '../../errors.ts';
import { commonType } from '../../functions/coercion.ts';
import type { ColumnRef } from '../../plan/expression.ts';
import type { PlanNode } from '../../plan/node.ts';
import { withOutput } from '../../plan/tree.ts';
import { type DataType, isNumeric, sameType, typeName } from '../../types/data-type.ts';
import type { Binding } from '../binding.ts';
import { bindCast } from '../casts.ts';
import { NodeBuilder } from '../node-builder.ts';
import type { Columns, Relation } from '../relation.ts';

export interface MergeInput extends Relation {
  readonly place: Place;
}

/** Stacks tables, matching their columns by name. With none there is no table. */
export function bindMerge(inputs: readonly MergeInput[], binding: Binding): Relation | undefined {
  if (inputs.length <= 1) return inputs[0];
  const types = new Map(Array.from(inputs[0].columns, ([name, { type }]) => [name, type]));
  for (const input of inputs) widenTo(types, input);

  const columns = new Map(Array.from(types, ([name, type]) => [name, binding.column(name, type)]));
  const nodes = inputs.flatMap((input) => {
    const node = aligned(input, columns, binding);
    return node.kind === 'union' ? node.inputs : [node];
  });
  return { node: { kind: 'union', inputs: nodes, output: [...columns.values()] }, columns };
}

function widenTo(types: Map<string, DataType>, { columns, place }: MergeInput): void {
  const mismatch = (fault: string): BodkinError => new BodkinError('schema_mismatch', `Cannot merge: ${fault}.`, place);
  const missing = [...types.keys()].filter((name) => !columns.has(name));
  const extra = [...columns.keys()].filter((name) => !types.has(name));
  const faults = [
    ...(missing.length > 0 ? [`this table lacks ${listed(missing)}`] : []),
    ...(extra.length > 0 ? [`the first table lacks ${listed(extra)}`] : []),
  ];
  if (faults.length > 0) throw mismatch(faults.join(', and '));

  for (const [name, { type }] of columns) {
    const before = types.get(name) ?? type;
    const wider = stackedType(before, type);
    if (!wider) throw mismatch(`"${name}" is ${typeName(type)} here, but ${typeName(before)} before. Cast one of them`);
    types.set(name, wider);
  }
}

function listed(names: readonly string[]): string {
  return `the column${names.length > 1 ? 's' : ''} ${names.map((name) => `"${name}"`).join(', ')}`;
}

/** The type of a column that holds the values of both, if they may be stacked. */
export function stackedType(a: DataType, b: DataType): DataType | undefined {
  return widens(a, b) ? commonType(a, b) : undefined;
}

/** Only numbers widen, wherever they lie. A column of nothing but nulls takes any type. */
function widens(a: DataType, b: DataType): boolean {
  if (a.kind === 'list' && b.kind === 'list') return widens(a.item, b.item);
  if (a.kind === 'struct' && b.kind === 'struct') {
    const others = new Map(b.fields.map(({ name, type }) => [name, type]));
    return a.fields.every(({ name, type }) => widens(type, others.get(name) ?? type));
  }
  return a.kind === 'null' || b.kind === 'null' || (isNumeric(a) && isNumeric(b)) || sameType(a, b);
}

/** The input with the merged columns' order and types. */
function aligned({ node, columns, place }: MergeInput, merged: Columns, binding: Binding): PlanNode {
  const builder = new NodeBuilder(binding, node);
  const output = Array.from(merged, ([name, { type }]) => {
    const column = columns.get(name) as ColumnRef;
    return sameType(column.type, type) ? column : builder.define(name, bindCast(binding, column, type, 'exact', place));
  });
  return withOutput(builder.build(), output);
}
