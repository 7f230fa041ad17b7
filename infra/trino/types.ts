import { type DataType, sqlReading } from '../../engine/index.ts';
import type { TypeSignature } from './protocol.ts';

/** One of Trino's types as Bodkin has it. */
export interface Mapping {
  readonly type: DataType;
  /** Given a value of Trino's type, the SQL for Bodkin's. For a list or struct, that is JSON. */
  read(sql: string): string;
}

const STRING: DataType = { kind: 'string' };
const same = (type: DataType): Mapping => ({ type, read: (sql) => sql });
const integer = (bits: 8 | 16 | 32 | 64): Mapping => same({ kind: 'int', bits, signed: true });
const AS_TEXT: Mapping = { type: STRING, read: (sql) => `CAST(${sql} AS varchar)` };

const PLAIN = new Map<string, Mapping>([
  ['boolean', same({ kind: 'bool' })],
  ['tinyint', integer(8)],
  ['smallint', integer(16)],
  ['integer', integer(32)],
  ['bigint', integer(64)],
  ['real', { type: { kind: 'float', bits: 32 }, read: (sql) => `CAST(${sql} AS double)` }],
  ['double', same({ kind: 'float', bits: 64 })],
  ['varchar', same(STRING)],
  ['varbinary', same({ kind: 'binary' })],
  ['date', same({ kind: 'date' })],
  ['interval day to second', { type: { kind: 'duration', unit: 'ms' }, read: (sql) => `to_milliseconds(${sql})` }],
  ['json', { type: STRING, read: (sql) => `json_format(${sql})` }],
  ...['char', 'uuid', 'ipaddress', 'time with time zone', 'interval year to month'].map(
    (name) => [name, AS_TEXT] as const,
  ),
]);

/** Undefined for a type that has neither a match nor a text, such as a sketch. */
export function mappingOf({ rawType, arguments: given }: TypeSignature, depth = 0): Mapping | undefined {
  const args = given.map(({ value }) => value);
  const inner = (signature: unknown): Mapping | undefined => mappingOf(signature as TypeSignature, depth + 1);
  switch (rawType) {
    case 'decimal':
      return same({ kind: 'decimal', precision: Number(args[0]), scale: Number(args[1]) });
    case 'time':
    case 'timestamp':
    case 'timestamp with time zone': {
      const unit = (['s', 'ms', 'us', 'ns'] as const)[Math.ceil(Number(args[0]) / 3)];
      if (!unit) return AS_TEXT;
      return same(
        rawType === 'timestamp with time zone' ? { kind: 'timestamp', unit, zone: 'UTC' } : { kind: rawType, unit },
      );
    }
    case 'array':
      return listOf(inner(args[0]), depth);
    case 'map': {
      const list = listOf(structOf(['key', 'value'], args.map(inner)), depth);
      return list && { type: list.type, read: (sql) => list.read(`map_entries(${sql})`) };
    }
    case 'row': {
      const fields = args as { fieldName?: { name: string } | null; typeSignature: TypeSignature }[];
      const names = fields.map(({ fieldName }, n) => fieldName?.name ?? `field${n}`);
      return structOf(
        names,
        fields.map((field) => inner(field.typeSignature)),
      );
    }
    default:
      return PLAIN.get(rawType.toLowerCase());
  }
}

function listOf(item: Mapping | undefined, depth: number): Mapping | undefined {
  const each = `item${depth}`;
  return (
    item && {
      type: { kind: 'list', item: item.type },
      read: (sql) => `CAST(transform(${sql}, ${each} -> ${asJson(each, item)}) AS json)`,
    }
  );
}

function structOf(names: readonly string[], mappings: readonly (Mapping | undefined)[]): Mapping | undefined {
  if (!mappings.every((mapping) => mapping !== undefined)) return undefined;
  const items = (sql: string): string => mappings.map((mapping, n) => asJson(`${sql}[${n + 1}]`, mapping)).join(', ');
  return {
    type: { kind: 'struct', fields: mappings.map(({ type }, n) => ({ name: names[n], type })) },
    read: (sql) => `IF(${sql} IS NOT NULL, CAST(ARRAY[${items(sql)}] AS json))`,
  };
}

function asJson(sql: string, { type, read }: Mapping): string {
  return `CAST(${exported(read(sql), type)} AS json)`;
}

/** A whole column. A list or struct passes through a statement as text, which Trino can sort. */
export function columnSql(name: string, { type, read }: Mapping): string {
  return type.kind === 'list' || type.kind === 'struct' ? `json_format(${read(name)})` : read(name);
}

/** What JSON would round, or would show in a zone where it is ambiguous, comes as text. */
export function exported(sql: string, type: DataType): string {
  if (type.kind === 'binary') return `to_base64(${sql})`;
  if (type.kind === 'timestamp') return AS_TEXT.read(sqlReading(sql, { ...type, zone: 'UTC' }));
  return ['int', 'decimal', 'date', 'time', 'duration'].includes(type.kind) ? AS_TEXT.read(sql) : sql;
}
