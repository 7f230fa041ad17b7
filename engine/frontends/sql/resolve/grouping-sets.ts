import type { Node } from 'libpg-query';
import { checkLimit } from '../../../limits.ts';
import { bodyOf } from '../syntax.ts';
import type { Term } from '../term.ts';

type Sets = (readonly Term[])[];

/** The sets of keys that a GROUP BY groups by: one, unless it has ROLLUP, CUBE or GROUPING SETS. */
export function groupingSetsOf(clause: readonly Node[], resolve: (node: Node) => Term): Sets {
  const keysOf = (node: Node): Term[] => (bodyOf(node, 'RowExpr')?.args ?? [node]).map((each) => resolve(each));
  const setsOf = (node: Node): Sets => {
    if (!('GroupingSet' in node)) return [keysOf(node)];
    const { kind, content = [] } = node.GroupingSet;
    if (kind === 'GROUPING_SET_SETS') return bounded(content.flatMap(setsOf));
    const parts = content.map(keysOf);
    if (kind === 'GROUPING_SET_CUBE') return product(parts.map((keys) => [keys, []]));
    checkLimit('groupingSets', parts.length + 1);
    return [...parts.map((_, dropped) => parts.slice(0, parts.length - dropped).flat()), []];
  };
  return product(clause.map(setsOf));
}

/** Every way to take one set from each list. */
function product(lists: readonly Sets[]): Sets {
  return lists.reduce<Sets>(
    (sets, list) => bounded(sets.flatMap((set) => list.map((more) => [...set, ...more]))),
    [[]],
  );
}

function bounded(sets: Sets): Sets {
  checkLimit('groupingSets', sets.length);
  return sets;
}
