import { shortDigest } from '../../types/cache-keys.ts';
import { UNIT_DIGITS } from '../../types/clock.ts';
import { type DataType, type Field, INT64, STRING } from '../../types/data-type.ts';

/** Letters beyond the basic plane are left out, since .NET's readers refuse them. */
const NO_PART_OF_A_NAME = /(?:[^\p{L}\p{Nl}\p{Nd}\p{Mn}\p{Mc}\p{Pc}]|[\u{10000}-\u{10ffff}])+/u;
const START_OF_A_NAME = /^[\p{L}\p{Nl}_]/u;
/** An expression would read these as something else. */
const RESERVED = /^(null|true|false|not|inf|nan)$/i;
/** The standard allows 128, and a suffix needs some. */
const MAX_NAME_LENGTH = 120;
const SET_SUFFIX_LENGTH = 6;
const SET_SUFFIX = new RegExp(`_[0-9a-f]{${SET_SUFFIX_LENGTH}}$`);

export interface Property extends Field {
  /** The column that it shows. */
  readonly column: Field;
}

/** A table as OData shows it. */
export interface EntityType {
  readonly properties: readonly Property[];
  /** One more property, which holds the row's position. */
  readonly key: Field;
}

/** A column whose name is an identifier keeps it. The others take the nearest one that is free. */
export function entityTypeOf(fields: readonly Field[]): EntityType {
  const wanted = fields.map(({ name }) => identifierFor(name));
  const taken = new Set(wanted.filter((name, n) => name === fields[n].name).map((name) => name.toLowerCase()));
  const lastSuffix = new Map<string, number>();
  const claim = (base: string): string => {
    let [name, suffix] = [base, lastSuffix.get(base) ?? 1];
    while (taken.has(name.toLowerCase())) name = `${base}_${++suffix}`;
    lastSuffix.set(base, suffix);
    taken.add(name.toLowerCase());
    return name;
  };
  const properties = fields.map((column, n) => ({
    name: wanted[n] === column.name ? column.name : claim(wanted[n]),
    type: ['list', 'struct', 'null'].includes(column.type.kind) ? STRING : column.type,
    column,
  }));
  return { properties, key: { name: claim('RowId'), type: INT64 } };
}

/** It depends on no other table's name, so a new table never takes over the address of an old one. */
export function entitySetName(table: string): string {
  const name = identifierFor(table);
  return name === table ? name : `${name}_${shortDigest(table).slice(0, SET_SUFFIX_LENGTH)}`;
}

/** Whether this may be the entity set of a table that has another name. */
export function mayBeRenamed(entitySet: string): boolean {
  return SET_SUFFIX.test(entitySet);
}

function identifierFor(name: string): string {
  const words = name.split(NO_PART_OF_A_NAME).filter(Boolean).join('_');
  return (START_OF_A_NAME.test(words) && !RESERVED.test(words) ? words : `_${words}`).slice(0, MAX_NAME_LENGTH);
}

export interface EdmType {
  readonly Type: string;
  readonly Precision?: number;
  readonly Scale?: number;
}

const SIGNED = { 8: 'Edm.SByte', 16: 'Edm.Int16', 32: 'Edm.Int32', 64: 'Edm.Int64' };
const UNSIGNED = { 8: 'Edm.Byte', 16: 'Edm.Int32', 32: 'Edm.Int64' };
const TIMES = { time: 'Edm.TimeOfDay', duration: 'Edm.Duration', timestamp: 'Edm.DateTimeOffset' };
const OTHERS: Partial<Record<DataType['kind'], string>> = {
  bool: 'Edm.Boolean',
  binary: 'Edm.Binary',
  date: 'Edm.Date',
};

/** The primitive type that holds every value, with its facets. */
export function edmTypeOf(type: DataType): EdmType {
  if (type.kind === 'int') {
    if (type.signed) return { Type: SIGNED[type.bits] };
    return type.bits === 64 ? { Type: 'Edm.Decimal', Precision: 20, Scale: 0 } : { Type: UNSIGNED[type.bits] };
  }
  if (type.kind === 'decimal') {
    const Scale = Math.max(type.scale, 0);
    return { Type: 'Edm.Decimal', Precision: Math.max(type.precision - type.scale, 0) + Scale, Scale };
  }
  if (type.kind === 'float') return { Type: type.bits === 64 ? 'Edm.Double' : 'Edm.Single' };
  if ('unit' in type) return { Type: TIMES[type.kind], Precision: UNIT_DIGITS[type.unit] };
  return { Type: OTHERS[type.kind] ?? 'Edm.String' };
}
