import type { Scope } from '../../columns/scope.ts';
import { damaged } from '../input/faults.ts';
import type { ArrowArray, ArrowSchema, DictionaryState, Layout, Window } from './layout.ts';

interface Dictionary {
  readonly parts: ArrowArray<Window>[];
  readonly scopes: Scope[];
  size: number;
}

/** The dictionaries that are in force at some point of an Arrow stream. */
export class Dictionaries {
  readonly #schema: ArrowSchema;
  readonly #current = new Map<number, Dictionary>();
  /** One dictionary's entries may be codes of another, which they then need even after it is replaced. */
  readonly #chained: boolean;

  constructor(schema: ArrowSchema) {
    this.#schema = schema;
    this.#chained = [...schema.dictionaries.values()].some((layout) => dictionaryIdsOf(layout).length > 0);
  }

  layoutOf(id: number): Layout {
    const layout = this.#schema.dictionaries.get(id);
    if (!layout) throw damaged('it has a dictionary that no column uses');
    return layout;
  }

  has(id: number): boolean {
    return this.#current.has(id);
  }

  /** A column that is all null needs no dictionary. */
  readonly stateOf = (id: number): DictionaryState => {
    const { parts = [], size = 0 } = this.#current.get(id) ?? {};
    return { layout: this.layoutOf(id), parts, size };
  };

  /** Extends or replaces a dictionary with entries kept in `scope`. Gives the scopes that later batches do not need. */
  add(id: number, isDelta: boolean, entries: ArrowArray<Window>, scope: Scope): readonly Scope[] {
    const known = this.#current.get(id);
    const dictionary = isDelta && known ? known : { parts: [], scopes: [], size: 0 };
    if (isDelta && !known) throw damaged('a dictionary is extended before it is given');
    dictionary.parts.push(entries);
    dictionary.scopes.push(scope);
    dictionary.size += entries.length;
    this.#current.set(id, dictionary);
    return known && !isDelta && !this.#chained ? known.scopes : [];
  }
}

function dictionaryIdsOf(layout: Layout): number[] {
  return layout.form === 'dictionary' ? [layout.id] : layout.children.flatMap(dictionaryIdsOf);
}
