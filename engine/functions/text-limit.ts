import { BodkinError } from '../errors.ts';

/** In UTF-16 units. Without a limit, a short formula that doubles its text at each call would fill the heap. */
const LONGEST_TEXT = 2 ** 24;

/** Refuses text before it is built. */
export function checkTextLength(length: number): void {
  if (length <= LONGEST_TEXT) return;
  throw new BodkinError('limit_exceeded', `A formula may make text of at most ${LONGEST_TEXT} characters.`);
}
