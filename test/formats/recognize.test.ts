import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { recognize } from '../../engine/formats/recognize.ts';
import { fixture, read, refusal, seeded } from './support.ts';

const FORM = 'application/x-www-form-urlencoded';

test.each([
  ['a,b\n1,2\n', FORM, 'csv'],
  ['PAR1,PAR2\n1,2\n', undefined, 'csv'],
  ['[id],[name]\n1,a\n', FORM, 'csv'],
  ['\ufeff [\n {"a": 1}]', 'text/plain', 'json'],
  ['{"a": 1}\n{"a": 2}\n', 'application/octet-stream', 'ndjson'],
  ['{"a": 1}', 'Application/X-NDJSON; charset=utf-8', 'ndjson'],
  ['{"a"}\n1\n', 'text/csv', 'csv'],
  ['// exported today\n[{"a": 1}]', FORM, 'json'],
  ['[[1,2],[3,4]]', FORM, 'json'],
  ['PK\x03\x04', 'text/csv', 'xlsx'],
])('%j sent as %s is %s', (text, contentType, format) => {
  expect(recognize(Buffer.from(text), contentType)).toBe(format);
});

test.each(['mixed-plain.arrow', 'mixed-zstd.arrows', 'mixed-snappy.parquet'])(
  '%s is known by its bytes, in gzip too',
  async (name) => {
    const { values } = await read(fixture(name), { contentType: 'text/csv' });
    expect((await read(gzipSync(fixture(name)), { chunkBytes: 100 })).values).toEqual(values);
  },
);

test('a long gzip body arrives whole', async () => {
  const random = seeded(2);
  const numbers = Array.from({ length: 50_000 }, () => BigInt(Math.floor(random() * 1e9)));
  expect((await read(gzipSync(`n\n${numbers.join('\n')}\n`))).values).toEqual([numbers]);
});

test('gzip files that were joined are read to the end, wherever the chunks part', async () => {
  const [first, second] = [gzipSync('n\n1\n'), gzipSync('2\n')];
  for (const chunkBytes of [1, first.length, 1000]) {
    expect((await read(Buffer.concat([first, second]), { chunkBytes })).values).toEqual([[1n, 2n]]);
  }
});

test('other archives are refused with what to do', async () => {
  expect((await refusal(read(Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0)))).message).toMatch(/zstd.*gzip/);
  expect((await refusal(read(Uint8Array.of(0x80, 5, 0x95, 30, 0)))).message).toMatch(/pickle.*to_parquet/);
  expect((await refusal(read(gzipSync(gzipSync('a\n1\n'))))).message).toMatch(/twice/);
});
