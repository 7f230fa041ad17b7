import type { Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { type ByteSource, readInto } from '../reader.ts';
import { ASCII } from './ascii.ts';
import { textOf } from './cells.ts';
import { codePageOf } from './code-page.ts';
import { firstBeyondAscii } from './marks.ts';

const READ_BYTES = 1 << 20;
/** How much is looked at around the first byte outside ASCII: to know UTF-8, and to tell code pages apart. */
const UTF8_SAMPLE_BYTES = 16_384;
const SAMPLE = { before: 4096, after: 2 << 20 };

/** As on the web, a mark outranks the encoding that was named. */
const BYTE_ORDER_MARKS: readonly (readonly [string, readonly number[]])[] = [
  ['utf-8', [0xef, 0xbb, 0xbf]],
  ['utf-16le', [0xff, 0xfe]],
  ['utf-16be', [0xfe, 0xff]],
];
const REPLACEMENT_CHARACTER = [0xef, 0xbf, 0xbd];

const utf8 = new TextEncoder();

/** A text file as UTF-8 without a byte order mark. It can be read any number of times. */
export class TextFile {
  readonly #source: ByteSource;
  readonly #scope: Scope;
  /** Unless the caller gave it, it stays unknown for as long as the file is ASCII. */
  #encoding: string | undefined;

  constructor(source: ByteSource, encoding: string | undefined, scope: Scope) {
    this.#scope = scope;
    this.#source = source;
    this.#encoding = encoding && decoderFor(encoding).encoding;
  }

  /** A chunk lasts until the next is asked for. */
  async *read(): AsyncGenerator<Uint8Array> {
    const room = this.#scope.array(Uint8Array, Math.min(READ_BYTES, this.#source.size));
    try {
      yield* this.#readThrough(room);
    } finally {
      this.#scope.free(room.byteOffset);
    }
  }

  async *#readThrough(room: Uint8Array): AsyncGenerator<Uint8Array> {
    let decoder: InstanceType<typeof TextDecoder> | undefined;
    const { size } = this.#source;
    for (let offset = 0; offset < size; offset += READ_BYTES) {
      const bytes = room.subarray(0, size - offset);
      await readInto(this.#source, offset, bytes, this.#scope.arena);
      const [marked, mark = []] = (offset === 0 && BYTE_ORDER_MARKS.find(([, mark]) => startsWith(bytes, mark))) || [];
      this.#encoding = marked ?? this.#encoding ?? (await this.#detect(bytes, offset));
      if (this.#encoding === undefined || this.#encoding === 'utf-8') {
        yield bytes.subarray(mark.length);
      } else {
        decoder ??= decoderFor(this.#encoding);
        yield utf8.encode(decodePart(decoder, bytes));
      }
    }
    if (decoder) decodePart(decoder, undefined);
    this.#encoding ??= 'utf-8';
  }

  async #detect(bytes: Uint8Array, offset: number): Promise<string | undefined> {
    const first = firstBeyondAscii(this.#scope.arena, bytes);
    if (first < 0) return undefined;
    const [at, { size }] = [offset + first, this.#source];
    const read = (from: number, to: number): Promise<Uint8Array> => this.#source.read(from, Math.min(to, size) - from);
    if (isMostlyUtf8(await read(at, at + UTF8_SAMPLE_BYTES))) return 'utf-8';
    const sample = await read(Math.max(0, at - SAMPLE.before), at + SAMPLE.after);
    // Half a character would rule its code page out.
    const end = at + SAMPLE.after < size ? sample.findLastIndex((byte) => byte <= ASCII.COMMA) : sample.length;
    return codePageOf(sample.subarray(0, end));
  }
}

/** A stray byte in UTF-8 is a fault to report with its line, and no reason to read the rest as a code page. */
function isMostlyUtf8(bytes: Uint8Array): boolean {
  const beyondAscii = textOf(bytes, 0, bytes.length).replace(/[\0-\x7f]+/g, '');
  return (
    startsWith(bytes, REPLACEMENT_CHARACTER) || 2 * beyondAscii.replaceAll('\ufffd', '').length >= beyondAscii.length
  );
}

function startsWith(bytes: Uint8Array, start: readonly number[]): boolean {
  return start.every((byte, at) => bytes[at] === byte);
}

function decoderFor(label: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(label, { fatal: true, ignoreBOM: false });
  } catch {
    throw new BodkinError('invalid_request', `${quoted(label)} is not an encoding. Try utf-8 or windows-1252.`);
  }
}

/** Always as a stream, since Node 20 otherwise reads windows-1252 as Latin-1 and loses the euro sign. */
function decodePart(decoder: InstanceType<typeof TextDecoder>, bytes: Uint8Array | undefined): string {
  try {
    return decoder.decode(bytes, { stream: bytes !== undefined });
  } catch {
    throw notEncoded(decoder.encoding);
  }
}

const strictUtf8 = new TextDecoder('utf-8', { fatal: true });

/** Refuses rows that are not UTF-8. `line` is that of the first. */
export function checkUtf8(bytes: Uint8Array, line: number, arena: Arena): void {
  try {
    if (firstBeyondAscii(arena, bytes) >= 0) strictUtf8.decode(bytes);
  } catch {
    const [sound] = new TextDecoder().decode(bytes).split('\ufffd', 1);
    throw notEncoded('utf-8', line + sound.split(/\r\n|\r|\n/).length - 1);
  }
}

function notEncoded(encoding: string, line?: number): BodkinError {
  const message =
    `${line ? `Line ${line}` : 'The file'} is not valid ${encoding}. ` +
    'Save the file as UTF-8, or name its encoding, as in ?encoding=windows-1250.';
  return new BodkinError('invalid_file', message, { line });
}
