import type { Segment } from '../../columns/column.ts';
import type { Scope } from '../../columns/scope.ts';
import { itemTask, performEach, type Work } from '../../scheduling/task.ts';
import { type Field, typeName } from '../../types/data-type.ts';
import { cellsOf, csvTextCell, type Dialect } from './cells.ts';
import { encodingCost, type ResultWriter, takeOver } from './result-writer.ts';
import { type Punctuation, punctuation, writeRows } from './rows.ts';

interface TextSlice {
  readonly fields: readonly Field[];
  readonly slice: Segment;
  readonly dialect: Dialect;
}

const utf8 = new TextEncoder();

export const encodeTextRows = itemTask('encodeTextRows', ({ fields, slice, dialect }: TextSlice, context) => {
  const scratch = context.scratch.child();
  const cells = slice.columns.map((column, n) => cellsOf(scratch, fields[n].type, column, slice.rows, dialect));
  const rows = writeRows(cells, slice.rows, punctuationOf(fields, dialect), scratch, context.scope);
  scratch.release();
  return rows;
});

/** JSON, NDJSON or CSV. `trailer` gives what follows `rowCount` in JSON. */
export function textWriter(
  fields: readonly Field[],
  dialect: Dialect,
  trailer?: () => object,
): ResultWriter<Uint8Array> {
  const { format } = dialect;
  let isFirst = true;
  return {
    start(scope) {
      if (format !== 'json') return format === 'csv' ? [csvHeader(fields, dialect, scope)] : [];
      return [openingOf(fields)];
    },
    encode: (slices, scope) => encodeSlices(fields, slices, dialect, scope),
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

function* encodeSlices(
  fields: readonly Field[],
  slices: readonly Segment[],
  dialect: Dialect,
  scope: Scope,
): Work<Uint8Array[]> {
  const items = slices.map((slice) => ({ fields, slice, dialect }));
  const handed = yield* performEach(encodeTextRows, items, { cost: encodingCost(slices), scope });
  return handed.map((bytes) => takeOver(scope, bytes));
}

function csvHeader(fields: readonly Field[], dialect: Dialect, scope: Scope): Uint8Array {
  const scratch = scope.child();
  const cells = fields.map(({ name }) => csvTextCell(scratch, name));
  const header = takeOver(scratch, writeRows(cells, 1, punctuationOf(fields, dialect), scratch, scratch));
  scratch.release();
  return header;
}

// A plan that is run again has the same fields, and for a few rows these take longer to make than the rest.
const OPENINGS = new WeakMap<readonly Field[], Uint8Array>();
const PUNCTUATION = new WeakMap<readonly Field[], { layout: string; marks: Punctuation }>();

function openingOf(fields: readonly Field[]): Uint8Array {
  let opening = OPENINGS.get(fields);
  if (!opening) {
    const columns = fields.map(({ name, type }) => ({ name, type: typeName(type) }));
    opening = utf8.encode(`{"columns":${JSON.stringify(columns)},"rows":[`);
    OPENINGS.set(fields, opening);
  }
  return opening;
}

function punctuationOf(fields: readonly Field[], { format, separator }: Dialect): Punctuation {
  const [known, layout] = [PUNCTUATION.get(fields), separator ?? format];
  if (known?.layout === layout) return known.marks;
  const marks = format === 'csv' ? csvPunctuation(fields, separator) : jsonPunctuation(fields, format === 'json');
  PUNCTUATION.set(fields, { layout, marks });
  return marks;
}

function csvPunctuation(fields: readonly Field[], separator = ','): Punctuation {
  const before = fields.map((_, n) => (n > 0 ? separator : ''));
  // A line with nothing on it would be skipped by readers.
  return punctuation(before, fields.length === 1 ? '""' : '', '\n');
}

function jsonPunctuation(fields: readonly Field[], inArray: boolean): Punctuation {
  const [opening, closing] = inArray ? [',{', '}'] : ['{', '}\n'];
  const before = fields.map(({ name }, n) => `${n > 0 ? ',' : opening}${JSON.stringify(name)}:`);
  return punctuation(before, 'null', fields.length > 0 ? closing : opening + closing);
}
