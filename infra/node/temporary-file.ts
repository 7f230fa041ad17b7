import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { byteLengthOf, type SpoolFile } from '../../engine/index.ts';
import { readParts, readRange, writeParts } from './file-parts.ts';

/** A file in the system's temporary folder. It has no name once it is open, so a killed process leaves nothing. */
export class TemporaryFile implements SpoolFile {
  readonly #file: Promise<FileHandle> = openNameless();
  #size = 0;

  async append(chunks: readonly Uint8Array[]): Promise<void> {
    await writeParts(await this.#file, this.#size, chunks);
    this.#size += byteLengthOf(chunks);
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    return readRange(await this.#file, offset, length);
  }

  async readInto(offset: number, target: Uint8Array): Promise<void> {
    const filled = await readParts(await this.#file, offset, [target]);
    if (filled < target.length) throw new Error('A temporary file is shorter than what was written to it.');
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
