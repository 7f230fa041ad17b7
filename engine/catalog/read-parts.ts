import type { Arena } from '../columns/arena.ts';
import { copyInto } from '../columns/copy.ts';
import { BodkinError } from '../errors.ts';
import { byteLengthOf } from '../formats/bytes.ts';
import { damaged } from './manifest.ts';
import type { Store } from './store.ts';

/** Neighbouring parts are fetched as one, up to this length. */
const MAX_READ_BYTES = 4 * 2 ** 20;

export interface StoredBytes {
  readonly store: Pick<Store, 'get' | 'release' | 'direct'>;
  readonly key: string;
}

/** An allocation, to be filled from an object. */
export interface PartRead {
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/** The parts stay alive until the last read has settled, whatever becomes of their scope. */
export async function readParts(stored: StoredBytes, reads: readonly PartRead[], arena: Arena): Promise<void> {
  const runs: { offset: number; length: number; parts: Uint8Array[] }[] = [];
  for (const { offset, bytes } of reads.toSorted((a, b) => a.offset - b.offset)) {
    const run = runs.at(-1);
    if (run && run.offset + run.length === offset && run.length < MAX_READ_BYTES) {
      run.length += bytes.length;
      run.parts.push(bytes);
    } else runs.push({ offset, length: bytes.length, parts: [bytes] });
  }
  const addresses = reads.map(({ bytes }) => bytes.byteOffset);
  arena.retain(addresses);
  const outcomes = await Promise.allSettled(
    runs.map(async ({ offset, length, parts }) => {
      const filled = await readRun(stored, offset, parts, arena);
      if (filled === undefined) throw new BodkinError('not_found', 'This version of the table is no longer kept.');
      if (filled !== length) throw damaged(stored.key);
    }),
  );
  arena.release(addresses);
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

async function readRun(
  { store, key }: StoredBytes,
  offset: number,
  parts: readonly Uint8Array[],
  arena: Arena,
): Promise<number | undefined> {
  if (store.direct) return store.direct.getInto(key, offset, parts);
  const bytes = await store.get(key, [offset, byteLengthOf(parts)]);
  if (!bytes) return undefined;
  const { length } = bytes;
  let at = 0;
  for (const part of parts) {
    copyInto(arena, part, bytes.subarray(at, at + part.length));
    at += part.length;
  }
  store.release?.(bytes);
  return length;
}
