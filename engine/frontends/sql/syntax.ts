import type { Node } from 'libpg-query';
import { BodkinError, type Place } from '../../errors.ts';
import { checkLimit } from '../../limits.ts';

/** Reading PostgreSQL's syntax tree, in which each node is an object whose one key is its kind. */

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
type Kind = KeysOf<Node>;
type BodyOf<Wanted extends Kind> = Extract<Node, Record<Wanted, unknown>>[Wanted];

export function bodyOf<Wanted extends Kind>(node: Node | undefined, kind: Wanted): BodyOf<Wanted> | undefined {
  return (node as Partial<Record<Wanted, BodyOf<Wanted>>> | undefined)?.[kind];
}

export function bodiesOf<Wanted extends Kind>(nodes: readonly Node[] | undefined, kind: Wanted): BodyOf<Wanted>[] {
  return (nodes ?? []).flatMap((node) => bodyOf(node, kind) ?? []);
}

export function namesOf(nodes: readonly Node[] | undefined): string[] {
  return bodiesOf(nodes, 'String').map(({ sval = '' }) => sval);
}

/** The name of a function, operator or type. Only `pg_catalog` may qualify it. */
export function builtInName(nodes: readonly Node[] | undefined): string {
  return namesOf(nodes)
    .join('.')
    .replace(/^pg_catalog\./, '');
}

export function locationOf(node: Node): number | undefined {
  return (Object.values(node)[0] as { location?: number } | undefined)?.location;
}

/** Visits every object of a tree, parents first. The depth is bounded here, for all that reads the tree later. */
export function walk(root: object, visit: (node: Record<string, unknown>) => void): void {
  let depth = 0;
  for (let level: object[] = [root]; level.length > 0; level = level.flatMap(childrenOf)) {
    checkLimit('sqlDepth', ++depth / 2);
    for (const node of level) visit(node as Record<string, unknown>);
  }
}

export function childrenOf(node: object): object[] {
  return Object.values(node)
    .flat()
    .filter((value) => typeof value === 'object' && value !== null);
}

export function refusal(what: string, place: Place = {}, advice = ''): BodkinError {
  return new BodkinError('unsupported', `${what} is not supported.${advice && ` ${advice}`}`, place);
}

export function mistake(message: string, place: Place = {}): BodkinError {
  return new BodkinError('invalid_formula', message, place);
}
