import { expect, test } from 'vitest';
import { checkLoneObject } from '../../engine/formats/text/lone-object.ts';
import { read, refusal } from './support.ts';

test.each([
  ['an array', '[{"a":1,"b":"x"},{"b":null,"a":2},{"c":true}]'],
  ['an indented array', '\ufeff[\r\n {\r\n  "a": 1,\r\n  "b": "x"\r\n },\r\n {"a": 2},\r\n {"c": true}\r\n]\r\n'],
  ['lines', '{"a":1,"b":"x"}\r\n\r\n{"\\u0061":2}\n  \n{"c":true}'],
])('reads %s', async (_, file) => {
  const { names, types, rows } = await read('json', file);
  expect([names, types]).toEqual([
    ['a', 'b', 'c'],
    ['int64', 'string', 'bool'],
  ]);
  expect(rows).toEqual([
    [1, 'x', null],
    [2, null, null],
    [null, null, true],
  ]);
});

test.each<[string[], unknown[]]>([
  [
    ['9007199254740993', '-1'],
    ['int64', '9007199254740993', -1],
  ],
  [['0.1234567890123456789012'], ['decimal(38,22)', '0.1234567890123456789012']],
  [
    ['1.234', '2e2'],
    ['float64', 1.234, 200],
  ],
  [
    ['"12"', '"true"'],
    ['string', '12', 'true'],
  ],
  [['"12"'], ['string', '12']],
  [
    ['1', '"2"', '"n/a"', '""'],
    ['int64', 1, 2, null, null],
  ],
  [
    ['1.50', '"x"', 'true', '[1, 2]'],
    ['string', '1.50', 'x', 'true', '[1, 2]'],
  ],
  [
    ['""', 'null', '" a "'],
    ['string', '', null, ' a '],
  ],
  [
    ['"\\ud83d\\ude00\\n\\"\\\\"', '"\ufeff}"'],
    ['string', '😀\n"\\', '\ufeff}'],
  ],
  [
    ['"2024-03-01"', 'null'],
    ['date', '2024-03-01', null],
  ],
  [
    ['0.5', 'NaN', '-Infinity', '"Infinity"'],
    ['float64', 0.5, null, '-Infinity', 'Infinity'],
  ],
  [
    ['[1,null]', '[]', 'null', '[2.5]'],
    ['list<float64>', [1, null], [], null, [2.5]],
  ],
  [['[]'], ['list<string>', []]],
  [['{}'], ['string', '{}']],
  [
    ['{"a":[{"d":"2024-03-01"}]}', '{"b":"\\"","a":[]}'],
    ['struct<a: list<struct<d: date>>, b: string>', { a: [{ d: '2024-03-01' }], b: null }, { a: [], b: '"' }],
  ],
])('a key with %j', async (values, expected) => {
  const { types, rows } = await read('ndjson', values.map((value) => `{"__proto__":${value}}`).join('\n'));
  expect([types[0], ...rows.map((row) => row[0])]).toEqual(expected);
});

test.each([
  ["pandas' default", '{"a":{"0":1,"1":2},"b":{"0":"x","1":"y"}}'],
  ["pandas' default, past the head", `{"a":{${Array.from({ length: 200_000 }, (_, n) => `"${n}":null`)}}}`],
  ["pandas' split", '{"columns":["a"],"index":[0,1],"data":[[1],[2]]}'],
  ['columns', '{\n "a": [1, 2],\n "b": [3, 4]\n}\n'],
  ['a result', '{"columns":[{"name":"a"}],"rows":[{"a":1}],"rowCount":1}'],
])('refuses a table in one object, unless it is in a list: %s', async (_, file) => {
  expect((await refusal('json', file)).message).toContain('orient="records"');
  if (file.length < 100) expect((await read('json', `[${file}]`)).rows).toEqual([Object.values(JSON.parse(file))]);
});

test('a table in one object is refused wherever the head ends', () => {
  const bytes = Buffer.from('{"a":{"0":1.5,"1":null},"b": {"0":"caf\\u00e9","1":true}}');
  for (let length = 1; length <= bytes.length; length++) {
    expect(() => checkLoneObject({ bytes: bytes.subarray(0, length), isWhole: false })).toThrow('whole table');
  }
});

test('a lone object is a row if it has a plain value, is a line of NDJSON, or is appended', async () => {
  expect((await read('json', '{"id":1,"tags":["x"]}')).rows).toEqual([[1, ['x']]]);
  expect((await read('json', '{"tags":["x"]}\n{"tags":[]}')).rows).toEqual([[['x']], [[]]]);
  expect((await read('ndjson', '{"tags":["x"]}')).rows).toEqual([[['x']]]);
  expect((await read('json', '{"tags":["x"]}', { table: { tags: 'list<string>' } })).rows).toEqual([[['x']]]);
});

test('takes a key and a type from the last of many rows', async () => {
  const { types, values } = await read('json', `[${'{"a":1,"s":"}{"},'.repeat(200_000)}{"a":0.5,"b":[1]}]`);
  expect(types).toEqual(['float64', 'string', 'list<int64>']);
  expect(values.map((column) => [column.length, column[0], column.at(-1)])).toEqual([
    [200_001, 1, 0.5],
    [200_001, '}{', null],
    [200_001, null, [1n]],
  ]);
});

test.each<[string, number | undefined]>([
  ['', undefined],
  ['[]', undefined],
  ['[1]', 1],
  ['[{"a":1}', 1],
  ['[{"a":1},\n', 2],
  ['[{"a":1}\n{"a":2}]', 2],
  ['[{"a":1}]\n[{"a":2}]', 2],
  ['{"a":1}\n{"a":\n{"a":3}', 2],
  ['{"a":1}\n{"a":01}', 2],
  ['{"a":1.}', 1],
  ['{"a":"\\x"}', 1],
  ['{"a":"x\ny"}', 1],
  ['{"a":1}\n{"a":1,"a":2}', 2],
  ['{"a":1}\n{"d":["01/02/2024"]}', 2],
  [`${'{"a":1}\r\n'.repeat(300_000)}{"a"}`, 300_001],
])('refuses %#', async (file, line) => {
  const fault = await refusal('json', file);
  expect([fault.code, fault.line]).toEqual(['invalid_file', line]);
});

test.each([
  ['nesting', `{"a":${'['.repeat(100_000)}`],
  ['the items of a list', `{"a":[${'1,'.repeat(2_100_000)}1]}`],
  ['keys', Array.from({ length: 20_000 }, (_, n) => `{"k${n}":1}`).join('\n')],
  ['nested keys', Array.from({ length: 20_000 }, (_, n) => `{"a":[{"k${n}":1}]}`).join('\n')],
  ['the length of a row', `{"rows":[${'{"a":1},'.repeat(2_500_000)}{}]}`],
])('limits %s', async (_, file) => {
  expect(await refusal('ndjson', file)).toMatchObject({ code: 'limit_exceeded' });
});
