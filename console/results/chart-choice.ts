import type { Result } from '../../client/index.ts';
import { isNumeric, isTemporal } from './cells.ts';

export const CHART_KINDS = { line: 'Line', area: 'Area', bar: 'Bar', dot: 'Scatter' };

/** More series than this cannot be told apart by colour. */
export const MAX_SERIES = 10;

/** What to draw. Columns are given by position. */
export interface ChartChoice {
  readonly kind: keyof typeof CHART_KINDS;
  readonly x: number;
  readonly y: number;
  /** -1 for none. */
  readonly series: number;
}

/** A first guess: the last number, over a time or else a label, with a label of few values as the series. */
export function suggestChart({ columns, rows }: Result): ChartChoice | undefined {
  const y = columns.findLastIndex(isNumeric);
  if (y < 0) return undefined;
  const time = columns.findIndex(isTemporal);
  const label = columns.findIndex((column) => !isNumeric(column));
  const x = time >= 0 ? time : Math.max(label, 0);
  const valueCount = (at: number): number => new Set(rows.map((row) => row[columns[at].name])).size;
  const repeats = valueCount(x) < rows.length;
  const series = columns.findIndex(
    (column, at) => repeats && at !== x && !isNumeric(column) && valueCount(at) <= MAX_SERIES,
  );
  const kind = time >= 0 ? 'line' : label >= 0 ? 'bar' : repeats ? 'dot' : 'line';
  return { kind, x, y, series };
}
