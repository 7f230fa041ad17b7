import { writeFileSync } from 'node:fs';
import { DuckDBInstance } from '@duckdb/node-api';
import { expect, onTestFinished, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { replica } from '../service/support/replica.ts';
import { temporaryFolder } from '../service/support/servers.ts';
import { read, tableOf, write } from './support.ts';

const texts = ['a\tb', 'a,b', 'say "hi"', 'two\nlines', '', null, 'é😀', 'back\\t'];
const table = tableOf({ 'the\ttext': ['string', texts], n: ['int64', texts.map((_, n) => BigInt(n - 1))] });

test('DuckDB and Bodkin read it back', async () => {
  const bytes = await write('tsv', table, { segmentRows: 3 });
  expect((await read(bytes)).values[1]).toEqual(table.values[1]);
  const folder = temporaryFolder();
  onTestFinished(folder.remove);
  writeFileSync(`${folder.path}/t.tsv`, bytes);
  const duckdb = await (await DuckDBInstance.create(':memory:')).connect();
  const result = await duckdb.runAndReadAll(`FROM read_csv('${folder.path}/t.tsv', allow_quoted_nulls = false)`);
  expect(result.columnNames()).toEqual(['the\ttext', 'n']);
  expect(result.getColumns()).toEqual(table.values);
});

test('the same fields may be written with either separator in turn', async () => {
  const small = tableOf({ a: ['string', ['=1']], b: ['float64', [-1.5]] });
  expect(String(await write('csv', small))).toBe("a,b\n'=1,-1.5\n");
  expect(String(await write('tsv', small))).toBe("a\tb\n'=1\t-1.5\n");
});

test('Accept picks it by name, and text/* still means CSV', async () => {
  const api = replica(new MemoryStore());
  await api.put('t', 'a,b\n1,2\n');
  const textFor = async (accept: string) => (await api.call('GET', '/v1/tables/t/rows', undefined, { accept })).text;
  expect(await textFor('text/tab-separated-values')).toBe('a\tb\n1\t2\n');
  expect(await textFor('text/*')).toBe('a,b\n1,2\n');
});
