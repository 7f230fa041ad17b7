import { joinBytes } from '../bytes.ts';

const WESTERN = 'windows-1252';
/** Central European, Turkish and Baltic. Each gives other letters to the same bytes. */
const LOOK_ALIKES = ['windows-1250', 'windows-1254', 'windows-1257'];

const MOST_WORDS = 2000;
/** It starts at the first letter outside ASCII, which is quick to find, and looks back from there. */
const ACCENTED_WORD = /[^\0-\x7f](?<=([A-Za-z]{0,24}).)[A-Za-z\x80-\uffff]{0,24}/g;

/**
 * The detector alone takes Tromsø for Czech and Muñoz for Polish. So it is asked only if some of the words have a sign
 * or a letter where western languages have none, as in Wroc³aw, Dvoøák or Erdõs.
 */
const UNUSUAL = [
  '\\p{L}[£¥ªº¯³¹¼¾¿][a-zà-ÿ]|^[£¥ª¯¼][a-zà-ÿ]{2}|[a-z]{3}[³¹¾¿]|[a-zó]Ÿ|[\\x80-\\x9f]',
  '[ìù][a-zà-ÿ]|ò[aáeíoušð]|[a-z]ø[aáéí]|è[aeiouáíýkj]|èn[oáíý]|^[Èè][a-z]{2}|iæ|æa',
  'œ[^uild]|õ[^e]|ã[^oeis]|ç[bd-np-tv-z]|ñ[cks]|î[bgjkv]|â[jks]|ûcs',
].map((source) => patternOf(source));
/** A word with only these reads the same in Central Europe, so it says nothing. */
const SHARED_LETTERS = patternOf('^[a-záéíóúýäöüšžß]+$', 'i');
/** Icelandic has these too, along with acute accents, which Turkish and the Baltic languages lack. */
const [THORNS, ACUTES] = [patternOf('[ýþðÝÞÐ]'), patternOf('[áéíóúÁÉÍÓÚ]')];
const LEAST_UNUSUAL_SHARE = 0.1;
/** Among unusual words, the western reading has to be clearly the likelier. */
const RIVAL_CONFIDENCE = 0.7;

/** Gathers the accented words of a file that is read as windows-1252, to tell whether it is in a page much like that. */
export class LookAlikes {
  readonly #words = new Map<string, Uint8Array>();

  /** `text` is what the bytes are in windows-1252. */
  add(bytes: Uint8Array, text: string): void {
    for (const { 0: rest, 1: start, index } of text.matchAll(ACCENTED_WORD)) {
      if (this.#words.size === MOST_WORDS) return;
      const word = start + rest;
      if (!this.#words.has(word)) this.#words.set(word, bytes.slice(index - start.length, index + rest.length));
    }
  }

  /** A page that suits the words and reads them otherwise, with one word in both readings. */
  async rival(): Promise<{ encoding: string; western: string; other: string } | undefined> {
    const words = [...this.#words.keys()];
    const mayBeIcelandic = words.some((word) => ACUTES.test(word));
    const unusual = words.filter(
      (word) => UNUSUAL.some((spelling) => spelling.test(word)) || (!mayBeIcelandic && THORNS.test(word)),
    );
    const telling = words.filter((word) => !SHARED_LETTERS.test(word));
    if (unusual.length === 0 || unusual.length < telling.length * LEAST_UNUSUAL_SHARE) return undefined;

    const sample = joinBytes([...this.#words.values()].flatMap((bytes) => [Uint8Array.of(0x20), bytes]));
    const { detectAll } = await import('jschardet');
    const guesses = detectAll(sample, { detectEncodings: [WESTERN, ...LOOK_ALIKES], minimumThreshold: 0 });
    let least = 0;
    for (const { encoding: name, confidence } of guesses) {
      const encoding = name?.toLowerCase() ?? WESTERN;
      if (confidence < least) break;
      const readingOf = (word: string): string =>
        new TextDecoder(encoding).decode(this.#words.get(word), { stream: true });
      const western = LOOK_ALIKES.includes(encoding) && unusual.find((word) => readingOf(word) !== word);
      if (western) return { encoding, western, other: readingOf(western) };
      least ||= confidence * RIVAL_CONFIDENCE;
    }
    return undefined;
  }
}

/** A bundler escapes letters in text but not in a regular expression, where they double a Worker's script in memory. */
function patternOf(source: string, flags = 'u'): RegExp {
  return new RegExp(source, flags);
}
