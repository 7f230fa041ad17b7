import { BodkinError } from '../../errors.ts';

/** In UTF-16 units. Without a limit, a short formula that doubles its text at each call would fill the memory. */
export const LONGEST_TEXT = 2 ** 24;

const MOST_BYTES_PER_UNIT = 3;

export function checkTextLength(length: number): void {
  if (length <= LONGEST_TEXT) return;
  throw new BodkinError('limit_exceeded', `A formula may make text of at most ${LONGEST_TEXT} characters.`);
}

/** Refuses text before it is built, if its UTF-8 is too long whatever it spells. */
export function checkTextBytes(bytes: number): void {
  checkTextLength(bytes / MOST_BYTES_PER_UNIT);
}
