import type { Place } from '../../../errors.ts';
import type { Rewrite } from '../../query.ts';
import { mistake, refusal } from '../syntax.ts';
import { call, rewritten, type Term } from '../term.ts';
import { Width } from './widths.ts';

/** Writes one of PostgreSQL's functions in terms of the registry's. */
export type Translation = (args: readonly Term[], place: Place) => Term;

export type Entry = readonly [name: string, Translation];

export function checkCount(name: string, args: readonly Term[], least: number, most: number, place: Place): void {
  if (args.length >= least && args.length <= most) return;
  const wanted = least === most ? least : most === Infinity ? `${least} or more` : `${least} to ${most}`;
  throw mistake(`${name} takes ${wanted} argument${most === 1 ? '' : 's'}, not ${args.length}.`, place);
}

export function taking(name: string, [least, most = least]: readonly number[], translate: Translation): Entry {
  return [
    name,
    (args, place) => {
      checkCount(name, args, least, most, place);
      return translate(args, place);
    },
  ];
}

/** A function that is written once its arguments' types are known. */
export function typed(name: string, counts: readonly number[], rewrite: Rewrite): Entry {
  return taking(name, counts, (args, place) => rewritten(`sql ${name}`, rewrite, args, place));
}

export function renamed(name: string, counts: readonly number[], entry: string): Entry {
  return taking(name, counts, (args, place) => call(entry, args, place));
}

/** Marks a function whose result is no integer in PostgreSQL, even for integers. */
export function fractional([name, translate]: Entry): Entry {
  return [name, (args, place) => ({ ...translate(args, place), width: Width.numeric })];
}

/** The text of an argument that must be written out or be a param. */
export function textOf(term: Term, what: string): string {
  if (term.kind === 'constant' && typeof term.value.value === 'string') return term.value.value;
  throw refusal(`${what} that is not constant text`, term.place);
}
