import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { TokenDialog } from './dialogs/token-dialog.tsx';
import { QueryPane } from './editor/query-pane.tsx';
import { ResultPane } from './results/result-pane.tsx';
import { ROOT, token } from './session.ts';
import { DropZone } from './sidebar/drop-zone.tsx';
import { Sidebar } from './sidebar/sidebar.tsx';
import { access } from './state/catalog.ts';
import { switchTheme, theme } from './theme.ts';
import { Icon, IconButton } from './widgets/icon.tsx';
import { Notice } from './widgets/notice.tsx';

export function App(): JSX.Element {
  const isAskingToken = useSignal(false);
  const needsToken = access.value.kind === 'needsToken';
  useEffect(() => {
    isAskingToken.value = needsToken;
  }, [needsToken]);
  return (
    <>
      <header>
        <img src={new URL('assets/icon.svg', ROOT).href} alt="" />
        <h1>Bodkin</h1>
        <span class="muted host">{(ROOT.host + ROOT.pathname).slice(0, -1)}</span>
        <span class="spacer" />
        <a href={new URL('docs', ROOT).href}>API reference</a>
        {(needsToken || token.value) && (
          <button type="button" class="quiet" onClick={() => (isAskingToken.value = true)}>
            <Icon name="key" /> Token
          </button>
        )}
        <IconButton
          icon={theme.value === 'dark' ? 'sun' : 'moon'}
          label={theme.value === 'dark' ? 'Light theme' : 'Dark theme'}
          onClick={switchTheme}
        />
      </header>
      <Sidebar />
      <main>
        <QueryPane />
        <ResultPane />
      </main>
      <DropZone />
      <Notice />
      {isAskingToken.value && <TokenDialog onClose={() => (isAskingToken.value = false)} />}
    </>
  );
}
