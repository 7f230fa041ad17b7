import { joinBytes } from '../formats/bytes.ts';
import { type ByteSource, sourceOfBytes } from '../formats/read.ts';
import { fileTooLarge } from './incoming-body.ts';
import { SCRATCH } from './layout.ts';
import { damaged } from './manifest.ts';
import type { Store } from './store.ts';

/** A body is written out in blocks of about this size. A shorter one stays in memory. */
const BLOCK_BYTES = 4 * 2 ** 20;

/** Room outside memory for one request's bytes. */
export interface SpoolFile extends Omit<ByteSource, 'size'> {
  append(chunks: readonly Uint8Array[]): Promise<void>;
  discard(): Promise<void>;
}

/** Reads a stream to its end, so that it can be read by range. One block is written while the next arrives. */
export async function spool(
  stream: AsyncIterable<Uint8Array>,
  openFile: () => SpoolFile,
  maxBytes: number,
  release?: (chunk: Uint8Array) => void,
): Promise<ByteSource> {
  let file: SpoolFile | undefined;
  let appending: Promise<void> | undefined;
  let block: Uint8Array[] = [];
  let [size, written] = [0, 0];
  try {
    for await (const chunk of stream) {
      block.push(chunk);
      size += chunk.length;
      if (size > maxBytes) throw fileTooLarge(maxBytes);
      if (size - written < BLOCK_BYTES) continue;
      file ??= openFile();
      await appending;
      const chunks = block;
      appending = file.append(chunks).then(() => release && chunks.forEach(release));
      // Its failure is raised by whatever waits for it next.
      appending.catch(() => {});
      [block, written] = [[], size];
    }
  } finally {
    await appending;
  }
  if (!file) return sourceOfBytes(joinBytes(block));
  if (size > written) await file.append(block);
  return { size, read: file.read.bind(file), readInto: file.readInto?.bind(file) };
}

/** For a platform with no disk. Each block is an object. */
export class StoreSpoolFile implements SpoolFile {
  readonly #store: Store;
  readonly #blocks: { key: string; start: number; end: number }[] = [];

  constructor(store: Store) {
    this.#store = store;
  }

  async append(chunks: readonly Uint8Array[]): Promise<void> {
    const bytes = joinBytes(chunks);
    const start = this.#blocks.at(-1)?.end ?? 0;
    const key = SCRATCH + crypto.randomUUID();
    this.#blocks.push({ key, start, end: start + bytes.length });
    await this.#store.create(key, bytes);
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    const bytes = new Uint8Array(length);
    for (const { key, start, end } of this.#blocks) {
      const [from, to] = [Math.max(start, offset), Math.min(end, offset + length)];
      if (from >= to) continue;
      const part = await this.#store.get(key, [from - start, to - from]);
      if (!part) throw damaged(key);
      bytes.set(part, from - offset);
    }
    return bytes;
  }

  async discard(): Promise<void> {
    await Promise.all(this.#blocks.map(({ key }) => this.#store.delete(key)));
  }
}
