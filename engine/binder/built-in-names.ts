import { type Literal, literal } from '../plan/expression.ts';
import { FLOAT64 } from '../types/data-type.ts';
import { DURATION } from './overloads.ts';

const SECOND = 1_000_000n;
const DAY = 86_400n * SECOND;

/** Their case matters, so that a misspelled column such as `day` is reported and not taken for one. */
export const BUILT_IN_VALUES: ReadonlyMap<string, Literal> = new Map([
  ['PI', literal(FLOAT64, Math.PI)],
  ['MILLI', literal(DURATION, SECOND / 1000n)],
  ['SECOND', literal(DURATION, SECOND)],
  ['MINUTE', literal(DURATION, 60n * SECOND)],
  ['HOUR', literal(DURATION, 3600n * SECOND)],
  ['DAY', literal(DURATION, DAY)],
  ['WEEK', literal(DURATION, 7n * DAY)],
]);

export const POSITION_NAMES: ReadonlySet<string> = new Set(['i', 'ii']);
