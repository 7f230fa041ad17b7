import * as arrow from 'apache-arrow';
import { parquetMetadata } from 'hyparquet';
import { describe, expect, test } from 'vitest';
import { columnFromValues } from '../../engine/columns/build.ts';
import { dataOf, sliceSegment } from '../../engine/columns/column.ts';
import { RESULT_FORMATS, writeResult } from '../../engine/formats/write.ts';
import { INT64, STRING, type Value } from '../../engine/types/data-type.ts';
import { collect, executing, fixture, jsonRows, read, runtime, seeded, type Table, tableOf, write } from './support.ts';

const text = async (...args: Parameters<typeof write>) => (await write(...args)).toString();

describe('JSON', () => {
  const table = tableOf({
    id: ['int64', [9007199254740993n, null]],
    price: ['decimal(9,2)', [-5n, 1200n]],
    'a "ratio"': ['float64', [Number.NaN, Number.NEGATIVE_INFINITY]],
    at: ['timestamp(ms,Europe/Berlin)', [1719792000005n, -1n]],
    raw: ['binary', [Uint8Array.of(251, 255), null]],
  });

  test('has the documented shape', async () => {
    expect(await text('json', table, { trailer: () => ({ next: 'abc' }) })).toBe(
      '{"columns":[{"name":"id","type":"int64"},{"name":"price","type":"decimal(9,2)"},' +
        '{"name":"a \\"ratio\\"","type":"float64"},{"name":"at","type":"timestamp(ms,Europe/Berlin)"},' +
        '{"name":"raw","type":"binary"}],"rows":[' +
        '{"id":9007199254740993,"price":-0.05,"a \\"ratio\\"":null,"at":"2024-07-01T02:00:00.005+02:00","raw":"+/8="},' +
        '{"id":null,"price":12.00,"a \\"ratio\\"":"-Infinity","at":"1970-01-01T00:59:59.999+01:00","raw":null}' +
        '],"rowCount":2,"next":"abc"}',
    );
  });

  test('can quote the numbers that a double would round', async () => {
    const { rows } = JSON.parse(await text('json', table, { numbersAsStrings: true, segmentRows: 1 }));
    expect(rows).toMatchObject([
      { id: '9007199254740993', price: '-0.05' },
      { id: null, price: '12.00' },
    ]);
  });

  test('writes rows that have no columns', async () => {
    const result = { fields: [], batches: [[{ rows: 2, columns: [] }]] };
    const bytes = await executing((execution) => collect(writeResult('json', result, {}, execution)));
    expect(bytes.toString()).toBe('{"columns":[],"rows":[{},{}],"rowCount":2}');
  });

  test('spells every value as the general formatter does', async () => {
    const random = seeded(5);
    const column = (make: () => Value) => Array.from({ length: 3000 }, () => (random() < 0.1 ? null : make()));
    const whole = (bits: number) => () =>
      BigInt.asIntN(
        1 + Math.floor(random() * bits),
        (BigInt(Math.floor(random() * 2 ** 32)) << 32n) + BigInt(Math.floor(random() * 2 ** 32)),
      );
    const edges = [-(2n ** 63n), 2n ** 63n - 1n, -(10n ** 18n), 10n ** 18n - 1n, 1n - 10n ** 18n, -(10n ** 15n), 0n];
    const generated: Table = tableOf({
      small: ['int32', column(whole(32))],
      safe: ['int64', column(whole(53))],
      long: ['int64', column(() => (random() < 0.1 ? edges[Math.floor(random() * edges.length)] : whole(64)()))],
      unsigned: ['uint64', column(() => BigInt.asUintN(64, whole(64)()))],
      cents: ['decimal(18,2)', column(whole(53))],
      fine: ['decimal(38,9)', column(whole(53))],
      finer: ['decimal(38,20)', column(whole(64))],
      packed: ['float64', column(() => Number(whole(30)()) / 1e6)],
      single: ['float32', column(() => Math.fround((random() - 0.5) * 10 ** (random() * 24 - 9)))],
      flag: ['bool', column(() => random() < 0.5)],
      day: ['date', column(whole(20))],
      far: ['date', column(whole(32))],
      seconds: ['timestamp(s,America/St_Johns)', column(whole(33))],
      micros: ['timestamp(us)', column(whole(56))],
      nanos: ['timestamp(ns,UTC)', column(whole(64))],
      finest: ['decimal(38,16)', column(whole(64))],
      millis: ['timestamp(ms,+05:45)', column(whole(45))],
      escapes: ['string', column(() => String.fromCodePoint(Math.floor(random() * 40)).repeat(random() * 300))],
      span: ['duration(ms)', column(whole(40))],
      few: ['string', column(() => String.fromCodePoint(Math.floor(random() * 200), 0x1f642))],
      many: ['string', column(() => `\ufeff${random()}"\\`)],
    });
    for (const table of [generated, await read(fixture('mixed-plain.arrow'))]) {
      for (const numbersAsStrings of [false, true]) {
        const lines = (await text('ndjson', table, { numbersAsStrings, segmentRows: 1000 })).split('\n');
        expect(lines).toEqual([...jsonRows(table, numbersAsStrings), '']);
      }
    }
  });

  test('floats have their shortest digits', async () => {
    const random = seeded(6);
    const floats = Array.from({ length: 60_000 }, (_, n) => {
      const float = (random() + random() / 2 ** 32 - 0.5) * 10 ** Math.floor(random() * 26 - 8);
      const round = 10 ** ((n % 26) - 8) * (1 + ((n % 7) - 3) * Number.EPSILON);
      return [float, Number(float.toPrecision(1 + (n % 17))), round, Math.fround(float)][Math.floor(random() * 4)];
    });
    floats.push(0, ...Array.from({ length: 90 }, (_, n) => 2 ** (n - 30)));
    expect((await text('csv', tableOf({ x: ['float64', floats] }))).split('\n')).toEqual([
      'x',
      ...floats.map(String),
      '',
    ]);
  });
});

describe('CSV', () => {
  test('quotes what needs it, and tells empty text from null', async () => {
    const table = tableOf({
      'a,b': ['string', ['x "y"\nz', '', null, ' padded']],
      n: ['int8', [-1n, null, 3n, 4n]],
      tags: ['list<string>', [['a', 'b'], [], null, [null]]],
    });
    expect(await text('csv', table)).toBe(
      '"a,b",n,tags\n"x ""y""\nz",-1,"[""a"",""b""]"\n"",,[]\n,3,\n" padded",4,[null]\n',
    );
  });

  test('keeps a spreadsheet from running text or a name', async () => {
    const table = tableOf({ '=A1': ['string', ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', ' =1', 'a;=1', 'a=1']] });
    expect(await text('csv', table)).toBe(`'=A1\n'=1+1\n'+1\n'-1\n'@SUM(A1)\n"'\t=1"\n"' =1"\n"a;=1"\na=1\n`);
  });

  test('has no blank line for a lone null', async () => {
    expect(await text('csv', tableOf({ n: ['int8', [null, 1n]] }))).toBe('n\n""\n1\n');
  });
});

describe.each(['arrow', 'feather', 'parquet'] as const)('%s', (format) => {
  test('gives back the values and types that came in', async () => {
    const table = await read(fixture('mixed-plain.arrow'));
    const { fields, values } = await read(await write(format, table, { segmentRows: 10 }));
    expect({ fields, values }).toEqual({ fields: table.fields, values: table.values });
  });

  test('keeps the schema of an empty result', async () => {
    const { fields } = await read(fixture('mixed-plain.arrow'));
    expect(await read(await write(format, { fields, values: fields.map(() => []) }))).toMatchObject({
      fields,
      sizes: [],
    });
  });
});

test.each(['arrow', 'feather'] as const)('apache-arrow reads %s', async (format) => {
  const table = tableOf({ id: ['uint64', [2n ** 64n - 1n, null, 1n]], city: ['string', ['Köln', '', null]] });
  const theirs = arrow.tableFromIPC(await write(format, table, { segmentRows: 2 }));
  expect(theirs.schema.fields.map(String)).toEqual(['id: Uint64', 'city: Utf8']);
  expect([[...(theirs.getChildAt(0) ?? [])], [...(theirs.getChildAt(1) ?? [])]]).toEqual(table.values);
});

describe.each(RESULT_FORMATS.map((format) => format.name))('any result, as %s', (format) => {
  const fields = [
    { name: 'text', type: STRING },
    { name: 'n', type: INT64 },
  ];

  test('shows neither unused entries nor what lies under a null', async () => {
    const bytes = await executing((execution) => {
      const texts = columnFromValues(execution.scope, STRING, ['mine', null, 'a secret']);
      const numbers = columnFromValues(execution.scope, INT64, [2n ** 40n, null, 1n]);
      dataOf(runtime.arena, numbers, 3)[1] = Buffer.from('a secret').readBigInt64LE();
      const segment = sliceSegment({ rows: 3, columns: [texts, numbers] }, 0, 2);
      return collect(writeResult(format, { fields, batches: [[segment]] }, {}, execution));
    });
    expect([bytes.includes('mine'), bytes.includes('secret')]).toEqual([true, false]);
  });

  test('is one unshared chunk when small, and bounded chunks when large', async () => {
    const chunksOf = (texts: string[]) =>
      executing(async (execution) => {
        const columns = [columnFromValues(execution.scope, STRING, texts)];
        const batches = [[{ rows: texts.length, columns }]];
        const chunks: Uint8Array[] = [];
        for await (const chunk of writeResult(format, { fields: fields.slice(0, 1), batches }, {}, execution))
          chunks.push(chunk);
        expect(chunks.every((chunk) => chunk.buffer instanceof ArrayBuffer)).toBe(true);
        return chunks.map((chunk) => chunk.length);
      });
    expect(await chunksOf(['a', 'b'])).toHaveLength(1);
    const long = 'long '.repeat(20_000);
    expect(
      Math.max(...(await chunksOf(Array.from({ length: 1000 }, (_, n) => (n < 60 ? long : `${n}`))))),
    ).toBeLessThan(2 << 20);
  });
});

test('Parquet times carry the older annotations too, where there are any', async () => {
  const types = ['timestamp(s)', 'timestamp(us,UTC)', 'timestamp(ns)', 'time(ms)', 'time(us)'];
  const bytes = await write('parquet', tableOf(Object.fromEntries(types.map((type) => [type, [type, [1n]]]))));
  const { version, schema } = parquetMetadata(Uint8Array.from(bytes).buffer);
  expect(version).toBe(1);
  expect(schema.slice(1).map((element) => element.converted_type)).toEqual([
    'TIMESTAMP_MILLIS',
    'TIMESTAMP_MICROS',
    undefined,
    'TIME_MILLIS',
    'TIME_MICROS',
  ]);
});
