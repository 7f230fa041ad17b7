import { BodkinError } from '../errors.ts';
import type { Call } from '../plan/expression.ts';
import { FLOAT64, type Value } from '../types/data-type.ts';
import { parseType } from '../types/parse-type.ts';
import { describePlain, fromPlain, toPlain } from '../types/plain.ts';
import type { FunctionDefinition, FunctionFamily, Parameter, RowFunction } from './definition.ts';

type HostFunction = (...args: never[]) => unknown;

export interface DeclaredFunction {
  /** A type name for each argument, which is converted to it. Without these it takes any arguments as they are. */
  readonly args?: readonly string[];
  readonly returns: string;
  readonly description?: string;
  readonly run: HostFunction;
}

/**
 * A function of the host program for formulas to call. It gets plain values, as the library gives them, and is not
 * called for a row where an argument is null. One that declares nothing gives a float64.
 *
 * @example
 * const functions = {
 *   net: (gross: number) => gross / 1.2,
 *   initial: { args: ['string'], returns: 'string', run: (name: string) => name[0] },
 * };
 */
export type RegisteredFunction = HostFunction | DeclaredFunction;

const ANY_ARGUMENTS: readonly Parameter[] = [{ name: 'value', type: 'any', optional: true, repeats: true }];

export function registeredFamily(functions: Readonly<Record<string, RegisteredFunction>>): FunctionFamily {
  return {
    title: 'Registered',
    functions: Object.entries(functions).map(([name, given]) => definitionOf(name, given)),
  };
}

function definitionOf(name: string, given: RegisteredFunction): FunctionDefinition {
  const refusal = (fault: string): BodkinError =>
    new BodkinError('invalid_request', `Cannot register ${name}: ${fault}`);
  if (!/^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u.test(name)) throw refusal('a name has only letters, digits and underscores.');
  const isBare = typeof given === 'function';
  const { args, returns, description, run }: DeclaredFunction = isBare
    ? { returns: 'float64', run: given }
    : { ...given };
  const typeNames = [returns, ...(Array.isArray(args) || args === undefined ? (args ?? []) : [undefined])];
  if (typeof run !== 'function' || !typeNames.every((each) => typeof each === 'string')) {
    throw refusal("give a function, or an object such as { args: ['string'], returns: 'int64', run }.");
  }
  const [result, ...types] = typeNames.map((each) => {
    try {
      return parseType(each);
    } catch (error) {
      throw refusal(messageOf(error));
    }
  });
  const params = args ? types.map((type, n) => ({ name: `arg${n + 1}`, type })) : ANY_ARGUMENTS;
  const take = isBare ? takeNumber : fromPlain(result);
  return {
    name,
    description: description ?? 'Registered by the host program.',
    example: { formula: `${name}(${params.map((param) => param.name).join(', ')})`, result: undefined },
    overloads: [
      { kind: 'scalar', params, returns: result, registered: true, prepare: (call) => caller(call, run, take) },
    ],
  };
}

const takeFloat = fromPlain(FLOAT64);

const TYPE_TO_DECLARE: Readonly<Record<string, string>> = { string: 'string', boolean: 'bool', bigint: 'int64' };

function takeNumber(plain: unknown): Value {
  if (typeof plain === 'number' || plain === null || plain === undefined) return takeFloat(plain);
  const type = plain instanceof Date ? 'timestamp' : (TYPE_TO_DECLARE[typeof plain] ?? '…');
  const advice = `Declare its type by registering { returns: '${type}', run }.`;
  throw new BodkinError('invalid_value', `It gave ${describePlain(plain)}, not a number. ${advice}`);
}

function caller(call: Call, run: HostFunction, take: (plain: unknown) => Value): RowFunction {
  const toArguments = call.args.map((arg) => toPlain(arg.type));
  return (...values: Value[]) => {
    try {
      const result = run(...(values.map((value, n) => toArguments[n](value)) as never[]));
      if (!(result instanceof Promise)) return take(result);
      // Nothing else holds this promise, and a rejection that nobody handles would end the process.
      result.catch(() => undefined);
      throw new Error('It gave a Promise. A registered function cannot be async.');
    } catch (error) {
      throw new BodkinError('invalid_value', `The function ${call.name} failed: ${messageOf(error)}`);
    }
  };
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
