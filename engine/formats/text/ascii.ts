/**
 * Modules take these into constants of their own, which V8 folds into loops. An imported name is loaded at each use.
 */
export const ASCII = {
  TAB: 0x09,
  LINE_FEED: 0x0a,
  RETURN: 0x0d,
  SPACE: 0x20,
  QUOTE: 0x22,
  APOSTROPHE: 0x27,
  PLUS: 0x2b,
  COMMA: 0x2c,
  MINUS: 0x2d,
  POINT: 0x2e,
  SLASH: 0x2f,
  ZERO: 0x30,
  COLON: 0x3a,
  OPEN_TAG: 0x3c,
  CLOSE_TAG: 0x3e,
  LETTER_T: 0x54,
  LETTER_Z: 0x5a,
  OPEN_BRACKET: 0x5b,
  BACKSLASH: 0x5c,
  CLOSE_BRACKET: 0x5d,
  OPEN_BRACE: 0x7b,
  CLOSE_BRACE: 0x7d,
} as const;

const { LINE_FEED, RETURN, ZERO } = ASCII;

export function isDigit(byte: number): boolean {
  return byte >= ZERO && byte <= ZERO + 9;
}

/** Whether the bytes at `at` are `word`, which is in lower case, in any letter case. */
export function hasWord(bytes: Uint8Array, at: number, word: string): boolean {
  for (let n = 0; n < word.length; n++) {
    const byte = bytes[at + n];
    if ((byte >= 0x41 && byte <= 0x5a ? byte + 0x20 : byte) !== word.charCodeAt(n)) return false;
  }
  return true;
}

/** Whether a line ends with the byte at `at`. A return that a line feed follows leaves that to the line feed. */
export function endsLine(bytes: Uint8Array, at: number): boolean {
  return bytes[at] === LINE_FEED || (bytes[at] === RETURN && (at + 1 === bytes.length || bytes[at + 1] !== LINE_FEED));
}
