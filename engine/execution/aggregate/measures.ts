import { INT64_MAX, laneFor } from '../../columns/lane.ts';
import { identityOf } from '../../kernels/folds.ts';
import { both, type Graph, type Masks, type Node } from '../../kernels/graph.ts';
import type { Fold } from '../../kernels/sink.ts';
import { vectorsPerStride } from '../../kernels/wat.ts';
import { bitOf } from '../../lowering/choice.ts';
import type { FormulaLowering } from '../../lowering/formula-lowering.ts';
import { type Ordered, orderedOf } from '../../lowering/key-words.ts';
import type { Coded, Lowered, Real, Whole } from '../../lowering/lowered.ts';
import { storedOf } from '../../lowering/outputs.ts';
import type { PipelineLowering } from '../../lowering/pipeline.ts';
import { magnitudeOf } from '../../lowering/whole.ts';
import type { Expr } from '../../plan/expression.ts';
import { type DataType, limitsOf } from '../../types/data-type.ts';
import type { Measure } from './grouping.ts';
import { type Cell, DIGIT_BITS, type Output } from './plan.ts';

/** A cell that kernels fold a node into. */
export interface Folded extends Cell {
  readonly node: Node;
  readonly hasHeadroom: boolean;
  countsRows?: true;
}

/** The values that are folded into cells, each once. */
export class Folds {
  readonly list: Folded[] = [];
  /** A cell that every row changes, if one is known. */
  witness: number | undefined;
  readonly #graph: Graph;
  /** The rows to leave out by masks. Rows of a grouped scan are left out by their slot. */
  readonly #selected: Masks;

  constructor(graph: Graph, selected: Masks) {
    this.#graph = graph;
    this.#selected = selected;
  }

  /** Gives the number of the cell. */
  add(fold: Fold, value: Node, valid: Masks, hasHeadroom = false): number {
    const graph = this.#graph;
    const masks = both(this.#selected, valid);
    const identity = graph.constant(value.lane, identityOf(fold, value.lane));
    const node = fold === 'sum' ? graph.keep(masks, value) : graph.select(masks, value, identity);
    const known = this.list.findIndex((cell) => cell.fold === fold && cell.node === node);
    return known >= 0
      ? known
      : this.list.push({ fold, node, hasHeadroom, lane: node.lane === 'f64' ? 'f64' : 'i64' }) - 1;
  }

  count(masks: Masks): number {
    const cell = this.add('sum', bitOf(this.#graph, []).node, masks);
    if (masks.length === 0) [this.witness, this.list[cell].countsRows] = [cell, true];
    return cell;
  }

  /** The cell that counts the values present, if some may be null. */
  present(valid: Masks): number | undefined {
    return valid.length > 0 ? this.count(valid) : undefined;
  }

  extreme(fold: Fold, { whole, valid, ...value }: Ordered): number {
    const cell = this.add(fold, whole?.node ?? (value as { float: Node }).float, valid);
    if (whole && magnitudeOf(whole) < INT64_MAX && this.#selected.length + valid.length === 0) this.witness ??= cell;
    return cell;
  }
}

/** How a result stores a formula's own values, and those as numbers in the same order. */
export function keptValue(lowering: PipelineLowering, formula: Expr): [Omit<Output, 'source'>, Ordered] {
  const value = lowering.result(formula);
  const ordered = orderedOf(lowering.formulas, value) as Ordered;
  const { encoding, dictionary } = storedOf(lowering.builder.graph, formula.type, value);
  return [{ encoding, dictionary, scale: ordered.whole && ordered.scale }, ordered];
}

export function extremeOutput(lowering: PipelineLowering, folds: Folds, fold: Fold, formula: Expr): Output {
  const [stored, value] = keptValue(lowering, formula);
  return { source: { kind: 'cell', cell: folds.extreme(fold, value), present: folds.present(value.valid) }, ...stored };
}

export const FLOATS = { form: 'float', lane: 'f64', low: 0, high: 0, hasNaN: false } as const;

export function wholesUpTo(high: bigint): Output['encoding'] {
  return { form: 'whole', lane: laneFor(-high, high), low: -high, high, scale: 0 };
}

export function lowerMeasure(lowering: PipelineLowering, folds: Folds, { accumulator, argument }: Measure): Output[] {
  const { formulas } = lowering;
  const rows = BigInt(formulas.rows);
  const value = argument && lowering.result(argument);
  if (accumulator === 'count' || !argument || !value) {
    const counted = value?.form === 'truth' ? both(value.valid, value.masks) : (value?.valid ?? []);
    return [{ encoding: wholesUpTo(rows), source: { kind: 'cell', cell: folds.count(counted) } }];
  }
  if (accumulator !== 'sum') return [extremeOutput(lowering, folds, accumulator, argument)];

  const present = folds.present(value.valid);
  const { whole, scale } = exactTermOf(value, rows);
  if (!whole) {
    return termsOf(formulas, value as Real | Whole | Coded, argument.type).map((term) => ({
      encoding: value.form === 'real' ? FLOATS : wholesUpTo(INT64_MAX),
      source: { kind: 'cell', cell: folds.add('sum', term, value.valid), present },
    }));
  }
  const { node } = whole;
  const hasHeadroom = node.lane === 'i32' && magnitudeOf(whole) * BigInt(vectorsPerStride('i32')) < 2n ** 31n;
  const cell = folds.add('sum', node, value.valid, hasHeadroom);
  if (whole.low > 0n && present === undefined) folds.witness ??= cell;
  const encoding = value.form === 'real' ? FLOATS : wholesUpTo(magnitudeOf(whole) * rows);
  return [{ encoding, scale, source: { kind: 'cell', cell, present } }];
}

/** The integer that a value is, or stands for, if no sum of so many can overflow a cell. */
function exactTermOf(value: Lowered, rows: bigint): { whole?: Whole; scale?: number } {
  const term = value.form === 'real' ? value.scaled : value.form === 'whole' ? { whole: value } : undefined;
  return term && magnitudeOf(term.whole) * rows <= INT64_MAX ? term : {};
}

/** What to add up otherwise: a float itself, or a number's 32-bit digits. */
function termsOf(formulas: FormulaLowering, value: Real | Whole | Coded, type: DataType): Node[] {
  const { graph } = formulas;
  if (value.form === 'real') return [value.node];
  if (value.form === 'whole') {
    const node = graph.resize(value.node, 'i64');
    return [
      graph.apply('and', node, graph.constant('i64', 2 ** DIGIT_BITS - 1)),
      graph.shift('shiftRight', node, DIGIT_BITS),
    ];
  }
  const digits = Math.ceil(limitsOf(type)[1].toString(2).length / DIGIT_BITS);
  const digitOf =
    (digit: number) =>
    (wide: bigint): bigint => {
      const shifted = wide >> BigInt(digit * DIGIT_BITS);
      return digit === digits - 1 ? shifted : BigInt.asUintN(DIGIT_BITS, shifted);
    };
  return Array.from({ length: digits }, (_, digit) => formulas.tabulate(value, digitOf(digit)).node);
}
