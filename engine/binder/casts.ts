import { BodkinError, located, type Place } from '../errors.ts';
import { floatLiteral } from '../frontends/numbers.ts';
import { convertLiteral } from '../functions/coercion.ts';
import type { Cast, Expr, Literal } from '../plan/expression.ts';
import { decided, derived, LITERAL_VALUE } from '../templates/trace.ts';
import { converter } from '../types/convert.ts';
import { type DataType, FLOAT64, sameType, typeName } from '../types/data-type.ts';
import type { Binding } from './binding.ts';

/** A cast that was asked for. A literal that does not fit stays a cast, which fails only if a row reaches it. */
export function bindCast(binding: Binding, input: Expr, type: DataType, mode: Cast['mode'], place: Place): Expr {
  if (input.kind === 'literal' && (isNull(input) || converter(input.type, type, mode))) {
    try {
      return castLiteral(input, type, mode, place);
    } catch (error) {
      if (!(error instanceof BodkinError)) throw error;
    }
  }
  if (sameType(input.type, type)) return input;
  if (!converter(input.type, type, mode)) throw noCast(input, type, place);
  return binding.admit({ kind: 'cast', type, input, mode, place }, place);
}

/** A conversion that a function's parameter calls for. A number keeps its digits, and bad text fails at once. */
export function convertArgument(binding: Binding, arg: Expr, type: DataType, place: Place): Expr {
  if (sameType(arg.type, type)) return arg;
  if (arg.kind === 'literal' && arg.type.kind === 'int' && !isNull(arg) && sameType(type, FLOAT64)) {
    return derived(arg, 'digits', LITERAL_VALUE, ({ value, param }) => ({ param, ...floatLiteral(String(value)) }));
  }
  const isText = arg.kind === 'literal' && arg.type.kind === 'string';
  return isText ? castLiteral(arg, type, 'strict', place) : bindCast(binding, arg, type, 'strict', place);
}

export function castLiteral(input: Literal, type: DataType, mode: Cast['mode'], place: Place): Literal {
  try {
    return derived(input, `${mode} ${typeName(type)}`, LITERAL_VALUE, (given): Literal => {
      const value = sameType(given.type, type) ? given.value : convertLiteral(given, type, mode);
      if (value === undefined) throw noCast(given, type, place);
      return { kind: 'literal', type, value, param: given.param };
    });
  } catch (error) {
    throw located(error, place);
  }
}

function isNull(input: Literal): boolean {
  return decided([input], ([{ value }]) => value === null);
}

function noCast(input: Expr, type: DataType, place: Place): BodkinError {
  return new BodkinError(
    'invalid_formula',
    `There is no cast from ${typeName(input.type)} to ${typeName(type)}.`,
    place,
  );
}
