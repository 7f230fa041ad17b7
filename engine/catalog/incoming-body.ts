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
  readonly onProgress?: (bytes: number) => Promise<void> | undefined;
}

/** An upload, which counts only if it arrives whole. Its reader may stop early, so `finish` reads on to the end. */
export class IncomingBody {
  readonly #reader: AsyncIterator<Uint8Array>;
  readonly #onProgress: BodyOptions['onProgress'];
  readonly #hash: ReturnType<typeof sha256.create> | undefined;
  #bytes = 0;

  constructor(body: AsyncIterable<Uint8Array>, options: BodyOptions) {
    this.#reader = body[Symbol.asyncIterator]();
    this.#onProgress = options.onProgress;
    this.#hash = options.digest ? sha256.create() : undefined;
  }

  [Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    return { next: () => this.#next() };
  }

  /** The digest of the whole body, if one was asked for. */
  async finish(): Promise<string> {
    while (!(await this.#next()).done);
    return this.#hash ? bytesToHex(this.#hash.digest().subarray(0, 16)) : '';
  }

  #next(): Promise<IteratorResult<Uint8Array>> {
    return this.#reader.next().then(this.#count, cutOff);
  }

  readonly #count = (step: IteratorResult<Uint8Array>): typeof step | Promise<typeof step> => {
    if (step.done) return step;
    this.#bytes += step.value.length;
    this.#hash?.update(step.value);
    return this.#onProgress?.(this.#bytes)?.then(() => step) ?? step;
  };
}

function cutOff(): never {
  throw new BodkinError('invalid_file', 'The file was cut off before its end. Nothing was changed.');
}
