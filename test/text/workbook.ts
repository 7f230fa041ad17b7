import { strToU8, zipSync } from 'fflate';

/** A value, or a cell's attributes and content as XML. */
export type Cell = string | number | boolean | null | { attributes?: string; xml: string };

export interface WorkbookOptions {
  /** Format codes, or the ids of built-in formats, for the styles from 1 on. */
  formats?: (string | number)[];
  countsFrom1904?: boolean;
  hidden?: string[];
  /** Changes each part's XML. */
  edit?: (xml: string, path: string) => string;
}

const RELATION = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('"', '&quot;');

export const styled = (style: number, value: number): Cell => ({ attributes: `s="${style}"`, xml: `<v>${value}</v>` });

/** An xlsx file, laid out as Excel does it, of at most 26 columns. */
export function workbook(sheets: Record<string, Cell[][]>, options: WorkbookOptions = {}): Uint8Array {
  const { formats = [], hidden = [], edit = (xml) => xml } = options;
  const strings = new Map<string, number>();
  const cellXml = (cell: Cell, reference: string) => {
    if (cell === null) return '';
    if (typeof cell === 'object') return `<c r="${reference}" ${cell.attributes ?? ''}>${cell.xml}</c>`;
    if (typeof cell === 'number') return `<c r="${reference}"><v>${cell}</v></c>`;
    if (typeof cell === 'boolean') return `<c r="${reference}" t="b"><v>${Number(cell)}</v></c>`;
    if (!strings.has(cell)) strings.set(cell, strings.size);
    return `<c r="${reference}" t="s"><v>${strings.get(cell)}</v></c>`;
  };
  const rowXml = (row: Cell[], n: number) =>
    `<row r="${n + 1}">${row.map((cell, c) => cellXml(cell, String.fromCharCode(65 + c) + (n + 1))).join('')}</row>`;
  const relation = (id: string, kind: string, target: string) =>
    `<Relationship Id="${id}" Type="${RELATION}/${kind}" Target="${target}"/>`;
  const names = Object.keys(sheets);
  const sheetXml = (name: string, n: number) =>
    `<sheet name="${name}" r:id="s${n}"${hidden.includes(name) ? ' state="hidden"' : ''}/>`;
  const idOf = (format: string | number, n: number) => (typeof format === 'number' ? format : 200 + n);
  const codes = formats.map((format, n) =>
    typeof format === 'number' ? '' : `<numFmt numFmtId="${idOf(format, n)}" formatCode="${escaped(format)}"/>`,
  );

  const parts: Record<string, string> = {
    '_rels/.rels': `<Relationships>${relation('w', 'officeDocument', 'xl/workbook.xml')}</Relationships>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${relation('t', 'sharedStrings', 'sharedStrings.xml')}
      ${relation('f', 'styles', '/xl/styles.xml')}
      ${names.map((_, n) => relation(`s${n}`, 'worksheet', `worksheets/sheet${n}.xml`)).join('')}</Relationships>`,
    'xl/workbook.xml': `<workbook><workbookPr date1904="${Number(options.countsFrom1904 ?? 0)}"/>
      <sheets>${names.map(sheetXml).join('')}</sheets></workbook>`,
    'xl/styles.xml': `<styleSheet><numFmts>${codes.join('')}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
      <cellXfs><xf numFmtId="0"/>${formats.map((format, n) => `<xf numFmtId="${idOf(format, n)}"/>`).join('')}</cellXfs>
      </styleSheet>`,
  };
  for (const [n, name] of names.entries()) {
    parts[`xl/worksheets/sheet${n}.xml`] =
      `<worksheet><sheetData>${sheets[name].map(rowXml).join('')}</sheetData></worksheet>`;
  }
  parts['xl/sharedStrings.xml'] =
    `<sst>${[...strings.keys()].map((text) => `<si><t>${escaped(text)}</t></si>`).join('')}</sst>`;
  const files = Object.entries(parts).map(([path, xml]) => [path, strToU8(edit(xml, path))]);
  return zipSync(Object.fromEntries(files), { level: 1, mtime: '2024-01-01' });
}
