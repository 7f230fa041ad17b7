import { ASCII, hasWord } from './ascii.ts';

/** What programs and spreadsheets write for a missing value. In a column of text these are text. */
const MISSING = [
  ...['', 'na', 'n/a', 'n.a.', '<na>', 'nan', '-nan', 'nat', 'null', 'none', '\\n'],
  ...['#n/a', '#div/0!', '#value!', '#ref!', '#name?', '#num!', '#null!'],
];

const MISSING_BY_LENGTH = Array.from({ length: 8 }, (_, length) => MISSING.filter((word) => word.length === length));

export function isMissing(bytes: Uint8Array, start: number, end: number): boolean {
  while (end > start && bytes[end - 1] === ASCII.SPACE) end--;
  if (end - start >= MISSING_BY_LENGTH.length) return false;
  for (const word of MISSING_BY_LENGTH[end - start]) if (hasWord(bytes, start, word)) return true;
  return false;
}

export function booleanOf(bytes: Uint8Array, start: number, end: number): boolean | undefined {
  if (end - start === 4 && hasWord(bytes, start, 'true')) return true;
  return end - start === 5 && hasWord(bytes, start, 'false') ? false : undefined;
}
