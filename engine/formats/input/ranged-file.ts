import type { Address, Arena } from '../../columns/arena.ts';
import { copyInto } from '../../columns/copy.ts';
import type { Scope } from '../../columns/scope.ts';
import { type Work, waitFor } from '../../scheduling/task.ts';
import { type ByteSource, readInto } from '../reader.ts';
import { damaged } from './faults.ts';

/** A range of a file's bytes. */
export interface Extent {
  readonly offset: number;
  readonly length: number;
}

/** Workers allow six connections at once. */
const CONCURRENT_READS = 6;
const MAX_READ_BYTES = 4 * 2 ** 20;

/** Extents this close are fetched in one read. */
const BRIDGED_GAP_BYTES = 256;

/** A file read by range. If its bytes are at hand, it never waits. */
export class RangedFile {
  readonly size: number;
  readonly #source: ByteSource | Uint8Array;

  constructor(source: ByteSource | Uint8Array) {
    this.#source = source;
    this.size = source instanceof Uint8Array ? source.length : source.size;
  }

  /** Copies of the extents, for metadata. */
  *read(extents: readonly Extent[]): Work<Uint8Array[]> {
    extents.forEach(this.check, this);
    const targets = extents.map(({ offset, length }) => ({ offset, bytes: new Uint8Array(length) }));
    yield* this.#fill(targets);
    return targets.map((target) => target.bytes);
  }

  /** Copies the extents into the arena, and gives the address of each. */
  *load(extents: readonly Extent[], scope: Scope): Work<Address[]> {
    extents.forEach(this.check, this);
    const runs: { offset: number; end: number; members: number[] }[] = [];
    for (const index of [...extents.keys()].sort((a, b) => extents[a].offset - extents[b].offset)) {
      const { offset, length } = extents[index];
      const last = runs.at(-1);
      if (!last || offset > last.end + BRIDGED_GAP_BYTES) runs.push({ offset, end: offset + length, members: [index] });
      else {
        last.end = Math.max(last.end, offset + length);
        last.members.push(index);
      }
    }
    const addresses = new Array<Address>(extents.length);
    const targets = runs.map(({ offset, end, members }) => {
      const bytes = scope.array(Uint8Array, end - offset);
      for (const index of members) addresses[index] = bytes.byteOffset + extents[index].offset - offset;
      return { offset, bytes };
    });
    yield* this.#fill(targets, scope.arena);
    return addresses;
  }

  check({ offset, length }: Extent): void {
    if (!(offset >= 0 && length >= 0 && offset + length <= this.size)) throw damaged('it points past its own end');
  }

  *#fill(targets: readonly Target[], arena?: Arena): Work<void> {
    const source = this.#source;
    if (!(source instanceof Uint8Array)) return yield* waitFor(readAll(source, targets, arena));
    for (const { offset, bytes } of targets) {
      const part = source.subarray(offset, offset + bytes.length);
      if (arena) copyInto(arena, bytes, part);
      else bytes.set(part);
    }
  }
}

interface Target {
  readonly offset: number;
  readonly bytes: Uint8Array;
}

/** It settles only once every read has, since they write into memory that the caller then frees. */
async function readAll(source: ByteSource, targets: readonly Target[], arena: Arena | undefined): Promise<void> {
  function* split(): Generator<Target> {
    for (const { offset, bytes } of targets) {
      for (let at = 0; at < bytes.length; at += MAX_READ_BYTES) {
        yield { offset: offset + at, bytes: bytes.subarray(at, at + MAX_READ_BYTES) };
      }
    }
  }
  const reads = split();
  const readers = Array.from({ length: CONCURRENT_READS }, async () => {
    for (const { offset, bytes } of reads) await readInto(source, offset, bytes, arena);
  });
  for (const reader of await Promise.allSettled(readers)) if (reader.status === 'rejected') throw reader.reason;
}

export function totalLength(extents: readonly Extent[]): number {
  return extents.reduce((sum, extent) => sum + extent.length, 0);
}
