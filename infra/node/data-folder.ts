import { type BigIntStats, existsSync, readdirSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import {
  BodkinError,
  contentTypeOf,
  type ExternalFile,
  FILE_TYPES,
  type FileState,
  isTableName,
  SourceChangedError,
  splitFileName,
} from '../../engine/index.ts';
import { readParts } from './file-parts.ts';

/**
 * A folder's data files, by their names without the extension. Where several share one, the format that is quickest
 * to query takes it, and the others keep their whole file names.
 */
export function filesIn(folder: string): Map<string, ExternalFile> {
  const extensions = [...FILE_TYPES.keys()];
  const rankOf = (fileName: string): number => extensions.indexOf(splitFileName(fileName).extension);
  const fileNames = readdirSync(folder).filter((fileName) => rankOf(fileName) >= 0);
  const files = new Map<string, ExternalFile>();
  for (const fileName of fileNames.sort().sort((a, b) => rankOf(a) - rankOf(b))) {
    const { stem } = splitFileName(fileName);
    const name = files.has(stem) ? fileName : stem;
    const path = resolve(folder, fileName);
    if (isTableName(name) && statSync(path, { throwIfNoEntry: false })?.isFile()) files.set(name, new LocalFile(path));
  }
  return files;
}

/** Files by their names without the extension, or by the name in `NAME=PATH`. */
export function filesAt(paths: readonly string[]): Map<string, ExternalFile> {
  const files = new Map<string, ExternalFile>();
  for (const given of paths) {
    const [, name = splitFileName(basename(given)).stem, path = given] = existsSync(given)
      ? []
      : (/^(.+?)=(.*)$/s.exec(given) ?? []);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile())
      throw new BodkinError('not_found', `There is no file "${path}".`);
    if (files.has(name) || !isTableName(name)) {
      throw new BodkinError('invalid_request', `"${name}" cannot name the table of ${path}. Give it as NAME=${path}.`);
    }
    files.set(name, new LocalFile(resolve(path)));
  }
  return files;
}

class LocalFile implements ExternalFile {
  readonly location: string;
  readonly #path: string;

  constructor(path: string) {
    this.location = basename(path);
    this.#path = path;
  }

  async inspect(): Promise<FileState> {
    const stats = statSync(this.#path, { bigint: true, throwIfNoEntry: false });
    if (!stats) throw new BodkinError('not_found', `The file ${this.location} is no longer there.`);
    const stamp = stampOf(stats);
    const readInto = async (offset: number, target: Uint8Array): Promise<void> => {
      const file = await open(this.#path).catch(({ code }) => {
        throw new BodkinError('source_unavailable', `The file ${this.location} cannot be opened (${code}).`);
      });
      try {
        const isWhole = (await readParts(file, offset, [target])) === target.length;
        if (!isWhole || stampOf(await file.stat({ bigint: true })) !== stamp)
          throw new SourceChangedError(this.location);
      } finally {
        await file.close();
      }
    };
    const read = async (offset: number, length: number): Promise<Uint8Array> => {
      const bytes = new Uint8Array(length);
      await readInto(offset, bytes);
      return bytes;
    };
    return {
      stamp,
      contentType: contentTypeOf(this.location),
      open: async () => ({ size: Number(stats.size), read, readInto }),
    };
  }
}

/** The change time catches a copy that keeps the modification time. */
function stampOf({ size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${size} ${mtimeNs} ${ctimeNs}`;
}
