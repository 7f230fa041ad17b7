import { openArrowFile } from './arrow/read-file.ts';
import type { FileOpener } from './input/file-table.ts';
import { openParquetFile } from './parquet/read-file.ts';

interface FormatDefinition {
  readonly name: string;
  /** How its files may start. Bytes are written as the characters of those codes. */
  readonly magics: readonly string[];
  /** Media types by extension. */
  readonly files: Readonly<Record<string, string>>;
  /** For a format that is read by range. */
  readonly open?: FileOpener;
}

const ARROW_FILE = 'application/vnd.apache.arrow.file';
const NDJSON = 'application/x-ndjson';

/** The formats that a table is read from, with the quickest to query first. */
const FORMATS = [
  { name: 'arrowFile', magics: ['ARROW1\0\0'], files: { arrow: ARROW_FILE, feather: ARROW_FILE }, open: openArrowFile },
  {
    name: 'parquet',
    // A text file can start with "PAR1", so more must follow.
    magics: ['PAR1\x15', 'PAR1\x00', 'PAR1\x19'],
    files: { parquet: 'application/vnd.apache.parquet' },
    open: openParquetFile,
  },
  { name: 'arrowStream', magics: ['\xff\xff\xff\xff'], files: { arrows: 'application/vnd.apache.arrow.stream' } },
  { name: 'csv', magics: [], files: { csv: 'text/csv', tsv: 'text/tab-separated-values' } },
  { name: 'ndjson', magics: [], files: { ndjson: NDJSON, jsonl: NDJSON } },
  { name: 'json', magics: [], files: { json: 'application/json' } },
  {
    name: 'xlsx',
    magics: ['PK\x03\x04'],
    files: { xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet' },
  },
  { name: 'gzip', magics: ['\x1f\x8b'], files: {} },
] as const satisfies readonly FormatDefinition[];

export type InputFormat = (typeof FORMATS)[number]['name'];

type RangedFormat = Extract<(typeof FORMATS)[number], { open: FileOpener }>['name'];

/** Media types by extension, in the order of the formats. */
export const FILE_TYPES: ReadonlyMap<string, string> = new Map(
  FORMATS.flatMap(({ files }): [string, string][] => Object.entries(files)),
);

export const OPENERS = Object.fromEntries(
  FORMATS.flatMap((format) => ('open' in format ? [[format.name, format.open]] : [])),
) as Readonly<Record<RangedFormat, FileOpener>>;

export function isReadByRange(format: InputFormat): format is RangedFormat {
  return format in OPENERS;
}

export function formatByMagic(start: string): InputFormat | undefined {
  return FORMATS.find(({ magics }) => magics.some((magic) => start.startsWith(magic)))?.name;
}
