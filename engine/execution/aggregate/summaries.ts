import { INT64_MAX } from '../../columns/lane.ts';
import { both, type Masks, type Node } from '../../kernels/graph.ts';
import { momentCells } from '../../kernels/moments.ts';
import { times } from '../../kernels/wat.ts';
import type { Real } from '../../lowering/lowered.ts';
import type { PipelineLowering } from '../../lowering/pipeline.ts';
import type { Quantiles, Summary } from './grouping.ts';
import { FLOATS, keptValue, wholesUpTo } from './measures.ts';
import type { Cell, Output, SummaryPlan } from './plan.ts';

/** Cells that a routine fills from what the program stores. They are counted from 0. */
export interface OwnCells {
  /** In 64-bit lanes. */
  readonly inputs: readonly Node[];
  readonly valid: Masks;
  readonly cells: readonly Cell[];
  /** A cell that every row changes, if there is one. */
  readonly witness?: number;
  readonly outputs: readonly Output[];
}

export interface LoweredSummary extends OwnCells, Pick<SummaryPlan, 'routine'> {}

const [FLOAT, INTEGER] = (['f64', 'i64'] as const).map((lane): Cell => ({ fold: 'sum', lane }));

export function lowerSummary(lowering: PipelineLowering, summary: Summary, isOneGroup: boolean): LoweredSummary {
  const { kind, args, merges } = summary;
  const takes = merges ? 'summaries' : isOneGroup ? 'oneGroup' : 'rows';
  const valid = args.map((arg) => lowering.result(arg).valid).reduce(both);
  // A partial result may be empty.
  const isWitness = valid.length === 0 && !merges;
  if (kind === 'moments') {
    const variables = args.length === (merges ? momentCells(1) : 1) ? 1 : 2;
    return {
      routine: { kind, variables, takes },
      inputs: args.map((arg) => lowering.formulas.real(arg).node),
      valid,
      cells: times(momentCells(variables), () => FLOAT),
      witness: isWitness ? 0 : undefined,
      outputs: times(momentCells(variables), (cell) => ({ encoding: FLOATS, source: { kind: 'cell', cell } })),
    };
  }

  const values = args.map((arg) => keptValue(lowering, arg));
  // A float is given back as it came, so it keeps the sign of a zero.
  const inputs = values.map(([, { whole }], n) =>
    whole ? lowering.builder.graph.resize(whole.node, 'i64') : (lowering.result(args[n]) as Real).node,
  );
  const [value, { lane }] = [0, 1].map((n) => (inputs[n]?.lane === 'f64' ? FLOAT : INTEGER));
  const counted = { encoding: wholesUpTo(INT64_MAX) };
  const stored = [values[0][0], values[1]?.[0] ?? counted, counted];
  return {
    routine: { kind: 'pick', fold: kind, by: args.length > 1 ? lane : 'place', takes },
    inputs,
    valid,
    cells: [value, { fold: kind, lane }, INTEGER],
    witness: isWitness ? 2 : undefined,
    outputs: stored.map((own, cell) => ({ source: { kind: 'cell', cell, present: 2 }, ...own })),
  };
}

export function lowerQuantiles({ formulas }: PipelineLowering, { argument, fractions }: Quantiles): OwnCells {
  const { node, valid } = formulas.real(argument);
  return {
    inputs: [node],
    valid,
    cells: fractions.flatMap(() => [FLOAT, INTEGER]),
    outputs: fractions.map((_, n) => ({ encoding: FLOATS, source: { kind: 'cell', cell: 2 * n, present: 2 * n + 1 } })),
  };
}
