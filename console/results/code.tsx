import { signal } from '@preact/signals';
import type { JSX } from 'preact';
import { ROOT, token } from '../session.ts';
import type { Draft } from '../state/draft.ts';
import { copy } from '../widgets/clipboard.ts';
import { Icon } from '../widgets/icon.tsx';
import { Tabs } from '../widgets/tabs.tsx';
import { SNIPPETS } from './snippets.ts';

const chosen = signal<keyof typeof SNIPPETS>('curl');

export function Code({ query }: { readonly query: Draft }): JSX.Element {
  const code = SNIPPETS[chosen.value](query, { root: ROOT, needsToken: token.value !== '' });
  return (
    <>
      <div class="toolbar plain">
        <Tabs
          label="Copy as"
          titles={{ curl: 'curl', python: 'Python', javascript: 'JavaScript' }}
          chosen={chosen.value}
          onChoose={(language) => (chosen.value = language)}
        />
        <button type="button" onClick={() => copy(code)}>
          <Icon name="copy" /> Copy
        </button>
      </div>
      <pre>{code}</pre>
    </>
  );
}
