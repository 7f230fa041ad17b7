import type { Arena } from '../columns/arena.ts';
import { ownersOf, type Segment, sliceSegment } from '../columns/column.ts';
import { withSharedDictionaries } from '../columns/dictionary.ts';
import { Scope } from '../columns/scope.ts';
import { residentTable, rowCountOf, type TableSource } from '../columns/table-source.ts';
import type { Field } from '../types/data-type.ts';

/** Columns in the arena, which something else keeps alive. */
export interface Rows {
  readonly fields: readonly Field[];
  readonly segments: readonly Segment[];
}

const forgotten = new FinalizationRegistry<Scope>((scope) => scope.release());

/** The columns of a table and its views. They are freed when all of those are disposed or unreachable. */
export class Storage implements Rows {
  readonly fields: readonly Field[];
  readonly segments: readonly Segment[];
  readonly source: TableSource;
  readonly length: number;
  readonly #scope: Scope;
  #users = 0;

  constructor(arena: Arena, { fields, segments }: Rows) {
    this.fields = fields;
    this.segments = withSharedDictionaries(arena, segments);
    this.source = residentTable(fields, this.segments);
    this.length = rowCountOf(this.source);
    this.#scope = new Scope(arena);
    this.#scope.hold(ownersOf(this.segments));
    forgotten.register(this, this.#scope, this);
  }

  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users > 0) return;
    forgotten.unregister(this);
    this.#scope.release();
  }
}

/** The columns of both, which have as many rows, without copying. A segment ends wherever one of theirs does. */
export function sideBySide(left: Rows, right: Rows): Rows {
  const segments: Segment[] = [];
  const unpaired = right.segments.toReversed();
  for (const segment of left.segments) {
    for (let from = 0; from < segment.rows; ) {
      const other = unpaired.pop() as Segment;
      const rows = Math.min(segment.rows - from, other.rows);
      if (rows < other.rows) unpaired.push(sliceSegment(other, rows, other.rows));
      const columns = [...sliceSegment(segment, from, from + rows).columns, ...sliceSegment(other, 0, rows).columns];
      if (rows > 0) segments.push({ rows, columns });
      from += rows;
    }
  }
  return { fields: [...left.fields, ...right.fields], segments };
}
