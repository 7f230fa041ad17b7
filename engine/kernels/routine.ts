import type { Arena } from '../columns/arena.ts';
import { compileKernels } from './compile.ts';
import { emitInto } from './emitting.ts';
import { type Scalar, type ScalarType, Variable } from './scalar.ts';
import { Body, type Wat } from './wat.ts';

/** Names and types, in the order of a call. An address is an i32, which comes back signed: `>>> 0` mends it. */
type Params = Readonly<Record<string, ScalarType>>;
type Variant = readonly (string | number | boolean)[];
type ValueOf<Type> = Type extends 'i64' ? bigint : number;

export interface RoutineDefinition<P extends Params, V extends Variant, R extends ScalarType | undefined> {
  /** Unique among routines. */
  readonly name: string;
  readonly params: P;
  readonly result?: R;
  /** Every list of arguments that `write` may get after the params, such as lanes. Each is a function of its own. */
  readonly variants?: readonly V[];
  write(params: { readonly [Name in keyof P]: Variable }, ...variant: V): R extends ScalarType ? Scalar : void;
}

/** Finds one variant for an arena, on any thread. It takes its params by name. */
export type Routine<P extends Params, V extends Variant, R> = (
  arena: Arena,
  ...variant: V
) => (params: { readonly [Name in keyof P]: ValueOf<P[Name]> }) => R extends ScalarType ? ValueOf<R> : undefined;

/** The writer of each variant of every routine that was defined, by the name that it is exported under. */
const WRITERS = new Map<string, () => Wat>();
const MODULES = new Map<string, WebAssembly.Module>();
const PRECOMPILED = new WeakMap<Arena, WebAssembly.Exports>();

/**
 * Defines a loop that is written by hand, where a kernel is fused from a plan. A variant is compiled when a thread first
 * asks for it, unless the arena has a module from ahead of time. Call it at a module's top level, so that this has it.
 */
export function routine<
  const P extends Params,
  const V extends Variant = [],
  R extends ScalarType | undefined = undefined,
>(definition: RoutineDefinition<P, V, R>): Routine<P, V, R> {
  const exportOf = (variant: Variant): string => [definition.name, ...variant].join(' ');
  for (const variant of definition.variants ?? [[] as Variant as V]) {
    const name = exportOf(variant);
    if (WRITERS.has(name)) throw new Error(`Two routines are named "${name}".`);
    WRITERS.set(name, () => functionOf(name, definition, variant));
  }

  const names = Object.keys(definition.params);
  type Call = ReturnType<Routine<P, V, R>>;
  const calls = new WeakMap<Arena, Map<Variant[number], Call>>();
  return (arena, ...variant) => {
    const key = variant.length > 1 ? variant.join() : variant[0];
    const known = calls.get(arena)?.get(key);
    if (known) return known;
    const name = exportOf(variant);
    const run = exportsWith(name, arena)[name] as (...args: unknown[]) => ReturnType<Call>;
    const call: Call = (params) => run(...names.map((param) => params[param]));
    calls.set(arena, (calls.get(arena) ?? new Map()).set(key, call));
    return call;
  };
}

/** Every combination of one item from each list, as `variants`. */
export function combinations<const Lists extends readonly Variant[]>(
  ...lists: Lists
): { [Index in keyof Lists]: Lists[Index][number] }[] {
  const extend = (starts: Variant[], list: Variant): Variant[] =>
    starts.flatMap((start) => list.map((item) => [...start, item]));
  return lists.reduce(extend, [[]]) as { [Index in keyof Lists]: Lists[Index][number] }[];
}

/** Every routine, for a module that is compiled ahead of time. */
export function routineFunctions(): Wat[] {
  return Array.from(WRITERS.values(), (write) => write());
}

/** From now on, routines for this arena come from an instance of such a module. */
export function usePrecompiledRoutines(arena: Arena, exports: WebAssembly.Exports): void {
  PRECOMPILED.set(arena, exports);
}

function exportsWith(name: string, arena: Arena): WebAssembly.Exports {
  const write = WRITERS.get(name);
  if (!write) throw new Error(`The routine "${name}" is not among its variants.`);
  const precompiled = PRECOMPILED.get(arena);
  if (precompiled) return precompiled;
  const module = MODULES.get(name) ?? new WebAssembly.Module(compileKernels(new Map(), [write()]));
  MODULES.set(name, module);
  return new WebAssembly.Instance(module, { arena: { memory: arena.memory } }).exports;
}

function functionOf<P extends Params, V extends Variant, R extends ScalarType | undefined>(
  name: string,
  { params, result, write }: RoutineDefinition<P, V, R>,
  variant: V,
): Wat {
  const body = new Body();
  const declared = Object.entries(params);
  const variables = declared.map(([param, type]) => [param, new Variable(type, ['local.get', `$${param}`])]);
  const returned = emitInto(body, () => write(Object.fromEntries(variables), ...variant));
  return [
    'func',
    ['export', `"${name}"`],
    ...declared.map(([param, type]) => ['param', `$${param}`, type]),
    ...(result ? [['result', result]] : []),
    ...body.locals,
    ...body.statements,
    ...(result ? [(returned as Scalar).wat] : []),
  ];
}
