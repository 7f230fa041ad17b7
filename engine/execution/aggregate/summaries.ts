import { INT64_MAX } from '../../columns/lane.ts';
import { both, type Masks, type Node } from '../../kernels/graph.ts';
import { momentCells } from '../../kernels/summaries.ts';
import { times } from '../../kernels/wat.ts';
import type { Real } from '../../lowering/lowered.ts';
import type { PipelineLowering } from '../../lowering/pipeline.ts';
import type { Summary } from './grouping.ts';
import { FLOATS, keptValue, wholesUpTo } from './measures.ts';
import type { Cell, Output, SummaryPlan } from './plan.ts';

/** A summary whose cells are counted from 0, and whose inputs have 64-bit lanes. */
export interface LoweredSummary {
  readonly routine: SummaryPlan['routine'];
  readonly inputs: readonly Node[];
  readonly valid: Masks;
  readonly cells: readonly Cell[];
  /** The cell that is 0 until it has a row. */
  readonly witness: number;
  /** One for each cell. */
  readonly outputs: readonly (Omit<Output, 'source'> & { readonly nullable?: boolean })[];
}

export function lowerSummary(lowering: PipelineLowering, summary: Summary): LoweredSummary {
  return summary.kind === 'moments' ? lowerMoments(lowering, summary) : lowerPick(lowering, summary, summary.kind);
}

function lowerMoments({ formulas }: PipelineLowering, { args, merges = false }: Summary): LoweredSummary {
  const values = args.map((arg) => formulas.real(arg));
  const variables = args.length === (merges ? momentCells(1) : 1) ? 1 : 2;
  return {
    routine: { kind: 'moments', variables, merges },
    inputs: values.map(({ node }) => node),
    valid: values.map(({ valid }) => valid).reduce(both),
    cells: times(momentCells(variables), () => ({ fold: 'sum', lane: 'f64' })),
    witness: 0,
    outputs: times(momentCells(variables), () => ({ encoding: FLOATS })),
  };
}

function lowerPick(lowering: PipelineLowering, { args, merges = false }: Summary, fold: 'min' | 'max'): LoweredSummary {
  const { graph } = lowering.builder;
  const values = args.map((arg) => keptValue(lowering, arg));
  // A float is given back as it came, so it keeps the sign of a zero.
  const inputs = values.map(([, { whole }], n) =>
    whole ? graph.resize(whole.node, 'i64') : (lowering.result(args[n]) as Real).node,
  );
  const [value, rank] = [0, 1].map((n): Cell['lane'] => (inputs[n]?.lane === 'f64' ? 'f64' : 'i64'));
  const counted = { encoding: wholesUpTo(INT64_MAX) };
  return {
    routine: { kind: 'pick', fold, by: args.length > 1 ? rank : 'place', merges },
    inputs,
    valid: values.map(([, { valid }]) => valid).reduce(both),
    cells: [
      { fold: 'sum', lane: value },
      { fold, lane: rank },
      { fold: 'sum', lane: 'i64' },
    ],
    witness: 2,
    outputs: [values[0][0], values[1]?.[0] ?? counted, counted].map((stored) => ({ nullable: true, ...stored })),
  };
}
