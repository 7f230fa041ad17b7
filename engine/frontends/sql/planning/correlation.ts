import { type Block, columnsOf, resultTermsOf, type Select, withFree } from '../block.ts';
import { refusal } from '../syntax.ts';
import { column, columnsIn, holds, type Term } from '../term.ts';
import { factored, keysAmong, parted } from './conditions.ts';
import type { Planner } from './planner.ts';
import type { Definition, Key, Rows } from './rows.ts';

/** A subquery's rows for all outer rows at once. Those for one are the rows that it would join by `keys` and `rest`. */
export interface Correlated {
  readonly rows: Rows;
  /** The outer row is on the left. */
  readonly keys: readonly Key[];
  readonly rest: readonly Term[];
}

interface Leeway {
  /** The caller can take conditions that are not keys. */
  readonly takesRest?: boolean;
  /** The caller itself supplies the one row that aggregates give over no rows. */
  readonly fillsEmpty?: boolean;
}

/**
 * Conditions on outer columns become those of a join where they can. Any other subquery is joined with each distinct
 * set of the outer values that it reads, and its result is matched back by those.
 */
export function correlate(block: Block, outer: Rows, planner: Planner, leeway: Leeway = {}): Correlated {
  if (block.free.length === 0) return { rows: planner.plan(block), keys: [], rest: [] };
  if (!block.free.every((name) => outer.columns.has(name))) {
    throw refusal("An outer query's column at this depth of a join", block.place);
  }
  const lifted = block.kind === 'select' && liftConditions(block, planner, leeway);
  if (lifted) return lifted;
  const names = new Map(block.free.map((name) => [name, planner.context.names.fresh(name)]));
  return {
    rows: planner.plan(block, { domain: outer.distinct(block.free) }).rename(names),
    keys: Array.from(names, ([name, own]) => ({ left: column(name), right: column(own), nullsMatch: true })),
    rest: [],
  };
}

function liftConditions(select: Select, planner: Planner, { takesRest, fillsEmpty }: Leeway): Correlated | undefined {
  const free = new Set(select.free);
  const [linking, where] = parted(select.where.flatMap(factored), (term) =>
    columnsIn([term]).some((name) => free.has(name)),
  );
  const inner = withFree({ ...select, where });
  if (inner.free.length > 0 || holds(linking, 'subquery') || (select.groupBy?.length === 0 && !fillsEmpty))
    return undefined;
  const { keys, rest } = keysAmong(linking, free, new Set(select.from.flatMap(columnsOf)));
  if (takesRest && keepsEachRow(select)) return { rows: planner.plan(inner), keys, rest };
  if (rest.length > 0) return undefined;
  const defined = keys.map(
    ({ right }): Definition => [right.kind === 'column' ? right.name : planner.context.names.fresh('key'), right],
  );
  return {
    rows: planner.plan(inner, { keys: defined }),
    keys: keys.map((key, n) => ({ ...key, right: column(defined[n][0]) })),
    rest,
  };
}

/** Whether its rows are not cut short, and none depends on the others by DISTINCT or a window. */
export function isPlain(select: Select): boolean {
  const { distinct, distinctOn, limit, offset } = select;
  return (
    !distinct &&
    distinctOn.length === 0 &&
    limit === Infinity &&
    offset === 0 &&
    !holds(resultTermsOf(select), 'window')
  );
}

function keepsEachRow(select: Select): boolean {
  return !select.groupBy && isPlain(select);
}
