import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { snappyCompress } from 'hyparquet-writer/src/snappy.js';
import { afterAll, expect, test } from 'vitest';
import { copyOf } from '../../engine/columns/copy.ts';
import { Scope } from '../../engine/columns/scope.ts';
import { type Codec, decompress } from '../../engine/formats/compression/codecs.ts';
import { Fields } from '../../engine/formats/compression/zstd/bits.ts';
import { temporaryFolder } from '../service/support/servers.ts';
import { seeded } from '../support/dice.ts';
import { openDuckDb } from '../support/duckdb.ts';
import { read, runtime } from './support.ts';

const folder = temporaryFolder();
const duck = await openDuckDb();
const scope = new Scope(runtime.arena);
afterAll(folder.remove);

const random = seeded(5);
const below = (count: number) => Math.floor(random() * count);

async function written(select: string, options: string) {
  const path = join(folder.path, 'file');
  await duck.run(`COPY (${select}) TO '${path}' (${options})`);
  return readFileSync(path);
}

function expanded(codec: Codec, input: Uint8Array, length: number) {
  return scope.briefly((scratch) => {
    const output = scratch.array(Uint8Array, length);
    decompress(codec, copyOf(scratch, new Uint8Array(input)), output, scratch);
    return Buffer.from(output);
  });
}

// Runs of every short period, between literals.
const runs = Array.from({ length: 60 }, (_, n) => `${random()}`.slice(2, 3 + (n % 18)).repeat(1 + below(30))).join('-');
const zstd = await written(`SELECT '${runs}'`, 'FORMAT csv, HEADER false, COMPRESSION zstd');
const lz4 = Buffer.from(`1f410100ff20f008${'42'.repeat(23)}0300504343434343`, 'hex');

test.each([
  ['SNAPPY', snappyCompress(Buffer.from(runs)), runs],
  ['LZ4_RAW', lz4, `${'A'.repeat(307)}${'B'.repeat(27)}CCCCC`],
  ['ZSTD', zstd, `${runs}\n`],
] as const)('the decoder of %s stays within its output, whatever its input', (codec, sound, expected) => {
  expect(expanded(codec, sound, expected.length).toString()).toBe(expected);
  const MARGIN = 256;
  const room = scope.array(Uint8Array, expected.length + 2 * MARGIN).fill(7);
  const [output, input] = [room.subarray(MARGIN, -MARGIN), copyOf(scope, new Uint8Array(sound))];
  for (let round = 0; round < 3000; round++) {
    input.set(sound);
    input.fill(round % 2 ? 0xff : below(256), below(input.length)).set(sound.subarray(-9), input.length - 9);
    if (round % 3) input.set(sound.map((byte) => (below(round % 3 === 1 ? 40 : 400) ? byte : below(256))));
    try {
      decompress(codec, input, output, scope);
    } catch (error) {
      expect((error as Error).message).toMatch(/outside its|declares|a ZSTD/);
    }
  }
  // A vector may run past the end, for which every allocation leaves room.
  expect(new Set([...room.subarray(0, MARGIN), ...room.subarray(16 - MARGIN)])).toEqual(new Set([7]));
});

const COLUMNS = `range AS id, hash(id) AS noise, 7 AS same, (hash(id) % 3)::TINYINT AS few, id // 1000 * 1.5::DOUBLE AS steps,
  md5((id % 5000)::TEXT) AS far, 'k' || id AS counted, repeat('ab', id % 50) || chr((200 + hash(id) % 90)::INT) AS runs`;

test.each([
  [-5, 40_000],
  [1, 9],
  [3, 200],
  [3, 40_000],
  [19, 12_000],
])('ZSTD of level %d gives the %d rows that went in', async (level, rows) => {
  const valuesOf = async (compression: string) => {
    const options = `FORMAT parquet, DICTIONARY_SIZE_LIMIT 0, COMPRESSION ${compression}`;
    return JSON.stringify(
      (await read(await written(`SELECT ${COLUMNS} FROM range(${rows})`, options))).values.map(String),
    );
  };
  expect((await valuesOf(`zstd, COMPRESSION_LEVEL ${level}`)) === (await valuesOf('uncompressed'))).toBe(true);
});

test('ZSTD frames may follow each other, but need no dictionary, and hold no swarm of tiny blocks', () => {
  const twice = Buffer.concat([zstd, zstd]);
  expect(expanded('ZSTD', twice, 2 * runs.length + 2).toString()).toBe(`${runs}\n${runs}\n`);
  expect(() => expanded('ZSTD', Buffer.from('28b52ffd0188070b000041', 'hex'), 1)).toThrow(/dictionary/);
  const swarm = Buffer.from(`28b52ffd0088${'0a000041'.repeat(100_000)}0b000041`, 'hex');
  expect(() => expanded('ZSTD', swarm, 100_001)).toThrow(/implausibly small/);
});

test('skippable ZSTD frames are passed over', () => {
  const [notes, empty] = [Buffer.from('5a2a4d1803000000414243', 'hex'), Buffer.from('502a4d1800000000', 'hex')];
  expect(expanded('ZSTD', Buffer.concat([notes, zstd, empty]), runs.length + 1).toString()).toBe(`${runs}\n`);
  expect(() => expanded('ZSTD', Buffer.concat([zstd, notes.subarray(0, -1)]), runs.length + 1)).toThrow(/outside its/);
});

test('a ZSTD header is read past 256 MiB of input', () => {
  const bytes = new Uint8Array(2 ** 28 + 3);
  bytes.set([0x0b, 0x00, 0x01], 2 ** 28);
  const fields = new Fields(bytes);
  fields.takeBytes(2 ** 28);
  expect([fields.take(1), fields.take(2), fields.take(21)]).toEqual([1, 1, 8193]);
});
