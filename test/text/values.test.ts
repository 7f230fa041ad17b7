import { describe, expect, test } from 'vitest';
import { read, refusal } from './support.ts';

/** A column beside another, so that the separator is never in doubt. */
function file(cells: string[], separator = ',') {
  return `key${separator}x\n${cells.map((cell) => `k${separator}"${cell}"\n`).join('')}`;
}

async function column(cells: string[], query?: string, separator?: string) {
  const { types, rows } = await read('csv', file(cells, separator), { query });
  return [types[1], ...rows.map((row) => row[1])];
}

describe('a column of', () => {
  test.each<[string[], unknown[]]>([
    [
      ['1', '-2', '+3', '-0', ''],
      ['int64', 1, -2, 3, 0, null],
    ],
    [
      ['9223372036854775807', '-9223372036854775808'],
      ['int64', '9223372036854775807', '-9223372036854775808'],
    ],
    [
      ['9223372036854775808', '1'],
      ['decimal(38,0)', '9223372036854775808', 1],
    ],
    [['1'.repeat(38)], ['decimal(38,0)', '1'.repeat(38)]],
    [['1'.repeat(39)], ['string', '1'.repeat(39)]],
    [
      ['9007199254740993', '0.5'],
      ['decimal(38,1)', '9007199254740993.0', 0.5],
    ],
    [
      ['0.30000000000000004', '1e-300', '.5', '2E3'],
      ['float64', 0.30000000000000004, 1e-300, 0.5, 2000],
    ],
    [['1.000000000000000056e-01'], ['float64', 0.1]],
    [['12345678.123456789'], ['decimal(38,9)', '12345678.123456789']],
    [
      ['0.10000000000000001', '1e300'],
      ['float64', 0.1, 1e300],
    ],
    [
      ['1e400', '1'],
      ['string', '1e400', '1'],
    ],
    [
      ['1e-400', '1'],
      ['string', '1e-400', '1'],
    ],
    [
      ['007', '12'],
      ['string', '007', '12'],
    ],
    [['+4915112345678'], ['string', '+4915112345678']],
    [
      ['192.168.100.101', '192.168.100.102'],
      ['string', '192.168.100.101', '192.168.100.102'],
    ],
    [
      ['1,234.5', '12,34,567', '1,000'],
      ['float64', 1234.5, 1234567, 1000],
    ],
    [
      ['1.234,5', '1.000'],
      ['float64', 1234.5, 1000],
    ],
    [
      ['1\u00a0234,5', '2\u202f000'],
      ['float64', 1234.5, 2000],
    ],
    [
      ["1'234.50", '1 000'],
      ['float64', 1234.5, 1000],
    ],
    [
      ['1,23,4', '5'],
      ['string', '1,23,4', '5'],
    ],
    [
      ['1.5', '1,5'],
      ['string', '1.5', '1,5'],
    ],
    [
      ['1', '(2.5)', '3-', '−4', '１２'],
      ['float64', 1, -2.5, -3, -4, 12],
    ],
    [
      ['(1)', '(2)'],
      ['string', '(1)', '(2)'],
    ],
    [
      ['$5', '7%'],
      ['string', '$5', '7%'],
    ],
    [
      ['1.5', 'inf', '-Infinity'],
      ['float64', 1.5, 'Infinity', '-Infinity'],
    ],
    [
      ['1', 'NA', 'n/a', 'NULL', '#DIV/0!', 'NaN'],
      ['int64', 1, null, null, null, null, null],
    ],
    [
      ['NA', 'DE', 'null'],
      ['string', 'NA', 'DE', 'null'],
    ],
    [
      ['NA', ''],
      ['string', 'NA', null],
    ],
    [
      ['TRUE', 'false', 'True', 'na'],
      ['bool', true, false, true, null],
    ],
    [
      ['true', '1'],
      ['string', 'true', '1'],
    ],
    [
      ['2024-02-29', '2024/3/1', '0001-01-01'],
      ['date', '2024-02-29', '2024-03-01', '0001-01-01'],
    ],
    [
      ['2023-02-29', '2024-03-01'],
      ['string', '2023-02-29', '2024-03-01'],
    ],
    [
      ['1/2/2024', '13/2/2024'],
      ['date', '2024-02-01', '2024-02-13'],
    ],
    [
      ['1/2/24', '1/13/69'],
      ['date', '2024-01-02', '1969-01-13'],
    ],
    [['01.02.2024'], ['date', '2024-02-01']],
    [['02/02/2024'], ['date', '2024-02-02']],
    [
      ['13/01/2024', '01/13/2024'],
      ['string', '13/01/2024', '01/13/2024'],
    ],
    [
      ['1.2.10', '1.3.11'],
      ['string', '1.2.10', '1.3.11'],
    ],
    [
      ['1 Mar 2024', '02-MAR-24', 'Sunday, March 3rd, 2024'],
      ['date', '2024-03-01', '2024-03-02', '2024-03-03'],
    ],
    [
      ['March 2024', 'Jan 2024'],
      ['string', 'March 2024', 'Jan 2024'],
    ],
    [
      ['2024-03-01', '2024-03-01 9:30'],
      ['timestamp(us)', '2024-03-01T00:00:00.000000', '2024-03-01T09:30:00.000000'],
    ],
    [
      ['2024-03-01T09:30:00', '2024-03-01 24:00:00'],
      ['string', '2024-03-01T09:30:00', '2024-03-01 24:00:00'],
    ],
    [
      ['2024-03-01', '2024-03-01Z'],
      ['string', '2024-03-01', '2024-03-01Z'],
    ],
    [['3/15/2024 12:05:09 AM'], ['timestamp(us)', '2024-03-15T00:05:09.000000']],
    [['9999-12-31T23:59:59.999999'], ['timestamp(us)', '9999-12-31T23:59:59.999999']],
    [['1969-12-31T23:59:59.123456789'], ['timestamp(ns)', '1969-12-31T23:59:59.123456789']],
    [['9999-01-01T00:00:00.123456789'], ['string', '9999-01-01T00:00:00.123456789']],
    [
      ['09:30', '1:02:03.5 pm'],
      ['time(us)', '09:30:00.000000', '13:02:03.500000'],
    ],
    [
      ['25:00', '09:30'],
      ['string', '25:00', '09:30'],
    ],
  ])('%j', async (cells, expected) => {
    expect(await column(cells)).toEqual(expected);
    // Far enough into a file, plain cells are read by other code.
    const [type, ...values] = await column(Array.from({ length: 40 }, () => cells).flat());
    expect([type, ...values.slice(-cells.length)]).toEqual(expected);
  });
});

test('offsets give moments in UTC', async () => {
  const cells = ['2024-03-01T10:00Z', '2024-03-01 15:30:00+05:30', '2024-03-01 02:00 -0800', '2024-03-01 10:00 UTC'];
  const { types, values } = await read('csv', file(cells));
  expect(types[1]).toBe('timestamp(us,UTC)');
  expect(new Set(values[1])).toEqual(new Set([BigInt(Date.UTC(2024, 2, 1, 10)) * 1000n]));
});

test.each([
  ['2024-03-01', '2024-03-01T09:30:00.5Z', 'timestamp(us,UTC)'],
  ['2024-03-01', '2024-03-01 09:30:60', 'string'],
  ['0.5', '0.30000000000000004', 'float64'],
  ['0.5', '0.30000000000000005', 'decimal(38,17)'],
  ['1', '01', 'string'],
])('a long run of %s and one %s make a %s', async (usual, last, type) => {
  expect((await column([...Array(100).fill(usual), last]))[0]).toBe(type);
});

test('NaN stays NaN among floats', async () => {
  expect((await read('csv', file(['0.5', 'NaN', 'NA']))).values[1]).toEqual([0.5, Number.NaN, null]);
});

describe('what can be read two ways', () => {
  test('is refused with its place and its option', async () => {
    expect(await refusal('csv', file(['02/02/2024', '01/02/2024']))).toMatchObject({
      code: 'invalid_file',
      line: 3,
      column: 'x',
      message: expect.stringContaining('dateOrder=dmy'),
    });
    for (const text of [file(['7', '1,234']), file(['7', '1.234'], ';'), file(['7', '1.234'], '\t')]) {
      expect(await refusal('csv', text)).toMatchObject({ line: 3, message: expect.stringContaining('decimal=') });
    }
    expect((await refusal('csv', file(['24-03-15']))).message).toContain('dateOrder=ymd');
  });

  test('is settled by the option', async () => {
    expect(await column(['01/02/2024'], 'dateOrder=mdy')).toEqual(['date', '2024-01-02']);
    expect(await column(['24-03-15'], 'dateOrder=ymd')).toEqual(['date', '2024-03-15']);
    expect(await column(['1,234'], 'decimal=point')).toEqual(['int64', 1234]);
    expect(await column(['1,234'], 'decimal=comma')).toEqual(['float64', 1.234]);
    expect(await column(['1,234'], 'types=x:string')).toEqual(['string', '1,234']);
  });

  test('is not turned round by a cell that contradicts the option', async () => {
    const query = 'dateOrder=dmy';
    expect(await refusal('csv', file(['01/02/2024', '01/13/2024']), { query })).toMatchObject({ line: 3, column: 'x' });
    expect(await refusal('csv', 'x\n01/13/2024\n01/02/2024', { query, table: { x: 'date' } })).toMatchObject({
      code: 'schema_mismatch',
      line: 2,
    });
    expect(await column(['01/13/2024'], query)).toEqual(['date', '2024-01-13']);
  });

  test('is settled by another column, or by a row far below', async () => {
    expect((await read('csv', 'a;b;c;d\n1.234;0,5;01/02/2024;01/31/2024')).rows).toEqual([
      [1234, 0.5, '2024-01-02', '2024-01-31'],
    ]);
    const { rows } = await read('csv', `a;b\n${'1.234;01/02/2024\n'.repeat(150_000)}0,5;31/01/2024`);
    expect(rows[0]).toEqual([1234, '2024-02-01']);
  });

  test('between commas, a point is a decimal point and a pair is text', async () => {
    expect((await read('csv', 'a,b\n1.234,x')).rows).toEqual([[1.234, 'x']]);
    expect((await read('csv', 'a,b\n0.5,"1,2"')).rows).toEqual([[0.5, '1,2']]);
  });
});

describe('a stated type', () => {
  test.each<[string, string[], unknown[]]>([
    ['int32', ['007', '12.0', '1e3', 'NA'], [7, 12, 1000, null]],
    ['uint64', ['18446744073709551615'], ['18446744073709551615']],
    ['decimal(9,2)', ['$1,200.55', '-$0.01', '(3.25)'], [1200.55, -0.01, -3.25]],
    ['float64', ['12,5 €', '7,5%'], [12.5, 0.075]],
    ['bool', ['yes', '0', 'TRUE'], [true, false, true]],
    ['date', ['15.03.2024', '2024-03-16 00:00'], ['2024-03-15', '2024-03-16']],
    ['duration(s)', ['PT90S', 'NA'], ['PT1M30S', null]],
    ['list<int8>', ['[1,2]', ''], [[1, 2], null]],
    [
      'timestamp(s,Europe/Berlin)',
      ['31.07.2024 12:00', '2024-01-01T00:00Z'],
      ['2024-07-31T12:00:00+02:00', '2024-01-01T01:00:00+01:00'],
    ],
  ])('%s reads %j', async (type, cells, expected) => {
    expect(await column(cells, `types=key:string,x:${type}`)).toEqual([type, ...expected]);
  });

  test.each([
    ['int8', '128'],
    ['int64', '1.5'],
    ['decimal(4,2)', '1.2345'],
    ['decimal(4,2)', '100'],
    ['float32', '1e39'],
    ['float64', '1$2'],
    ['date', '2024-03-01 10:00'],
    ['timestamp(s)', '2024-03-01 10:00:00.5'],
    ['timestamp(ns)', '9999-03-01'],
  ])('%s refuses %s', async (type, cell) => {
    const fault = await refusal('csv', file(['', cell]), { query: `types=${JSON.stringify({ x: type })}` });
    expect(fault).toMatchObject({ code: 'invalid_file', line: 3, column: 'x', message: expect.stringContaining(cell) });
  });

  test('for a column that the file lacks is refused', async () => {
    const fault = await refusal('csv', 'price\n1', { query: 'types=pirce:int8' });
    expect(fault).toMatchObject({ code: 'unknown_name', message: expect.stringContaining("'price'") });
  });
});

describe('an append', () => {
  const table = { zip: 'string', price: 'decimal(9,2)', day: 'date' };

  test("parses text with the table's types, by name", async () => {
    const { names, types, rows } = await read('csv', 'day;price;zip\n31.01.2024;1.200,55;12345', { table });
    expect([names, types]).toEqual([
      ['day', 'price', 'zip'],
      ['date', 'decimal(9,2)', 'string'],
    ]);
    expect(rows).toEqual([['2024-01-31', 1200.55, '12345']]);
  });

  test('blames the cell that is wrong, not the spelling of the others', async () => {
    const fault = await refusal('csv', 'zip;price;day\na;1,5;\nb;free;\nc;2,5;', { table });
    expect(fault).toMatchObject({ code: 'schema_mismatch', line: 3, column: 'price' });
  });

  test('still refuses what is ambiguous', async () => {
    expect(await refusal('csv', 'zip,price,day\na,1,01/02/2024', { table })).toMatchObject({ column: 'day' });
  });

  test('takes a file without a header by position, and JSON without a key as nulls', async () => {
    const { rows } = await read('csv', '1,2.25,2024-01-01', { table, query: 'headerRow=0' });
    expect(rows).toEqual([['1', 2.25, '2024-01-01']]);
    expect((await read('ndjson', '{"zip":7}', { table })).rows).toEqual([['7', null, null]]);
    expect((await read('json', '[]', { table })).segmentCount).toBe(0);
  });

  test('refuses a field that its struct lacks', async () => {
    const fault = await refusal('ndjson', '{"s":{"a":1}}\n{"s":{"b":1}}', { table: { s: 'struct<a: int8>' } });
    expect(fault).toMatchObject({ code: 'schema_mismatch', line: 2, column: 's' });
  });
});
