import type { Call, Expr } from '../../plan/expression.ts';
import { scaleOf } from '../../types/convert.ts';
import { type DataType, FLOAT64, INT64 } from '../../types/data-type.ts';
import { floorMod } from '../../types/exact.ts';
import { factorsToOneScale } from '../coercion.ts';
import { constantOf } from '../signatures.ts';
import type { SqlForm } from './form.ts';
import { sqlMillis, sqlMoved, sqlTicks, wholeMillis } from './times.ts';
import { sqlAs, sqlDouble, sqlLiteral } from './values.ts';

/** Trino computes in the width of the operands, and Bodkin in 64 bits. */
export function widenedArguments(args: readonly string[], call: Call): string[] {
  return call.args.map(({ type }, n) => (type.kind === 'int' && type.bits < 64 ? sqlAs(args[n], INT64) : args[n]));
}

export function sqlArithmetic(symbol: '+' | '-' | '*'): SqlForm {
  return (_, call, { raw }) => {
    const [a, b] = widenedArguments(raw, call);
    const types = call.args.map(({ type }) => type);
    const [left, right] = types;
    if (call.type.kind === 'string') return `(${a} || ${b})`;
    if (call.type.kind === 'timestamp') return sqlMoved(raw, call, symbol === '-' ? -1n : 1n);
    if (left.kind === 'timestamp') return `(${sqlTicks(a, left.unit)} - ${sqlTicks(b, left.unit)})`;
    const isRounded = call.type.kind === 'duration' && types.some(({ kind }) => kind === 'float');
    return isRounded || right.kind === 'time' ? undefined : `(${a} ${symbol} ${b})`;
  };
}

/** Decimals become their digits at one scale. Trino rounds them to the nearest double only from text. */
function floatArguments(raw: readonly string[], { args }: Call): string[] {
  if (args[0].type.kind !== 'decimal') return raw.map((arg) => sqlAs(arg, FLOAT64));
  return factorsToOneScale(args).map((factor, n) => {
    const digits = sqlAs(`CAST(${raw[n]} AS varchar) || 'E${scaleOf(args[n].type)}'`, FLOAT64);
    return `(${digits} * ${sqlDouble(factor)})`;
  });
}

/** Division by zero gives null. */
export function sqlDivision(symbol: '/' | '%'): SqlForm {
  return (_, call, { raw }) => {
    if (call.type.kind === 'duration') return undefined;
    const operands = call.type.kind === 'float' ? floatArguments(raw, call) : widenedArguments(raw, call);
    return `(${operands[0]} ${symbol} nullif(${operands[1]}, 0))`;
  };
}

export const sqlAbs: SqlForm = (_, call, { raw }) => `abs(${widenedArguments(raw, call)})`;

/** Other powers differ in their last bit from one math library to the next. */
export const sqlSquare: SqlForm = (_, { args }, { raw: [x] }) =>
  constantOf(args[1]) === 2 ? `(${x} * ${x})` : undefined;

/** Floats take the same steps as in a kernel. */
export function sqlRounding(
  direction: 'floor' | 'ceil' | 'round',
  digitsOf: (args: readonly Expr[]) => number,
): SqlForm {
  return (_, call, { raw: [x] }) => {
    const digits = digitsOf(call.args);
    const [{ type }, given] = call.args;
    if (digits < 0 || (given && constantOf(given) === undefined)) return undefined;
    if (type.kind === 'int' || (type.kind === 'decimal' && digits >= type.scale)) return sqlAs(x, call.type);
    if (type.kind === 'decimal')
      return sqlAs(`${direction}(${x}${direction === 'round' ? `, ${digits}` : ''})`, call.type);
    if (direction !== 'round') return `(${direction}(${x}) + 0E0)`;
    const power = `1E${digits}`;
    const down = `floor(abs(${x}) * ${power})`;
    const rounded = `(${down} + IF((${down} + 5E-1) / ${power} <= abs(${x}), 1, 0)) / ${power}`;
    return `IF(${down} < ${sqlDouble(2 ** (digits === 0 ? 52 : 50))}, sign(${x}) * ${rounded} + 0E0, ${x})`;
  };
}

/** Sums of a few such widths cannot overflow. */
const WIDEST_BIN = 2n ** 60n;

/** A bin of a counted type, whose edges lie at `origin` plus the offset plus multiples of a constant width. */
export function sqlExactBin(x: string, call: Call, edge: 'lower' | 'upper', origin: bigint): string | undefined {
  const { type } = call;
  const spans = call.args.slice(1).map((arg) => constantOf<bigint>(arg));
  const [width = 0n, offset = 0n] = spans;
  if (spans.includes(undefined) || width <= 0n || width > WIDEST_BIN) return undefined;
  const written: DataType = type.kind === 'decimal' ? { ...type, precision: Math.max(20, type.scale) } : INT64;
  const distance = (count: string, step: bigint, start: bigint): string => {
    const shift = step + floorMod(edge === 'lower' ? -start : start, step);
    const [by, from] = [step, shift].map((n) => sqlLiteral(written, n));
    return `((${from} ${edge === 'lower' ? '+' : '-'} ${count} % ${by}) % ${by})`;
  };
  if (type.kind !== 'timestamp')
    return sqlAs(`${x} ${edge === 'lower' ? '-' : '+'} ${distance(x, width, offset)}`, type);
  const [step, start] = [width, origin + offset].map((ticks) => wholeMillis(ticks, type.unit));
  if (edge === 'upper' || step === undefined || start === undefined) return undefined;
  return `date_add('millisecond', -${distance(sqlMillis(x), step, start)}, date_trunc('millisecond', ${sqlAs(x, type)}))`;
}

/** The same steps as in a kernel, where `power` makes the constant width and offset whole. */
export function sqlFloatBin(x: string, call: Call, edge: 'lower' | 'upper', power: number): string | undefined {
  const spans = call.args.slice(1).map((arg) => constantOf<number>(arg) ?? NaN);
  if (!spans.every(Number.isFinite) || spans[0] <= 0) return undefined;
  const [width, offset = '0E0'] = spans.map((span) => sqlDouble(power === 1 ? span : Math.round(span * power)));
  const position = `((${x} * ${sqlDouble(power)} - ${offset}) / ${width})`;
  const edgeAt = (step: number): string =>
    `((floor(${position} + 5E-1) + ${step}) * ${width} + ${offset}) / ${sqlDouble(power)}`;
  const [overshoots, step] = edge === 'lower' ? ['<', -1] : ['>', 1];
  const found = `IF(${x} ${overshoots} ${edgeAt(0)}, ${edgeAt(step)}, ${edgeAt(0)})`;
  return `IF(abs(${position}) < ${sqlDouble(2 ** 52)}, ${found}, ${x})`;
}
