import type { Params, Plan, Source, Step } from './contract.ts';

/** The fields of a step. */
type Fields<Op extends Step['op']> = Omit<Extract<Step, { op: Op }>, 'op'>;
type Formulas = Fields<'update'>['columns'];
/** `"Name = formula"` and bare names, one by one; or one list or object of them. */
type FormulaArguments = string[] | [Formulas];

export type SourceLike = Source | PlanBuilder;

/**
 * Starts a plan from a table's name, any other source, or several to merge.
 *
 * @example
 * from('orders').filter('price > $least', { least: 100 }).groupBy('region').agg({ n: 'count()' }).sort('-n');
 */
export function from(...sources: [SourceLike, ...SourceLike[]]): PlanBuilder {
  return new PlanBuilder({ from: sources.length === 1 ? sourceOf(sources[0]) : sources.map(sourceOf) });
}

/** A plan, step by step. It never changes, so one can be the start of many. */
export class PlanBuilder {
  readonly #plan: Plan;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  toJSON(): Plan {
    return this.#plan;
  }

  /** Values that every formula of the plan can read. A name that is given again takes the new value everywhere. */
  params(params: Params): PlanBuilder {
    return new PlanBuilder({ ...this.#plan, params: { ...this.#plan.params, ...params } });
  }

  functions(functions: NonNullable<Plan['functions']>): PlanBuilder {
    return new PlanBuilder({ ...this.#plan, functions: { ...this.#plan.functions, ...functions } });
  }

  /** Adds any step, as JSON writes it. */
  step(step: Step): PlanBuilder {
    return new PlanBuilder({ ...this.#plan, steps: [...(this.#plan.steps ?? []), step] });
  }

  /** `params` leave earlier steps as they were, even where those read a param of the same name. */
  filter(where: string, params: Params = {}): PlanBuilder {
    const { params: earlier = {}, functions } = this.#plan;
    const names = Object.keys(params);
    const isClash = names.some((name) => Object.hasOwn(earlier, name));
    const before = isClash ? new PlanBuilder({ from: this.#plan, params: earlier, functions }) : this;
    return (names.length > 0 ? before.params(params) : before).step({ op: 'filter', where });
  }

  select(...columns: FormulaArguments): PlanBuilder {
    return this.step({ op: 'select', columns: formulasOf(columns) });
  }

  update(...columns: FormulaArguments): PlanBuilder {
    return this.step({ op: 'update', columns: formulasOf(columns) });
  }

  /** One row, over all rows. */
  agg(...columns: FormulaArguments): PlanBuilder {
    return this.step({ op: 'agg', columns: formulasOf(columns) });
  }

  groupBy(...keys: FormulaArguments): Pick<PlanBuilder, 'agg'> {
    return { agg: (...columns) => this.step({ op: 'agg', by: formulasOf(keys), columns: formulasOf(columns) }) };
  }

  /** A leading `-` makes a key descending. */
  sort(...by: string[]): PlanBuilder {
    return this.step({ op: 'sort', by });
  }

  head(n: number, offset?: number): PlanBuilder {
    return this.step({ op: 'head', n, offset });
  }

  tail(n: number): PlanBuilder {
    return this.step({ op: 'tail', n });
  }

  drop(...columns: string[]): PlanBuilder {
    return this.step({ op: 'drop', columns });
  }

  distinct(...columns: string[]): PlanBuilder {
    return this.step({ op: 'distinct', columns: columns.length > 0 ? columns : undefined });
  }

  /** From old name to new. */
  rename(columns: Fields<'rename'>['columns']): PlanBuilder {
    return this.step({ op: 'rename', columns });
  }

  merge(...sources: SourceLike[]): PlanBuilder {
    return this.step({ op: 'merge', with: sources.map(sourceOf) });
  }

  join(right: SourceLike, options: Omit<Fields<'join'>, 'with'>): PlanBuilder {
    return this.step({ op: 'join', with: sourceOf(right), ...options });
  }

  window(options: Fields<'window'>): PlanBuilder {
    return this.step({ op: 'window', ...options });
  }

  fillGaps(options: Fields<'fillGaps'>): PlanBuilder {
    return this.step({ op: 'fillGaps', ...options });
  }

  unpivot(options: Fields<'unpivot'> = {}): PlanBuilder {
    return this.step({ op: 'unpivot', ...options });
  }
}

function sourceOf(source: SourceLike): Source {
  return source instanceof PlanBuilder ? source.toJSON() : source;
}

function formulasOf(given: FormulaArguments): Formulas {
  return typeof given[0] === 'object' ? given[0] : (given as string[]);
}
