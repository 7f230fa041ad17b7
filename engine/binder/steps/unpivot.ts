import { BodkinError } from '../../errors.ts';
import type { Name, StepOf } from '../../frontends/query.ts';
import { type ColumnRef, literal } from '../../plan/expression.ts';
import { withOutput } from '../../plan/tree.ts';
import { type DataType, NULL, STRING, typeName } from '../../types/data-type.ts';
import type { Binding } from '../binding.ts';
import { bindCast } from '../casts.ts';
import { type Columns, columnNamed, type Relation } from '../relation.ts';
import { stackedType } from './merge.ts';

export function bindUnpivot(input: Relation, step: StepOf<'unpivot'>, binding: Binding): Relation {
  const { place } = step;
  const { kept, stacked } = parted(input.columns, step);
  const name = binding.column(step.name.name, STRING);
  const value = binding.column(step.value.name, typeOfValues(stacked, step));
  const columns = new Map(kept);
  for (const [field, column] of [
    ['name', name],
    ['value', value],
  ] as const) {
    if (columns.has(column.name)) {
      const message = `There is a column "${column.name}" already. Set "${field}" to another name for the new one.`;
      throw new BodkinError('invalid_formula', message, step[field].place);
    }
    columns.set(column.name, column);
  }
  binding.spend('columns', stacked.size * columns.size, place);
  const copies = Array.from(stacked, ([label, column]) => [
    { column: name, formula: literal(STRING, label) },
    { column: value, formula: bindCast(binding, column, value.type, 'exact', place) },
  ]);
  const node = withOutput(input.node, [...new Set([...kept.values(), ...stacked.values()])]);
  return { node: { kind: 'unpivot', input: node, copies, place, output: [...columns.values()] }, columns };
}

/** A list that is left out stands for the columns that the other does not name. */
function parted(all: Columns, { keep, columns, place }: StepOf<'unpivot'>): { kept: Columns; stacked: Columns } {
  const named = new Set<string>();
  const listed = (entry: Name): [string, ColumnRef] => {
    const [name, column] = columnNamed(all, entry);
    if (named.has(name)) {
      throw new BodkinError('invalid_formula', `Name "${name}" only once, across "columns" and "keep".`, entry.place);
    }
    named.add(name);
    return [name, column];
  };
  const lists = [keep, columns].map((list) => list?.map(listed));
  const [kept, stacked] = lists.map((list) => new Map(list ?? [...all].filter(([name]) => !named.has(name))));
  if (stacked.size === 0) throw new BodkinError('invalid_formula', 'There is no column to unpivot.', place);
  return { kept: keep || columns ? kept : new Map(), stacked };
}

function typeOfValues(stacked: Columns, { place }: StepOf<'unpivot'>): DataType {
  let shared = NULL;
  for (const [name, { type }] of stacked) {
    const wider = stackedType(shared, type);
    if (!wider) {
      const fault = `"${name}" is ${typeName(type)}, but the columns before it are ${typeName(shared)}`;
      throw new BodkinError('schema_mismatch', `Cannot unpivot: ${fault}. Cast it, or list it in "keep".`, place);
    }
    shared = wider;
  }
  return shared;
}
