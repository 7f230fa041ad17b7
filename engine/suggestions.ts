import { distance } from 'fastest-levenshtein';
import { BodkinError, type Place } from './errors.ts';

/** Comparing more than this costs time, and finds no likelier slip. */
const COMPARED_LENGTH = 64;

/** The known name that takes the fewest edits to reach, ignoring case. The first wins a tie. */
export function nearestName(name: string, known: Iterable<string>): string | undefined {
  const wanted = name.slice(0, COMPARED_LENGTH).toLowerCase();
  let nearest: string | undefined;
  let least = Infinity;
  for (const candidate of known) {
    const edits = distance(wanted, candidate.slice(0, COMPARED_LENGTH).toLowerCase());
    if (edits < least) [nearest, least] = [candidate, edits];
  }
  return nearest;
}

/** A sentence to end a message with, or nothing if no name is known. */
export function suggestion(name: string, known: Iterable<string>): string {
  const nearest = nearestName(name, known);
  return nearest === undefined ? '' : ` Did you mean "${nearest}"?`;
}

/** `what` is the kind of thing that was looked for, such as "column". */
export function unknownName(what: string, name: string, known: Iterable<string>, place: Place): BodkinError {
  return new BodkinError('unknown_name', `There is no ${what} named "${name}".${suggestion(name, known)}`, place);
}
