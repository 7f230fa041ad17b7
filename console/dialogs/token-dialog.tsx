import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { Client } from '../../client/index.ts';
import { ROOT, token } from '../session.ts';
import { refreshCatalog } from '../state/catalog.ts';
import { outcome, stop } from '../state/run.ts';
import { Dialog } from '../widgets/dialog.tsx';
import { Field } from '../widgets/field.tsx';

export function TokenDialog({ onClose }: { onClose(): void }): JSX.Element {
  const typed = useSignal('');
  const adopt = async (): Promise<void> => {
    const given = typed.value.trim();
    if (given) await new Client(ROOT, { token: given }).views();
    token.value = given;
    stop();
    outcome.value = undefined;
    await refreshCatalog();
  };
  const action = token.value && !typed.value ? 'Forget the token' : 'Use the token';
  return (
    <Dialog title="This server needs a token" action={action} onSubmit={adopt} onClose={onClose}>
      <p class="muted">
        Paste one from <code>bodkin token</code>, or the server's <code>BODKIN_SECRET</code>. It is kept in this tab
        until you close it.
      </p>
      <Field label="Token" text={typed} required={!token.value} isSecret />
    </Dialog>
  );
}
