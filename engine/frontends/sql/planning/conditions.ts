import { isWide } from '../../../columns/codec.ts';
import type { Context } from '../context.ts';
import { call, chained, columnsIn, holds, isCall, keyOf, operandsOf, type Term } from '../term.ts';
import type { Key } from './rows.ts';

/** Takes what all sides of an OR require out of it, where it may become a join's key. */
export function factored(condition: Term): Term[] {
  if (!isCall(condition, 'or')) return [condition];
  const sides = operandsOf('or', condition).map(
    (side) => new Map(operandsOf('and', side).map((term) => [keyOf(term), term])),
  );
  const common = new Map([...sides[0]].filter(([key]) => sides.every((side) => side.has(key))));
  if (common.size === 0) return [condition];
  const rests = sides.map((side) => [...side].flatMap(([key, term]) => (common.has(key) ? [] : [term])));
  const rest = rests.some((terms) => terms.length === 0)
    ? []
    : [
        chained(
          'or',
          rests.map((terms) => chained('and', terms)),
        ),
      ];
  return [...common.values(), ...rest];
}

/** What an OR across tables requires of one of them. */
export function impliedBy(condition: Term, isOwn: (term: Term) => boolean): Term[] {
  if (!isCall(condition, 'or') || holds([condition], 'subquery')) return [];
  const sides = operandsOf('or', condition).map((side) => operandsOf('and', side).filter(isOwn));
  return sides.some((terms) => terms.length === 0)
    ? []
    : [
        chained(
          'or',
          sides.map((terms) => chained('and', terms)),
        ),
      ];
}

/** Whether the term reads some columns, and all are among these. */
export function readsOnly(term: Term, columns: ReadonlySet<string>): boolean {
  const read = columnsIn([term]);
  return read.length > 0 && read.every((name) => columns.has(name));
}

/** Parts a join's conditions into equalities between its sides, and the rest. */
export function keysAmong(
  conditions: readonly Term[],
  left: ReadonlySet<string>,
  right: ReadonlySet<string>,
): { keys: Key[]; rest: Term[] } {
  const [keys, rest]: [Key[], Term[]] = [[], []];
  for (const condition of conditions) {
    const nullsMatch = matchesNulls(condition);
    const test = nullsMatch ? (condition.args.find((arg) => isCall(arg, 'equal')) as Term) : condition;
    const orders = isCall(test, 'equal') && !holds([test], 'subquery') ? [test.args, test.args.toReversed()] : [];
    const sides = orders.find(([a, b]) => readsOnly(a, left) && readsOnly(b, right));
    if (sides) keys.push({ left: sides[0], right: sides[1], nullsMatch });
    else rest.push(condition);
  }
  return { keys, rest };
}

/** `a = b OR a IS NULL AND b IS NULL`, as BI tools write it; or what `IS NOT DISTINCT FROM` becomes. */
function matchesNulls(condition: Term): boolean {
  if (condition.args.length !== 2 || !(isCall(condition, 'or') || isCall(condition, 'coalesce'))) return false;
  const isTurned = isCall(condition, 'or') && isCall(condition.args[0], 'and');
  const [equal, both] = isTurned ? condition.args.toReversed() : condition.args;
  if (!isCall(equal, 'equal') || !isCall(both, 'and')) return false;
  const [tested, wanted] = [both.args, equal.args.map((side) => call('isNull', [side]))].map((terms) =>
    terms.map(keyOf).sort().join(),
  );
  return tested === wanted;
}

/** The items that pass a test, and the others. */
export function parted<Item>(items: readonly Item[], test: (item: Item) => boolean): [Item[], Item[]] {
  const parts: [Item[], Item[]] = [[], []];
  for (const item of items) parts[test(item) ? 0 : 1].push(item);
  return parts;
}

/** A guess at the share of rows that meet all the conditions. */
export function shareOf(conditions: readonly Term[]): number {
  return conditions.reduce((share, condition) => share * shareOfOne(condition), 1);
}

function shareOfOne(term: Term): number {
  if (isCall(term, 'and')) return shareOf(term.args);
  if (isCall(term, 'or')) return 1 - term.args.reduce((share, arg) => share * (1 - shareOfOne(arg)), 1);
  if (isCall(term, 'not')) return 1 - shareOfOne(term.args[0]);
  if (isCall(term, 'notEqual')) return 0.9;
  return term.kind === 'in' || ['in', 'equal', 'like', 'ilike', 'isNull'].some((name) => isCall(term, name))
    ? 0.1
    : 0.4;
}

/**
 * A guess at the share of all pairs of rows whose keys are equal. The side with fewer values is taken to have each
 * once.
 */
export function shareOfPairs(keys: readonly Key[], counts: readonly number[], { statistics }: Context): number {
  let [values, most] = [1, 1];
  for (const { left, right } of keys) {
    const known = [left, right].map((term) => (term.kind === 'column' ? statistics.get(term.name) : undefined));
    const rows = Math.max(1, Math.min(...known.map((each, side) => each?.rows ?? counts[side])));
    values *= Math.min(rows, ...known.map((each) => each?.distinct() ?? rows));
    most = Math.max(most, rows);
  }
  return 1 / Math.min(values, most);
}

/** Whether the right keys are integers that seem to tell their table's rows apart, and the left table is the larger. */
export function isLookedUp(keys: readonly Key[], { statistics }: Context): boolean {
  let [values, rows] = [1, Infinity];
  for (const key of keys) {
    const [left, right] = [key.left, key.right].map((term) => term.kind === 'column' && statistics.get(term.name));
    if (!left || !right || left.rows <= right.rows) return false;
    if (![left, right].every(({ type }) => type.kind === 'int' && !isWide(type))) return false;
    values *= right.distinct() ?? 0;
    rows = right.rows;
  }
  return values >= rows;
}
