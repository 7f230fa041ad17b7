import type { ConvertedType } from 'hyparquet';
import type { SchemaElement } from 'hyparquet-writer';
import { BodkinError } from '../../errors.ts';
import { type DataType, type Field, MAX_PRECISION, type TimeUnit, typeName } from '../../types/data-type.ts';

type Traits = Omit<SchemaElement, 'name'>;

/** Parquet has no seconds, so those are written as milliseconds. */
const UNITS = { s: 'MILLIS', ms: 'MILLIS', us: 'MICROS', ns: 'NANOS' } as const satisfies Record<TimeUnit, string>;

/** A schema as Parquet lists it: depth first. */
export function schemaElements(fields: readonly Field[]): SchemaElement[] {
  const columns = fields.flatMap((field) => elementsOf(field, field.name, 'OPTIONAL'));
  return [{ name: 'schema', num_children: fields.length }, ...columns];
}

function elementsOf({ name, type }: Field, column: string, repetition: 'OPTIONAL' | 'REQUIRED'): SchemaElement[] {
  const own = { name, repetition_type: repetition };
  const isEmpty = type.kind === 'struct' && type.fields.length === 0;
  if (isEmpty || (type.kind === 'decimal' && (type.scale < 0 || type.scale > type.precision))) {
    const message = `Parquet cannot hold the ${typeName(type)} in the column "${column}". Cast it, or ask for Arrow.`;
    throw new BodkinError('unsupported', message, { column });
  }
  if (type.kind === 'struct') {
    return [
      { ...own, num_children: type.fields.length },
      ...type.fields.flatMap((field) => elementsOf(field, column, 'OPTIONAL')),
    ];
  }
  if (type.kind !== 'list') return [{ ...own, ...leafTraits(type) }];
  if (type.map && type.item.kind === 'struct') {
    return [
      { ...own, num_children: 1, converted_type: 'MAP', logical_type: { type: 'MAP' } },
      { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
      ...type.item.fields.flatMap((field, n) => elementsOf(field, column, n === 0 ? 'REQUIRED' : 'OPTIONAL')),
    ];
  }
  return [
    { ...own, num_children: 1, converted_type: 'LIST', logical_type: { type: 'LIST' } },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    ...elementsOf({ name: 'element', type: type.item }, column, 'OPTIONAL'),
  ];
}

/** The format asks for the older annotation too, even of local times, so that older readers see more than integers. */
function leafTraits(type: Exclude<DataType, { kind: 'list' | 'struct' }>): Traits {
  switch (type.kind) {
    case 'null':
      return { type: 'INT32', logical_type: { type: 'NULL' } };
    case 'bool':
      return { type: 'BOOLEAN' };
    case 'int':
      // The older annotation says it all, and hyparquet-writer gives the newer one's width the wrong Thrift type.
      return {
        type: type.bits === 64 ? 'INT64' : 'INT32',
        converted_type: `${type.signed ? '' : 'U'}INT_${type.bits}` as ConvertedType,
      };
    case 'float':
      if (type.bits === 16) return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 2, logical_type: { type: 'FLOAT16' } };
      return { type: type.bits === 32 ? 'FLOAT' : 'DOUBLE' };
    case 'decimal': {
      const { precision, scale } = type;
      const stored: Traits =
        precision <= 18
          ? { type: precision <= 9 ? 'INT32' : 'INT64' }
          : { type: 'FIXED_LEN_BYTE_ARRAY', type_length: precision > MAX_PRECISION ? 32 : 16 };
      return {
        ...stored,
        precision,
        scale,
        converted_type: 'DECIMAL',
        logical_type: { type: 'DECIMAL', precision, scale },
      };
    }
    case 'string':
      return { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
    case 'binary':
      return type.width ? { type: 'FIXED_LEN_BYTE_ARRAY', type_length: type.width } : { type: 'BYTE_ARRAY' };
    case 'date':
      return { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } };
    case 'duration':
      return { type: 'INT64' };
    case 'time': {
      const unit = UNITS[type.unit];
      return {
        type: unit === 'MILLIS' ? 'INT32' : 'INT64',
        converted_type: unit === 'NANOS' ? undefined : `TIME_${unit}`,
        logical_type: { type: 'TIME', unit, isAdjustedToUTC: false },
      };
    }
    case 'timestamp': {
      const unit = UNITS[type.unit];
      return {
        type: 'INT64',
        converted_type: unit === 'NANOS' ? undefined : `TIMESTAMP_${unit}`,
        logical_type: { type: 'TIMESTAMP', unit, isAdjustedToUTC: type.zone !== undefined },
      };
    }
  }
}
