import type { Arena } from '../../columns/arena.ts';
import { itemTask } from '../../scheduling/task.ts';
import type { Value } from '../../types/data-type.ts';
import type { Codec } from '../compression/codecs.ts';
import { columnFromVector } from '../input/build-column.ts';
import { damaged, decodingColumn } from '../input/faults.ts';
import { Budget, NESTED_VALUE_BYTES } from '../input/limits.ts';
import { joinNumbers, joinVectors, sliceVector, takeRows, type Vector, valuesOf } from '../input/vector.ts';
import { decodeValues } from './encodings.ts';
import { countLevel, countOf, openPage, readPageHeader } from './page.ts';
import { type Leaf, leavesOf, type ParquetColumn, type Shape } from './schema.ts';
import { cursorOver, takeBytes } from './thrift.ts';

/** Whole pages of one column chunk, in the arena, and the rows that are wanted from them. */
export interface PageRun {
  readonly codec: Codec | undefined;
  readonly spans: readonly { readonly address: number; readonly length: number }[];
  /** The levels in these pages, and the rows that start in them. */
  readonly levels: number;
  readonly rows: number;
  readonly from: number;
  readonly to: number;
}

export interface ColumnPages extends ParquetColumn {
  /** For each leaf, its runs in order. */
  readonly runs: readonly (readonly PageRun[])[];
}

/** The wanted part of a page. `values` holds only those present. */
interface Stretch {
  readonly repetition: Uint8Array | undefined;
  readonly definition: Uint8Array | undefined;
  readonly values: Vector;
  readonly isFull: boolean;
}

export const decodeParquetColumn = itemTask(
  'decodeParquetColumn',
  ({ name, shape, runs }: ColumnPages, { arena, scope }) =>
    decodingColumn(name, () => {
      const budget = new Budget(arena);
      const rows = runs[0].reduce((sum, run) => sum + run.to - run.from, 0);
      const stretches = leavesOf(shape).map((leaf, n) => runs[n].flatMap((run) => readRun(arena, leaf, run, budget)));
      const vector: Vector =
        shape.kind === 'leaf' && shape.type.kind !== 'null'
          ? joinVectors(shape.type, stretches[0].map(withNulls))
          : { form: 'values', values: assemble(shape, stretches, rows, budget) };
      return columnFromVector(scope, shape.type, vector);
    }),
);

function readRun(arena: Arena, leaf: Leaf, run: PageRun, budget: Budget): Stretch[] {
  const stretches: Stretch[] = [];
  let dictionary: Vector | undefined;
  let [levels, rows] = [0, 0];
  for (const { address, length } of run.spans) {
    const cursor = cursorOver(arena.view(Uint8Array, address, length));
    while (cursor.offset < length && levels < run.levels) {
      const header = readPageHeader(cursor);
      const stored = takeBytes(cursor, header.compressed_page_size);
      const count = countOf(header);
      if (header.type === 'INDEX_PAGE') continue;
      if (header.type !== 'DICTIONARY_PAGE') levels += count;
      if (levels > run.levels) break;

      const { repetition, definition, encoding, values } = openPage(leaf, run.codec, header, stored, budget);
      const present = countLevel(definition, leaf.defined, 0, count);
      const decoded = decodeValues(leaf, encoding, values, present, dictionary, budget);
      if (header.type === 'DICTIONARY_PAGE') {
        dictionary = decoded;
        continue;
      }
      const [from, to] = [run.from, run.to].map((row) => levelOfRow(repetition, count, row - rows));
      rows += countLevel(repetition, 0, 0, count);
      const first = countLevel(definition, leaf.defined, 0, from);
      const last = present - countLevel(definition, leaf.defined, to, count);
      stretches.push({
        repetition: repetition?.subarray(from, to),
        definition: definition?.subarray(from, to),
        values: sliceVector(decoded, first, last),
        isFull: last - first === to - from,
      });
    }
  }
  if (levels !== run.levels || rows !== run.rows)
    throw damaged('a column chunk does not hold the rows that it declares');
  return stretches;
}

/** Where a row starts in a page, counting from the first row that starts there. */
function levelOfRow(repetition: Uint8Array | undefined, count: number, row: number): number {
  if (row < 0) return 0;
  if (!repetition) return Math.min(row, count);
  for (let level = 0, seen = 0; level < count; level++) if (repetition[level] === 0 && seen++ === row) return level;
  return count;
}

/** For a column that is not nested, the definition levels are the validity. */
function withNulls({ definition, values, isFull }: Stretch): Vector {
  if (isFull || !definition) return values;
  const positions = new Int32Array(definition.length);
  for (let row = 0, next = 0; row < definition.length; row++) if (definition[row] === 1) positions[row] = next++;
  return takeRows(values, positions, definition);
}

/** One leaf's levels and values, being read in step with its siblings. */
interface LeafCursor {
  readonly repetition: Uint8Array | undefined;
  readonly definition: Uint8Array | undefined;
  readonly values: readonly Value[];
  level: number;
  value: number;
}

function assemble(root: Shape, stretches: readonly (readonly Stretch[])[], rows: number, budget: Budget): Value[] {
  const mismatch = (): Error => damaged('the levels of a nested column do not fit together');
  const leaves = leavesOf(root);
  const cursors = leaves.map(({ type, defined, repeated }, n): LeafCursor => {
    const join = (kind: 'repetition' | 'definition'): Uint8Array =>
      joinNumbers(stretches[n].map((part) => part[kind] as Uint8Array));
    const definition = defined > 0 ? join('definition') : undefined;
    budget.spend((definition?.length ?? rows) * NESTED_VALUE_BYTES * (1 + repeated));
    const values =
      type.kind === 'null'
        ? []
        : valuesOf(
            type,
            joinVectors(
              type,
              stretches[n].map((part) => part.values),
            ),
          );
    return { repetition: repeated > 0 ? join('repetition') : undefined, definition, values, level: 0, value: 0 };
  });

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
