import type { Result } from '../../client/index.ts';
import { valueText } from '../../client/json.ts';

/** In pixels. */
export const ROW = 28;
export const HEAD = 46;
export const GUTTER = 60;
const CHARACTER = 7.9;
const PADDING = 26;

/** A cell is given no more characters than this. */
export const SHOWN_LENGTH = 60;
const MEASURED_ROWS = 200;
const SPARE_ROWS = 8;

export interface Cell {
  readonly row: number;
  readonly column: number;
}

/** The part of the grid that is in sight. */
interface Sight {
  readonly left: number;
  readonly top: number;
  readonly width: number;
  readonly height: number;
}

/** Where each column starts, and where the last one ends. Rows from all over the page give the widths. */
export function edgesOf({ columns, rows }: Result): number[] {
  const stride = Math.ceil(rows.length / MEASURED_ROWS);
  const measured = rows.filter((_, at) => (rows.length - 1 - at) % stride === 0);
  const edges = [GUTTER];
  for (const [at, { name, type }] of columns.entries()) {
    const longest = Math.max(name.length, type.length * 0.85, ...measured.map((row) => valueText(row[name]).length));
    // Narrower than what a cell is given, so that one that is cut shows an ellipsis.
    edges.push(edges[at] + Math.ceil(Math.min(longest + 2, SHOWN_LENGTH - 10) * CHARACTER) + PADDING);
  }
  return edges;
}

export function visible(
  sight: Sight,
  edges: readonly number[],
  rowCount: number,
): { rows: number[]; columns: number[] } {
  const first = Math.max(0, Math.floor(sight.top / ROW) - SPARE_ROWS);
  const end = Math.min(rowCount, Math.ceil((sight.top + sight.height) / ROW) + SPARE_ROWS);
  const isInSight = (at: number): boolean => edges[at + 1] > sight.left && edges[at] < sight.left + sight.width;
  return {
    rows: Array.from({ length: end - first }, (_, at) => first + at),
    columns: [...edges.keys()].filter(isInSight),
  };
}

/** The cell that a key leads to. Undefined for any other key, and in an empty grid. */
export function moved(from: Cell | undefined, event: KeyboardEvent, sight: Sight, last: Cell): Cell | undefined {
  const page = Math.floor((sight.height - HEAD) / ROW);
  const far = event.ctrlKey || event.metaKey ? Infinity : 0;
  const steps: Record<string, [number, number] | undefined> = {
    ArrowUp: [-1 - far, 0],
    ArrowDown: [1 + far, 0],
    ArrowLeft: [0, -1 - far],
    ArrowRight: [0, 1 + far],
    PageUp: [-page, 0],
    PageDown: [page, 0],
    Home: [-far, -Infinity],
    End: [far, Infinity],
  };
  const step = steps[event.key];
  if (!step || last.row < 0 || last.column < 0) return undefined;
  if (!from) return { row: 0, column: 0 };
  return { row: clamp(from.row + step[0], 0, last.row), column: clamp(from.column + step[1], 0, last.column) };
}

/** The least scroll that brings a cell into sight. */
export function scrollTo({ row, column }: Cell, sight: Sight, edges: readonly number[]): ScrollToOptions {
  return {
    top: clamp(sight.top, HEAD + (row + 1) * ROW - sight.height, row * ROW),
    left: clamp(sight.left, edges[column + 1] - sight.width, edges[column] - GUTTER),
  };
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
