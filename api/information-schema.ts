import {
  BodkinError,
  type DataType,
  type Field,
  type Session,
  type TableSource,
  tableOfValues,
  typeName,
  type Value,
} from '../engine/index.ts';
import type { Asker } from './visible-rows.ts';

type Listed = { readonly name: string; readonly isView: boolean; readonly fields: () => Promise<readonly Field[]> };

const PREFIX = 'information_schema.';
const [CATALOG, SCHEMA] = ['bodkin', 'public'];
const TEXT: DataType = { kind: 'string' };
const COUNT: DataType = { kind: 'int', bits: 32, signed: true };
const NAMING = { table_catalog: TEXT, table_schema: TEXT, table_name: TEXT };

export function isInformationSchema(name: string): boolean {
  return name.startsWith(PREFIX);
}

/** SQL's `tables` or `columns`, for the tables and views that the caller may read. */
export async function informationSchema(name: string, asker: Asker, session: Session): Promise<TableSource> {
  const { scope } = session.execution;
  if (name === `${PREFIX}tables`) {
    const rows = (await readable(asker, session)).map((table) => [
      CATALOG,
      SCHEMA,
      table.name,
      table.isView ? 'VIEW' : 'BASE TABLE',
    ]);
    return tableOfValues(scope, { ...NAMING, table_type: TEXT }, rows);
  }
  if (name !== `${PREFIX}columns`) {
    throw new BodkinError('not_found', `There is no table "${name}". information_schema has "tables" and "columns".`);
  }
  const rows: Value[][] = [];
  for (const table of await readable(asker, session)) {
    for (const [n, { name: column, type }] of (await table.fields()).entries()) {
      const digits = type.kind === 'decimal' ? [BigInt(type.precision), BigInt(type.scale)] : [null, null];
      rows.push([
        CATALOG,
        SCHEMA,
        table.name,
        column,
        BigInt(n + 1),
        null,
        'YES',
        sqlNameOf(type),
        ...digits,
        typeName(type),
      ]);
    }
  }
  const types = {
    ...NAMING,
    column_name: TEXT,
    ordinal_position: COUNT,
    column_default: TEXT,
    is_nullable: TEXT,
    data_type: TEXT,
    numeric_precision: COUNT,
    numeric_scale: COUNT,
    bodkin_type: TEXT,
  };
  return tableOfValues(scope, types, rows);
}

async function readable({ catalog, caller }: Asker, session: Session): Promise<Listed[]> {
  const listed = [...(await catalog.list())].filter(([name]) => caller.may('read', name));
  return listed.map(([name, manifest]) => ({
    name,
    isView: manifest?.view !== undefined,
    fields: async () =>
      manifest?.fields ?? catalog.open(name, undefined, session).then(({ table }) => table.fields, noFields),
  }));
}

/** A file that cannot be read does not hide the other tables. */
function noFields(error: unknown): Field[] {
  if (error instanceof BodkinError) return [];
  throw error;
}

/** The PostgreSQL type that holds every value of a type. */
function sqlNameOf(type: DataType): string {
  switch (type.kind) {
    case 'int': {
      const bits = type.bits + (type.signed ? 0 : 1);
      return bits <= 16 ? 'smallint' : bits <= 32 ? 'integer' : bits <= 64 ? 'bigint' : 'numeric';
    }
    case 'float':
      return type.bits === 64 ? 'double precision' : 'real';
    case 'timestamp':
      return `timestamp ${type.zone ? 'with' : 'without'} time zone`;
    default:
      return SQL_NAMES[type.kind];
  }
}

const SQL_NAMES = {
  null: 'text',
  string: 'text',
  bool: 'boolean',
  decimal: 'numeric',
  binary: 'bytea',
  date: 'date',
  time: 'time without time zone',
  duration: 'interval',
  list: 'ARRAY',
  struct: 'USER-DEFINED',
} as const;
