import type { Arena } from '../../columns/arena.ts';
import type { Scope } from '../../columns/scope.ts';
import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { type ByteSource, readInto } from '../reader.ts';
import { LookAlikes } from './look-alikes.ts';
import { firstBeyondAscii } from './marks.ts';

const READ_BYTES = 1 << 20;
const SAMPLE_BYTES = 16_384;

/**
 * What Excel saves, by the detector's names and `TextDecoder`'s. Other code pages are left out:
 * given those too, the detector takes a few western names for Chinese, Korean or Cyrillic.
 */
const ENCODINGS = new Map([
  ['utf-8', 'utf-8'],
  ['utf-8-sig', 'utf-8'],
  ['utf-16', 'utf-16le'],
  ['windows-1252', 'windows-1252'],
  ['cp932', 'shift_jis'],
]);

/** No western word has so many accented letters in a row. Another script does, when it is read as windows-1252. */
const ACCENTS_ALONE = /[\xc0-\xff]{5}/;

const utf8 = new TextEncoder();

/** A text file as UTF-8 without a byte order mark. It can be read any number of times. */
export class TextFile {
  readonly #source: ByteSource;
  readonly #scope: Scope;
  /** Unless the caller gave it, it stays unknown for as long as the file is ASCII. */
  #encoding: string | undefined;
  /** While windows-1252 is only a guess. */
  #lookAlikes: LookAlikes | undefined;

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
      this.#encoding ??= await this.#detect(bytes, offset);
      if (this.#encoding === undefined || this.#encoding === 'utf-8') {
        yield offset === 0 && bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf ? bytes.subarray(3) : bytes;
      } else {
        decoder ??= decoderFor(this.#encoding);
        const text = decodePart(decoder, bytes);
        this.#lookAlikes?.add(bytes, text);
        if (offset + bytes.length === size) await this.#checkGuess();
        yield utf8.encode(text);
      }
    }
    if (decoder) decodePart(decoder, undefined);
    this.#encoding ??= 'utf-8';
  }

  async #detect(bytes: Uint8Array, offset: number): Promise<string | undefined> {
    const first = firstBeyondAscii(this.#scope.arena, bytes);
    if (first < 0) return undefined;
    const sample = await this.#source.read(offset + first, Math.min(SAMPLE_BYTES, this.#source.size - offset - first));
    // Its models are large, and neither the threads nor an ASCII file need them.
    const { detect } = await import('jschardet');
    const { encoding } = detect(sample, { detectEncodings: [...ENCODINGS.keys()] });
    const guess = ENCODINGS.get(encoding?.toLowerCase() ?? '') ?? 'utf-8';
    const found = guess === 'shift_jis' && isLatin(new TextDecoder(guess).decode(sample)) ? 'windows-1252' : guess;
    if (found === 'windows-1252' && ACCENTS_ALONE.test(new TextDecoder(found).decode(sample))) throw notEncoded(found);
    if (found === 'windows-1252') this.#lookAlikes = new LookAlikes();
    return found;
  }

  async #checkGuess(): Promise<void> {
    const rival = await this.#lookAlikes?.rival();
    this.#lookAlikes = undefined;
    if (!rival) return;
    const message =
      `The file is not UTF-8, and its code page is unclear. Add ?encoding=${rival.encoding} if ${quoted(rival.other)} ` +
      `is meant, ?encoding=windows-1252 for ${quoted(rival.western)}, or name another.`;
    throw new BodkinError('invalid_file', message);
  }
}

/** Read as Shift JIS, Cádiz is C疆iz. In Japanese, few characters touch a Latin letter. */
function isLatin(text: string): boolean {
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  return 2 * count(/(?<=[A-Za-z])[^\0-\x7f]|[^\0-\x7f](?=[a-z])/g) > count(/[^\0-\x7f]/g);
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
