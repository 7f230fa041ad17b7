import { closeSync, type Dirent, openSync, readvSync, statSync } from 'node:fs';
import { link, mkdir, open, readdir, rmdir, stat, unlink } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import {
  type ByteRange,
  byteLengthOf,
  type DirectAccess,
  type ListOptions,
  SCRATCH,
  type Section,
  type Store,
  type StoredObject,
} from '../../engine/index.ts';
import { readParts } from './file-parts.ts';
import { writeSections } from './write-sections.ts';

/** A read this short takes less time than handing it to another thread. Every query makes two. */
const BLOCKING_BYTES = 65_536;

/** A store in a folder, which any number of processes may share. Its file system must have hard links. */
export class FolderStore implements Store {
  readonly direct: DirectAccess = {
    getInto: (key, offset, parts) => this.#getInto(key, offset, parts),
    createFrom: (key, sections) => this.#createFrom(key, sections),
  };
  readonly #root: string;

  constructor(folder: string) {
    this.#root = resolve(folder);
  }

  async get(key: string, range?: ByteRange): Promise<Uint8Array | undefined> {
    // Asking first spares an exception, which costs more than the read.
    const size = statSync(`${this.#root}/${key}`, { throwIfNoEntry: false })?.size;
    if (size === undefined) return undefined;
    const [offset, wanted] = range ?? [0, size];
    const bytes = new Uint8Array(Math.max(0, Math.min(wanted, size - offset)));
    const filled = await this.#getInto(key, offset, [bytes]);
    return filled === undefined ? undefined : bytes.subarray(0, filled);
  }

  create(key: string, bytes: Uint8Array): Promise<boolean> {
    return this.#createFrom(key, [[bytes]]);
  }

  async #getInto(key: string, offset: number, parts: readonly Uint8Array[]): Promise<number | undefined> {
    const path = `${this.#root}/${key}`;
    try {
      if (byteLengthOf(parts) <= BLOCKING_BYTES) return readAtOnce(path, offset, parts);
      const file = await open(path);
      return await readParts(file, offset, parts).finally(() => file.close());
    } catch (error) {
      return unless(error, 'ENOENT');
    }
  }

  /** A link appears whole or not at all, and fails if its name is taken. */
  async #createFrom(key: string, sections: readonly Section[]): Promise<boolean> {
    const path = `${this.#root}/${key}`;
    const temporary = `${this.#root}/${SCRATCH}${crypto.randomUUID()}`;
    try {
      const file = await inFolder(temporary, () => open(temporary, 'wx'));
      try {
        if (!(await writeSections(file, temporary, sections))) return false;
        await file.datasync();
      } finally {
        await file.close();
      }
      const isNew = await inFolder(path, () => link(temporary, path)).then(
        () => true,
        (error) => unless(error, 'EEXIST') ?? false,
      );
      // Also for a name that was taken: the caller may rely on an object whose writer died before this step.
      await syncFolder(dirname(path));
      return isNew;
    } finally {
      await unlink(temporary).catch(() => {});
    }
  }

  async list(prefix: string, { limit = Infinity, folders }: ListOptions = {}): Promise<StoredObject[]> {
    const entries: Dirent[] =
      (await readdir(`${this.#root}/${prefix}`, { withFileTypes: true }).catch((error) => unless(error, 'ENOENT'))) ??
      [];
    // Hidden files are some other program's, such as a file browser's.
    const visible = entries.filter(({ name }) => !name.startsWith('.'));
    const keys = visible.map((entry) => prefix + entry.name + (entry.isDirectory() ? '/' : '')).sort();
    const found: StoredObject[] = [];
    for (const key of keys) {
      if (found.length >= limit) break;
      if (!key.endsWith('/')) {
        const file = folders ? undefined : await stat(`${this.#root}/${key}`).catch((error) => unless(error, 'ENOENT'));
        if (file) found.push({ key, modified: Math.floor(file.mtimeMs) });
      } else if (folders) found.push({ key, modified: 0 });
      else for (const object of await this.list(key, { limit: limit - found.length })) found.push(object);
    }
    return found;
  }

  async delete(key: string): Promise<void> {
    await unlink(`${this.#root}/${key}`).catch((error) => unless(error, 'ENOENT'));
    if (key.startsWith(SCRATCH)) return;
    try {
      for (let folder = dirname(key); folder !== '.'; folder = dirname(folder)) await rmdir(`${this.#root}/${folder}`);
    } catch {
      // The folder still holds something.
    }
  }
}

function readAtOnce(path: string, offset: number, parts: readonly Uint8Array[]): number {
  const file = openSync(path, 'r');
  try {
    return readvSync(file, parts, offset);
  } finally {
    closeSync(file);
  }
}

/** Makes the path's folder if the action finds none. */
async function inFolder<Result>(path: string, action: () => Promise<Result>): Promise<Result> {
  try {
    return await action();
  } catch (error) {
    unless(error, 'ENOENT');
    const outermost = (await mkdir(dirname(path), { recursive: true })) ?? path;
    for (let made = dirname(path); made.length >= outermost.length; made = dirname(made))
      await syncFolder(dirname(made));
    return action();
  }
}

/** Makes a folder's entries outlast a power cut. Windows cannot sync a folder. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}

/** Throws any error but one with this code. */
function unless(error: unknown, code: string): undefined {
  if ((error as NodeJS.ErrnoException).code !== code) throw error;
}
