import { BodkinError, type Place } from '../../../errors.ts';
import { nearestName, unknownName } from '../../../suggestions.ts';
import { mistake } from '../syntax.ts';
import { keyOf, type Term } from '../term.ts';

export interface Identifier {
  /** In small letters, unless it is quoted. */
  readonly name: string;
  readonly quoted: boolean;
  readonly place: Place;
}

export interface Visible {
  readonly name: string;
  readonly term: Term;
}

/** Things that are found by name. An unquoted name that nothing has exactly matches in any case. */
export class Lookup<Item extends { readonly name: string }> {
  readonly items: readonly Item[];
  readonly #byFolded = new Map<string, Item[]>();

  constructor(items: readonly Item[]) {
    this.items = items;
    for (const item of items) {
      const folded = item.name.toLowerCase();
      if (!this.#byFolded.get(folded)?.push(item)) this.#byFolded.set(folded, [item]);
    }
  }

  all({ name, quoted }: Identifier): readonly Item[] {
    const alike = this.#byFolded.get(name.toLowerCase()) ?? [];
    const exact = alike.filter((item) => item.name === name);
    return quoted || exact.length > 0 ? exact : alike;
  }
}

/** A table in FROM, under its alias. */
export interface Range {
  readonly name: string;
  readonly columns: Lookup<Visible>;
}

/** The names that one level of a query sees. */
export interface Scope {
  readonly ranges: Lookup<Range>;
  /** What `*` gives, and a bare name finds. */
  readonly columns: Lookup<Visible>;
  readonly outer: Scope | undefined;
}

export function findColumn<Item extends Visible>(columns: Lookup<Item>, identifier: Identifier): Item | undefined {
  const [found, ...others] = columns.all(identifier);
  if (others.length === 0) return found;
  const advice = others.some(({ name }) => name !== found.name)
    ? 'Write it in double quotes'
    : 'Put its table before it';
  throw mistake(`The name "${identifier.name}" fits more than one column. ${advice}.`, identifier.place);
}

/** A result column may be listed twice, if both are the same. */
export function findOutput(outputs: Lookup<Visible>, identifier: Identifier): Term | undefined {
  const found = outputs.all(identifier);
  if (new Set(found.map(({ term }) => keyOf(term))).size <= 1) return found[0]?.term;
  throw mistake(`The name "${identifier.name}" fits more than one result column.`, identifier.place);
}

export function findRange(scope: Scope, identifier: Identifier): Range {
  for (const { ranges } of levelsOf(scope)) {
    const [found, other] = ranges.all(identifier);
    if (other) throw mistake(`FROM has more than one "${identifier.name}". Give each an alias.`, identifier.place);
    if (found) return found;
  }
  const known = levelsOf(scope).flatMap(({ ranges }) => ranges.items.map(({ name }) => name));
  throw unknownName('table in FROM', identifier.name, known, identifier.place);
}

/** The innermost column of a name, in `table` if one is given. */
export function columnNamed(scope: Scope, identifier: Identifier, table?: Identifier): Visible {
  const levels = table ? [findRange(scope, table)] : levelsOf(scope);
  for (const { columns } of levels) {
    const found = findColumn(columns, identifier);
    if (found) return found;
  }
  const known = levels.flatMap(({ columns }) => columns.items.map(({ name }) => name));
  const { message } = unknownName('column', identifier.name, known, identifier.place);
  throw new BodkinError('unknown_name', message + adviceOnQuotes(identifier, known), identifier.place);
}

function adviceOnQuotes({ name, quoted }: Identifier, known: readonly string[]): string {
  if (quoted) return ' Double quotes name a column; text takes single quotes.';
  return /\s/.test(nearestName(name, known) ?? '') ? ' Write that in double quotes.' : '';
}

function levelsOf(scope: Scope | undefined): Scope[] {
  return scope ? [scope, ...levelsOf(scope.outer)] : [];
}
