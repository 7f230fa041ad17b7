import { describe, expect, test } from 'vitest';
import { textOptionsSchema } from '../../engine/formats/text/index.ts';
import { read, refusal } from './support.ts';

const CLEAN = 'town,paid,since\nMálaga €,2500.25,2023-11-30\nBergen,-4,2023-01-02\n';
const TABLE = {
  names: ['town', 'paid', 'since'],
  rows: [
    ['Málaga €', 2500.25, '2023-11-30'],
    ['Bergen', -4, '2023-01-02'],
  ],
};

const western = (text: string) => Buffer.from(text.replaceAll('€', '\x80'), 'latin1');

test.each<[string, string | Uint8Array]>([
  ['a clean file', CLEAN],
  ['a byte order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR, and no last line end', CLEAN.trimEnd().replaceAll('\n', '\r')],
  ['UTF-16 with tabs', Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
  ['UTF-16 that is big-endian', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
  ['windows-1252', western(CLEAN)],
  ['pipes', CLEAN.replaceAll(',', '|')],
  ['a sep= line', `sep=^\r\n${CLEAN.replaceAll(',', '^')}`],
  ['German Excel', 'town;paid;since\nMálaga €;2.500,25;30.11.2023\nBergen;-4;02.01.2023\n;;\n;;\n'],
  ['quotes everywhere', CLEAN.replace(/[^,\n]+/g, '"$&"')],
  ['spaces around cells', CLEAN.replaceAll(',', ' , ').replace('Bergen', ' "Bergen"')],
  ['a separator after each row', CLEAN.replaceAll('\n', ',\n')],
  ['an empty first column', CLEAN.replace(/^(?=.)/gm, ',')],
  ['empty rows', `\n\n${CLEAN.replaceAll('\n', '\n  \n,,\n')}`],
  ['a title', `Payments\n${CLEAN}`],
  ['a title with quotes and commas', `"Big" payers, by town, 2023, final\n\n${CLEAN}`],
  ['notes', `Exported,2024-01-05,\nBy,Ana,\n,,\n${CLEAN}`],
  ['comments', `# from: ledger\n# rows: 2\n${CLEAN}`],
  ['many comments', `${'# a, b, c\n#\n'.repeat(200)}${CLEAN}`],
  ['more titles than rows', `${'Payments\n'.repeat(5)}${CLEAN}`],
  ['group names', `Where,What,\n${CLEAN}`],
  ['files that were joined', CLEAN.replace('Bergen', 'town,paid,since\nBergen')],
  ['files that were joined with their marks', `\ufeff${CLEAN.replace('Bergen', '\ufefftown,paid,since\nBergen')}`],
  ['files that were joined across a gap', CLEAN.replace('Bergen', '\n\ufeff"town","paid","since"\nBergen')],
  ['files without rows that were joined on', `town,paid,since\n${CLEAN}town,paid,since\n`],
])('reads %s', async (_, file) => {
  const { names, rows } = await read('csv', file);
  expect({ names, rows }).toEqual(TABLE);
});

test.each<[string, string, string[], unknown[][]]>([
  [
    'quotes, line ends and spaces in quotes',
    'a,b\n" x,""y""\r\nz ",5" pipe',
    ['a', 'b'],
    [[' x,"y"\r\nz ', '5" pipe']],
  ],
  ['names that objects have', '__proto__,constructor\n1,2', ['__proto__', 'constructor'], [[1, 2]]],
  [
    "a data frame's index",
    ',name\n0,a\n1,b',
    ['column1', 'name'],
    [
      [0, 'a'],
      [1, 'b'],
    ],
  ],
  ["a data frame's numbered columns", '0,1\n5,6', ['0', '1'], [[5, 6]]],
  ['an unnamed last column', 'a,\n1,2', ['a', 'column2'], [[1, 2]]],
  ['years as names', 'Source\n\nland,2020,2021\nx,1,2', ['land', '2020', '2021'], [['x', 1, 2]]],
  ['notes as wide as the table', 'By:,Ana\nFor:,Bo\n\nname,n\nx,1', ['name', 'n'], [['x', 1]]],
  ['one column', 'name\nAna\n\n""\nBo', ['name'], [['Ana'], [null], ['Bo']]],
  ['one column with decimal commas', 'paid\n1,5\n2,25', ['paid'], [[1.5], [2.25]]],
  ['one column with a comma here and there', 'name\nAna\nLee, Bo\nCy', ['name'], [['Ana'], ['Lee, Bo'], ['Cy']]],
  [
    'commas in every cell of a semicolon file',
    'a;b\n1,5;2,5\n3,5;4,5',
    ['a', 'b'],
    [
      [1.5, 2.5],
      [3.5, 4.5],
    ],
  ],
  [
    'a company named Total',
    'firm,n\nShell,1\nBP,2\nTotal,9',
    ['firm', 'n'],
    [
      ['Shell', 1],
      ['BP', 2],
      ['Total', 9],
    ],
  ],
  ["a value that is its column's name", 'name\nAna\nname', ['name'], [['Ana'], ['name']]],
  ['only a header', 'a,b', ['a', 'b'], []],
])('reads %s', async (_, file, names, rows) => {
  const table = await read('csv', file);
  expect([table.names, table.rows]).toEqual([names, rows]);
});

describe('a refusal names the option that settles it', () => {
  test.each<[string, number, string, unknown[][]]>([
    [
      'Oslo,1\nRiga,2',
      1,
      'headerRow=0',
      [
        ['Oslo', 1],
        ['Riga', 2],
      ],
    ],
    ['name\nLee, Bo\nWu, Cy', 2, 'headerRow=1', [['Lee, Bo'], ['Wu, Cy']]],
    ['en,de\nen,de\nyes,ja', 2, 'repeatedHeader=skip', [['yes', 'ja']]],
    ['en,de\nen,de', 2, 'repeatedHeader=keep', [['en', 'de']]],
    ['By,Ana\nFor,Bo\n\nname,n\nx,1', 4, 'headerRow=4', [['x', 1]]],
    [
      'a,b,\nx,open,note\ny,1,\nz,2,',
      2,
      'headerRow=1',
      [
        ['x', 'open', 'note'],
        ['y', '1', null],
        ['z', '2', null],
      ],
    ],
    ['a,b;c\nx,y;z', 1, 'separator=semicolon', [['x,y', 'z']]],
    ['a,w,h\n,kg,cm\nx,1,2', 2, 'firstRow=3', [['x', 1, 2]]],
    [
      'a,n\nx,1\ny,2\nTotal,3',
      4,
      'lastRow=3',
      [
        ['x', 1],
        ['y', 2],
      ],
    ],
    [
      'a,n\nx,1\ny,2\nSource: us',
      4,
      'lastRow=3',
      [
        ['x', 1],
        ['y', 2],
      ],
    ],
    [
      'a,n\nx\ny,2',
      2,
      'shortRows=pad',
      [
        ['x', null],
        ['y', 2],
      ],
    ],
  ])('%j', async (file, line, query, rows) => {
    const message = expect.stringContaining(`?${query}`);
    expect(await refusal('csv', file)).toMatchObject({ code: 'invalid_file', line, message });
    expect((await read('csv', file, { query })).rows).toEqual(rows);
  });
});

test.each<[string, string, object]>([
  ['nothing', ' \n,,\n', {}],
  ['a name used twice', 'n,m,n\n1,2,3', { line: 1, column: 'n' }],
  ['a cell too many', 'a,b\n"1\n1",2\n3,4,5\n6,7', { line: 4 }],
  ['a cell too many in every row', 'a,b\n1,2,3\n4,5,6', { line: 2 }],
  ['an open quote', 'a,b\n1,2\n3,"4\n5,6', { line: 3, column: 'b' }],
  ['an open quote in the header', '"a,b\n1,2', { line: 1 }],
  ['text after a quote', 'a,b\n1,2\n"x"y,2', { line: 3, column: 'a' }],
  ['bytes that are not text', '\x01\x02\x03\x00\x04', {}],
  ['a fault far down', `a,b\r\n${'"x\r\ny",1\r\n'.repeat(300_000)}1,2,3\r\n1,2,3,4`, { line: 600_002 }],
])('refuses %s', async (_, file, place) => {
  expect(await refusal('csv', file)).toMatchObject({ code: 'invalid_file', ...place });
});

test.each([
  ['columns', `${Array.from({ length: 20_000 }, (_, n) => `c${n}`)}\n`],
  ['the length of a name', 'x'.repeat(5000)],
  ['the length of a row', `a,b\n1,2\n1,${'x'.repeat(17 << 20)}\n`],
])('limits %s', async (_, file) => {
  expect(await refusal('csv', file)).toMatchObject({ code: 'limit_exceeded' });
});

test('stops early at a quote that never closes', async () => {
  let furthest = 0;
  const source = {
    size: 2 ** 40,
    read: async (offset: number, length: number) => {
      furthest = Math.max(furthest, offset);
      const bytes = Buffer.alloc(length, '1,2\n');
      if (offset === 0) bytes.write('a,b\n1,2\n"');
      return bytes;
    },
  };
  expect(await refusal('csv', source)).toMatchObject({ code: 'limit_exceeded', line: 3 });
  expect(furthest).toBeLessThan(64 << 20);
});

test.each(['types=a', 'types=a:nothing', 'types={', 'separator=ab', 'headerRow=-1', 'dateOrder=x', 'decimal=;'])(
  'the option %s is refused',
  (query) => {
    expect(textOptionsSchema.safeParse(Object.fromEntries(new URLSearchParams(query))).success).toBe(false);
  },
);

test('skips the headers of many files that were joined, and still counts their lines', async () => {
  const file = `id,half\n${'1,0.5\n'.repeat(999)}`.repeat(300);
  const { types, values } = await read('csv', file, { segmentBytes: 1 << 20 });
  expect([types, values[0].length, new Set(values[1])]).toEqual([['int64', 'float64'], 299_700, new Set([0.5])]);
  expect(await refusal('csv', `${file}1,x`, { query: 'types=half:float64' })).toMatchObject({ line: 300_001 });
});

test.each(['"n "', 'n\xa0', '\ufeff"n"', 'voilà'])('skips the header %j when it comes again', async (header) => {
  expect((await read('csv', `${header}\n1\n${header}\n2`)).rows).toEqual([[1], [2]]);
});

test('a row with a value in a column that has no name is no header', async () => {
  const file = ',0,1\n0,1,1\n1,0,1\n,0,1\n2,0,0';
  expect((await read('csv', file, { query: 'headerRow=1&repeatedHeader=skip' })).values[0]).toEqual([0n, 1n, 2n]);
});
