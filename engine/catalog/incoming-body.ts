import { sha256 } from '@noble/hashes/sha2';
import { bytesToHex } from '@noble/hashes/utils';
import { BodkinError } from '../errors.ts';

export class TooLargeError extends BodkinError {
  constructor(what: string, maxBytes: number, advice: string) {
    super('limit_exceeded', `${what} may have at most ${maxBytes.toLocaleString('en')} bytes. ${advice}`);
  }
}

export function fileTooLarge(maxBytes: number): TooLargeError {
  return new TooLargeError('A file', maxBytes, 'Append it in parts, or raise --max-upload.');
}

export interface BodyOptions {
  readonly digest: boolean;
  /** Is told the bytes so far as they arrive. It may hold them up, or refuse them. */
  readonly onProgress?: (bytes: number) => Promise<void>;
}

/** An upload, which counts only if it arrives whole. Its reader may stop early, so `finish` reads on to the end. */
export class IncomingBody {
  readonly stream: ReadableStream<Uint8Array>;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array>;
  readonly #onProgress: BodyOptions['onProgress'];
  readonly #hash: ReturnType<typeof sha256.create> | undefined;
  #bytes = 0;

  constructor(body: ReadableStream<Uint8Array>, options: BodyOptions) {
    this.#reader = body.getReader();
    this.#onProgress = options.onProgress;
    this.#hash = options.digest ? sha256.create() : undefined;
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
      const chunk = await this.#next();
      if (chunk) controller.enqueue(chunk);
      else controller.close();
    };
    this.stream = new ReadableStream({ pull }, { highWaterMark: 0 });
  }

  /** The digest of the whole body, if one was asked for. */
  async finish(): Promise<string> {
    while (await this.#next());
    return this.#hash ? bytesToHex(this.#hash.digest().subarray(0, 16)) : '';
  }

  async #next(): Promise<Uint8Array | undefined> {
    const { value } = await this.#reader.read().catch(() => {
      throw new BodkinError('invalid_file', 'The file was cut off before its end. Nothing was changed.');
    });
    if (!value) return undefined;
    this.#bytes += value.length;
    this.#hash?.update(value);
    await this.#onProgress?.(this.#bytes);
    return value;
  }
}
