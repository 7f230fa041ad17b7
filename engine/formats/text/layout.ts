import type { Scope } from '../../columns/scope.ts';
import type { ByteSource } from '../reader.ts';
import { ASCII } from './ascii.ts';
import { readHead } from './byte-feed.ts';
import { csvSyntaxOf } from './csv-layout.ts';
import { TextFile } from './decoding.ts';
import type { HeaderOptions } from './header.ts';
import { JsonScanner } from './json-scanner.ts';
import { checkLoneObject } from './lone-object.ts';
import type { Syntax } from './syntax.ts';
import { sheetSyntaxOf } from './xlsx-layout.ts';
import { readWorkbook } from './xlsx-workbook.ts';

export type TextKind = 'csv' | 'json' | 'ndjson' | 'xlsx';

/** What the start of a file tells of how to read it. */
export interface Layout {
  readonly syntax: Syntax;
  /** About how many bytes `read` gives. */
  readonly size: number;
  /** The rows as UTF-8, from their start each time. A chunk lasts until the next is asked for. */
  read(): AsyncIterable<Uint8Array>;
  /** The columns that the header names, by position, with an empty name for each that it does not. */
  readonly header: readonly string[];
}

export async function layoutOf(
  kind: TextKind,
  source: ByteSource,
  options: HeaderOptions & { readonly mayWrapTable: boolean },
  scope: Scope,
): Promise<Layout> {
  if (kind === 'xlsx') {
    // The zip library is slow to load, and the threads never need it.
    const { Archive } = await import('./xlsx-archive.ts');
    const archive = await Archive.open(source);
    const { syntax, path } = await sheetSyntaxOf(archive, await readWorkbook(archive, scope), options, scope);
    return { syntax, size: archive.sizeOf(path), read: () => archive.read(path), header: syntax.names };
  }
  const file = new TextFile(source, options.encoding, scope);
  const read = (): AsyncIterable<Uint8Array> => file.read();
  const head = await readHead(read());
  if (kind === 'csv') return { ...csvSyntaxOf(head, options), size: source.size, read };
  if (options.mayWrapTable) checkLoneObject(head);
  const isArray = new JsonScanner(head.bytes, 1).peek() === ASCII.OPEN_BRACKET;
  return { syntax: { kind: 'json', isArray }, size: source.size, read, header: [] };
}
