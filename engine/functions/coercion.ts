import type { Cast, Expr, Literal } from '../plan/expression.ts';
import { finerUnit, UNIT_DIGITS } from '../types/clock.ts';
import { converter, scaleOf } from '../types/convert.ts';
import {
  type DataType,
  decimal,
  FLOAT64,
  INT64,
  isNumeric,
  limitsOf,
  MAX_PRECISION,
  NULL,
  STRING,
  sameType,
  TIMESTAMP,
  type TimeUnit,
  type TypeOf,
  type Value,
} from '../types/data-type.ts';
import { magnitude, powerOfTen, readDigits } from '../types/exact.ts';
import { asWritten } from '../types/float.ts';
import { textReader } from '../types/parse-value.ts';

/** The type that holds values of both: the wider number, or the finer unit. Zones give way to the first. */
export function commonType(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === 'null') return b;
  if (b.kind === 'null') return a;
  if (a.kind === 'list' && b.kind === 'list') {
    const item = commonType(a.item, b.item);
    return item && (a.size === b.size && a.map === b.map ? { ...a, item } : { kind: 'list', item });
  }
  if (a.kind === 'struct' && b.kind === 'struct') return commonStruct(a, b);
  if (a.kind === 'binary' && b.kind === 'binary') return a.width === b.width ? a : { kind: 'binary' };
  if (sameType(a, b)) return a;
  if (isNumeric(a) && isNumeric(b)) return commonNumber(a, b);
  if (a.kind !== b.kind || !('unit' in a && 'unit' in b)) return undefined;
  return { ...b, ...a, unit: finerUnit(a.unit, b.unit) };
}

function commonStruct(a: TypeOf<'struct'>, b: TypeOf<'struct'>): DataType | undefined {
  const others = new Map(b.fields.map((field) => [field.name, field.type]));
  const fields = a.fields.flatMap(({ name, type }) => {
    const other = others.get(name);
    const common = other && commonType(type, other);
    return common ? [{ name, type: common }] : [];
  });
  return fields.length === a.fields.length && fields.length === b.fields.length
    ? { kind: 'struct', fields }
    : undefined;
}

function commonNumber(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === 'float' && b.kind === 'float') return a.bits > b.bits ? a : b;
  if (a.kind === 'float' || b.kind === 'float') return FLOAT64;
  if (a.kind === 'int' && b.kind === 'int') {
    if (a.signed === b.signed) return a.bits > b.bits ? a : b;
    const needed = Math.max(...[a, b].map((type) => (type.signed ? type.bits : type.bits * 2)));
    const bits = ([16, 32, 64] as const).find((width) => width === needed);
    if (bits) return { kind: 'int', bits, signed: true };
  }
  const [left, right] = [asDecimal(a), asDecimal(b)];
  if (Math.max(left.precision, right.precision) > MAX_PRECISION) return undefined;
  const scale = Math.max(left.scale, right.scale, 0);
  const whole = Math.max(left.precision - left.scale, right.precision - right.scale);
  return decimal(Math.min(whole + scale, MAX_PRECISION), scale);
}

/** The narrowest decimal that holds every value of an integer or decimal type. */
export function asDecimal(type: DataType): TypeOf<'decimal'> {
  return { kind: 'decimal', precision: String(limitsOf(type)[1]).length, scale: scaleOf(type) };
}

/** The narrowest decimal for a number as it was written; undefined for a float without digits, or too many of them. */
export function decimalOfLiteral(literal: Literal): DataType | undefined {
  const digits = readDigits(literal.type.kind === 'int' ? String(literal.value) : (literal.digits ?? ''));
  if (!digits) return undefined;
  const scale = Math.max(digits.scale, 0);
  const precision = Math.max(String(magnitude(digits.unscaled) * powerOfTen(scale - digits.scale)).length, scale);
  return precision <= MAX_PRECISION ? decimal(precision, scale) : undefined;
}

/** The type in which formulas are compared or chosen between. Literals adapt to the rest, and dates to timestamps. */
export function commonTypeOf(exprs: readonly Expr[]): DataType | undefined {
  const firmness = (expr: Expr): number => (isText(expr) ? 0 : expr.kind === 'literal' ? 1 : 2);
  let common: DataType | undefined = NULL;
  for (const expr of exprs.toSorted((a, b) => firmness(b) - firmness(a))) {
    const type: DataType = expr.kind === 'literal' ? adapted(expr, common) : expr.type;
    const kinds: string = [common.kind, type.kind].join();
    common = kinds === 'date,timestamp' ? type : kinds === 'timestamp,date' ? common : commonType(common, type);
    if (!common) return undefined;
  }
  return common;
}

function isText(expr: Expr): expr is Literal & { readonly value: string } {
  return expr.kind === 'literal' && typeof expr.value === 'string';
}

function isTemporal(type: DataType): boolean {
  return type.kind === 'date' || 'unit' in type;
}

/** The type that a literal takes beside another. */
function adapted(literal: Literal, beside: DataType): DataType {
  const { type, value } = literal;
  if (isText(literal)) return isTemporal(beside) ? typeOfText(literal.value, beside) : type;
  if (type.kind !== 'int' && type.kind !== 'float') return type;
  if (beside.kind === 'decimal') return decimalOfLiteral(literal) ?? type;
  if (beside.kind === 'int' && beside.bits === 64 && type.kind === 'int' && fits(literal, beside)) return beside;
  // A float32 that is shown as 0.1 equals the literal 0.1.
  const isShown = beside.kind === 'float' && beside.bits === 32 && asWritten(Math.fround(Number(value)), 32) === value;
  return isShown ? beside : type;
}

/** `wanted`, or the next finer type if that would drop digits of the text. */
export function typeOfText(text: string, wanted: DataType): DataType {
  const start = wanted.kind === 'date' ? TIMESTAMP : wanted;
  if (!('unit' in start)) return wanted;
  const units = (Object.keys(UNIT_DIGITS) as TimeUnit[]).filter((unit) => finerUnit(unit, start.unit) === unit);
  const candidates = [wanted, ...units.map((unit) => ({ ...start, unit }))];
  return candidates.find((type) => textReader(type)(text) !== undefined) ?? wanted;
}

/** A literal's value in another type. A float goes to an exact type by the digits that it was written with. */
export function convertLiteral(literal: Literal, to: DataType, mode: Cast['mode']): Value | undefined {
  if (literal.value === null) return null;
  const written =
    literal.digits !== undefined && (to.kind === 'decimal' || to.kind === 'int') && decimalOfLiteral(literal);
  if (!written) return converter(literal.type, to, mode)?.(literal.value);
  return converter(written, to, mode)?.(converter(STRING, written, 'exact')?.(literal.digits) ?? null);
}

function fits(literal: Literal, to: DataType): boolean {
  const text = literal.digits ?? String(literal.value);
  return literal.type.kind !== 'decimal' && textReader(to)(text) !== undefined;
}

/** Whether an argument may be cast to a parameter's type without being asked. */
export function convertsImplicitly(expr: Expr, to: DataType): boolean {
  const from = expr.type;
  if (isText(expr) && isTemporal(to)) return true;
  if (isNumeric(from) && isNumeric(to)) {
    if (to.kind === 'float' || (expr.kind === 'literal' && fits(expr, to))) return true;
    return from.kind === 'int' || (from.kind === 'decimal' && to.kind === 'decimal' && from.scale <= to.scale);
  }
  if (isTemporal(from)) return from.kind === to.kind || (from.kind === 'date' && to.kind === 'timestamp');
  const common = commonType(to, from);
  return common !== undefined && sameType(common, to);
}

/** The type of a sum of numbers or durations. */
export function sumType(type: DataType): DataType {
  if (type.kind === 'decimal') return decimal(Math.max(type.precision, MAX_PRECISION), type.scale);
  return type.kind === 'int' ? INT64 : type.kind === 'duration' ? type : FLOAT64;
}

/** For each decimal, the power of ten that brings its digits to the finest scale among them, as a float. */
export function factorsToOneScale(args: readonly Expr[]): number[] {
  const scales = args.map(({ type }) => asDecimal(type).scale);
  return scales.map((scale) => Number(`1e${Math.max(...scales) - scale}`));
}
