import { BodkinError } from '../../errors.ts';
import { quoted } from '../../types/quoted.ts';
import { joinBytes } from '../bytes.ts';

const WESTERN = 'windows-1252';

/** What Excel saves as plain CSV, by the detector's names and `TextDecoder`'s. */
const CODE_PAGES = new Map([
  ...[0, 1, 2, 3, 4, 5, 6, 7].map((digit) => [`windows-125${digit}`, `windows-125${digit}`] as const),
  ['cp874', 'windows-874'],
  ['cp932', 'shift_jis'],
  ['cp949', 'euc-kr'],
  ['gb18030', 'gb18030'],
  ['big5', 'big5'],
  ['macroman', 'macintosh'],
]);

/** Western words score about the same in several pages, so one that is only this much likelier raises no doubt. */
const WESTERN_ALLOWANCE = 1.05;
const MOST_WORDS = 4000;

/** What the letters of other pages become in windows-1252, and the detector lets pass. */
const GARBLED = [
  /[\x80-\x9f\u0192\u02c6\u02dc\u2020\u2021\u0161\u017e¤¦¨¬¯¸ðÐþÞ]/, // a character that is rare in the west
  /\p{L}[^\p{L}\0-\x7f\xa0°²®´·\u2013\u2014\u2019\u2026]+\p{L}/u, // a sign inside a word
  /\p{Ll}(?![A-Z])\p{Lu}|\p{Lu}(?![A-Z])\p{Lu}\p{Ll}/u, // an accented capital inside one
  /[À-ÿ]{4}/,
];

/** Gives windows-1252 or Shift JIS. The detector mixes the other pages up too often, so they are only suggested. */
export async function codePageOf(sample: Uint8Array): Promise<string> {
  // Its models are large, and a Unicode file does not need them.
  const { detectAll } = await import('jschardet');
  const text = joinBytes(tellingWords(sample).flatMap((word) => [word, Uint8Array.of(0x20)]));
  const western = decode(WESTERN, text).split(' ');
  const guesses = detectAll(text, { detectEncodings: [...CODE_PAGES.keys()], minimumThreshold: 0 }).map((guess) => {
    const page = CODE_PAGES.get(guess.encoding?.toLowerCase() ?? '') ?? WESTERN;
    const words = decode(page, text).split(' ');
    return { ...guess, page, words, differsAt: words.findIndex((word, at) => word !== western[at]) };
  });
  const confidence = guesses.find(({ differsAt }) => differsAt < 0)?.confidence ?? 0;
  const rival = guesses.find((guess) => guess.confidence > confidence * WESTERN_ALLOWANCE);
  if (rival?.page === 'shift_jis') return rival.page;
  const doubtedAt = rival?.differsAt ?? western.findIndex((word) => GARBLED.some((sign) => sign.test(word)));
  if (doubtedAt < 0) return WESTERN;

  const choice = (page: string, words: string[]): string => `?encoding=${page} if ${quoted(words[doubtedAt])} is meant`;
  const others = guesses.filter(({ words }) => words[doubtedAt] && words[doubtedAt] !== western[doubtedAt]).slice(0, 2);
  const choices = [...others.map(({ page, words }) => choice(page, words)), choice(WESTERN, western)];
  const message = `The file is not UTF-8, and its code page is unclear. Add ${choices.join(', ')}, or name another.`;
  throw new BodkinError('invalid_file', message);
}

/** ASCII words help to tell Latin pages apart, but would drown out another script. */
function tellingWords(sample: Uint8Array): Uint8Array[] {
  const beyondAscii = (word: Uint8Array): number => word.filter((byte) => byte >= 0x80).length;
  const words = distinctWords(sample);
  const foreign = words.filter(beyondAscii);
  const inOtherScript = foreign.filter((word) => word.length > 3 && 2 * beyondAscii(word) >= word.length);
  return 2 * inOtherScript.length > foreign.length ? foreign : words;
}

/** The detector knows prose, and a table's digits and repeats mislead it. */
function distinctWords(sample: Uint8Array): Uint8Array[] {
  const words = new Map<string, Uint8Array>();
  for (const { 0: word, index } of decode(WESTERN, sample).matchAll(/[^\0-?]+/g)) {
    if (!words.has(word) && words.set(word, sample.subarray(index, index + word.length)).size === MOST_WORDS) break;
  }
  return [...words.values()];
}

function decode(page: string, bytes: Uint8Array): string {
  return new TextDecoder(page).decode(bytes, { stream: true });
}
