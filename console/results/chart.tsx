import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Column, Result } from '../../client/index.ts';
import { announceFault } from '../widgets/notice.tsx';
import { Tabs } from '../widgets/tabs.tsx';
import { isNumeric } from './cells.ts';
import { CHART_KINDS, suggestChart } from './chart-choice.ts';

export function Chart({ result }: { readonly result: Result }): JSX.Element {
  const choice = useSignal(suggestChart(result));
  const caveat = useSignal('');
  const canvas = useRef<HTMLDivElement>(null);
  const chosen = choice.value;

  useEffect(() => {
    const holder = canvas.current;
    if (!holder || !chosen) return;
    let isCurrent = true;
    const observer = new ResizeObserver(async () => {
      // The charting library is as large as the rest, so it loads when it is first wanted.
      const library = await import('./draw-chart.ts').catch(announceFault);
      // Two imports of it need not end in the order in which they began.
      const drawn = isCurrent && library?.drawChart(result, chosen, holder.clientWidth, holder.clientHeight);
      if (!drawn) return;
      holder.replaceChildren(drawn.figure);
      caveat.value = drawn.caveat;
    });
    observer.observe(holder);
    return () => {
      isCurrent = false;
      observer.disconnect();
    };
  }, [result, chosen]);

  if (!chosen) return <p class="centred muted">A chart needs a column of numbers.</p>;
  const picker = (label: string, role: 'x' | 'y' | 'series', suits: (column: Column) => boolean): JSX.Element => (
    <label>
      {label}
      <select
        value={chosen[role]}
        onChange={({ currentTarget }) => (choice.value = { ...chosen, [role]: Number(currentTarget.value) })}
      >
        {role === 'series' && <option value={-1}>None</option>}
        {result.columns.map(
          (column, at) =>
            suits(column) && (
              <option key={column.name} value={at}>
                {column.name}
              </option>
            ),
        )}
      </select>
    </label>
  );
  return (
    <>
      <div class="toolbar plain">
        <Tabs
          label="Kind of chart"
          titles={CHART_KINDS}
          chosen={chosen.kind}
          onChoose={(kind) => (choice.value = { ...chosen, kind })}
        />
        {picker('X', 'x', () => true)}
        {picker('Y', 'y', isNumeric)}
        {picker('Series', 'series', () => true)}
        <span class="caveat">{caveat.value}</span>
      </div>
      <div class="chart" ref={canvas} />
    </>
  );
}
