import type { Address } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { countUp } from '../../kernels/arrays.ts';
import { foldMoments, foldMomentsTogether, mergeMoments } from '../../kernels/moments.ts';
import { foldPicks, foldPicksTogether, mergePicks } from '../../kernels/picks.ts';
import { CELL_BYTES } from '../../kernels/sink.ts';
import type { SUMMARY_PARAMS } from '../../kernels/summaries.ts';
import { times } from '../../kernels/wat.ts';
import type { ProgramRunner } from '../scan/program-runner.ts';
import { tableOf } from '../sort/words.ts';
import { slotBytes } from './cells.ts';
import { SLOTS, type SlotPlan, type SummaryPlan } from './plan.ts';

type Params = Record<keyof typeof SUMMARY_PARAMS, number> & { first: bigint };

const MOMENTS = { rows: foldMoments, oneGroup: foldMomentsTogether, summaries: mergeMoments };
const PICKS = { rows: foldPicks, oneGroup: foldPicksTogether };
/** The precedence of the row at place 0. */
const FIRST_PRECEDENCE = 2 ** 52;

function routineOf(routine: SummaryPlan['routine'], { arena }: Scope): (params: Params) => void {
  if (routine.kind === 'moments') return MOMENTS[routine.takes](arena, routine.variables);
  if (routine.takes === 'summaries') return mergePicks(arena, routine.fold, routine.by === 'f64' ? 'f64' : 'i64');
  return PICKS[routine.takes](arena, routine.fold, routine.by);
}

/** Folds what the program stored for a block into the slots at its port. `place` is that of the block's first row. */
export type Summarize = (rows: number, place: number) => void;

export function summarizer(
  { cells, summaries, addressing }: SlotPlan,
  runner: ProgramRunner,
  scratch: Scope,
): Summarize {
  const stride = slotBytes(cells);
  const copyBytes = addressing.kind === 'direct' && addressing.copies > 1 ? addressing.slots * stride : 0;
  const folds = summaries.map(({ routine, arrays, firstCell }): Summarize => {
    const [slots, ...addresses] = arrays.map((array) => runner.array(Uint8Array, array).byteOffset);
    const [fold, inputs] = [routineOf(routine, scratch), tableOf(addresses, scratch)];
    return (rows, place) => {
      const [own, first] = [runner.ports[SLOTS] + firstCell * CELL_BYTES, BigInt(FIRST_PRECEDENCE - place)];
      fold({ slots, rows, inputs, step: CELL_BYTES, cells: own, stride, copyBytes, first });
    };
  });
  return (rows, place) => {
    for (const fold of folds) fold(rows, place);
  };
}

/** Merges the summaries of so many slots at `from` into those at the same places of `into`. */
export function mergeSummaries(
  { cells, summaries }: SlotPlan,
  into: Address,
  from: Address,
  rows: number,
  scratch: Scope,
): void {
  const stride = slotBytes(cells);
  const slots = scratch.array(Int32Array, rows).byteOffset;
  countUp(scratch.arena)({ target: slots, first: 0, count: rows });
  for (const { routine, firstCell } of summaries) {
    const inputs = tableOf(
      times(cells.length - firstCell, (cell) => from + (firstCell + cell) * CELL_BYTES),
      scratch,
    );
    const merge = routineOf({ ...routine, takes: 'summaries' }, scratch);
    merge({ slots, rows, inputs, step: stride, cells: into + firstCell * CELL_BYTES, stride, copyBytes: 0, first: 0n });
  }
}
