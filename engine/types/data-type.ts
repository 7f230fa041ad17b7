export type TimeUnit = 's' | 'ms' | 'us' | 'ns';

export interface Field {
  readonly name: string;
  readonly type: DataType;
}

/** A column's logical type. `width`, `size`, `map` and `millis` only record how Arrow spelled it, to give it back. */
export type DataType =
  | { readonly kind: 'null' }
  | { readonly kind: 'bool' }
  | { readonly kind: 'int'; readonly bits: 8 | 16 | 32 | 64; readonly signed: boolean }
  | { readonly kind: 'float'; readonly bits: 16 | 32 | 64 }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'string' }
  | { readonly kind: 'binary'; readonly width?: number }
  | { readonly kind: 'date'; readonly millis?: true }
  | { readonly kind: 'time'; readonly unit: TimeUnit }
  | { readonly kind: 'duration'; readonly unit: TimeUnit }
  | { readonly kind: 'timestamp'; readonly unit: TimeUnit; readonly zone?: string }
  | { readonly kind: 'list'; readonly item: DataType; readonly size?: number; readonly map?: true }
  | { readonly kind: 'struct'; readonly fields: readonly Field[] };

export type TypeOf<Kind extends DataType['kind']> = Extract<DataType, { kind: Kind }>;

/**
 * One cell. Floats are numbers. Everything that is counted is a bigint: integers, a decimal's unscaled digits, a date's
 * days since 1970, and the ticks of a time, duration or timestamp. A struct is the list of its fields' values.
 */
export type Value = null | boolean | number | bigint | string | Uint8Array | readonly Value[];

export const NULL: DataType = { kind: 'null' };
export const BOOL: DataType = { kind: 'bool' };
export const INT32: DataType = { kind: 'int', bits: 32, signed: true };
export const INT64: DataType = { kind: 'int', bits: 64, signed: true };
export const FLOAT64: DataType = { kind: 'float', bits: 64 };
export const STRING: DataType = { kind: 'string' };
export const DATE: DataType = { kind: 'date' };
export const TIMESTAMP: DataType = { kind: 'timestamp', unit: 'us', zone: 'UTC' };

/** The most digits that decimal arithmetic keeps. Wider decimals are only carried through. */
export const MAX_PRECISION = 38;

export const TICKS_PER_SECOND: Readonly<Record<TimeUnit, bigint>> = {
  s: 1n,
  ms: 1000n,
  us: 1_000_000n,
  ns: 1_000_000_000n,
};

export function decimal(precision: number, scale: number): DataType {
  return { kind: 'decimal', precision, scale };
}

/** The type as plans and results write it. */
export function typeName(type: DataType): string {
  switch (type.kind) {
    case 'int':
      return `${type.signed ? '' : 'u'}int${type.bits}`;
    case 'float':
      return `float${type.bits}`;
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'time':
    case 'duration':
      return `${type.kind}(${type.unit})`;
    case 'timestamp':
      return `timestamp(${type.unit}${type.zone ? `,${type.zone}` : ''})`;
    case 'list':
      return `list<${typeName(type.item)}>`;
    case 'struct':
      return `struct<${type.fields.map((field) => `${field.name}: ${typeName(field.type)}`).join(', ')}>`;
    default:
      return type.kind;
  }
}

export function sameType(a: DataType, b: DataType): boolean {
  return a === b || typeName(a) === typeName(b);
}

export function isNumeric(type: DataType): boolean {
  return type.kind === 'int' || type.kind === 'float' || type.kind === 'decimal';
}

/** Whether values of the type are bigints. */
export function isCounted(type: DataType): boolean {
  return COUNTED_KINDS.has(type.kind);
}

const COUNTED_KINDS = new Set<DataType['kind']>(['int', 'decimal', 'date', 'time', 'duration', 'timestamp']);

/** The least and greatest bigint that a counted type holds. */
export function limitsOf(type: DataType): readonly [bigint, bigint] {
  if (type.kind === 'decimal') {
    const greatest = 10n ** BigInt(type.precision) - 1n;
    return [-greatest, greatest];
  }
  const bits = BigInt(type.kind === 'int' ? type.bits : type.kind === 'date' ? 32 : 64);
  if (type.kind === 'int' && !type.signed) return [0n, (1n << bits) - 1n];
  return [-(1n << (bits - 1n)), (1n << (bits - 1n)) - 1n];
}
