import type { Dictionary } from '../../columns/column.ts';
import { zero } from '../../columns/copy.ts';
import { placeRun, runOf } from '../../columns/merge-entries.ts';
import type { Scope } from '../../columns/scope.ts';
import { gatherValues } from '../../kernels/arrays.ts';
import { forEach, when } from '../../kernels/control.ts';
import { arrayAt } from '../../kernels/memory.ts';
import { routine } from '../../kernels/routine.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import {
  type Cut,
  cutsOf,
  distinctOf,
  MERGING_COST,
  mergeCut,
  type Source,
  tablesOf,
  type Unified,
  withTables,
} from '../unify.ts';

export const FIND_ENTRIES = itemTask<Cut & { target: Dictionary }, void>('findEntries', (cut, { arena, scratch }) =>
  scratch.briefly((brief) => {
    const { run, ranks, stretches } = mergeCut(cut, brief);
    const from = placeRun(brief, run, cut.target).byteOffset;
    for (const [n, [to, count]] of stretches.entries())
      gatherValues(arena, 'i32')({ from, rows: ranks[n].byteOffset, count, to });
  }),
);

/** Where a dictionary has this many entries for each of the target's, those are sought in it instead. */
const ENTRIES_PER_SOUGHT = 16;
const SEARCH_COST = 150;

const markFound = routine({
  name: 'mark found',
  params: { places: 'i32', count: 'i32', table: 'i32' },
  write({ places, count, table }) {
    forEach(count, (code) => {
      const place = arrayAt('i32', places).get(code);
      when(place.and(1), () => arrayAt('i32', table).set(place.shiftRight(1), code.times(2).plus(1)));
    });
  },
});

export const FIND_FEW_ENTRIES = itemTask<{ source: Source; target: Dictionary }, void>(
  'findFewEntries',
  ({ source, target }, { arena, scratch }) =>
    scratch.briefly((brief) => {
      const places = placeRun(brief, runOf(brief, target, 0, target.size), source).byteOffset;
      zero(arena, arena.view(Int32Array, source.table, source.size));
      markFound(arena)({ places, count: target.size, table: source.table });
    }),
);

/**
 * For each of some dictionaries but the target itself, a table by its codes: twice the entry's code in the target, plus
 * 1; or an even number, if the target lacks it.
 */
export function* findEntries(
  target: Dictionary,
  dictionaries: readonly (Dictionary | undefined)[],
  scope: Scope,
): Work<Unified['tables']> {
  const all = withTables(
    distinctOf(dictionaries).filter(({ address }) => address !== target.address),
    scope,
  );
  const isLarge = ({ size }: Source): boolean => size >= target.size * ENTRIES_PER_SOUGHT;
  const large = all.filter(isLarge).map((source) => ({ source, target }));
  const searching = large.reduce((sum, { source }) => sum + source.size / 4 + target.size * SEARCH_COST, 0);
  yield* performEach(FIND_FEW_ENTRIES, large, { cost: searching, scope });

  const sources = all.filter((source) => !isLarge(source));
  const entries = sources.reduce((sum, { size }) => sum + size, 0);
  // Merging the sources first spares passing the target's entries once for each.
  const together = target.size * sources.length > 2 * entries ? [sources] : sources.map((source) => [source]);
  const cuts = together.flatMap((some) => cutsOf(scope.arena, some)).map((cut) => ({ ...cut, target }));
  yield* performEach(FIND_ENTRIES, cuts, { cost: entries * MERGING_COST, scope });
  return tablesOf(all);
}
