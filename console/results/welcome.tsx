import type { JSX } from 'preact';
import { chooseFiles } from '../sidebar/drop-zone.tsx';
import { access, sources } from '../state/catalog.ts';
import { loadSample } from '../state/sample.ts';
import { uploads } from '../state/uploads.ts';
import { Icon } from '../widgets/icon.tsx';

/** What stands in the result's place until there is one. */
export function Welcome(): JSX.Element | null {
  if (access.value.kind !== 'open') return null;
  if (sources.value.size > 0) {
    return (
      <div class="centred">
        <p class="muted">
          Write a query and run it, or press <Icon name="play" /> beside a table.
        </p>
      </div>
    );
  }
  return (
    <div class="centred">
      <h2>There are no tables yet</h2>
      <p class="muted">Drop a CSV, Parquet, Arrow, JSON or xlsx file on this page, or try 100,000 made-up orders.</p>
      <div class="actions">
        <button type="button" onClick={chooseFiles}>
          <Icon name="upload" /> Choose a file
        </button>
        <button type="button" class="primary" disabled={uploads.value.length > 0} onClick={loadSample}>
          Load sample data
        </button>
      </div>
    </div>
  );
}
