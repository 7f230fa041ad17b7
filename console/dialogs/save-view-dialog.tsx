import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { bodkin, ROOT } from '../session.ts';
import { refreshCatalog, views } from '../state/catalog.ts';
import { draft, draftView, sqlParamsOf } from '../state/draft.ts';
import { Dialog } from '../widgets/dialog.tsx';
import { Field } from '../widgets/field.tsx';
import { announce } from '../widgets/notice.tsx';
import { type DeclaredParam, definitionOf, paramsOf } from './view-definition.ts';

export function SaveViewDialog({ onClose }: { onClose(): void }): JSX.Element {
  const query = draft.value;
  const opened = views.value.find((view) => view.name === draftView.value);
  const name = useSignal(opened?.name ?? '');
  const description = useSignal(opened?.description ?? '');
  const params = useSignal(
    paramsOf(query).map((param): DeclaredParam => {
      const saved = opened?.params?.[param.name];
      return saved
        ? { ...param, type: saved.type, description: saved.description, isRequired: !('default' in saved) }
        : param;
    }),
  );
  const change = (at: number, changes: Partial<DeclaredParam>): void => {
    params.value = params.value.with(at, { ...params.value[at], ...changes });
  };
  const replaced = views.value.find((view) => view.name === name.value);
  const save = async (): Promise<void> => {
    // Text that is not JSON must not be built into more JSON.
    if (query.language === 'plan') JSON.parse(query.text);
    else sqlParamsOf(query);
    const definition = definitionOf(query, description.value, params.value);
    await bodkin.saveView(name.value, definition, { ifVersion: replaced?.version ?? 0 }).finally(refreshCatalog);
    draftView.value = name.value;
    announce(`Saved the view ${name.value}.`);
  };
  return (
    <Dialog title="Save as a view" action={replaced ? 'Replace the view' : 'Save'} onSubmit={save} onClose={onClose}>
      <Field label="Name" text={name} placeholder="daily_sales" required />
      <Field label="Description" text={description} />
      {params.value.length > 0 && (
        <table class="params">
          <thead>
            <tr>
              <th>Param</th>
              <th>Type</th>
              <th>Default</th>
              <th>Required</th>
            </tr>
          </thead>
          <tbody>
            {params.value.map((param, at) => (
              <tr key={param.name}>
                <td>{param.name}</td>
                <td>
                  <input
                    aria-label={`Type of ${param.name}`}
                    value={param.type}
                    onInput={({ currentTarget }) => change(at, { type: currentTarget.value })}
                  />
                </td>
                <td>{param.isRequired ? '' : param.json}</td>
                <td>
                  <input
                    type="checkbox"
                    aria-label={`${param.name} is required`}
                    checked={param.isRequired}
                    onChange={({ currentTarget }) => change(at, { isRequired: currentTarget.checked })}
                  />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <p class="muted">
        It will answer at <code>{`${ROOT.pathname}v1/views/${encodeURIComponent(name.value) || 'NAME'}/rows`}</code>
      </p>
    </Dialog>
  );
}
