import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { SaveViewDialog } from '../dialogs/save-view-dialog.tsx';
import { draft, edit } from '../state/draft.ts';
import { run, running, stop } from '../state/run.ts';
import { Icon } from '../widgets/icon.tsx';
import { Tabs } from '../widgets/tabs.tsx';
import { editors } from './editors.ts';

const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

export function QueryPane(): JSX.Element {
  const { language, text, params } = draft.value;
  const holder = useRef<HTMLDivElement>(null);
  const isSaving = useSignal(false);
  const save = (): void => {
    isSaving.value = draft.value.text.trim() !== '';
  };
  useLayoutEffect(() => holder.current?.replaceChildren(editors[language].dom), [language]);
  useEffect(() => {
    const shortcuts: Record<string, (() => void) | undefined> = { Enter: run, s: save };
    const onKey = (event: KeyboardEvent): void => {
      const action = (event.ctrlKey || event.metaKey) && shortcuts[event.key];
      if (!action || document.querySelector('dialog[open]')) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <section class="query" aria-label="Query">
      <div class="toolbar">
        <Tabs
          label="Language"
          titles={{ sql: 'SQL', plan: 'JSON plan' }}
          chosen={language}
          onChoose={(chosen) => edit({ language: chosen })}
        />
        <span class="spacer" />
        {running.value && (
          <button type="button" class="delayed" onClick={stop}>
            <Icon name="stop" /> Stop
          </button>
        )}
        <button type="button" title={`${MODIFIER} S`} disabled={!text.trim()} onClick={save}>
          Save as view
        </button>
        <button type="button" class="primary" disabled={!text.trim()} onClick={run}>
          <Icon name="play" /> Run <kbd>{MODIFIER} ↵</kbd>
        </button>
      </div>
      <div class="editor" ref={holder} />
      {language === 'sql' && (params || /\$\w/.test(text)) && (
        <label class="sql-params">
          Params
          <input
            value={params}
            placeholder={'[100] for $1, or { "least": 100 } for $least'}
            spellcheck={false}
            onInput={({ currentTarget }) => edit({ params: currentTarget.value })}
          />
        </label>
      )}
      {isSaving.value && <SaveViewDialog onClose={() => (isSaving.value = false)} />}
    </section>
  );
}
