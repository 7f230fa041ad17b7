import type { Value } from '../../types/data-type.ts';
import { damaged } from '../input/faults.ts';
import { leavesOf, type Shape } from './schema.ts';

/** One leaf's levels, and its values that are present. */
export interface LeafColumn {
  readonly repetition: Uint8Array | undefined;
  readonly definition: Uint8Array | undefined;
  readonly values: readonly Value[];
}

/** The rows of a nested column, from its leaves read in step. */
export function assemble(root: Shape, columns: readonly LeafColumn[], rows: number): Value[] {
  const mismatch = (): Error => damaged('the levels of a nested column do not fit together');
  const leaves = leavesOf(root);
  const cursors = columns.map((column) => ({ ...column, level: 0, value: 0 }));

  function readerOf(shape: Shape): () => Value {
    const own = leavesOf(shape).map((leaf) => cursors[leaf.chunk - leaves[0].chunk]);
    const [lead] = own;
    const depth = (): number => (lead.definition ? lead.definition[lead.level] : 0);
    const skip = (value: Value): Value => {
      const expected = depth();
      for (const cursor of own) if (cursor.definition?.[cursor.level++] !== expected) throw mismatch();
      return value;
    };
    if (shape.kind === 'leaf') {
      return () => {
        if (depth() !== shape.defined) return skip(null);
        lead.level++;
        return lead.values[lead.value++] ?? null;
      };
    }
    if (shape.kind === 'struct') {
      const members = shape.members.map(readerOf);
      return () => (depth() < shape.defined ? skip(null) : members.map((read) => read()));
    }
    const readItem = readerOf(shape.item);
    return () => {
      if (depth() <= shape.defined) return skip(depth() === shape.defined ? [] : null);
      const items = [readItem()];
      while (lead.repetition?.[lead.level] === shape.repeated) items.push(readItem());
      return items;
    };
  }

  const read = readerOf(root);
  const values = Array.from({ length: rows }, () => {
    if (cursors.some((cursor) => cursor.repetition && cursor.repetition[cursor.level] !== 0)) throw mismatch();
    return read();
  });
  if (cursors.some((cursor) => cursor.definition && cursor.level !== cursor.definition.length)) throw mismatch();
  return values;
}
