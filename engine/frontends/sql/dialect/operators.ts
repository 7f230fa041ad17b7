import type { Place } from '../../../errors.ts';
import type { Rewriter } from '../../../functions/definition.ts';
import { columnsRead, type Expr } from '../../../plan/expression.ts';
import { DATE, INT64, isNumeric, typeName } from '../../../types/data-type.ts';
import { numberLiteral } from '../../numbers.ts';
import type { Rewrite } from '../../query.ts';
import { mistake, refusal } from '../syntax.ts';
import { choice, constant, literalOf, rewritten, type Term, termOf } from '../term.ts';
import {
  DAY,
  isMonths,
  LOCAL_TIMESTAMP,
  lengthIn,
  lengthOf,
  MICROS_PER_DAY,
  orInterval,
  scaledMonths,
  spellsInterval,
  summedMonths,
} from './intervals.ts';
import { Width, widest } from './widths.ts';

const COMPARISONS = new Map([
  ['=', 'equal'],
  ['<>', 'notEqual'],
  ['<', 'less'],
  ['<=', 'lessOrEqual'],
  ['>', 'greater'],
  ['>=', 'greaterOrEqual'],
]);

export const OPPOSITES: Readonly<Record<string, string>> = {
  equal: 'notEqual',
  notEqual: 'equal',
  less: 'greaterOrEqual',
  lessOrEqual: 'greater',
  greater: 'lessOrEqual',
  greaterOrEqual: 'less',
};

const ARITHMETIC = new Map([
  ['+', 'add'],
  ['-', 'subtract'],
  ['*', 'multiply'],
  ['/', 'divide'],
  ['%', 'remainder'],
  ['^', 'pow'],
]);

/** A rewrite passes its arguments on the stack. */
const LONGEST_ADAPTED = 10_000;

const NUMBER = /^-?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

export function isComparison(symbol: string): boolean {
  return COMPARISONS.has(symbol);
}

/** The registry entry for a comparison's symbol. */
export function comparisonOf(symbol: string, place: Place): string {
  const name = COMPARISONS.get(symbol);
  if (!name) throw refusal(`The operator ${symbol} with a subquery`, place);
  return name;
}

export function compared(symbol: string, left: Term, right: Term, place: Place): Term {
  const name = comparisonOf(symbol, place);
  const rewrite: Rewrite = ([a, b], rewriter) => {
    const [x, y] = [adapted(a, b, rewriter), adapted(b, a, rewriter)];
    // Dates compare as they are stored, which lets a scan skip blocks.
    const [first, second] = [dateIn(x), dateIn(y)];
    return first && second ? rewriter.call(name, first, second) : rewriter.call(name, x, y);
  };
  return rewritten(name, rewrite, [left, right].map(lengthOf), place, symbol);
}

/** `x IN (…)`. Constants in quotes, as tools write them, take the type of `x`. */
export function among(sought: Term, items: readonly Term[], place: Place): Term {
  const isQuoted = (item: Term): boolean => item.kind === 'constant' && item.value.type.kind === 'string';
  const isOneValue = (item: Term): boolean => item.kind === 'constant' && item.value.type.kind !== 'list';
  if (items.length > LONGEST_ADAPTED || !items.some(isQuoted) || !items.every(isOneValue))
    return termOf({ kind: 'in' }, [sought, ...items], place);
  const rewrite: Rewrite = ([x, ...rest], rewriter) =>
    rewriter.call('isIn', x, ...rest.map((item) => adapted(item, x, rewriter)));
  return rewritten('in', rewrite, [sought, ...items], place, 'IN');
}

function dateIn(expr: Expr): Expr | undefined {
  const isMidnight = expr.kind === 'cast' && expr.type.kind === 'timestamp' && !expr.type.zone;
  const inner = isMidnight ? expr.input : expr;
  return inner.type.kind === 'date' ? inner : undefined;
}

/** A constant in quotes takes the type of what it meets, and one without a zone is read in that of what it meets. */
function adapted(expr: Expr, other: Expr, rewriter: Rewriter): Expr {
  const { type } = other;
  if (expr.kind === 'literal' && expr.type.kind === 'string') {
    if (type.kind === 'date') return rewriter.cast(expr, type);
    if (type.kind === 'duration' && spellsInterval(expr)) return lengthIn(expr);
    if (!(isNumeric(type) || type.kind === 'bool') || typeof expr.value !== 'string') return expr;
    if (isNumeric(type) && NUMBER.test(expr.value)) return { param: expr.param, ...numberLiteral(expr.value) };
    return rewriter.cast(expr, type);
  }
  const zone = type.kind === 'timestamp' && type.zone !== 'UTC' && type.zone;
  const isLocal = expr.type.kind === 'timestamp' && !expr.type.zone && columnsRead([expr]).size === 0;
  return zone && isLocal ? rewriter.call('timestamp', expr, literalOf(zone)) : expr;
}

export function negated(term: Term, place: Place): Term {
  if (isMonths(term)) return scaledMonths(term, constant(-1), place);
  return choice('negate', [term], place);
}

export function calculated(symbol: string, first: Term, second: Term, place: Place): Term {
  const name = ARITHMETIC.get(symbol);
  if (!name) throw refusal(`The operator ${symbol}`, place);
  const isSum = symbol === '+' || symbol === '-';
  const [left, right] = isSum ? [first, second].map(orInterval) : [first, second];
  const interval = isSum && summedMonths(name, left, right, place);
  if (interval) return interval;
  if (isMonths(left) && !isMonths(right) && (symbol === '+' || symbol === '*'))
    return calculated(symbol, right, left, place);
  if (isMonths(right) && symbol === '*') return scaledMonths(right, left, place);
  if (isMonths(right) && isSum) {
    const [months, rest] = (symbol === '-' ? negated(right, place) : right).args;
    const moved = rewritten('add months', addMonths, [left, months], place);
    return rest ? calculated('+', moved, rest, place) : moved;
  }
  const width = widest([left, right]);
  const truncates = symbol === '/' && width < Width.numeric;
  const rewrite: Rewrite = ([a, b], rewriter) => {
    const [x, y] = [adapted(a, b, rewriter), adapted(b, a, rewriter)];
    if (truncates && x.type.kind === 'int' && y.type.kind === 'int') return rewriter.call('quotient', x, y);
    const result = (isSum ? withDate(name, x, y, rewriter) : undefined) ?? rewriter.call(name, x, y);
    if (result.type.kind === 'string') {
      throw mistake(`Cannot apply + to ${typeName(x.type)} and ${typeName(y.type)}. Join text with ||.`);
    }
    // Written numbers are exact in SQL, so 0.06 + 0.01 is 0.07 beside a float too.
    return result.kind === 'literal' && result.digits ? { ...result, value: Number(result.digits) } : result;
  };
  return { ...rewritten(truncates ? 'quotient' : name, rewrite, [left, right], place, symbol), width };
}

function addMonths([time, months]: readonly Expr[], rewriter: Rewriter): Expr {
  const moved = rewriter.call('addMonths', dateIn(time) ?? time, months);
  return moved.type.kind === 'date' ? rewriter.cast(moved, LOCAL_TIMESTAMP) : moved;
}

/** A date moves by a number of days, becomes a timestamp beside an interval, and differs from another by days. */
function withDate(name: string, a: Expr, b: Expr, rewriter: Rewriter): Expr | undefined {
  if (name === 'add' && b.type.kind === 'date' && a.type.kind !== 'date') return withDate(name, b, a, rewriter);
  const midnight = (date: Expr): Expr => (date.type.kind === 'date' ? rewriter.cast(date, LOCAL_TIMESTAMP) : date);
  const moved = (by: Expr): Expr => rewriter.call(name, midnight(a), by);
  if (a.type.kind === 'date' && b.type.kind === 'int')
    return rewriter.cast(moved(rewriter.call('multiply', DAY, b)), DATE);
  if (a.type.kind === 'date' && b.type.kind === 'date')
    return rewriter.cast(rewriter.call('divide', moved(midnight(b)), DAY), INT64);
  const isWholeDays =
    b.kind === 'literal' &&
    typeName(b.type) === typeName(DAY.type) &&
    ((b.value ?? 1n) as bigint) % MICROS_PER_DAY === 0n;
  if (dateIn(a) && isWholeDays) return midnight(rewriter.cast(moved(b), DATE));
  return a.type.kind === 'date' || b.type.kind === 'date' ? moved(midnight(b)) : undefined;
}
