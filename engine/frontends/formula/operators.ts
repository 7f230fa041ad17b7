import { BodkinError, type Place } from '../../errors.ts';
import type { Formula } from '../query.ts';

/** How tightly each kind of operator binds. */
export const PRECEDENCE = {
  choice: 1,
  or: 2,
  and: 3,
  not: 4,
  comparison: 5,
  sum: 6,
  product: 7,
  unary: 8,
  power: 9,
} as const;

export interface Operator {
  /** The registry entry. */
  readonly name: string;
  readonly precedence: number;
}

function spellings(name: string, precedence: number, ...keys: string[]): [string, Operator][] {
  return keys.map((key) => [key, { name, precedence }]);
}

export const INFIX_OPERATORS: ReadonlyMap<string, Operator> = new Map([
  ...spellings('or', PRECEDENCE.or, '||', 'or'),
  ...spellings('and', PRECEDENCE.and, '&&', 'and'),
  ...spellings('equal', PRECEDENCE.comparison, '==', '='),
  ...spellings('notEqual', PRECEDENCE.comparison, '!=', '<>'),
  ...spellings('less', PRECEDENCE.comparison, '<'),
  ...spellings('lessOrEqual', PRECEDENCE.comparison, '<='),
  ...spellings('greater', PRECEDENCE.comparison, '>'),
  ...spellings('greaterOrEqual', PRECEDENCE.comparison, '>='),
  ...spellings('add', PRECEDENCE.sum, '+'),
  ...spellings('subtract', PRECEDENCE.sum, '-'),
  ...spellings('multiply', PRECEDENCE.product, '*'),
  ...spellings('divide', PRECEDENCE.product, '/'),
  ...spellings('remainder', PRECEDENCE.product, '%'),
  ...spellings('pow', PRECEDENCE.power, '^'),
]);

export function operation(name: string, symbol: string, args: readonly Formula[], place: Place): Formula {
  return { kind: 'call', name, args, symbol, place };
}

/** A comparison; or a test for null, where one side of `==` or `!=` is written as `null`. */
export function comparison(name: string, symbol: string, left: Formula, right: Formula, place: Place): Formula {
  refuseSelfComparison(left, right);
  const tested = isNullConstant(right) ? left : isNullConstant(left) ? right : undefined;
  if (!tested || (name !== 'equal' && name !== 'notEqual')) return operation(name, symbol, [left, right], place);
  const isNull = operation('isNull', symbol, [tested], place);
  return name === 'equal' ? isNull : operation('not', symbol, [isNull], place);
}

/** `tenant == tenant` is a param that a column hides, or a slip. It must never pass every row. */
export function refuseSelfComparison(left: Formula, right: Formula): void {
  const name = columnNameOf(left);
  if (name === undefined || name !== columnNameOf(right)) return;
  const message = `This compares "${name}" with itself. Write $${name} for the param, or isNull to test for a value.`;
  throw new BodkinError('invalid_formula', message, right.place);
}

export function columnNameOf(formula: Formula): string | undefined {
  return formula.kind === 'name' || formula.kind === 'column' ? formula.name : undefined;
}

function isNullConstant(formula: Formula): boolean {
  return formula.kind === 'constant' && formula.value.value === null;
}
