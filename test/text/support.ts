import { readValues } from '../../engine/columns/read.ts';
import { type ByteSource, sourceOfBytes } from '../../engine/formats/reader.ts';
import { readText, type TextKind, textOptionsSchema } from '../../engine/formats/text/index.ts';
import { Registry } from '../../engine/functions/registry.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { Runtime } from '../../engine/scheduling/runtime.ts';
import { typeName, type Value } from '../../engine/types/data-type.ts';
import { jsonFormatter } from '../../engine/types/format-value.ts';
import { parseType } from '../../engine/types/parse-type.ts';
import { refusal as refusalOf } from '../support/refusal.ts';

export interface Options {
  /** As a query string gives them. */
  query?: string;
  /** The types of the table that is appended to. */
  table?: Record<string, string>;
  contentType?: string;
  segmentBytes?: number;
  runtime?: Runtime;
}

export type File = string | Uint8Array | ByteSource;

export const runtime = new Runtime({ memoryBytes: 512 << 20, registry: new Registry([]) });

export function open(kind: TextKind, file: File, options: Options, execution: Execution) {
  const bytes = typeof file === 'string' ? new TextEncoder().encode(file) : file;
  return readText(
    kind,
    bytes instanceof Uint8Array ? sourceOfBytes(bytes) : bytes,
    {
      text: textOptionsSchema.parse(Object.fromEntries(new URLSearchParams(options.query))),
      fields: options.table && Object.entries(options.table).map(([name, type]) => ({ name, type: parseType(type) })),
      contentType: options.contentType ?? (kind === 'ndjson' ? 'application/x-ndjson' : undefined),
      segmentBytes: options.segmentBytes ?? 32 << 20,
      spool: () => Promise.reject(new Error('The file is spooled already.')),
    },
    execution,
  );
}

/** The table in a file. `rows` shows cells as a JSON result does, but with text for a number that would lose digits. */
export async function read(kind: TextKind, file: File, options: Options = {}) {
  const execution = new Execution(options.runtime ?? runtime);
  try {
    const { fields, segments } = await open(kind, file, options, execution);
    let values: Value[][] = fields.map(() => []);
    let segmentCount = 0;
    for await (const { columns, rows } of segments) {
      const { arena } = execution.runtime;
      values = values.map((before, n) => before.concat(readValues(arena, fields[n].type, columns[n], rows)));
      segmentCount++;
    }
    const formats = fields.map(({ type }) => jsonFormatter(type, false));
    const shown = (json: string) => (/^-?\d/.test(json) && String(Number(json)) !== json ? json : JSON.parse(json));
    return {
      names: fields.map(({ name }) => name),
      types: fields.map(({ type }) => typeName(type)),
      values,
      segmentCount,
      get rows() {
        return values[0].map((_, row) => formats.map((format, n) => shown(format(values[n][row]))));
      },
    };
  } finally {
    execution.close();
  }
}

/** The code, message and place with which a file must be refused. */
export async function refusal(kind: TextKind, file: File, options?: Options) {
  const { code, message, place } = await refusalOf(read(kind, file, options));
  return { code, message, ...place };
}
