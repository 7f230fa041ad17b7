import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { uploadAll } from '../state/uploads.ts';
import { Icon } from '../widgets/icon.tsx';

export function chooseFiles(): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple: true });
  input.addEventListener('change', () => uploadAll(input.files ?? []));
  input.click();
}

/** Covers the page while files are dragged over it, so that the editor does not take them for text. */
export function DropZone(): JSX.Element {
  const isShown = useSignal(false);
  useEffect(() => {
    const show = ({ dataTransfer }: DragEvent): void => {
      if (dataTransfer?.types.includes('Files')) isShown.value = true;
    };
    addEventListener('dragenter', show);
    return () => removeEventListener('dragenter', show);
  }, []);
  const drop = (event: DragEvent): void => {
    event.preventDefault();
    isShown.value = false;
    uploadAll(event.dataTransfer?.files ?? []);
  };
  return (
    <section
      class="drop-zone"
      aria-label="Drop zone"
      hidden={!isShown.value}
      onDragOver={(event) => event.preventDefault()}
      onDragLeave={() => (isShown.value = false)}
      onDrop={drop}
    >
      <p>
        <Icon name="upload" /> Drop to make a table of each file
      </p>
    </section>
  );
}
