import { BodkinError, located, type Place } from '../errors.ts';
import type { FunctionDefinition, Rewriter } from '../functions/definition.ts';
import { foldFormula } from '../optimizer/fold-constants.ts';
import type { Call, Expr } from '../plan/expression.ts';
import { decided } from '../templates/trace.ts';
import { typeName, type Value } from '../types/data-type.ts';
import type { Binding } from './binding.ts';
import { bindCast, convertArgument } from './casts.ts';
import { withExactChoices } from './exact-choices.ts';
import { exactLiteralOf } from './exact-literals.ts';
import { chooseOverload, describeMisfit, isSameChoice, parameterAt } from './overloads.ts';

/** Where a call is written. */
export interface CallSite {
  readonly binding: Binding;
  readonly place: Place;
  /** The operator that was written, if it was one. */
  readonly symbol?: string;
  /** Takes a call of an aggregate or window function, and gives the column that will hold its result. */
  readonly collect?: (call: Call) => Expr;
  /** Under `lazyUpdate`, the results of each registered function. */
  readonly remembered?: Map<string, Map<string, Value>>;
}

/** Picks an overload, converts the arguments to it, and expands it if it is a rewrite. */
export function bindCall(name: string, args: readonly Expr[], site: CallSite): Expr {
  try {
    const definition = site.binding.runtime.registry.get(name);
    const exact = withExactChoices(args, site.binding, site.place);
    return exactLiteralOf(definition.name, exact) ?? bindOverload(definition, exact, site);
  } catch (error) {
    throw located(error, site.place);
  }
}

function bindOverload(definition: FunctionDefinition, given: readonly Expr[], site: CallSite): Expr {
  const { binding, place } = site;
  const { name } = definition;
  const choice = decided(given, (args) => chooseOverload(definition, args), isSameChoice);
  if (!choice) throw new BodkinError('invalid_formula', describeMisfit(definition, given, site.symbol));
  const converted = given.map((arg, position) => convertArgument(binding, arg, choice.types[position], place));

  const overload = definition.overloads[choice.index];
  const args = converted.map((arg, position) => {
    const parameter = parameterAt(overload, position);
    if (!parameter.constant || arg.kind === 'literal') return arg;
    const folded = foldFormula(arg, binding.runtime, { rethrow: true });
    if (folded.kind === 'literal') return folded;
    throw new BodkinError('invalid_formula', `The ${parameter.name} of ${name} must be a constant or a param.`);
  });
  if (overload.kind === 'rewrite') return overload.rewrite(args, rewriterAt(site));

  const type = typeof overload.returns === 'function' ? overload.returns(args) : overload.returns;
  const call: Call = { kind: 'call', type, name, overload: choice.index, args, place };
  if (overload.kind === 'scalar') return binding.admit(overload.registered ? remembering(call, site) : call, place);
  if (site.collect) return site.collect(binding.admit(call, place));
  const advice =
    overload.kind === 'window'
      ? 'in a window step'
      : 'in an agg or window step, or over a whole column X by writing X_';
  throw new BodkinError('invalid_formula', `${name} reads many rows. Use it ${advice}.`);
}

export function rewriterAt(site: CallSite): Rewriter {
  return {
    call: (name, ...args) => bindCall(name, args, site),
    cast: (input, type, mode = 'strict') => bindCast(site.binding, input, type, mode, site.place),
    now: () => site.binding.now(),
  };
}

function remembering(call: Call, site: CallSite): Call {
  site.binding.callsHost = true;
  if (!site.remembered) return call;
  const signature = `${call.name}(${call.args.map((arg) => typeName(arg.type)).join()})`;
  const remembered = site.remembered.get(signature) ?? new Map();
  site.remembered.set(signature, remembered);
  return { ...call, remembered };
}
