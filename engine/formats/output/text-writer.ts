import type { Arena } from '../../columns/arena.ts';
import { type Segment, validityOf } from '../../columns/column.ts';
import { EntriesBuilder } from '../../columns/entries.ts';
import { itemTask, performEach } from '../../scheduling/task.ts';
import { type Field, typeName } from '../../types/data-type.ts';
import { ASCII } from '../text/ascii.ts';
import { cellsOf, type Dialect } from './cells.ts';
import { type CellTable, copyCell, csvText, type Escape, escapeEntries, verbatim } from './escape.ts';
import { encodingCost, type ResultWriter } from './result-writer.ts';

interface TextSlice {
  readonly fields: readonly Field[];
  readonly slice: Segment;
  readonly dialect: Dialect;
}

const { QUOTE } = ASCII;

const utf8 = new TextEncoder();

export const encodeTextRows = itemTask('encodeTextRows', (item: TextSlice, { arena }) => encodeRows(arena, item));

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
      const columns = fields.map(({ name, type }) => ({ name, type: typeName(type) }));
      return [utf8.encode(`{"columns":${JSON.stringify(columns)},"rows":[`)];
    },
    encode: (slices, scope) =>
      performEach(
        encodeTextRows,
        slices.map((slice) => ({ fields, slice, dialect })),
        { cost: encodingCost(slices), scope },
      ),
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

function encodeRows(arena: Arena, { fields, slice: { rows, columns }, dialect }: TextSlice): Uint8Array {
  const cells = columns.map((column, n) => cellsOf(arena, fields[n].type, column, rows, dialect));
  const validities = columns.map((column) => validityOf(arena, column, rows));
  const marks = tableOf(
    punctuation(
      fields,
      cells.map((cell) => cell.quoted),
      dialect,
    ),
    verbatim,
  );
  const rowEnd = 2 * cells.length;
  const bound = cells.reduce((sum, cell) => sum + cell.bytes, rows * marks.offsets[rowEnd + 1] + SLACK_BYTES);
  const out = bound <= workspace.byteLength ? workspace : new DataView(new ArrayBuffer(bound));
  if (bound <= MAX_WORKSPACE_BYTES) workspace = out;

  let at = 0;
  for (let row = 0; row < rows; row++) {
    for (let n = 0; n < cells.length; n++) {
      const validity = validities[n];
      if (validity !== undefined && validity[row] === 0) {
        at = copyCell(marks, 2 * n + 1, out, at);
        continue;
      }
      at = cells[n].write(out, copyCell(marks, 2 * n, out, at), row);
      if (cells[n].quoted) out.setUint8(at++, QUOTE);
    }
    at = copyCell(marks, rowEnd, out, at);
  }
  return new Uint8Array(out.buffer.slice(0, at));
}
