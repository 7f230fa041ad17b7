import type { DataType, Value } from '../types/data-type.ts';
import { columnFromValues } from './build.ts';
import type { Scope } from './scope.ts';
import { residentTable, type TableSource } from './table-source.ts';

/** A small table from its rows, held by `scope`. */
export function tableOfValues(
  scope: Scope,
  types: Readonly<Record<string, DataType>>,
  rows: readonly (readonly Value[])[],
): TableSource {
  const fields = Object.entries(types).map(([name, type]) => ({ name, type }));
  const columns = fields.map(({ type }, n) =>
    columnFromValues(
      scope,
      type,
      rows.map((row) => row[n]),
    ),
  );
  return residentTable(fields, rows.length > 0 ? [{ rows: rows.length, columns }] : []);
}
