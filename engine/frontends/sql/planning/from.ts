import { type Block, columnsOf, type FromItem, type Join } from '../block.ts';
import { refusal } from '../syntax.ts';
import { holds, type Term, withArgs } from '../term.ts';
import { factored, impliedBy, keysAmong, parted, readsOnly } from './conditions.ts';
import { correlate } from './correlation.ts';
import { Extension } from './extension.ts';
import { joinAll } from './join-order.ts';
import type { Planner } from './planner.ts';
import { Rows } from './rows.ts';

/** An outer join is turned round when its right side has more rows than this, and many more than its left. */
const LARGE_SIDE = 100_000;

/** FROM and WHERE together. A `domain` is one more table. */
export function planFrom(from: readonly FromItem[], where: readonly Term[], planner: Planner, domain?: Rows): Rows {
  const items: FromItem[] = [];
  const written: (readonly Term[])[] = [];
  const flatten = (item: FromItem): void => {
    if (item.kind !== 'join' || item.how !== 'inner') return void items.push(item);
    for (const side of [item.left, item.right]) flatten(side);
    written.push(item.on);
  };
  from.forEach(flatten);
  let conditions = [...written.flat(), ...where].flatMap(factored);

  const [lateral, independent] = parted(items, (item) => item.kind === 'block' && item.block.free.length > 0);
  const tables = independent.map((item, n) => {
    const columns = new Set(columnsOf(item));
    const isOwn = (term: Term): boolean => readsOnly(term, columns);
    const [own, others] = parted(conditions, (term) => isOwn(term) && isWorthDoingEarly(term));
    conditions = others;
    return planItem(
      item,
      [...own, ...others.flatMap((term) => impliedBy(term, isOwn))],
      planner,
      n === 0 ? domain : undefined,
    );
  });
  // The first item takes the domain in, if it is a join, since its ON may read it.
  if (domain && independent[0]?.kind !== 'join') tables.push(domain);
  if (tables.length === 0) tables.push(new Rows({ kind: 'values', rows: 1, fields: [], values: [], place: {} }, [], 1));

  const joinable = new Set(tables.flatMap(({ columns }) => [...columns]));
  const [linking, last] = parted(
    conditions,
    (term) => readsOnly(term, joinable) && !holds([term], 'subquery') && !tables.some((table) => table.covers(term)),
  );
  let rows = joinAll(tables, linking, planner.context);
  for (const item of lateral) if (item.kind === 'block') rows = joinLateral(rows, item.block, 'inner', [], planner);
  checkReach(last, rows);
  return new Extension(rows, planner).filter(last);
}

/** A subquery waits until joins have thinned the rows, unless it is a set of keys, which thins them itself. */
function isWorthDoingEarly(term: Term): boolean {
  return (
    !holds([term], 'subquery') || (term.kind === 'subquery' && term.test === 'any' && term.block.free.length === 0)
  );
}

function planItem(item: FromItem, conditions: readonly Term[], planner: Planner, domain: Rows | undefined): Rows {
  if (item.kind === 'join') return planOuterJoin(item, conditions, planner, domain);
  const rows =
    item.kind === 'block'
      ? planner.plan(item.block)
      : new Rows(item.source, item.fields, item.rows).rename(
          new Map(item.fields.map((name, n) => [name, item.columns[n]])),
        );
  return new Extension(rows, planner).filter(conditions);
}

/** A condition of WHERE may go to the side whose rows are all kept, and one of ON to the other. */
function planOuterJoin(join: Join, where: readonly Term[], planner: Planner, domain: Rows | undefined): Rows {
  const [kept, optional] = join.how === 'right' ? [join.right, join.left] : [join.left, join.right];
  const how = join.how === 'full' ? 'full' : 'left';
  if (domain && how === 'full') throw refusal('FULL JOIN in a subquery that is correlated in this way', join.place);
  const movable = (item: FromItem) => {
    const columns = new Set(how === 'left' ? columnsOf(item) : []);
    return (term: Term): boolean => readsOnly(term, columns);
  };
  const [before, after] = parted(where, movable(kept));
  const first = planFrom([kept], before, planner, domain);
  const conditions = join.on.flatMap(factored);
  if (optional.kind === 'block' && optional.block.free.length > 0 && how === 'left') {
    return new Extension(joinLateral(first, optional.block, how, conditions, planner), planner).filter(after);
  }

  const [own, on] = parted(conditions, movable(optional));
  const second = planFrom([optional], own, planner);
  const isTurned = second.count > LARGE_SIDE && second.count > 4 * first.count;
  const sides = (isTurned ? [second, first] : [first, second]).map((rows) => new Extension(rows, planner));
  const lowered = on.map((term) => lowerOnEitherSide(term, sides));
  const [left, right] = sides.map(({ rows }) => rows);
  const { keys, rest } = keysAmong(lowered, left.columns, right.columns);
  const rows = left.join(
    isTurned && how === 'left' ? 'right' : how,
    right,
    keys,
    rest,
    Math.max(left.count, right.count),
  );
  checkReach(rest, rows);
  return new Extension(rows, planner).filter(after);
}

function lowerOnEitherSide(term: Term, sides: readonly Extension[]): Term {
  if (term.kind !== 'subquery') return withArgs(term, (arg) => lowerOnEitherSide(arg, sides));
  const side = sides.find(({ rows }) => rows.covers(term));
  if (!side) throw refusal('A subquery that reads both sides of an outer join', term.place);
  return side.lower(term);
}

function joinLateral(left: Rows, block: Block, how: 'inner' | 'left', on: readonly Term[], planner: Planner): Rows {
  const { rows, keys } = correlate(block, left, planner);
  if (holds(on, 'subquery')) throw refusal('A subquery in the ON of a LATERAL join', block.place);
  const joined = left.join(how, rows, keys, on);
  checkReach(on, joined);
  return joined;
}

function checkReach(conditions: readonly Term[], rows: Rows): void {
  const beyond = conditions.find((term) => !rows.covers(term));
  if (beyond) throw refusal("An outer query's column in this join", beyond.place);
}
