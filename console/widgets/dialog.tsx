import { useSignal } from '@preact/signals';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { messageOf } from '../wording.ts';

interface DialogProps {
  readonly title: string;
  readonly action: string;
  readonly children: ComponentChildren;
  /** The dialog closes when this succeeds, and else shows why it failed. */
  onSubmit(): Promise<void>;
  onClose(): void;
}

export function Dialog({ title, action, children, onSubmit, onClose }: DialogProps): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const fault = useSignal('');
  const isBusy = useSignal(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const close = (): void => dialog.current?.close();
  const submit = async (event: Event): Promise<void> => {
    event.preventDefault();
    isBusy.value = true;
    await onSubmit().then(close, (error) => (fault.value = messageOf(error)));
    isBusy.value = false;
  };
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>{title}</h2>
        {children}
        {fault.value && (
          <p class="fault" role="alert">
            {fault.value}
          </p>
        )}
        <div class="actions">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button type="submit" class="primary" disabled={isBusy.value}>
            {action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
