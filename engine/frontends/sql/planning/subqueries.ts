import { type Block, type Output, withFree } from '../block.ts';
import { refusal } from '../syntax.ts';
import {
  call,
  chained,
  column,
  columnsIn,
  constant,
  holds,
  partsOf,
  type Term,
  type TermOf,
  withArgs,
} from '../term.ts';
import { type Correlated, correlate, isPlain } from './correlation.ts';
import type { Planner } from './planner.ts';
import { type Definition, type Key, kept, type Rows } from './rows.ts';

type Subquery = TermOf<'subquery'>;

/** Joins subqueries to some rows, which keep their number and order. */
export class Subqueries {
  rows: Rows;
  /** The rows before any were joined, which are the cheaper to read again. */
  outer: Rows;
  readonly #planner: Planner;

  constructor(rows: Rows, planner: Planner) {
    this.rows = rows;
    this.outer = rows;
    this.#planner = planner;
  }

  /** Keeps the rows that have a match, or those that have none. */
  keep(how: 'semi' | 'anti', { test, block, args }: Subquery): void {
    const inner = test === 'exists' ? uncut(block) : block;
    const { rows, keys, rest } = correlate(inner, this.outer, this.#planner, { takesRest: true });
    const all = [...keys, ...args.map((left, n) => ({ left, right: column(block.outputs[n].column) }))];
    const right = all.length + rest.length === 0 ? rows.head(1, 0) : rows;
    const share = test === 'any' ? 0.1 : 0.5;
    this.rows = this.rows.join(how, right, all, rest, this.rows.count * share);
  }

  /** A plain term for the subquery's value. Its arguments are plain already. */
  valueOf(subquery: Subquery): Term {
    if (subquery.test === 'scalar') return this.#scalar(subquery);
    if (subquery.test === 'any') return this.#any(subquery);
    const correlated = correlate(uncut(subquery.block), this.outer, this.#planner);
    const [count] = this.#summarize(correlated, [call('count', [])]);
    return call('greater', [orZero(count), constant(0)]);
  }

  #scalar({ block, place }: Subquery): Term {
    const aggregated = this.#ofAggregates(block);
    if (aggregated) return aggregated;
    const correlated = correlate(block, this.outer, this.#planner);
    const [count, value] = this.#summarize(correlated, [
      call('count', []),
      call('anyValue', [column(block.outputs[0].column)]),
    ]);
    const isSingle = call('lessOrEqual', [orZero(count), constant(1)]);
    const message = constant('A subquery that stands for one value gave more than one row.');
    return call('ifElse', [
      chained('or', [isSingle, call('ensure', [isSingle, message], place)]),
      value,
      constant(null),
    ]);
  }

  /**
   * The usual scalar subquery, a formula over aggregates. It is computed after the join, where a group may be missing.
   */
  #ofAggregates(block: Block): Term | undefined {
    if (
      block.kind !== 'select' ||
      block.groupBy?.length !== 0 ||
      block.groupingSets ||
      block.having.length > 0 ||
      !isPlain(block)
    )
      return undefined;
    const [{ term }] = block.outputs;
    const parts = [...partsOf([term])].filter((part) => part.kind === 'aggregate');
    if (parts.length === 0 || block.orderBy.length > 0 || holds([term], 'subquery')) return undefined;
    const outputs = parts.map((part): Output => ({ name: part.name, column: this.#fresh(part.name), term: part }));
    const results = new Map<Term, Term>(
      parts.map((part, n) => [
        part,
        part.ofNoRows === 'zero' ? orZero(column(outputs[n].column)) : column(outputs[n].column),
      ]),
    );
    const replace = (part: Term): Term => results.get(part) ?? withArgs(part, replace);
    const value = replace(term);
    const known = new Set([...block.free, ...outputs.map((output) => output.column)]);
    if (!columnsIn([value]).every((name) => known.has(name))) return undefined;

    const { rows, keys } = correlate(withFree({ ...block, outputs }), this.outer, this.#planner, { fillsEmpty: true });
    const [own, matched] = this.#renamed(keys);
    this.#attach(rows.select([...own, ...kept(outputs.map((output) => output.column))]), matched);
    return value;
  }

  /** True if some row passes; else null if a null leaves that open; else false. */
  #any({ block, args, comparison = 'equal', place }: Subquery): Term {
    if (args.length !== 1)
      throw refusal('Comparing several columns with a subquery, other than by IN as a condition of WHERE,', place);
    const [sought, value] = [args[0], column(block.outputs[0].column)];
    const correlated = correlate(block, this.outer, this.#planner);
    const ends =
      comparison === 'equal'
        ? []
        : comparison === 'notEqual'
          ? ['min', 'max']
          : [comparison.startsWith('less') ? 'max' : 'min'];
    const [count, nulls, ...extremes] = this.#summarize(correlated, [
      call('count', []),
      call('count', [call('isNull', [value])]),
      ...ends.map((name) => call(name, [value])),
    ]);
    const tests = extremes.map((extreme) => call(comparison, [sought, extreme], place));
    if (comparison === 'equal') {
      const keys = [...correlated.keys, { left: sought, right: value }];
      const [matches] = this.#summarize({ ...correlated, keys }, [call('count', [])]);
      tests.push(call('greater', [matches, constant(0)]));
    }
    const hasAny = (rows: Term): Term => call('greater', [orZero(rows), constant(0)]);
    const isOpen = chained('or', [hasAny(nulls), chained('and', [hasAny(count), call('isNull', [sought])])]);
    return call('ifElse', [
      chained('or', tests),
      constant(true),
      call('ifElse', [isOpen, constant(null), constant(false)]),
    ]);
  }

  /** Gives each row some aggregates of its matches, which are null if there are keys and it has none. */
  #summarize({ rows, keys }: Correlated, aggregates: readonly Term[]): Term[] {
    const [own, matched] = this.#renamed(keys);
    const results = aggregates.map((term): Definition => [this.#fresh('subquery'), term]);
    this.#attach(rows.aggregate(own, results), matched);
    return results.map(([name]) => column(name));
  }

  /** The right side of each key under a new name, since a subquery may be joined twice. */
  #renamed(keys: readonly Key[]): [Definition[], Key[]] {
    const own = keys.map(({ right }): Definition => [this.#fresh(right.kind === 'column' ? right.name : 'key'), right]);
    return [own, keys.map((key, n) => ({ ...key, right: column(own[n][0]) }))];
  }

  /** Without keys, `right` has just one row. */
  #attach(right: Rows, keys: readonly Key[]): void {
    this.rows = this.rows.join(keys.length === 0 ? 'inner' : 'left', right, keys);
  }

  #fresh(name: string): string {
    return this.#planner.context.names.fresh(name);
  }
}

function orZero(count: Term): Term {
  return call('coalesce', [count, constant(0)]);
}

/** EXISTS asks only whether there is a row. */
function uncut(block: Block): Block {
  if (block.kind !== 'select' || block.offset > 0 || block.limit === 0) return block;
  return { ...block, distinct: false, limit: Infinity };
}
