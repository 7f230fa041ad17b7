import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { SpoolFile } from '../../engine/index.ts';
import { readRange } from './read-range.ts';

/** A file in the system's temporary folder. It has no name once it is open, so a killed process leaves nothing. */
export class TemporaryFile implements SpoolFile {
  readonly #file: Promise<FileHandle> = openNameless();

  async append(bytes: Uint8Array): Promise<void> {
    await (await this.#file).writeFile(bytes);
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    return readRange(await this.#file, offset, length);
  }

  async discard(): Promise<void> {
    await (await this.#file).close();
  }
}

async function openNameless(): Promise<FileHandle> {
  const path = join(tmpdir(), `bodkin-${crypto.randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  await unlink(path);
  return file;
}
