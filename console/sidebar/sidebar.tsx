import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import type { ListedTable, ViewInfo } from '../../client/index.ts';
import { bodkin, token } from '../session.ts';
import { access, tables, views } from '../state/catalog.ts';
import { openView, preview, previewView } from '../state/starters.ts';
import { uploads } from '../state/uploads.ts';
import { Icon, IconButton } from '../widgets/icon.tsx';
import { announceFault } from '../widgets/notice.tsx';
import { counted } from '../wording.ts';
import { chooseFiles } from './drop-zone.tsx';
import { SourceEntry } from './source-entry.tsx';
import { UploadCard } from './upload-card.tsx';

/** With no more entries than this, their columns show from the start. */
const FEW = 3;

export function Sidebar(): JSX.Element {
  const search = useSignal('');
  const wanted = search.value.toLowerCase();
  const isFound = (source: ListedTable | ViewInfo): boolean =>
    [source, ...('columns' in source ? source.columns : [])].some(({ name }) => name.toLowerCase().includes(wanted));
  const count = tables.value.length + views.value.length;
  const state = access.value;
  return (
    <aside aria-label="Tables and views">
      <div class="heading">
        <h2>Tables</h2>
        <button type="button" class="quiet" onClick={chooseFiles}>
          <Icon name="upload" /> Upload
        </button>
      </div>
      {(count > FEW || wanted) && (
        <input
          type="search"
          aria-label="Find a table or column"
          placeholder="Find a table or column"
          onInput={({ currentTarget }) => (search.value = currentTarget.value)}
        />
      )}
      {uploads.value.map((upload) => (
        <UploadCard key={upload} upload={upload} />
      ))}
      {(state.kind === 'failed' || (state.kind === 'needsToken' && token.value)) && <p class="fault">{state.reason}</p>}
      {state.kind === 'open' && tables.value.length === 0 && <p class="muted">Drop a file anywhere on this page.</p>}
      <ul>{tables.value.filter(isFound).map((table) => tableEntry(table, count <= FEW))}</ul>
      {views.value.length > 0 && (
        <div class="heading">
          <h2>Views</h2>
        </div>
      )}
      <ul>{views.value.filter(isFound).map((view) => viewEntry(view, count <= FEW))}</ul>
    </aside>
  );
}

function tableEntry(table: ListedTable, startsOpen: boolean): JSX.Element {
  const { name } = table;
  if ('error' in table) {
    return (
      <li key={name} class="fault">
        {name}: {table.error}
      </li>
    );
  }
  return (
    <SourceEntry
      key={name}
      source={table}
      note={table.rowCount === undefined ? '' : counted(table.rowCount, 'row')}
      startsOpen={startsOpen}
      onRead={() => preview(name)}
      onDrop={() => bodkin.dropTable(name)}
    />
  );
}

function viewEntry(view: ViewInfo, startsOpen: boolean): JSX.Element {
  const { name, description, params = {} } = view;
  const paramCount = Object.keys(params).length;
  return (
    <SourceEntry
      key={name}
      source={view}
      note={paramCount > 0 ? counted(paramCount, 'param') : ''}
      description={description}
      startsOpen={startsOpen}
      onRead={() => previewView(view)}
      onDrop={() => bodkin.dropView(name)}
    >
      <IconButton icon="edit" label={`Edit ${name}`} onClick={() => openView(name).catch(announceFault)} />
    </SourceEntry>
  );
}
