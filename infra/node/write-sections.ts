import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { byteLengthOf, type Section } from '../../engine/index.ts';
import { copyShared } from './copy-shared.ts';
import { partsAfter, writeParts } from './file-parts.ts';

/** A write past the system's cache takes whole blocks, from memory that is aligned to them. */
const BLOCK_BYTES = 4096;
const LEAST_UNCACHED_BYTES = 2 ** 19;
const STAGE_BYTES = 2 ** 21;
const STAGES = 3;
const WASM_PAGE_BYTES = 65_536;

/** All writes take turns with these stages. Wasm's memory is the one kind whose alignment is known. */
let staging: WebAssembly.Memory | undefined;
const turns: Promise<unknown>[] = Array.from({ length: STAGES }, () => Promise.resolve());
let staged = 0;

/**
 * Fills a new file, and gives false if a section never came. Long runs go past the system's cache where the file system
 * allows: columns are cached in the arena already, and filling fresh pages with a second copy doubles the time.
 */
export async function writeSections(file: FileHandle, path: string, sections: readonly Section[]): Promise<boolean> {
  let uncached: Promise<FileHandle | undefined> | undefined;
  let [offset, unwritten]: [number, Uint8Array[]] = [0, []];
  const writes: Promise<void>[] = [];
  try {
    for (const section of sections) {
      const parts = await section;
      if (!parts) return false;
      unwritten = unwritten.concat(parts);
      for (let left = byteLengthOf(unwritten); left >= LEAST_UNCACHED_BYTES; ) {
        uncached ??= openUncached(path);
        const length = Math.min(STAGE_BYTES, left - (left % BLOCK_BYTES));
        const [opening, at] = [uncached, offset];
        const writing = withStage(unwritten, length, async (stage) => {
          await writeParts((await opening) ?? file, at, [stage]).catch((error) => {
            // Some file systems refuse only the write.
            if (error.code !== 'EINVAL') throw error;
            return writeParts(file, at, [stage]);
          });
        });
        writes.push(writing);
        [offset, left, unwritten] = [offset + length, left - length, partsAfter(unwritten, length)];
      }
    }
    await Promise.all(writes);
    await writeParts(file, offset, unwritten);
    return true;
  } finally {
    await Promise.allSettled(writes);
    await (await uncached)?.close();
  }
}

async function openUncached(path: string): Promise<FileHandle | undefined> {
  return constants.O_DIRECT ? open(path, constants.O_WRONLY | constants.O_DIRECT).catch(() => undefined) : undefined;
}

/** Lends an aligned copy of the parts' first `length` bytes. */
function withStage(
  parts: readonly Uint8Array[],
  length: number,
  use: (stage: Uint8Array) => Promise<void>,
): Promise<void> {
  const index = staged++ % STAGES;
  const used = turns[index].then(() => {
    staging ??= new WebAssembly.Memory({ initial: (STAGES * STAGE_BYTES) / WASM_PAGE_BYTES });
    const stage = new Uint8Array(staging.buffer, index * STAGE_BYTES, length);
    for (let [part, filled] = [0, 0]; filled < length; filled += parts[part++].length) {
      copyShared(stage.subarray(filled), parts[part].subarray(0, length - filled));
    }
    return use(stage);
  });
  turns[index] = used.catch(() => {});
  return used;
}
