import { type FileEntry, Reader, ZipReader } from '@zip.js/zip.js/lib/zip-core-custom.js';
import { BodkinError } from '../../errors.ts';
import type { ByteSource } from '../reader.ts';
import { ANY_PART_BYTES, MAX_EXPANSION } from './limits.ts';
import { type XmlHandler, xmlParser } from './xml.ts';

const MAX_PARTS = 20_000;

/** Keeps a failure of the source apart from a fault in the file. */
class SourceFailure extends Error {}

class RangeReader extends Reader<ByteSource> {
  readonly #source: ByteSource;

  constructor(source: ByteSource) {
    super(source);
    this.#source = source;
    this.size = source.size;
  }

  override async readUint8Array(offset: number, length: number): Promise<Uint8Array> {
    const size = Math.min(length, this.size - offset);
    if (offset < 0 || size <= 0) return new Uint8Array(0);
    try {
      return new Uint8Array(await this.#source.read(offset, size));
    } catch (cause) {
      throw new SourceFailure('The file could not be read.', { cause });
    }
  }
}

/** The zip file that holds a workbook's parts. */
export class Archive {
  readonly #parts: ReadonlyMap<string, FileEntry>;

  private constructor(parts: ReadonlyMap<string, FileEntry>) {
    this.#parts = parts;
  }

  static async open(source: ByteSource): Promise<Archive> {
    const parts = new Map<string, FileEntry>();
    const zip = new ZipReader(new RangeReader(source), { useWebWorkers: false, checkCrc32: true });
    try {
      let count = 0;
      for await (const entry of zip.getEntriesGenerator()) {
        if (++count > MAX_PARTS) throw new BodkinError('limit_exceeded', `The workbook has over ${MAX_PARTS} parts.`);
        if (!entry.directory) parts.set(entry.filename.toLowerCase().replaceAll('\\', '/'), entry);
      }
    } catch (error) {
      throw damaged(error);
    }
    return new Archive(parts);
  }

  has(path: string): boolean {
    return this.#parts.has(path.toLowerCase());
  }

  sizeOf(path: string): number {
    return this.#parts.get(path.toLowerCase())?.uncompressedSize ?? 0;
  }

  /** A part's bytes, inflated as they are asked for. The zip reader holds a part to the size that it declares. */
  async *read(path: string, maxBytes = Number.POSITIVE_INFINITY): AsyncGenerator<Uint8Array> {
    const part = this.#parts.get(path.toLowerCase());
    if (!part) {
      throw new BodkinError('invalid_file', `The zip file is not an xlsx workbook: it has no ${path}.`);
    }
    const limit = Math.min(maxBytes, Math.max(ANY_PART_BYTES, part.compressedSize * MAX_EXPANSION));
    if (part.uncompressedSize > limit) {
      const message = `The workbook's ${path} expands to ${part.uncompressedSize} bytes, past the limit of ${limit}.`;
      throw new BodkinError('limit_exceeded', `${message} Save the sheet as CSV.`);
    }
    let fail: (error: unknown) => void;
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({
      start: (controller) => {
        fail = (error) => controller.error(error);
      },
    });
    const inflating = part.getData(writable, { preventClose: true }).then(() => writable.close());
    inflating.catch((error) => fail(error));
    try {
      yield* readable;
    } catch (error) {
      throw damaged(error);
    }
  }

  async parse(path: string, handler: XmlHandler, maxBytes = ANY_PART_BYTES): Promise<void> {
    const parser = xmlParser(handler);
    const decoder = new TextDecoder();
    for await (const bytes of this.read(path, maxBytes)) parser.write(decoder.decode(bytes, { stream: true }));
    parser.end();
  }
}

function damaged(error: unknown): unknown {
  if (error instanceof SourceFailure) return error.cause;
  if (error instanceof BodkinError) return error;
  const reason = error instanceof Error && error.message ? ` (${error.message})` : '';
  return new BodkinError('invalid_file', `The xlsx file is damaged, cut short or encrypted${reason}.`);
}
