import { distance } from 'fastest-levenshtein';
import { BodkinError, type Place } from './errors.ts';

/** Comparing more than this costs time, and finds no likelier slip. */
const COMPARED_LENGTH = 64;

/** A shorter name is part of too many others. */
const SHORTEST_PART = 3;

/**
 * The known name that takes the fewest edits to reach, ignoring case. The first wins a tie. If most of the name would have
 * to change, one that holds it whole is likelier, as "Major Genre" is for "genre".
 */
export function nearestName(name: string, known: Iterable<string>): string | undefined {
  const wanted = name.slice(0, COMPARED_LENGTH).toLowerCase();
  let nearest: string | undefined;
  let holder: string | undefined;
  let least = Infinity;
  for (const candidate of known) {
    const compared = candidate.slice(0, COMPARED_LENGTH).toLowerCase();
    const edits = distance(wanted, compared);
    if (wanted.length >= SHORTEST_PART && compared.includes(wanted)) holder ??= candidate;
    if (edits < least) [nearest, least] = [candidate, edits];
  }
  return least > wanted.length / 2 ? (holder ?? nearest) : nearest;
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
