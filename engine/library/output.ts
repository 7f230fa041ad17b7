import type { Arena } from '../columns/arena.ts';
import { type Column, rowsIn } from '../columns/column.ts';
import { readFloats, valueReader } from '../columns/read.ts';
import { BodkinError } from '../errors.ts';
import { arrowWriter } from '../formats/arrow/writer.ts';
import { joinBytes } from '../formats/bytes.ts';
import { slicesOf } from '../formats/output/slices.ts';
import type { Execution } from '../scheduling/execution.ts';
import type { Work } from '../scheduling/task.ts';
import type { DataType } from '../types/data-type.ts';
import { toPlain } from '../types/plain.ts';
import type { Rows } from './storage.ts';

/** A row's values by column name. */
export type Row = Record<string, unknown>;

/** The two forms of Arrow IPC. A file is what pandas calls Feather. */
export type ArrowForm = 'stream' | 'file';

export function columnsOf({ fields, segments }: Rows, arena: Arena): Record<string, unknown[]> {
  const length = rowsIn(segments);
  const entries = fields.map(({ name, type }, index) => {
    const values = new Array<unknown>(length);
    let at = 0;
    for (const { rows, columns } of segments) {
      const read = plainReader(arena, type, columns[index], rows);
      for (let row = 0; row < rows; row++) values[at++] = read(row);
    }
    return [name, values];
  });
  return Object.fromEntries(entries);
}

export function rowsOf({ fields, segments }: Rows, arena: Arena): Row[] {
  // A copy of this has every name as its own key, so assigning to `__proto__` sets a value like any other.
  const blank: Row = Object.fromEntries(fields.map((field) => [field.name, null]));
  const result: Row[] = [];
  for (const { rows, columns } of segments) {
    const readers = fields.map((field, index) => plainReader(arena, field.type, columns[index], rows));
    for (let row = 0; row < rows; row++) {
      const values = { ...blank };
      for (let index = 0; index < fields.length; index++) values[fields[index].name] = readers[index](row);
      result.push(values);
    }
  }
  return result;
}

export function arrowEncoder(form: ArrowForm): (rows: Rows, execution: Execution) => Work<Uint8Array> {
  if (form !== 'stream' && form !== 'file')
    throw new BodkinError('invalid_request', "toArrow takes 'stream' or 'file'.");
  return function* ({ fields, segments }, { scope, runtime }) {
    const writer = arrowWriter(fields, form === 'file');
    const parts = writer.start(scope);
    for (const run of slicesOf(scope, fields, segments, runtime.pool?.size ?? 1)) {
      const scratch = scope.child();
      for (const batch of yield* writer.encode(run, scratch)) parts.push(...writer.add(batch));
      scratch.release();
    }
    return joinBytes([...parts, ...writer.finish(rowsIn(segments))]);
  };
}

function plainReader(arena: Arena, type: DataType, column: Column, rows: number): (row: number) => unknown {
  const { encoding } = column;
  const isNarrowInt = type.kind === 'int' && encoding.form === 'whole' && encoding.lane !== 'i64';
  if (type.kind === 'float' || isNarrowInt) {
    const floats = readFloats(arena, column, rows);
    return (row) => floats[row];
  }
  const read = valueReader(arena, type, column, rows);
  const plain = toPlain(type);
  return (row) => plain(read(row));
}
