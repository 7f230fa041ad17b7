import { commonTypeOf, convertsImplicitly } from '../functions/coercion.ts';
import type { FunctionDefinition, Overload, Parameter, TypeClass } from '../functions/definition.ts';
import { callForm } from '../functions/describe.ts';
import type { Expr } from '../plan/expression.ts';
import {
  BOOL,
  DATE,
  type DataType,
  FLOAT64,
  INT64,
  isNumeric,
  STRING,
  sameType,
  TIMESTAMP,
  typeName,
} from '../types/data-type.ts';

export const DURATION: DataType = { kind: 'duration', unit: 'us' };

/** The type that an argument with none of its own takes, for each class. */
const USUAL_TYPES: Partial<Record<TypeClass, DataType>> = {
  bool: BOOL,
  int: INT64,
  exact: INT64,
  number: INT64,
  float: FLOAT64,
  string: STRING,
  date: DATE,
  timestamp: TIMESTAMP,
  duration: DURATION,
  time: { kind: 'time', unit: 'us' },
};

export interface Choice {
  /** The overload's position in its entry. */
  readonly index: number;
  /** What to convert each argument to. */
  readonly types: readonly DataType[];
}

/** The first overload that the arguments fit. */
export function chooseOverload({ overloads }: FunctionDefinition, args: readonly Expr[]): Choice | undefined {
  for (let index = 0; index < overloads.length; index++) {
    const types = targetTypes(overloads[index], args);
    if (types) return { index, types };
  }
  return undefined;
}

export function isSameChoice(a: Choice | undefined, b: Choice | undefined): boolean {
  return a?.index === b?.index && (!a || !b || a.types.every((type, n) => sameType(type, b.types[n])));
}

export function takesCount({ params }: Overload, count: number): boolean {
  if (count > params.length) return params.at(-1)?.repeats === true;
  return count === params.length || params[count].optional === true;
}

export function parameterAt({ params }: Overload, position: number): Parameter {
  return params[Math.min(position, params.length - 1)];
}

/** Whether the overload reads many rows, so that it belongs in `agg` or `window`. */
export function readsGroup(overload: Overload): boolean {
  return overload.kind === 'rewrite' ? overload.aggregates === true : overload.kind !== 'scalar';
}

function targetTypes(overload: Overload, args: readonly Expr[]): readonly DataType[] | undefined {
  if (!takesCount(overload, args.length)) return undefined;
  const types: DataType[] = [];
  for (let position = 0; position < args.length; position++) {
    const type = targetType(parameterAt(overload, position).type, args[position]);
    if (!type) return undefined;
    types.push(type);
  }
  return overload.unify ? overload.unify(args) : types;
}

function targetType(wanted: Parameter['type'], arg: Expr): DataType | undefined {
  const { type } = arg;
  if (typeof wanted !== 'string') {
    return type.kind === 'null' || sameType(type, wanted) || convertsImplicitly(arg, wanted) ? wanted : undefined;
  }
  if (type.kind === 'null') return USUAL_TYPES[wanted] ?? type;
  if (wanted === 'number') return isNumeric(type) ? type : undefined;
  if (wanted === 'exact') return type.kind === 'int' || type.kind === 'decimal' ? type : undefined;
  return wanted === 'any' || wanted === type.kind ? type : undefined;
}

/** Why no overload fits, and what would. `symbol` is set for an operator. */
export function describeMisfit(definition: FunctionDefinition, args: readonly Expr[], symbol?: string): string {
  const types = [...new Set(args.map((arg) => typeName(arg.type)))].slice(0, 8);
  if (symbol?.startsWith('.'))
    return `Only a struct has fields, and this is ${types[0]}. A call ends in (), as in x${symbol}().`;
  if (symbol) return `Cannot apply ${symbol} to ${types.join(' and ')}.${operatorHint(symbol, args)}`;
  const given = args.length > 8 ? [...types, '…'] : args.map((arg) => typeName(arg.type));
  const forms = new Set(definition.overloads.map((overload) => callForm(definition.name, overload)));
  return `Cannot call ${definition.name}(${given.join(', ')}). It takes ${[...forms].join(' or ')}.`;
}

function operatorHint(symbol: string, args: readonly Expr[]): string {
  const hasNumber = args.some((arg) => isNumeric(arg.type));
  if (hasNumber && args.some((arg) => arg.type.kind === 'timestamp' || arg.type.kind === 'date')) {
    return " Use a duration, such as 5 * MINUTE or 'PT5M', or a timestamp in quotes.";
  }
  if (symbol === '? :') return ' It needs a condition that is true or false, and two values of one type.';
  return commonTypeOf(args) ? '' : ' Use cast, so that the types agree.';
}
