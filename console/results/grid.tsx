// biome-ignore-all lint/a11y/useSemanticElements: a table element cannot leave out the rows and columns that are out of sight.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid keeps the focus, and names its active cell.

import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { valueText } from '../../client/json.ts';
import { type Answered, readMore } from '../state/run.ts';
import { copy } from '../widgets/clipboard.ts';
import { announceFault } from '../widgets/notice.tsx';
import { isNumeric } from './cells.ts';
import { type Cell, edgesOf, GUTTER, HEAD, moved, ROW, SHOWN_LENGTH, scrollTo, visible } from './grid-layout.ts';

/** The next page is asked for when this few rows are left below. */
const ROWS_AHEAD = 200;

/** Draws only the cells that are in sight, so that its speed does not depend on the result's size. */
export function Grid({ answered }: { readonly answered: Answered }): JSX.Element {
  const { columns, rows, next } = answered.result;
  const frame = useRef<HTMLDivElement>(null);
  const sight = useSignal({ left: 0, top: 0, width: 0, height: 0 });
  const active = useSignal<Cell | undefined>(undefined);
  const edges = useMemo(() => edgesOf(answered.result), [columns]);
  const shown = visible(sight.value, edges, rows.length);
  const wantsMore =
    next !== undefined && (shown.rows.at(-1) ?? 0) + Math.min(ROWS_AHEAD, rows.length / 4) > rows.length;
  const cell = active.value;
  const activeText = cell && valueText(rows[cell.row][columns[cell.column].name]);

  const measure = (): void => {
    if (!frame.current) return;
    const { scrollLeft: left, scrollTop: top, clientWidth: width, clientHeight: height } = frame.current;
    sight.value = { left, top, width, height };
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    if (wantsMore) readMore(answered).catch(announceFault);
  }, [wantsMore, answered]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'c' && (event.ctrlKey || event.metaKey) && activeText !== undefined) void copy(activeText);
    const target = moved(cell, event, sight.value, { row: rows.length - 1, column: columns.length - 1 });
    if (!target) return;
    event.preventDefault();
    active.value = target;
    frame.current?.scrollTo(scrollTo(target, sight.value, edges));
  };
  const placeOf = (column: number): { left: string; width: string } => ({
    left: `${edges[column]}px`,
    width: `${edges[column + 1] - edges[column]}px`,
  });
  const drawCell = (row: number, column: number): JSX.Element => {
    const value = rows[row][columns[column].name];
    return (
      <div
        key={column}
        id={`cell-${row}-${column}`}
        role="gridcell"
        aria-colindex={column + 1}
        aria-selected={cell?.row === row && cell.column === column}
        class={`${isNumeric(columns[column]) ? 'number' : ''} ${value === null ? 'null' : ''}`}
        style={placeOf(column)}
        onPointerDown={() => (active.value = { row, column })}
      >
        {valueText(value).slice(0, SHOWN_LENGTH)}
      </div>
    );
  };

  return (
    <>
      <div
        ref={frame}
        class="grid"
        role="grid"
        tabIndex={0}
        aria-label="Rows"
        aria-rowcount={next ? -1 : rows.length + 1}
        aria-colcount={columns.length}
        aria-activedescendant={cell && `cell-${cell.row}-${cell.column}`}
        style={{ '--row': `${ROW}px`, '--head': `${HEAD}px`, '--gutter': `${GUTTER}px` }}
        onScroll={measure}
        onKeyDown={onKeyDown}
      >
        <div style={{ width: `${edges.at(-1)}px`, height: `${HEAD + rows.length * ROW}px` }}>
          <div role="row" class="head" aria-rowindex={1}>
            <span />
            {shown.columns.map((at) => (
              <div
                key={at}
                role="columnheader"
                aria-colindex={at + 1}
                class={isNumeric(columns[at]) ? 'number' : ''}
                style={placeOf(at)}
                title={`${columns[at].name}: ${columns[at].type}`}
              >
                <div>{columns[at].name}</div>
                <div class="type">{columns[at].type}</div>
              </div>
            ))}
          </div>
          {shown.rows.map((row) => (
            <div key={row} role="row" aria-rowindex={row + 2} style={{ top: `${HEAD + row * ROW}px` }}>
              <span aria-hidden="true">{row + 1}</span>
              {shown.columns.map((column) => drawCell(row, column))}
            </div>
          ))}
        </div>
      </div>
      {cell && (
        <p class="cell-value">
          <span class="muted">{columns[cell.column].name}</span> {activeText}
        </p>
      )}
    </>
  );
}
