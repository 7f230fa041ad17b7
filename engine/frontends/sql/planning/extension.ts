import { column, holds, isCall, keyOf, type Term, TermMap, type TermOf, withArgs } from '../term.ts';
import { parted, shareOf } from './conditions.ts';
import type { Planner } from './planner.ts';
import type { Definition, Rows } from './rows.ts';
import { Subqueries } from './subqueries.ts';

/** Adds to some rows the columns that subqueries and window functions need, which leaves plain terms. */
export class Extension {
  readonly #subqueries: Subqueries;
  readonly #planner: Planner;
  readonly #repeatedBy: readonly Term[];
  readonly #lowered = new TermMap<Term>();
  /** Window functions that wait to share a step with others over the same window. */
  readonly #windows = new Map<string, { window: TermOf<'window'>; definitions: Definition[] }>();

  /** Windows do not reach across different values of `repeatedBy`. */
  constructor(rows: Rows, planner: Planner, repeatedBy: readonly string[] = []) {
    this.#subqueries = new Subqueries(rows, planner);
    this.#planner = planner;
    this.#repeatedBy = repeatedBy.map((name) => column(name));
  }

  get rows(): Rows {
    this.#addWindows();
    return this.#subqueries.rows;
  }

  /** `name` is for the column of a window function that is the whole term. */
  lower(term: Term, name?: string): Term {
    if (term.kind !== 'subquery' && term.kind !== 'window') return withArgs(term, (arg) => this.lower(arg));
    const lowered =
      this.#lowered.get(term) ??
      this.#add(
        withArgs(term, (arg) => this.lower(arg)),
        name,
      );
    this.#lowered.set(term, lowered);
    return lowered;
  }

  /** The rows that meet all the conditions. Those without subqueries go first. */
  filter(conditions: readonly Term[]): Rows {
    const subqueries = this.#subqueries;
    const [nested, plain] = parted(conditions, (term) => holds([term], 'subquery'));
    subqueries.rows = subqueries.rows.filter(plain, shareOf(plain));
    subqueries.outer = subqueries.rows;
    for (const condition of nested) {
      const isNegated = isCall(condition, 'not');
      const test = isNegated ? condition.args[0] : condition;
      if (test.kind === 'subquery' && (test.test === 'exists' || (test.comparison === 'equal' && !isNegated))) {
        subqueries.keep(isNegated ? 'anti' : 'semi', { ...test, args: test.args.map((arg) => this.lower(arg)) });
      } else {
        const lowered = [this.lower(condition)];
        subqueries.rows = subqueries.rows.filter(lowered, shareOf([condition]));
      }
    }
    return this.rows;
  }

  #add(term: Term, wanted: string | undefined): Term {
    if (term.kind === 'subquery') {
      if (term.args.length > 0) this.#addWindows();
      return this.#subqueries.valueOf(term);
    }
    const window = term as TermOf<'window'>;
    const name = wanted ?? this.#planner.context.names.fresh(window.name);
    const key = keyOf({ ...window, args: window.args.slice(1) });
    const group = this.#windows.get(key) ?? { window, definitions: [] };
    group.definitions.push([name, window.args[0]]);
    this.#windows.set(key, group);
    return column(name, term.place);
  }

  #addWindows(): void {
    for (const { window, definitions } of this.#windows.values()) {
      const { args, directions } = window;
      const firstKey = args.length - directions.length;
      const order = directions.map((direction, n) => ({ ...direction, term: args[firstKey + n] }));
      const partition = [...this.#repeatedBy, ...args.slice(1, firstKey)];
      this.#subqueries.rows = this.#subqueries.rows.window(definitions, partition, order);
    }
    this.#windows.clear();
  }
}
