import { quoted } from '../../types/quoted.ts';
import { type Cells, EMPTY, type Grid, textOf } from './cells.ts';
import { NumberSpelling } from './number-spelling.ts';

// A bundler escapes these letters in a string but not in a pattern, where they would double the script's memory.
const TOTAL_WORDS = '(grand )?totals?|sum|summe|gesamt|totale|totaal|合計|合计|итого';
const LABEL = new RegExp(`^(${TOTAL_WORDS}):?$`, 'i');
const TOLERANCE = 1e-3;

const number = new NumberSpelling();

/**
 * The refusal of a last row that adds up the others, which would double every sum if it were kept. Where the grid is
 * not the whole file, the label and a number have to be enough.
 */
export function totalsRefusal(grid: Grid, isWhole: boolean): { message: string; line: number } | undefined {
  const last = grid.lines.length - 1;
  const filled = [...grid.columns.values()].filter((cells) => cells.kinds[last] !== EMPTY);
  const label = filled.length > 1 ? textOf(grid.bytes, filled[0].starts[last], filled[0].ends[last]) : '';
  if (!LABEL.test(label) || (isWhole && last < 2)) return undefined;

  const addsUp = (cells: Cells, mark: 'pointFraction' | 'commaFraction'): boolean => {
    const numbers = grid.lines.map((_, row) =>
      number.read(grid.bytes, cells.starts[row], cells.ends[row]) && number[mark] >= 0 ? number.float(number[mark]) : 0,
    );
    const total = numbers.pop() ?? 0;
    const sum = numbers.reduce((a, b) => a + b, 0);
    return total !== 0 && (!isWhole || Math.abs(sum - total) <= Math.abs(total) * TOLERANCE);
  };
  if (!filled.some((cells) => addsUp(cells, 'pointFraction') || addsUp(cells, 'commaFraction'))) return undefined;
  const line = grid.lines[last];
  const message =
    `Line ${line}, ${quoted(label)}, is a row of totals, which every sum would count again. ` +
    `Add ?lastRow=${line - 1} to leave it out, or ?lastRow=${line} to keep it.`;
  return { message, line };
}
