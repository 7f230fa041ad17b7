import { readdirSync, readFileSync } from 'node:fs';
import { columnFromValues } from '../../engine/columns/build.ts';
import { readValues } from '../../engine/columns/read.ts';
import { type ReadOptions, readTable, sourceOfBytes } from '../../engine/formats/read.ts';
import { type ResultFormat, type WriteOptions, writeResult } from '../../engine/formats/write.ts';
import { Registry } from '../../engine/functions/registry.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { Runtime } from '../../engine/scheduling/runtime.ts';
import type { DataType, Field, Value } from '../../engine/types/data-type.ts';
import { jsonFormatter } from '../../engine/types/format-value.ts';
import { parseType } from '../../engine/types/parse-type.ts';

export { seeded } from '../support/dice.ts';
export { refusal } from '../support/refusal.ts';

export interface Table {
  fields: readonly Field[];
  /** Each column's values. */
  values: Value[][];
}

export function formatRuntime(memoryBytes = 256 << 20) {
  return new Runtime({ memoryBytes, registry: new Registry([]) });
}

export const runtime = formatRuntime();

export function streamOf(bytes: Uint8Array, chunkBytes = 65_536) {
  let at = 0;
  return new ReadableStream<Uint8Array>({
    pull(controller) {
      if (at >= bytes.length) return controller.close();
      controller.enqueue(bytes.subarray(at, at + chunkBytes));
      at += chunkBytes;
    },
  });
}

export async function collect(chunks: AsyncIterable<Uint8Array>) {
  const parts: Uint8Array[] = [];
  for await (const chunk of chunks) parts.push(chunk);
  return Buffer.concat(parts);
}

export function readOptions(options: Partial<ReadOptions> = {}): ReadOptions {
  return { segmentBytes: 16 << 20, spool: async (stream) => sourceOfBytes(await collect(stream)), ...options };
}

export async function executing<Result>(work: (execution: Execution) => Promise<Result>, on = runtime) {
  const execution = new Execution(on);
  try {
    return await work(execution);
  } finally {
    execution.close();
  }
}

type Reading = Partial<ReadOptions> & { chunkBytes?: number; runtime?: Runtime };

/** Reads a file as an upload. `sizes` has the rows of each segment. */
export function read(bytes: Uint8Array, options: Reading = {}): Promise<Table & { sizes: number[] }> {
  return executing(async (execution) => {
    const { fields, segments } = await readTable(streamOf(bytes, options.chunkBytes), readOptions(options), execution);
    const parts = fields.map((): Value[][] => []);
    const sizes: number[] = [];
    for await (const { rows, columns } of segments) {
      sizes.push(rows);
      for (const [n, { type }] of fields.entries())
        parts[n].push(readValues(execution.runtime.arena, type, columns[n], rows));
    }
    return { fields, values: parts.map((lists) => ([] as Value[]).concat(...lists)), sizes };
  }, options.runtime);
}

/** Writes a table as a result, from segments of `segmentRows`. */
export function write(format: ResultFormat, table: Table, options: WriteOptions & { segmentRows?: number } = {}) {
  return executing((execution) => {
    const { fields, values } = table;
    const [total, step] = [values[0]?.length ?? 0, options.segmentRows ?? 1 << 20];
    const batches = Array.from({ length: Math.ceil(total / step) }, (_, n) => {
      const columns = fields.map(({ type }, c) =>
        columnFromValues(execution.scope, type, values[c].slice(n * step, (n + 1) * step)),
      );
      return [{ rows: Math.min(step, total - n * step), columns }];
    });
    return collect(writeResult(format, { fields, batches }, options, execution));
  });
}

export function fixture(name: string): Buffer {
  return readFileSync(new URL(`fixtures/${name}`, import.meta.url));
}

/** One table, as pyarrow writes it with different codecs, encodings and batch sizes. */
export const MIXED_FILES = readdirSync(new URL('fixtures', import.meta.url)).filter((name) =>
  name.startsWith('mixed-'),
);

export function tableOf(columns: Record<string, [type: string | DataType, values: Value[]]>): Table {
  return {
    fields: Object.entries(columns).map(([name, [type]]) => ({
      name,
      type: typeof type === 'string' ? parseType(type) : type,
    })),
    values: Object.values(columns).map(([, values]) => values),
  };
}

/** Each row's cells, as the general formatter spells them in JSON. */
export function jsonRows({ fields, values }: Table, numbersAsStrings = false): string[] {
  const format = jsonFormatter({ kind: 'struct', fields }, numbersAsStrings);
  return values[0].map((_, row) => format(values.map((column) => column[row])));
}
