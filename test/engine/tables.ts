import { columnFromValues } from '../../engine/columns/build.ts';
import { Scope } from '../../engine/columns/scope.ts';
import { residentTable } from '../../engine/columns/table-source.ts';
import type { Runtime } from '../../engine/scheduling/runtime.ts';
import type { Value } from '../../engine/types/data-type.ts';
import { parseType } from '../../engine/types/parse-type.ts';

/** A table with one segment for each object of columns. */
export function tableOf(runtime: Runtime, types: Record<string, string>, ...segments: Record<string, Value[]>[]) {
  const scope = new Scope(runtime.arena);
  const fields = Object.entries(types).map(([name, type]) => ({ name, type: parseType(type) }));
  return residentTable(
    fields,
    segments.map((values) => ({
      rows: values[fields[0].name].length,
      columns: fields.map(({ name, type }) => columnFromValues(scope, type, values[name])),
    })),
  );
}
