import { type DataType, typeName } from '../types/data-type.ts';
import type { Example, Overload, Parameter, TypeClass } from './definition.ts';
import type { Registry } from './registry.ts';

/** A function as `/v1/functions` and the reference page show it. */
export interface FunctionDescription {
  readonly name: string;
  readonly aliases: string[];
  readonly family: string;
  readonly description: string;
  readonly signatures: string[];
  readonly example: Example;
}

export function describeFunctions(registry: Registry): FunctionDescription[] {
  return registry.families.flatMap(({ title, functions }) =>
    functions.map(({ name, aliases = [], description, overloads, example }) => ({
      name,
      aliases: [...aliases],
      family: title,
      description,
      signatures: signaturesOf(name, overloads),
      // JSON.stringify takes no bigints.
      example: typeof example.result === 'bigint' ? { ...example, result: String(example.result) } : example,
    })),
  );
}

/** Overloads that are called alike are shown once. */
function signaturesOf(name: string, overloads: readonly Overload[]): string[] {
  const forms = overloads.map((overload) => callForm(name, overload));
  return forms.flatMap((form, n) => (forms.indexOf(form) === n ? [form + resultForm(overloads[n])] : []));
}

/** How an overload is called, such as `round(x: exact, digits?: int64)`. */
export function callForm(name: string, { params }: Overload): string {
  return `${name}(${params.map(parameterForm).join(', ')})`;
}

function parameterForm({ name, type, shownAs, optional, repeats }: Parameter): string {
  return `${repeats ? '…' : ''}${name}${optional ? '?' : ''}: ${typeForm(shownAs ?? type)}`;
}

/** A result whose type follows from the arguments is left to the description. */
function resultForm({ returns }: Overload): string {
  return typeof returns === 'function' || returns === 'any' ? '' : ` → ${typeForm(returns)}`;
}

function typeForm(type: DataType | TypeClass): string {
  return typeof type === 'string' ? type : typeName(type);
}
