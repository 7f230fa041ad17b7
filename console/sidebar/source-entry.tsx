import { useSignal } from '@preact/signals';
import type { ComponentChildren, JSX } from 'preact';
import type { Column } from '../../client/index.ts';
import { insertName } from '../editor/editors.ts';
import { refreshCatalog } from '../state/catalog.ts';
import { Dialog } from '../widgets/dialog.tsx';
import { Icon, IconButton } from '../widgets/icon.tsx';

interface SourceEntryProps {
  readonly source: { readonly name: string; readonly columns: readonly Column[] };
  readonly note: string;
  readonly description?: string;
  readonly startsOpen: boolean;
  /** Further buttons. */
  readonly children?: ComponentChildren;
  onRead(): void;
  onDrop(): Promise<void>;
}

/** A table or a view, which opens to show its columns. */
export function SourceEntry(props: SourceEntryProps): JSX.Element {
  const { name, columns } = props.source;
  const isOpen = useSignal(props.startsOpen);
  const isDropping = useSignal(false);
  return (
    <li class="source">
      <div class="line">
        <button type="button" class="quiet" aria-expanded={isOpen.value} onClick={() => (isOpen.value = !isOpen.value)}>
          <Icon name="chevron" />
          <span class="name" title={name}>
            {name}
          </span>
          <span class="note">{props.note}</span>
        </button>
        <span class="on-hover">
          {props.children}
          <IconButton icon="trash" label={`Drop ${name}`} onClick={() => (isDropping.value = true)} />
        </span>
        <IconButton icon="play" label={`Read ${name}`} onClick={props.onRead} />
      </div>
      {isOpen.value && props.description && <p class="muted">{props.description}</p>}
      {isOpen.value && (
        <ul>
          {columns.map((column) => (
            <li key={column.name}>
              <button
                type="button"
                class="quiet"
                title={`${column.name}: ${column.type}. Click to insert.`}
                onClick={() => insertName(column.name)}
              >
                <span class="name">{column.name}</span>
                <span class="type">{column.type}</span>
              </button>
            </li>
          ))}
        </ul>
      )}
      {isDropping.value && (
        <Dialog
          title={`Drop ${name}?`}
          action="Drop"
          onSubmit={() => props.onDrop().then(refreshCatalog)}
          onClose={() => (isDropping.value = false)}
        >
          <p class="muted">It goes with all its versions, and cannot be brought back.</p>
        </Dialog>
      )}
    </li>
  );
}
