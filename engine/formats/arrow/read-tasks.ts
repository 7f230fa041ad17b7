import type { Column } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import { viewOf } from '../bytes.ts';
import { type Codec, decompress } from '../compression/codecs.ts';
import { columnFromVector } from '../input/build-column.ts';
import { damaged, decodingColumn } from '../input/faults.ts';
import { DECODE_COST } from '../input/file-table.ts';
import { Budget } from '../input/limits.ts';
import { ArrayDecoder, type ArraySlice, bytesIn } from './decode-array.ts';
import { type ArrowArray, type ArrowSchema, buffersOf, type Layout, type Window, withBuffers } from './layout.ts';

/** A compressed buffer starts with its full length, or with -1 if it was left as it is. */
const LENGTH_BYTES = 8;

/** Decompressing one byte, in the scheduler's units of cost. */
const EXPAND_COST = 2;

interface ColumnSlices {
  readonly name: string;
  readonly layout: Layout;
  readonly slices: readonly ArraySlice[];
}

export const decodeArrowColumn = itemTask('decodeArrowColumn', ({ name, layout, slices }: ColumnSlices, context) =>
  decodingColumn(name, () =>
    context.scratch.briefly((scratch) =>
      columnFromVector(context.scope, layout.type, new ArrayDecoder(scratch).decodeAll(layout, slices)),
    ),
  ),
);

interface Expansion {
  readonly codec: Codec;
  readonly input: Window;
  readonly output: Window;
}

export const expandArrowBuffer = itemTask(
  'expandArrowBuffer',
  ({ codec, input, output }: Expansion, { arena, scratch }) =>
    decompress(codec, bytesIn(arena, input, LENGTH_BYTES, input.to), bytesIn(arena, output, 0, output.to), scratch),
);

/** Builds columns of about so many raw bytes, in `scope`. */
export function decodeColumns(items: readonly ColumnSlices[], bytes: number, scope: Scope): Work<Column[]> {
  return performEach(decodeArrowColumn, items, { cost: (bytes / 4) * DECODE_COST, scope });
}

export function columnSlices(schema: ArrowSchema, column: number, slices: readonly ArraySlice[]): ColumnSlices {
  return { name: schema.fields[column].name, layout: schema.layouts[column], slices };
}

export interface LoadedArray {
  readonly array: ArrowArray<Window>;
  readonly codec: Codec | undefined;
}

/** The size of a compressed buffer's content. */
function expandedLength(stored: Uint8Array): number | undefined {
  if (stored.length < LENGTH_BYTES) throw damaged('a compressed buffer has no length');
  const length = Number(viewOf(stored).getBigInt64(0, true));
  if (length < -1) throw damaged('a compressed buffer declares a negative length');
  return length === -1 ? undefined : length;
}

/** Undoes the compression of whole arrays, into `scope`. A buffer that needs no work stays where it is. */
export function* expandArrays(
  loaded: readonly LoadedArray[],
  scope: Scope,
  budget = new Budget(scope.arena),
): Work<ArrowArray<Window>[]> {
  const arrays = loaded.map(({ array }) => array);
  if (loaded.every(({ codec }) => !codec)) return arrays;
  const expansions: Expansion[] = [];
  const windows = loaded.flatMap(({ array, codec }) =>
    buffersOf(array).map((input) => {
      if (!codec || input.to === 0) return input;
      const length = expandedLength(bytesIn(scope.arena, input, 0, input.to));
      if (length === undefined) return { address: input.address + LENGTH_BYTES, from: 0, to: input.to - LENGTH_BYTES };
      budget.spend(length);
      const output = { address: scope.allocate(length), from: 0, to: length };
      expansions.push({ codec, input, output });
      return output;
    }),
  );
  const cost = expansions.reduce((sum, { output }) => sum + output.to * EXPAND_COST, 0);
  yield* performEach(expandArrowBuffer, expansions, { cost, scope });
  return withBuffers(arrays, windows);
}
