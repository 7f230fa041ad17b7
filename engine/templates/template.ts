import type { Expr, Literal } from '../plan/expression.ts';
import { agree, LITERAL_VALUE, StandIn, type Step, Trace } from './trace.ts';

type Container = Record<string, unknown>;

/** A member of one container that is another, or else a stand-in or a part. Containers and slots go by number. */
type Link = { readonly holder: number; readonly key: string | number } & (
  | { readonly container: number }
  | { readonly slot: number; readonly original: object }
);

/** The containers on the way from a result to any slot. The first holds the result. */
interface Ways {
  readonly containers: readonly Container[];
  readonly links: readonly Link[];
  /** False if something, such as a closure, may hide a slot. */
  readonly isPlain: boolean;
}

const ORIGINS = new WeakMap<object, Expr>();

/** The formula of a template that this one was filled in from. All that share it differ only in their params. */
export function originOf(expr: Expr): Expr | undefined {
  return ORIGINS.get(expr);
}

/** What some work gave for one set of params, as a way to get what it would give for others. */
export class Template<Result> {
  readonly #steps: readonly Step[] | undefined;
  readonly #ways: Ways;
  #last: { readonly values: readonly Literal[]; readonly parts: readonly object[]; readonly result: Result };

  /**
   * Does the work, in which each of `standIns` has its value. The result is plain data. `parts` are objects within it,
   * such as tables, that `fill` replaces too.
   */
  constructor(
    standIns: readonly Literal[],
    values: readonly Literal[],
    work: () => Result,
    parts: readonly object[] = [],
  ) {
    const trace = new Trace(standIns, values);
    const root = { result: trace.run(work) };
    const slots = new Map([...trace.slots, ...parts.map((part, n) => [part, trace.values.length + n] as const)]);
    this.#ways = waysTo(slots, root);
    if (!this.#ways.isPlain) for (const standIn of standIns) trace.read(standIn);
    this.#steps = trace.readsOthers ? undefined : trace.steps;
    const result = standIns.length > 0 ? this.#copyWith(trace.values.concat(parts)) : root.result;
    this.#last = { values, parts, result };
  }

  /** The result for the values that were given last. */
  get latest(): Result {
    return this.#last.result;
  }

  /** Makes `latest` the result for these values, unless the work would have gone another way with them. */
  fill(values: readonly Literal[], parts: readonly object[] = []): boolean {
    const last = this.#last;
    const hasSameParts = parts.every((part, n) => part === last.parts[n]);
    if (!this.#steps || !(hasSameParts || this.#ways.isPlain)) return false;
    if (hasSameParts && values.every((value, n) => agree(value, last.values[n], LITERAL_VALUE))) return true;
    const filled: object[] = [...values];
    try {
      if (!this.#steps.every((step) => step(filled))) return false;
    } catch {
      // Doing the work anew raises the fault in its place.
      return false;
    }
    this.#last = { values, parts, result: this.#copyWith(filled.concat(parts)) };
    return true;
  }

  #copyWith(filled: readonly object[]): Result {
    const copies = this.#ways.containers.map((container) => {
      const copy = (Array.isArray(container) ? container.slice() : { ...container }) as Container;
      if (container.kind === 'call' || container.kind === 'cast') ORIGINS.set(copy, container as unknown as Expr);
      return copy;
    });
    const finished: object[] = [];
    for (const link of this.#ways.links) {
      if ('slot' in link) finished[link.slot] ??= inPlaceOf(link.original, filled[link.slot]);
      copies[link.holder][link.key] = 'slot' in link ? finished[link.slot] : copies[link.container];
    }
    return copies[0].result as Result;
  }
}

/** A literal stays a stand-in, so that lowering it can be traced in turn. */
function inPlaceOf(standIn: object, value: object): object {
  if ((value as Container).kind !== 'literal') return value;
  const literal = StandIn.for(value, StandIn.nameOf(standIn) as string, LITERAL_VALUE, true);
  ORIGINS.set(literal, standIn as Literal);
  return literal;
}

function waysTo(slots: ReadonlyMap<object, number>, root: Container): Ways {
  const holders = new Map<object, { holder: Container; key: string | number }[]>([[root, []]]);
  let isPlain = true;
  for (const object of slots.size > 0 ? holders.keys() : []) {
    if (slots.has(object) || ArrayBuffer.isView(object) || object instanceof WebAssembly.Module) continue;
    if (!Array.isArray(object) && Object.getPrototypeOf(object) !== Object.prototype) {
      isPlain = false;
      continue;
    }
    const holder = object as Container;
    for (const key of Array.isArray(object) ? object.keys() : Object.keys(object)) {
      const member = holder[key];
      if (member === null || (typeof member !== 'object' && typeof member !== 'function')) continue;
      const known = holders.get(member);
      if (known) known.push({ holder, key });
      else holders.set(member, [{ holder, key }]);
    }
  }

  const numbers = new Map<object, number>([[root, 0]]);
  const links: Link[] = [];
  const reached = new Set(slots.keys());
  for (const to of reached) {
    for (const { holder, key } of holders.get(to) ?? []) {
      if (!numbers.has(holder)) numbers.set(holder, numbers.size);
      const target = slots.has(to)
        ? { slot: slots.get(to) as number, original: to }
        : { container: numbers.get(to) as number };
      links.push({ holder: numbers.get(holder) as number, key, ...target });
      reached.add(holder);
    }
  }
  return { containers: [...numbers.keys()] as Container[], links, isPlain };
}
