import type { Segment } from '../columns/column.ts';
import { residentTable } from '../columns/table-source.ts';
import { BodkinError } from '../errors.ts';
import { streamPlan } from '../execution/execute.ts';
import type { TableReader } from '../formats/read.ts';
import { commonType } from '../functions/coercion.ts';
import type { ColumnRef } from '../plan/expression.ts';
import type { BoundPlan, Definition } from '../plan/node.ts';
import type { Execution } from '../scheduling/execution.ts';
import { converter } from '../types/convert.ts';
import { type DataType, type Field, sameType, typeName } from '../types/data-type.ts';

/** The reader's rows with a table's columns: matched by name, and converted only where no value changes. */
export async function* conform(
  reader: TableReader,
  fields: readonly Field[],
  execution: Execution,
): AsyncGenerator<Segment> {
  const positions = new Map(reader.fields.map(({ name }, position) => [name, position]));
  const indexes = fields.map(({ name }) => positions.get(name) ?? -1);
  checkColumns(reader.fields, fields, indexes);
  const given = indexes.map((index) => reader.fields[index]);
  const needsCasts = fields.some(({ type }, at) => !sameType(type, given[at].type));
  for await (const { rows, columns } of reader.segments) {
    const ordered = { rows, columns: indexes.map((index) => columns[index]) };
    if (!needsCasts) yield ordered;
    else for await (const batch of streamPlan(castPlan(ordered, given, fields), execution)) yield* batch;
  }
}

function checkColumns(given: readonly Field[], fields: readonly Field[], indexes: readonly number[]): void {
  const matched = new Set(indexes);
  const faults = fields.flatMap(({ name, type }, at) => {
    const found = given[indexes[at]]?.type;
    if (!found) return `"${name}" is missing`;
    if (!keepsShape(found, type)) return `"${name}" has a fixed size or is a map in the table, but not so here`;
    return converts(found, type) ? [] : `"${name}" is ${typeName(found)} and not ${typeName(type)}`;
  });
  for (const [index, { name }] of given.entries()) {
    if (!matched.has(index)) faults.push(`"${name}" is not in the table`);
  }
  if (faults.length > 0) {
    throw new BodkinError('schema_mismatch', `The rows do not match the table's columns: ${faults.join('; ')}.`);
  }
}

function converts(from: DataType, to: DataType): boolean {
  if (sameType(from, to) || from.kind === 'null') return true;
  return to.kind !== 'null' && commonType(from, to) !== undefined && converter(from, to, 'exact') !== undefined;
}

/** A type's name leaves out these promises, and the table's Arrow and Parquet results rely on them. */
function keepsShape(from: DataType, to: DataType): boolean {
  if (from.kind === 'binary' && to.kind === 'binary') return (to.width ?? from.width) === from.width;
  if (from.kind === 'list' && to.kind === 'list') {
    return (to.size ?? from.size) === from.size && (to.map ?? from.map) === from.map && keepsShape(from.item, to.item);
  }
  if (from.kind !== 'struct' || to.kind !== 'struct') return true;
  const given = new Map(from.fields.map(({ name, type }) => [name, type]));
  return to.fields.every(({ name, type }) => keepsShape(given.get(name) ?? type, type));
}

function castPlan(segment: Segment, given: readonly Field[], fields: readonly Field[]): BoundPlan {
  const inputs = given.map(({ name, type }, id): ColumnRef => ({ kind: 'column', id, name, type }));
  const definitions: Definition[] = [];
  const output = fields.map(({ name, type }, at): ColumnRef => {
    if (sameType(type, given[at].type)) return inputs[at];
    const column: ColumnRef = { kind: 'column', id: fields.length + at, name, type };
    definitions.push({
      column,
      formula: { kind: 'cast', type, input: inputs[at], mode: 'exact', place: { column: name } },
    });
    return column;
  });
  const table = residentTable(given, [segment]);
  const input = { kind: 'scan', name: 'rows', table, indexes: [...given.keys()], output: inputs } as const;
  return { root: { kind: 'compute', input, definitions, output }, names: fields.map(({ name }) => name) };
}
