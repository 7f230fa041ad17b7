import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pl from 'nodejs-polars';
import { afterAll, expect, test } from 'vitest';
import { MemoryStore } from '../../engine/index.ts';
import { typeName } from '../../engine/types/data-type.ts';
import { replica } from '../service/support/replica.ts';
import { temporaryFolder } from '../service/support/servers.ts';
import { openDuckDb } from '../support/duckdb.ts';
import { fixture, read, refusal, tableOf, write } from './support.ts';

const folder = temporaryFolder();
const duck = await openDuckDb();
afterAll(folder.remove);

async function written(select: string, options = '') {
  const path = join(folder.path, 'theirs.parquet');
  await duck.run(`COPY (${select}) TO '${path}' (FORMAT parquet${options})`);
  return readFileSync(path);
}

test('values are exact', async () => {
  const { fields, values } = await read(
    await written(`SELECT 1234567890123456789012345678.0123456789::DECIMAL(38,10) AS wide, -0.01::DECIMAL(4,2) AS cent,
      '2024-02-29 01:02:03.123456789'::TIMESTAMP_NS AS moment, 18446744073709551615::UBIGINT AS id, 4294967295::UINTEGER AS count,
      '0f8fad5b-d9cb-469f-a165-70867728950e'::UUID AS key, MAP {'a': [1, NULL]} AS pairs, '01:00:00.5'::TIME AS clock`),
  );
  expect(fields.map((field, n) => [typeName(field.type), values[n][0]])).toEqual([
    ['decimal(38,10)', 12345678901234567890123456780123456789n],
    ['decimal(4,2)', -1n],
    ['timestamp(ns)', 1709168523123456789n],
    ['uint64', 2n ** 64n - 1n],
    ['uint32', 2n ** 32n - 1n],
    ['string', '0f8fad5b-d9cb-469f-a165-70867728950e'],
    ['list<struct<key: string, value: list<int32>>>', [['a', [1n, null]]]],
    ['time(us)', 3_600_500_000n],
  ]);
});

const ROWS = `SELECT range AS id, CASE WHEN id % 7 > 0 THEN (hash(id) % 1000000)::INT - 500 END AS gappy, id % 3 = 0 AS flag,
  hash(id) / 7 AS real, ((hash(id) % 99999999999)::HUGEINT * 1000000000000)::DECIMAL(30,2) AS money, 'k' || id % 300 AS kind,
  CASE WHEN id % 5 > 0 THEN md5(id::TEXT) END AS text, DATE '2020-01-01' + (id % 900)::INT AS day,
  CASE WHEN id % 9 > 0 THEN [{'n': x, 'tags': ['t' || x, NULL][1:x]} FOR x IN range(id % 4)] END AS nested FROM range(5000)`;

test.each([
  ['snappy', 'V1'],
  ['zstd', 'V2'],
  ['gzip', 'V1'],
  ['brotli', 'V2'],
  ['lz4_raw', 'V2'],
])("DuckDB's %s %s file comes back to it unchanged", async (codec, version) => {
  const table = await read(
    await written(ROWS, `, COMPRESSION ${codec}, PARQUET_VERSION ${version}, ROW_GROUP_SIZE 2048`),
    {
      segmentBytes: 200_000,
    },
  );
  expect(table.sizes.length).toBeGreaterThan(3);
  const ours = join(folder.path, 'ours.parquet');
  writeFileSync(ours, await write('parquet', table, { segmentRows: 1500 }));
  const answer = await duck.runAndReadAll(
    `SELECT count(*), count(*) FILTER (a IS NOT DISTINCT FROM b) FROM (${ROWS}) a POSITIONAL JOIN '${ours}' b`,
  );
  expect(answer.getRows()).toEqual([[5000n, 5000n]]);
});

test.each([
  ['k::TINYINT', '(k - 50)::BIGINT', '(k + 4000000000)::UINTEGER % 100', '(k / 4)::DOUBLE', '(k / 4)::FLOAT'],
  [
    '(k / 4)::DECIMAL(5,2)',
    '(-k)::DECIMAL(30,2)',
    "(k || repeat('0', 25))::DECIMAL(30,0)",
    "DATE '2020-01-01' + k::INT",
  ],
  ["'t' || k", 'encode(k::TEXT)', "TIME '00:00' + to_microseconds(k)", "CASE WHEN id > 5 THEN 'same' END", 'id // 9'],
])('values that repeat are written as a dictionary: %s, %s, ...', async (...values) => {
  const select = `SELECT ${values.map((value, n) => `${value} AS c${n}`)}
    FROM (SELECT range AS id, nullif(range * 7 % 101, 3) AS k FROM range(90001))`;
  const ours = join(folder.path, 'repeats.parquet');
  writeFileSync(ours, await write('parquet', await read(await written(select)), { segmentRows: 40_000 }));
  const answer = await duck.runAndReadAll(`SELECT count(*) FILTER (a IS NOT DISTINCT FROM b),
    (SELECT [count(*), count(dictionary_page_offset)] FROM parquet_metadata('${ours}')) FROM (${select}) a POSITIONAL JOIN '${ours}' b`);
  expect(answer.getRowsJS()).toEqual([[90001n, [BigInt(2 * values.length), BigInt(2 * values.length)]]]);
});

test('a dictionary holds no value of a row that was filtered out', async () => {
  const api = replica(new MemoryStore());
  await api.put('t', `name\n${'open\nhidden\nshown\n'.repeat(40_000)}`);
  const bytes = await api.export({ from: 't', steps: [{ op: 'filter', where: "name != 'hidden'" }] }, 'parquet');
  expect(bytes.length).toBeLessThan(2000);
  expect(['open', 'hidden', 'shown'].filter((name) => Buffer.from(bytes).includes(name))).toEqual(['open', 'shown']);
  expect(pl.readParquet(Buffer.from(bytes)).height).toBe(80_000);
});

test('an empty result keeps its columns for other readers', async () => {
  const bytes = await write('parquet', tableOf({ id: ['int64', []], text: ['string', []] }));
  const ours = join(folder.path, 'empty.parquet');
  writeFileSync(ours, bytes);
  expect((await duck.runAndReadAll(`FROM '${ours}'`)).columnTypes().map(String)).toEqual(['BIGINT', 'VARCHAR']);
  expect(pl.readParquet(bytes).columns).toEqual(['id', 'text']);
});

test('INT96 times keep their nanoseconds, and never wrap', async () => {
  expect((await read(fixture('int96.parquet'))).values).toEqual([[-1n, null, 1_700_000_000_123_456_789n]]);
  expect((await refusal(read(fixture('int96-far.parquet')))).message).toMatch(/INT96.*"at"/);
});

test('what cannot be read or written is refused by name', async () => {
  const interval = await refusal(read(await written('SELECT INTERVAL 1 DAY AS span')));
  expect([interval.code, interval.place.column]).toEqual(['unsupported', 'span']);
  expect((await refusal(read(fixture('duplicate.parquet')))).place.column).toBe('total');
  const hundreds = tableOf({ hundreds: [{ kind: 'decimal', precision: 3, scale: -2 }, [1n]] });
  expect((await refusal(write('parquet', hundreds))).place.column).toBe('hundreds');
});
