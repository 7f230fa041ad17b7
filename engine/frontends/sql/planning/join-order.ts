import type { Context } from '../context.ts';
import { columnsIn, type Term } from '../term.ts';
import { isLookedUp, keysAmong, parted, shareOf, shareOfPairs } from './conditions.ts';
import type { Key, Rows } from './rows.ts';

interface Candidate {
  readonly left: Rows;
  readonly right: Rows;
  readonly keys: readonly Key[];
  readonly rest: readonly Term[];
  /** The rows that the join is guessed to give. */
  readonly count: number;
}

/**
 * Joins tables by conditions that each read several of them. It always makes the join that seems to give the fewest
 * rows, and one without equal keys only when no other is left.
 */
export function joinAll(tables: readonly Rows[], conditions: readonly Term[], context: Context): Rows {
  const reads = new Map(conditions.map((condition) => [condition, columnsIn([condition])]));
  const owners = new Map(tables.flatMap((table, n) => Array.from(table.columns, (name) => [name, n] as const)));
  const parts = new Map(tables.entries());
  while (parts.size > 1) {
    const links = new Map<string, Term[]>();
    for (const [condition, names] of reads) {
      context.spend('terms', condition.size, condition.place);
      const pair = [...new Set(names.map((name) => owners.get(name) as number))].sort((a, b) => a - b);
      if (pair.length === 2 && !links.get(pair.join())?.push(condition)) links.set(pair.join(), [condition]);
    }
    const smallest = [...parts].sort(([, a], [, b]) => a.count - b.count).slice(0, 2);
    if (links.size === 0)
      links.set(
        smallest
          .map(([n]) => n)
          .sort((a, b) => a - b)
          .join(),
        [],
      );
    const candidates = Array.from(links, ([pair, linking]) => {
      const [first, second] = pair.split(',').map(Number);
      return {
        first,
        second,
        linking,
        ...candidateOf(parts.get(first) as Rows, parts.get(second) as Rows, linking, context),
      };
    });
    const [keyed, others] = parted(candidates, ({ keys }) => keys.length > 0);
    const best = (keyed.length > 0 ? keyed : others).reduce((a, b) => (b.count < a.count ? b : a));

    for (const name of parts.get(best.second)?.columns ?? []) owners.set(name, best.first);
    for (const condition of best.linking) reads.delete(condition);
    parts.delete(best.second);
    parts.set(best.first, joined(best));
  }
  return [...parts.values()][0];
}

/**
 * The right side is held in memory, so the smaller goes there; unless each of its rows only looks one up in the larger.
 * Then its keys leave no more of that than it has rows itself, and those are far cheaper to index, having each key
 * once.
 */
function candidateOf(first: Rows, second: Rows, conditions: readonly Term[], context: Context): Candidate {
  const [larger, smaller] = second.count > first.count ? [second, first] : [first, second];
  const isTurned = isLookedUp(keysAmong(conditions, smaller.columns, larger.columns).keys, context);
  const [left, right] = isTurned ? [smaller, larger] : [larger, smaller];
  const { keys, rest } = keysAmong(conditions, left.columns, right.columns);
  const count = left.count * right.count * shareOfPairs(keys, [left.count, right.count], context) * shareOf(rest);
  return { left, right, keys, rest, count };
}

/** Without keys, the join tests its pairs in batches, rather than making them all for a filter. */
function joined({ left, right, keys, rest, count }: Candidate): Rows {
  if (keys.length === 0) return left.join('inner', right, [], rest, count);
  return left.join('inner', right, keys, [], count).filter(rest);
}
