import type { Scope } from '../../columns/scope.ts';
import { itemTask } from '../../scheduling/task.ts';
import type { Value } from '../../types/data-type.ts';
import { joinBytes } from '../bytes.ts';
import type { Codec } from '../compression/codecs.ts';
import { columnFromVector } from '../input/build-column.ts';
import { Collector } from '../input/collector.ts';
import { damaged, decodingColumn } from '../input/faults.ts';
import { Budget, NESTED_VALUE_BYTES } from '../input/limits.ts';
import { rowsIn } from '../input/segment-cutter.ts';
import { lengthOf, sliceVector, type Vector, valuesOf, withNulls } from '../input/vector.ts';
import { decodeValues } from './encodings.ts';
import { assemble, type LeafColumn } from './nested.ts';
import { countLevel, countOf, openPage, readPageHeader } from './page.ts';
import { type Leaf, leavesOf, type ParquetColumn } from './schema.ts';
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

export const decodeParquetColumn = itemTask('decodeParquetColumn', ({ name, shape, runs }: ColumnPages, context) =>
  decodingColumn(name, () =>
    context.scratch.briefly((scratch) => {
      const budget = new Budget(scratch.arena);
      const leaves = leavesOf(shape);
      if (shape.kind === 'leaf' && shape.type.kind !== 'null') {
        return columnFromVector(context.scope, shape.type, readFlat(leaves[0], runs[0], budget, scratch));
      }
      const columns = leaves.map((leaf, n) => readLeaf(leaf, runs[n], budget, scratch));
      const values = assemble(shape, columns, rowsIn(runs[0]));
      return columnFromVector(context.scope, shape.type, { form: 'values', values });
    }),
  ),
);

/** For a column that is not nested, the definition levels are the validity. */
function readFlat(leaf: Leaf, runs: readonly PageRun[], budget: Budget, scratch: Scope): Vector {
  const collector = new Collector(leaf.type, rowsIn(runs), scratch);
  for (const run of runs) {
    readRun(leaf, run, budget, scratch, ({ definition, values, isFull }, brief) =>
      collector.add(isFull || !definition ? values : withNulls(brief, values, definition)),
    );
  }
  return collector.finish();
}

function readLeaf(leaf: Leaf, runs: readonly PageRun[], budget: Budget, scratch: Scope): LeafColumn {
  const [repetitions, definitions, values]: [Uint8Array[], Uint8Array[], Value[]] = [[], [], []];
  for (const run of runs) {
    readRun(leaf, run, budget, scratch, ({ repetition, definition, values: present }) => {
      budget.spend((definition?.length ?? lengthOf(present)) * NESTED_VALUE_BYTES * (1 + leaf.repeated));
      if (repetition) repetitions.push(repetition.slice());
      if (definition) definitions.push(definition.slice());
      if (leaf.type.kind !== 'null') for (const value of valuesOf(leaf.type, present)) values.push(value);
    });
  }
  return {
    repetition: leaf.repeated > 0 ? joinBytes(repetitions) : undefined,
    definition: leaf.defined > 0 ? joinBytes(definitions) : undefined,
    values,
  };
}

/** A stretch lasts as long as the scope that comes with it, which ends when `take` does. */
function readRun(
  leaf: Leaf,
  run: PageRun,
  budget: Budget,
  scratch: Scope,
  take: (stretch: Stretch, brief: Scope) => void,
): void {
  const { arena } = scratch;
  const lasting = scratch.child();
  let dictionary: Vector | undefined;
  let [levels, rows] = [0, 0];
  for (const { address, length } of run.spans) {
    const cursor = cursorOver(arena.view(Uint8Array, address, length));
    while (cursor.offset < length && levels < run.levels) {
      const header = readPageHeader(cursor);
      const stored = takeBytes(cursor, header.compressed_page_size);
      const count = countOf(header);
      if (header.type === 'INDEX_PAGE') continue;
      if (header.type === 'DICTIONARY_PAGE') {
        const { values } = openPage(leaf, run.codec, header, stored, budget, lasting);
        dictionary = decodeValues(leaf, 'PLAIN', values, count, undefined, budget, lasting);
        continue;
      }
      levels += count;
      if (levels > run.levels) break;

      scratch.briefly((brief) => {
        const { repetition, definition, encoding, values } = openPage(leaf, run.codec, header, stored, budget, brief);
        const present = countLevel(arena, definition, leaf.defined, 0, count);
        const decoded = decodeValues(leaf, encoding, values, present, dictionary, budget, brief);
        const [from, to] = [run.from, run.to].map((row) => levelOfRow(repetition, count, row - rows));
        rows += countLevel(arena, repetition, 0, 0, count);
        const first = countLevel(arena, definition, leaf.defined, 0, from);
        const last = present - countLevel(arena, definition, leaf.defined, to, count);
        const wanted = { repetition: repetition?.subarray(from, to), definition: definition?.subarray(from, to) };
        take({ ...wanted, values: sliceVector(decoded, first, last), isFull: last - first === to - from }, brief);
      });
    }
  }
  if (levels !== run.levels || rows !== run.rows)
    throw damaged('a column chunk does not hold the rows that it declares');
  lasting.release();
}

/** Where a row starts in a page, counting from the first row that starts there. */
function levelOfRow(repetition: Uint8Array | undefined, count: number, row: number): number {
  if (row < 0) return 0;
  if (!repetition) return Math.min(row, count);
  for (let level = 0, seen = 0; level < count; level++) if (repetition[level] === 0 && seen++ === row) return level;
  return count;
}
