import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import type { Format } from '../../client/index.ts';
import { bodkin } from '../session.ts';
import { type Draft, statementOf } from '../state/draft.ts';
import { type Answered, outcome, running } from '../state/run.ts';
import { announce, announceFault } from '../widgets/notice.tsx';
import { Tabs } from '../widgets/tabs.tsx';
import { counted, duration } from '../wording.ts';
import { Chart } from './chart.tsx';
import { Code } from './code.tsx';
import { Fault } from './fault.tsx';
import { Grid } from './grid.tsx';
import { Welcome } from './welcome.tsx';

const TABS = { table: 'Table', chart: 'Chart', plan: 'Explain', code: 'Code' };
const DOWNLOADS = { csv: 'CSV', parquet: 'Parquet', feather: 'Arrow (Feather)', ndjson: 'NDJSON' } satisfies Partial<
  Record<Format, string>
>;

const tab = signal<keyof typeof TABS>('table');

export function ResultPane(): JSX.Element {
  const shown = outcome.value;
  return (
    <section class="result" aria-label="Result" aria-busy={running.value !== undefined}>
      {!shown ? <Welcome /> : shown.kind === 'failed' ? <Fault failed={shown} /> : <Answer answered={shown} />}
    </section>
  );
}

function Answer({ answered }: { readonly answered: Answered }): JSX.Element {
  const { query, result, plan, millis, serverMillis } = answered;
  const onDownload = ({ currentTarget }: { currentTarget: HTMLSelectElement }): void => {
    download(query, currentTarget.value as Format).catch(announceFault);
    currentTarget.value = '';
  };
  return (
    <>
      <div class="toolbar">
        <Tabs label="Show as" titles={TABS} chosen={tab.value} onChoose={(chosen) => (tab.value = chosen)} />
        <span class="spacer" />
        <output class="summary">
          <strong>{`${result.next ? 'First ' : ''}${counted(result.rows.length, 'row')}`}</strong>
          <span>{result.stats.rowsScanned.toLocaleString('en')} scanned</span>
          {serverMillis !== undefined && <span>{duration(serverMillis)} on the server</span>}
          <span>{duration(millis)} in all</span>
        </output>
        <select aria-label="Download" onChange={onDownload}>
          <option value="" hidden>
            Download
          </option>
          {Object.entries(DOWNLOADS).map(([format, title]) => (
            <option key={format} value={format}>
              {title}
            </option>
          ))}
        </select>
      </div>
      {tab.value === 'table' && <Grid key={result.columns} answered={answered} />}
      {tab.value === 'chart' && <Chart key={JSON.stringify(result.columns)} result={result} />}
      {tab.value === 'plan' && <pre>{plan}</pre>}
      {tab.value === 'code' && <Code query={query} />}
    </>
  );
}

/** Runs the query again, for all its rows. */
async function download(query: Draft, format: Format): Promise<void> {
  announce('Preparing the file…');
  const response = await statementOf(query, bodkin).response(format);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: `result.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
