import { strToU8, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { read, refusal } from './support.ts';
import { type Cell, styled, type WorkbookOptions, workbook } from './workbook.ts';

async function column(cells: Cell[], options?: WorkbookOptions) {
  const file = workbook({ Data: [['key', 'x'], ...cells.map((cell) => ['k', cell])] }, options);
  const { types, rows } = await read('xlsx', file);
  return [types[1], ...rows.map((row) => row[1])];
}

test.each<[string, Cell[], unknown[]]>([
  ['whole numbers', [1, null, -2], ['int64', 1, null, -2]],
  ['floats with 17 digits', [{ xml: '<v>1.1000000000000001</v>' }, 1.234], ['float64', 1.1, 1.234]],
  ['booleans', [true, false], ['bool', true, false]],
  ['text', ['a & <b>', ' c ', 'd_x000D_e'], ['string', 'a & <b>', ' c ', 'd\re']],
  ['numbers stored as text', ['1.200,5', 2.25], ['float64', 1200.5, 2.25]],
  ['codes among numbers', ['007', 8], ['string', '007', '8']],
  ['errors', [1, { attributes: 't="e"', xml: '<f>1/0</f><v>#DIV/0!</v>' }], ['int64', 1, null]],
  ['formulas', [{ xml: '<f>1+1</f><v>2</v>' }, { attributes: 't="str"', xml: '<f>""</f><v/>' }], ['int64', 2, null]],
  [
    'rich inline text',
    [{ attributes: 't="inlineStr"', xml: '<is><r><t>東</t></r><r><t>京</t></r><rPh><t>とう</t></rPh></is>' }],
    ['string', '東京'],
  ],
])('reads %s', async (_, cells, expected) => {
  expect(await column(cells)).toEqual(expected);
});

test.each<[string | number, number, unknown[]]>([
  [14, 45352, ['date', '2024-03-01']],
  [14, 1, ['date', '1900-01-01']],
  [14, 45352.5, ['timestamp(us)', '2024-03-01T12:00:00.000000']],
  ['[$-409]d\\ mmm\\ yyyy;@', 45352, ['date', '2024-03-01']],
  ['yyyy-mm-dd hh:mm', 45352.430902777778, ['timestamp(us)', '2024-03-01T10:20:30.000000']],
  ['h:mm AM/PM', 0.75, ['time(us)', '18:00:00.000000']],
  ['[h]:mm', 1.5, ['string', 'PT129600S']],
  ['0.0 "days";[Red]0.0', 1.5, ['float64', 1.5]],
  ['00000', 501, ['string', '00501']],
])('with the format %s, reads %d', async (format, value, expected) => {
  expect(await column([styled(1, value)], { formats: [format] })).toEqual(expected);
});

test('keeps digits that are formatted as text', async () => {
  const cell = { attributes: 's="1" t="inlineStr"', xml: '<is><t>1.10</t></is>' };
  expect(await column([cell], { formats: [49] })).toEqual(['string', '1.10']);
});

test('counts days from 1904 where the workbook does', async () => {
  expect(await column([styled(1, 1)], { formats: [14], countsFrom1904: true })).toEqual(['date', '1904-01-02']);
});

test('finds a table below a title and beside empty columns', async () => {
  const rows = [['Report'], [], [null, null, 'a', 'b'], [null, null, 1, 2], [], [null, null, 3, 4, 'see me']];
  const table = await read('xlsx', workbook({ Data: rows }));
  expect([table.names, table.rows]).toEqual([
    ['a', 'b', 'column5'],
    [
      [1, 2, null],
      [3, 4, 'see me'],
    ],
  ]);
});

test('reads many rows, with prefixed names and no references', async () => {
  const rows = Array.from({ length: 20_000 }, (_, n) => [n, `text ${n % 7}`]);
  const edit = (xml: string, path: string) =>
    path.includes('worksheets') ? xml.replace(/ r="\w+"/g, '').replace(/<(\/?)/g, '<$1x:') : xml;
  const file = workbook({ Data: [['n', 't'], ...rows] }, { edit });
  expect((await read('xlsx', file)).rows).toEqual(rows);
  expect((await read('xlsx', file, { query: 'firstRow=19001&lastRow=19002' })).rows).toEqual(
    rows.slice(18_999, 19_001),
  );
});

test('asks which sheet, unless only one holds a table', async () => {
  const sheets = {
    Notes: [['Made by the finance team']],
    Blank: [],
    A: [['a'], [1]],
    B: [
      ['b', 'c'],
      [2, 3],
    ],
  };
  expect((await refusal('xlsx', workbook(sheets))).message).toMatch(/\?sheet=.*'A', 'B'/);
  expect((await read('xlsx', workbook(sheets), { query: 'sheet=b' })).names).toEqual(['b', 'c']);
  expect((await read('xlsx', workbook(sheets), { query: 'sheet=3' })).names).toEqual(['a']);
  expect((await read('xlsx', workbook(sheets, { hidden: ['A'] }))).names).toEqual(['b', 'c']);
  expect((await refusal('xlsx', workbook(sheets), { query: 'sheet=C' })).message).toContain("no sheet 'C'");
});

test.each<[string, Uint8Array, string]>([
  ['a formula with no value', workbook({ S: [['a'], [{ xml: '<f>1+1</f><v/>' }]] }), "'A2'"],
  ['a string that is not there', workbook({ S: [['a'], [{ attributes: 't="s"', xml: '<v>9</v>' }]] }), "'A2'"],
  ['a sheet that ends early', workbook({ S: [['a'], [1]] }, { edit: (xml) => xml.split('</sheetData>')[0] }), 'early'],
  ['another kind of zip', zipSync({ 'a.csv': strToU8('a\n1') }), 'not an xlsx'],
  ['an empty workbook', workbook({ S: [] }), 'empty'],
])('refuses %s', async (_, file, words) => {
  expect(await refusal('xlsx', file)).toMatchObject({ code: 'invalid_file', message: expect.stringContaining(words) });
});

test('refuses a part that expands without bound, whatever size it declares', async () => {
  const edit = (xml: string, path: string) => (path.includes('worksheets') ? xml + ' '.repeat(40 << 20) : xml);
  const file = Buffer.from(workbook({ S: [['a'], [1]] }, { edit }));
  expect(await refusal('xlsx', file)).toMatchObject({ code: 'limit_exceeded' });

  const path = 'xl/worksheets/sheet0.xml';
  const [localSize, centralSize] = [file.indexOf(path) - 8, file.lastIndexOf(path) - 22];
  for (const at of [localSize, centralSize]) file.writeUInt32LE(1000, at);
  expect(await refusal('xlsx', file)).toMatchObject({ code: 'invalid_file' });
});

test('refuses one long text repeated in many cells', async () => {
  const long = 'x'.repeat(30_000);
  const file = workbook({ S: [['a'], ...Array.from({ length: 5000 }, () => [long])] });
  expect(await refusal('xlsx', file)).toMatchObject({ code: 'limit_exceeded' });
});

test('skips a header that is repeated on every page', async () => {
  expect(
    (
      await read(
        'xlsx',
        workbook({
          Data: [1, 2].flatMap((n) => [
            ['key', 'n '],
            ['k', n],
          ]),
        }),
      )
    ).rows,
  ).toEqual([
    ['k', 1],
    ['k', 2],
  ]);
});
