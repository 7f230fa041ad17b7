import { BodkinError, type DataType, textReader, typeName, type Value } from '../../engine/index.ts';

type CellReader = (cell: unknown) => Value;

/** Reads what `exported` selected. Its faults show no value, since the row may be one that the caller cannot see. */
export function cellReader(type: DataType): CellReader {
  const read = valueReader(type);
  const isNested = type.kind === 'list' || type.kind === 'struct';
  return isNested ? (cell) => read(JSON.parse(cell as string)) : read;
}

function valueReader(type: DataType): CellReader {
  const read = presentReader(type);
  return (cell) => {
    const value = cell === null ? null : read(cell);
    if (value !== undefined) return value;
    throw new BodkinError('overflow', `Overflow: a value from Trino is out of range for ${typeName(type)}.`);
  };
}

function presentReader(type: DataType): (cell: unknown) => Value | undefined {
  switch (type.kind) {
    case 'bool':
      return (cell) => cell === true;
    case 'float':
      // NaN and the infinities come as text.
      return Number;
    case 'list': {
      const read = valueReader(type.item);
      return (cell) => (cell as unknown[]).map(read);
    }
    case 'struct': {
      const readers = type.fields.map((field) => valueReader(field.type));
      return (cell) => readers.map((read, n) => read((cell as unknown[])[n]));
    }
    default: {
      const read = textReader(spelledAs(type));
      return (cell) => read(String(cell));
    }
  }
}

/** A duration comes as its ticks, and a timestamp as its time in UTC. */
function spelledAs(type: DataType): DataType {
  if (type.kind === 'duration') return { kind: 'int', bits: 64, signed: true };
  return type.kind === 'timestamp' ? { kind: 'timestamp', unit: type.unit } : type;
}
