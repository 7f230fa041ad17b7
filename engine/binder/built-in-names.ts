import { type Literal, literal } from '../plan/expression.ts';
import { FLOAT64 } from '../types/data-type.ts';

/** In the coarsest unit, so that a timestamp keeps its own when one is added to it. */
const seconds = (count: bigint): Literal => literal({ kind: 'duration', unit: 's' }, count);

/** Their case matters, so that a misspelled column such as `day` is reported and not taken for one. */
export const BUILT_IN_VALUES: ReadonlyMap<string, Literal> = new Map([
  ['PI', literal(FLOAT64, Math.PI)],
  ['MILLI', literal({ kind: 'duration', unit: 'ms' }, 1n)],
  ['SECOND', seconds(1n)],
  ['MINUTE', seconds(60n)],
  ['HOUR', seconds(3600n)],
  ['DAY', seconds(86_400n)],
  ['WEEK', seconds(7n * 86_400n)],
]);

export const POSITION_NAMES: ReadonlySet<string> = new Set(['i', 'ii']);
