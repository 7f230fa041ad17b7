import type { Dictionary } from '../../columns/column.ts';
import { EntriesBuilder } from '../../columns/entries.ts';
import type { Scope } from '../../columns/scope.ts';
import { ANY_PART_BYTES } from './limits.ts';
import type { Archive } from './xlsx-archive.ts';
import type { CellLookups } from './xlsx-cells.ts';
import { type NumberStyle, styleOf } from './xlsx-formats.ts';
import { CellText } from './xml.ts';

export interface Sheet {
  readonly name: string;
  readonly path: string;
  readonly isHidden: boolean;
}

export interface Workbook {
  /** Without those that hold only a chart. */
  readonly sheets: readonly Sheet[];
  readonly lookups: CellLookups;
}

interface Relation {
  readonly id: string | undefined;
  /** The last word of its type, such as `worksheet`. */
  readonly kind: string;
  readonly path: string;
}

/** Reads all but the sheets. The shared strings are kept in `scope`, where every thread can reach them. */
export async function readWorkbook(archive: Archive, scope: Scope): Promise<Workbook> {
  const pathOf = (relations: readonly Relation[], kind: string): string | undefined =>
    relations.find((relation) => relation.kind === kind && archive.has(relation.path))?.path;
  const path = pathOf(await readRelations(archive, ''), 'officeDocument') ?? 'xl/workbook.xml';
  const relations = await readRelations(archive, path);
  const worksheets = new Map(relations.filter(({ kind }) => kind === 'worksheet').map(({ id, path }) => [id, path]));

  const sheets: Sheet[] = [];
  let countsFrom1904 = false;
  await archive.parse(path, {
    open: (element, attributes) => {
      if (element === 'workbookPr') countsFrom1904 ||= ['1', 'true'].includes(attributes.date1904 ?? '');
      if (element !== 'sheet') return;
      const { name = '', state = 'visible' } = attributes;
      const path = worksheets.get(Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1]);
      if (path) sheets.push({ name, path, isHidden: state !== 'visible' });
    },
  });
  const styles = await readStyles(archive, pathOf(relations, 'styles'));
  const strings = await readStrings(archive, pathOf(relations, 'sharedStrings'), scope);
  return { sheets, lookups: { strings, styles, countsFrom1904 } };
}

async function readRelations(archive: Archive, owner: string): Promise<Relation[]> {
  const folder = owner.slice(0, owner.lastIndexOf('/') + 1);
  const path = `${folder}_rels/${owner.slice(folder.length)}.rels`;
  const relations: Relation[] = [];
  if (!archive.has(path)) return relations;
  await archive.parse(path, {
    open: (element, { Id: id, Type: type = '', Target: target = '' }) => {
      if (element !== 'Relationship') return;
      const path = target.startsWith('/') ? target.slice(1) : folder + target;
      relations.push({ id, kind: type.slice(type.lastIndexOf('/') + 1), path });
    },
  });
  return relations;
}

async function readStyles(archive: Archive, path: string | undefined): Promise<NumberStyle[]> {
  const styles: NumberStyle[] = [];
  if (!path) return styles;
  const custom = new Map<number, NumberStyle>();
  let section = '';
  await archive.parse(path, {
    open: (element, { numFmtId = '0', formatCode = '' }) => {
      const id = Number(numFmtId);
      if (element === 'numFmts' || element === 'cellXfs') section = element;
      if (element === 'numFmt' && section === 'numFmts') custom.set(id, styleOf(id, formatCode));
      if (element === 'xf' && section === 'cellXfs') styles.push(custom.get(id) ?? styleOf(id, undefined));
    },
    close: (element) => {
      if (element === section) section = '';
    },
  });
  return styles;
}

async function readStrings(archive: Archive, path: string | undefined, scope: Scope): Promise<Dictionary> {
  const strings = new EntriesBuilder();
  const content = new CellText();
  const close = (element: string): void => {
    content.close(element);
    if (element !== 'si') return;
    strings.writeText(content.take());
    strings.endEntry();
  };
  const maxBytes = Math.max(ANY_PART_BYTES, scope.arena.capacityBytes / 4);
  if (path) {
    await archive.parse(
      path,
      { open: (name) => content.open(name), text: (text) => content.text(text), close },
      maxBytes,
    );
  }
  const { offsets, bytes } = strings.finish();
  const stored = scope.array(Uint8Array, offsets.byteLength + bytes.length);
  stored.set(new Uint8Array(offsets.buffer, 0, offsets.byteLength));
  stored.set(bytes, offsets.byteLength);
  return { address: stored.byteOffset, size: strings.count, byteLength: stored.length };
}
