import { type Field, typeName } from '../engine/index.ts';

export function describeColumns(fields: readonly Field[]): { name: string; type: string }[] {
  return fields.map(({ name, type }) => ({ name, type: typeName(type) }));
}
