// Planning is done once for all values of a query's params. It sees stand-ins, which note what it asks of their values.
// Code that simply reads one ties the result to that value, so reuse is safe whatever the planner does. Code that asks
// through `decided` or `derived` has its question put again to each later value.

/** The fields of a literal that differ between the values of one param. */
export const LITERAL_VALUE = ['value', 'digits'] as const;

type Fields = Readonly<Record<string, unknown>>;

/** Repeats one step of a trace on other values, by slot. It answers whether what followed still holds for them. */
export type Step = (values: object[]) => boolean;

let active: Trace | undefined;

/** Looks like the object that it stands for, but tells the active trace when one of its varying fields is read. */
export class StandIn {
  static readonly #accessors = new Map<string, PropertyDescriptor>();
  readonly #name: string;
  readonly #varying: readonly string[];
  readonly #own: Fields | undefined;

  /** Two with the same name always have the same value. Unless it `keepsValue`, only a trace can give it one. */
  static for<Plain extends object>(plain: Plain, name: string, varying: readonly string[], keepsValue = false): Plain {
    return new StandIn(plain as Fields, name, varying, keepsValue) as Plain;
  }

  static nameOf(object: object): string | undefined {
    return #name in object ? object.#name : undefined;
  }

  /** For one that keeps its value. */
  static valueIn<Plain extends object>(standIn: Plain): Plain {
    return (standIn as unknown as StandIn).#own as Plain;
  }

  static varyingOf(standIn: object): readonly string[] {
    return (standIn as StandIn).#varying;
  }

  /** Shared, so that stand-ins of one kind have one hidden class. */
  static #accessorFor(field: string): PropertyDescriptor {
    const accessor = StandIn.#accessors.get(field) ?? {
      enumerable: true,
      get(this: StandIn): unknown {
        const plain = active?.read(this) ?? this.#own;
        if (!plain) throw new Error("A param's value was read outside its query.");
        return (plain as Fields)[field];
      },
    };
    StandIn.#accessors.set(field, accessor);
    return accessor;
  }

  private constructor(plain: Fields, name: string, varying: readonly string[], keepsValue: boolean) {
    this.#name = name;
    this.#varying = varying;
    this.#own = keepsValue ? plain : undefined;
    for (const field in plain) if (!varying.includes(field)) (this as Record<string, unknown>)[field] = plain[field];
    for (const field of varying) Object.defineProperty(this, field, StandIn.#accessorFor(field));
  }
}

/** What one piece of work asked of some stand-ins. */
export class Trace {
  readonly steps: Step[] = [];
  /** The first slots are the inputs', and the others hold what was derived from them. */
  readonly slots = new Map<object, number>();
  readonly values: object[] = [];
  /** The work read a stand-in that it was not given, so nothing tells when it holds again. */
  readsOthers = false;
  readonly #pinned = new Set<number>();

  constructor(standIns: readonly object[], values: readonly object[]) {
    for (const [n, standIn] of standIns.entries()) this.add(standIn, values[n]);
  }

  /** `work` must be synchronous. */
  run<Result>(work: () => Result): Result {
    const outer = active;
    active = this;
    try {
      return work();
    } finally {
      active = outer;
    }
  }

  add(standIn: object, value: object): number {
    this.slots.set(standIn, this.values.length);
    return this.values.push(value) - 1;
  }

  /** The stand-in's value, which it must have in any reuse too. */
  read(standIn: object): object | undefined {
    const slot = this.slots.get(standIn);
    this.readsOthers ||= slot === undefined;
    if (slot === undefined) return undefined;
    const [value, varying] = [this.values[slot], StandIn.varyingOf(standIn)];
    if (!this.#pinned.has(slot)) this.steps.push((values) => agree(values[slot], value, varying));
    this.#pinned.add(slot);
    return value;
  }
}

export function isTracing(): boolean {
  return active !== undefined;
}

export function agree(a: object, b: object, fields: readonly string[]): boolean {
  return fields.every((field) => Object.is((a as Fields)[field], (b as Fields)[field]));
}

/** A choice that depends on the inputs' values. The work holds for any others that lead to the same choice. */
export function decided<Input extends object, Choice>(
  inputs: readonly Input[],
  choose: (inputs: readonly Input[]) => Choice,
  isSame: (a: Choice, b: Choice) => boolean = Object.is,
): Choice {
  const trace = active;
  if (!trace || !inputs.some((input) => trace.slots.has(input))) return choose(inputs);
  const slots = inputs.map((input) => trace.slots.get(input));
  const chooseFor = (values: readonly object[]): Choice =>
    choose(slots.map((slot, n) => (slot === undefined ? inputs[n] : (values[slot] as Input))));
  try {
    const choice = chooseFor(trace.values);
    trace.steps.push((values) => isSame(chooseFor(values), choice));
    return choice;
  } catch {
    // Whoever catches the fault goes on with what it tells of the values.
    return choose(inputs);
  }
}

/**
 * An object that is computed from the input's value, and again from each later one. Only its `varying` fields may
 * differ between them. `label` tells apart different computations.
 */
export function derived<Input extends object, Output extends object | undefined>(
  input: Input,
  label: string,
  varying: readonly string[],
  compute: (input: Input) => Output,
): Output {
  const trace = active;
  const from = trace?.slots.get(input);
  if (!trace || from === undefined) return compute(input);
  const attempt = (values: readonly object[]): Output | undefined => {
    try {
      return compute(values[from] as Input);
    } catch {
      return undefined;
    }
  };
  const output = attempt(trace.values);
  if (!output) return compute(input);
  const standIn = StandIn.for(output, `${StandIn.nameOf(input)} ${label}`, varying);
  const slot = trace.add(standIn, output);
  trace.steps.push((values) => {
    values[slot] = attempt(values) as object;
    return values[slot] !== undefined;
  });
  return standIn;
}
