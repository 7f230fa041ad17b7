import type { Arena } from '../columns/arena.ts';
import { ownersOf, rowsIn, type Segment } from '../columns/column.ts';
import { withSharedDictionaries } from '../columns/dictionary.ts';
import { Scope } from '../columns/scope.ts';
import { residentTable, type TableSource } from '../columns/table-source.ts';
import type { Field } from '../types/data-type.ts';

/** Columns in the arena, which something else keeps alive. */
export interface Rows {
  readonly fields: readonly Field[];
  readonly segments: readonly Segment[];
}

interface Listing {
  readonly segments: readonly Segment[];
  readonly source: TableSource;
}

const forgotten = new FinalizationRegistry<Scope>((scope) => scope.release());

/**
 * The columns of a table and its views: rows of its own, or other storages end to end. They are freed when all that
 * use them are disposed or unreachable.
 */
export class Storage implements Rows {
  readonly fields: readonly Field[];
  readonly length: number;
  readonly #scope: Scope;
  readonly #own: readonly Segment[];
  readonly #parts: readonly Storage[];
  /** Listed when first read, so that stacking takes no longer for many segments than for one. */
  #listed: Listing | undefined;
  #users = 0;

  /** `parts` come after the rows given, and have the same fields. */
  constructor(arena: Arena, { fields, segments }: Rows, parts: readonly Storage[] = []) {
    this.fields = fields;
    this.#own = withSharedDictionaries(arena, segments);
    this.#parts = parts;
    this.length = parts.reduce((rows, part) => rows + part.length, rowsIn(segments));
    this.#scope = new Scope(arena);
    this.#scope.hold(ownersOf(this.#own));
    for (const part of parts) {
      part.retain();
      // Or a loop that reads after each merge would keep every list that it made.
      part.#listed = undefined;
    }
    forgotten.register(this, this.#scope, this);
  }

  get segments(): readonly Segment[] {
    return this.#list().segments;
  }

  get source(): TableSource {
    return this.#list().source;
  }

  retain(): void {
    this.#users++;
  }

  release(): void {
    const released: Storage[] = [this];
    for (const storage of released) {
      if (--storage.#users > 0) continue;
      forgotten.unregister(storage);
      storage.#scope.release();
      for (const part of storage.#parts) released.push(part);
    }
  }

  /** It uses no recursion, since a loop may have stacked the parts. */
  #list(): Listing {
    if (this.#listed) return this.#listed;
    const found: Segment[] = [];
    const waiting: Storage[] = [this];
    for (let storage = waiting.pop(); storage; storage = waiting.pop()) {
      for (const segment of storage.#own) found.push(segment);
      for (const part of storage.#parts.toReversed()) waiting.push(part);
    }
    const segments = this.#parts.length > 0 ? withSharedDictionaries(this.#scope.arena, found) : found;
    this.#listed = { segments, source: residentTable(this.fields, segments) };
    return this.#listed;
  }
}
