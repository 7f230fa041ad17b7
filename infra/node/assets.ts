import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';

const { resolve } = createRequire(import.meta.url);

/** The text of a file that build-console.ts made; undefined if it made none of that name. */
export async function readAsset(name: string): Promise<string | undefined> {
  try {
    return await readFile(resolve(`#assets/${name}`), 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'MODULE_NOT_FOUND') return undefined;
    throw error;
  }
}
