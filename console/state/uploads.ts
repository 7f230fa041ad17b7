import { signal } from '@preact/signals';
import { ApiError, type TextOptions } from '../../client/index.ts';
import { connect } from '../session.ts';
import { announce } from '../widgets/notice.tsx';
import { counted, messageOf } from '../wording.ts';
import { refreshCatalog } from './catalog.ts';
import { draft } from './draft.ts';
import { fetchWithProgress } from './fetch-with-progress.ts';
import { preview } from './starters.ts';

/** Only `create` is tried unasked, so that a dropped file never takes a table's place. */
export type UploadMode = 'create' | 'replace' | 'append';

type Stage =
  | { readonly kind: 'sending'; readonly share: number }
  | { readonly kind: 'taken' | 'refused'; readonly reason: string };

export const uploads = signal<readonly Upload[]>([]);

/** A file on its way to a table. It is listed until it arrives or is dismissed. */
export class Upload {
  readonly file: File;
  readonly name = signal('');
  /** For reading text, as a query string. */
  readonly options = signal('');
  readonly stage = signal<Stage>({ kind: 'sending', share: 0 });
  readonly #controller = new AbortController();

  constructor(file: File, options = '') {
    this.file = file;
    this.name.value = file.name.replace(/(\.[^.]+)?(\.gz)?$/i, '') || 'table';
    this.options.value = options;
    uploads.value = [...uploads.peek(), this];
  }

  async send(mode: UploadMode): Promise<void> {
    const name = this.name.peek();
    const report = (share: number): void => {
      this.stage.value = { kind: 'sending', share };
    };
    report(0);
    try {
      const table = await connect(fetchWithProgress(report))[mode === 'append' ? 'append' : 'upload'](name, this.file, {
        ...(Object.fromEntries(new URLSearchParams(this.options.peek())) as TextOptions),
        ifVersion: mode === 'create' ? 0 : undefined,
        signal: this.#controller.signal,
      });
      this.dismiss();
      announce(`${name} has ${counted(table.rowCount ?? 0, 'row')}.`);
    } catch (error) {
      const isTaken = error instanceof ApiError && error.status === 412;
      this.stage.value = isTaken
        ? { kind: 'taken', reason: `There is already a table "${name}".` }
        : { kind: 'refused', reason: messageOf(error) };
      return;
    }
    await refreshCatalog();
    if (!draft.peek().text.trim()) await preview(name);
  }

  dismiss(): void {
    this.#controller.abort();
    uploads.value = uploads.peek().filter((upload) => upload !== this);
  }
}

export function uploadAll(files: Iterable<File>): void {
  for (const file of files) void new Upload(file).send('create');
}
