import type { Arena } from '../../columns/arena.ts';
import { type Column, dataOf, type Segment, validityOf } from '../../columns/column.ts';
import { EntriesBuilder } from '../../columns/entries.ts';
import { itemTask, performEach } from '../../scheduling/task.ts';
import { type Field, typeName } from '../../types/data-type.ts';
import { ASCII } from '../text/ascii.ts';
import { type Cells, cellsOf, type Dialect } from './cells.ts';
import { type CellTable, copyCell, csvText, type Escape, escapeEntries, verbatim } from './escape.ts';
import { encodingCost, handOver, type ResultWriter, takeOver } from './result-writer.ts';

interface TextSlice {
  readonly fields: readonly Field[];
  readonly slice: Segment;
  readonly dialect: Dialect;
}

const { QUOTE } = ASCII;

const utf8 = new TextEncoder();

export const encodeTextRows = itemTask('encodeTextRows', (item: TextSlice, { arena, scope }) =>
  handOver(scope, encodeRows(arena, item)),
);

/** JSON, NDJSON or CSV. `trailer` gives what follows `rowCount` in JSON. */
export function textWriter(
  fields: readonly Field[],
  dialect: Dialect,
  trailer?: () => object,
): ResultWriter<Uint8Array> {
  const { format } = dialect;
  let isFirst = true;
  return {
    start() {
      if (format !== 'json') return format === 'csv' ? [csvHeader(fields)] : [];
      return [openingOf(fields)];
    },
    *encode(slices, scope) {
      const items = slices.map((slice) => ({ fields, slice, dialect }));
      const handed = yield* performEach(encodeTextRows, items, { cost: encodingCost(slices), scope });
      return handed.map((bytes) => takeOver(scope, bytes));
    },
    add(rows) {
      // Every JSON row is encoded with a comma before it.
      const bytes = isFirst && format === 'json' ? rows.subarray(1) : rows;
      isFirst = false;
      return [bytes];
    },
    finish: (rowCount) =>
      format === 'json' ? [utf8.encode(`],${JSON.stringify({ rowCount, ...trailer?.() }).slice(1)}`)] : [],
  };
}

// A plan that is run again has the same fields, and for a few rows these take longer to make than the rest.
const OPENINGS = new WeakMap<readonly Field[], Uint8Array>();
const MARKS = new WeakMap<readonly Field[], { style: string; marks: CellTable }>();

function openingOf(fields: readonly Field[]): Uint8Array {
  let opening = OPENINGS.get(fields);
  if (!opening) {
    const columns = fields.map(({ name, type }) => ({ name, type: typeName(type) }));
    opening = utf8.encode(`{"columns":${JSON.stringify(columns)},"rows":[`);
    OPENINGS.set(fields, opening);
  }
  return opening;
}

function marksOf(fields: readonly Field[], quoted: readonly boolean[], dialect: Dialect): CellTable {
  const style = `${dialect.format} ${quoted}`;
  const known = MARKS.get(fields);
  if (known?.style === style) return known.marks;
  const marks = tableOf(punctuation(fields, quoted, dialect), verbatim);
  MARKS.set(fields, { style, marks });
  return marks;
}

function tableOf(texts: readonly string[], write: Escape): CellTable {
  const entries = new EntriesBuilder();
  for (const text of texts) {
    entries.writeText(text);
    entries.endEntry();
  }
  return escapeEntries(entries.finish(), write);
}

function csvHeader(fields: readonly Field[]): Uint8Array {
  const { offsets, view } = tableOf(
    fields.map((field) => field.name),
    csvText,
  );
  const line = new EntriesBuilder();
  for (let n = 0; n < fields.length; n++) {
    if (n > 0) line.writeText(',');
    line.writeBytes(new Uint8Array(view.buffer, offsets[n], offsets[n + 1] - offsets[n]));
  }
  line.writeText('\n');
  return line.finish().bytes;
}

/** For each column, what comes before a value and what stands for a null; then what ends a row. */
function punctuation(fields: readonly Field[], quoted: readonly boolean[], { format }: Dialect): string[] {
  const opening = format === 'json' ? ',{' : '{';
  // A line with nothing on it would be skipped by readers.
  const nothing = format !== 'csv' ? 'null' : fields.length === 1 ? '""' : '';
  const texts = fields.flatMap(({ name }, n) => {
    const before = format === 'csv' ? (n > 0 ? ',' : '') : `${n > 0 ? ',' : opening}${JSON.stringify(name)}:`;
    return [quoted[n] ? `${before}"` : before, before + nothing];
  });
  const closing = format === 'json' ? '}' : '}\n';
  return [...texts, format === 'csv' ? '\n' : fields.length > 0 ? closing : opening + closing];
}

/** Rows are written here and then copied, since only a bound on their length is known beforehand. */
let workspace = new DataView(new ArrayBuffer(0));
const MAX_WORKSPACE_BYTES = 10 * 2 ** 20;

/** A cell's closing quote, or the bytes that a copy writes too many. */
const SLACK_BYTES = 8;

/** A column that has at most this share of distinct values is written from memory. */
const REPEATING_SHARE = 1 / 4;

/** Where each stored number of a column was first written, with what stands around it. */
interface Memory {
  /** For each row, a pair in `spans`. The first pair is for null. */
  readonly slots: Int32Array;
  /** Pairs of a position and a length, which is 0 until it is known. */
  readonly spans: Int32Array;
}

interface ColumnWriter {
  readonly cells: Cells;
  readonly validity: Uint8Array | undefined;
  readonly memory: Memory | undefined;
}

function memoryFor(arena: Arena, column: Column, rows: number): Memory | undefined {
  const { encoding, dictionary } = column;
  if (encoding.form === 'float' || encoding.lane === 'i64') return undefined;
  const low = encoding.form === 'whole' ? Number(encoding.low) : 0;
  const size = encoding.form === 'whole' ? Number(encoding.high) - low + 1 : (dictionary?.size ?? 0);
  if (size > rows * REPEATING_SHARE) return undefined;
  const slots = new Int32Array(dataOf(arena, column, rows) as Int32Array);
  const validity = validityOf(arena, column, rows);
  for (let row = 0; row < rows; row++) {
    slots[row] = validity !== undefined && validity[row] === 0 ? 0 : 2 * (slots[row] - low + 1);
  }
  return { slots, spans: new Int32Array(2 * (size + 1)) };
}

/** The bytes are valid until the next call on this thread. */
function encodeRows(arena: Arena, { fields, slice: { rows, columns }, dialect }: TextSlice): Uint8Array {
  const writers = columns.map((column, n) => ({
    cells: cellsOf(arena, fields[n].type, column, rows, dialect),
    validity: validityOf(arena, column, rows),
    memory: memoryFor(arena, column, rows),
  }));
  const marks = marksOf(
    fields,
    writers.map(({ cells }) => cells.quoted),
    dialect,
  );
  const markBytes = rows * marks.offsets[marks.offsets.length - 1];
  const bound = writers.reduce((sum, { cells }) => sum + cells.bytes, markBytes + SLACK_BYTES);
  const out = bound <= workspace.byteLength ? workspace : new DataView(new ArrayBuffer(bound));
  if (bound <= MAX_WORKSPACE_BYTES) workspace = out;
  let at = 0;
  for (let row = 0; row < rows; row++) at = writeRow(writers, marks, row, out, at);
  return new Uint8Array(out.buffer, 0, at);
}

function writeRow(
  writers: readonly ColumnWriter[],
  marks: CellTable,
  row: number,
  out: DataView,
  start: number,
): number {
  let at = start;
  for (let n = 0; n < writers.length; n++) {
    const { cells, validity, memory } = writers[n];
    const slot = memory === undefined ? 0 : memory.slots[row];
    const known = memory === undefined ? 0 : memory.spans[slot + 1];
    if (memory !== undefined && known > 0) {
      const from = memory.spans[slot];
      for (let done = 0; done < known; done += 4) out.setInt32(at + done, out.getInt32(from + done, true), true);
      at += known;
      continue;
    }
    const cellStart = at;
    if (validity !== undefined && validity[row] === 0) at = copyCell(marks, 2 * n + 1, out, at);
    else {
      at = cells.write(out, copyCell(marks, 2 * n, out, at), row);
      if (cells.quoted) out.setUint8(at++, QUOTE);
    }
    if (memory !== undefined) {
      memory.spans[slot] = cellStart;
      memory.spans[slot + 1] = at - cellStart;
    }
  }
  return copyCell(marks, 2 * writers.length, out, at);
}
