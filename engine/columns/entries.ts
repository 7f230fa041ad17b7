import { BodkinError } from '../errors.ts';

/** Byte strings in Arrow's layout: entry `n` is `bytes` from `offsets[n]` up to `offsets[n + 1]`. */
export interface Entries {
  readonly offsets: Int32Array | Uint32Array;
  readonly bytes: Uint8Array;
}

/** Byte strings that may lie anywhere in `bytes`: each is from its start up to its end. */
export interface Ranges {
  readonly bytes: Uint8Array;
  readonly starts: Int32Array | Uint32Array;
  readonly ends: Int32Array | Uint32Array;
}

export function rangesOf({ offsets, bytes }: Entries): Ranges {
  return { bytes, starts: offsets.subarray(0, -1), ends: offsets.subarray(1) };
}

const MAX_BYTES = 2 ** 31 - 1;

export function entryAt({ offsets, bytes }: Entries, index: number): Uint8Array {
  return bytes.subarray(offsets[index], offsets[index + 1]);
}

export function compareEntries(left: Entries, a: number, right: Entries, b: number): number {
  const [startA, startB] = [left.offsets[a], right.offsets[b]];
  const [lengthA, lengthB] = [left.offsets[a + 1] - startA, right.offsets[b + 1] - startB];
  for (let at = 0; at < lengthA && at < lengthB; at++) {
    const order = left.bytes[startA + at] - right.bytes[startB + at];
    if (order !== 0) return order;
  }
  return lengthA - lengthB;
}

const utf8 = new TextEncoder();

/** Collects entries, a piece at a time. */
export class EntriesBuilder {
  #offsets = new Int32Array(16);
  #bytes = new Uint8Array(64);
  #length = 0;
  #count = 0;

  get count(): number {
    return this.#count;
  }

  get byteLength(): number {
    return this.#length;
  }

  writeByte(byte: number): void {
    this.#reserve(1);
    this.#bytes[this.#length++] = byte;
  }

  writeBytes(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#length);
    this.#length += bytes.length;
  }

  writeText(text: string): void {
    this.#reserve(text.length * 3);
    // Short ASCII text is the usual case, and a call of the encoder costs more than copying it.
    let at = 0;
    if (text.length < 64) {
      for (; at < text.length && text.charCodeAt(at) < 0x80; at++) this.#bytes[this.#length + at] = text.charCodeAt(at);
    }
    this.#length += at === text.length ? at : utf8.encodeInto(text, this.#bytes.subarray(this.#length)).written;
  }

  /** Ends the entry that was being written, and gives its position. */
  endEntry(): number {
    if (this.#count + 1 === this.#offsets.length) {
      const offsets = new Int32Array(this.#offsets.length * 2);
      offsets.set(this.#offsets);
      this.#offsets = offsets;
    }
    this.#offsets[++this.#count] = this.#length;
    return this.#count - 1;
  }

  finish(): Entries {
    return { offsets: this.#offsets.subarray(0, this.#count + 1), bytes: this.#bytes.subarray(0, this.#length) };
  }

  #reserve(bytes: number): void {
    if (this.#length + bytes <= this.#bytes.length) return;
    const grown = new Uint8Array(Math.min(MAX_BYTES, checkedSize(this.#length + bytes) * 2));
    grown.set(this.#bytes);
    this.#bytes = grown;
  }
}

export function checkedSize(bytes: number): number {
  if (bytes <= MAX_BYTES) return bytes;
  throw new BodkinError('limit_exceeded', 'One column holds more than 2 GiB of text. Filter the rows first.');
}
