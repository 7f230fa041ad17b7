import type { JSX } from 'preact';
import type { Upload } from '../state/uploads.ts';
import { Field } from '../widgets/field.tsx';
import { IconButton } from '../widgets/icon.tsx';

export function UploadCard({ upload }: { readonly upload: Upload }): JSX.Element {
  const stage = upload.stage.value;
  const { name } = upload.file;
  const sendAgain = (event: Event): void => {
    event.preventDefault();
    void upload.send('create');
  };
  return (
    <form class="upload" aria-label={`Upload of ${name}`} onSubmit={sendAgain}>
      <div class="line">
        <strong class="name">{name}</strong>
        {stage.kind === 'sending' && (
          <span class="note">{stage.share < 1 ? `${Math.floor(stage.share * 100)}%` : 'Reading…'}</span>
        )}
        <IconButton icon="close" label="Cancel" onClick={() => upload.dismiss()} />
      </div>
      {stage.kind === 'sending' ? (
        <progress value={stage.share} />
      ) : (
        <>
          <p class={stage.kind === 'refused' ? 'fault' : ''} role="alert">
            {stage.reason}
          </p>
          <Field label="Table" text={upload.name} required />
          {stage.kind === 'refused' && (
            <Field label="Options" text={upload.options} placeholder="dateOrder=dmy&sheet=2" />
          )}
          <div class="actions">
            {stage.kind === 'taken' && (
              <>
                <button type="button" onClick={() => upload.send('append')}>
                  Append
                </button>
                <button type="button" onClick={() => upload.send('replace')}>
                  Replace
                </button>
              </>
            )}
            <button type="submit">{stage.kind === 'taken' ? 'Create' : 'Try again'}</button>
          </div>
        </>
      )}
    </form>
  );
}
