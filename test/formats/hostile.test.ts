import { gzipSync } from 'node:zlib';
import * as arrow from 'apache-arrow';
import { describe, expect, test } from 'vitest';
import { BodkinError } from '../../engine/errors.ts';
import { fixture, formatRuntime, MIXED_FILES, read, refusal, seeded, write } from './support.ts';

/** FUZZ_ROUNDS=20000 makes a long run. */
const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 120);

const small = formatRuntime(32 << 20);
const mediaTypeOf = (name: string) => `application/vnd.apache.${name.endsWith('parquet') ? 'parquet' : 'arrow.file'}`;

describe.each([...MIXED_FILES, 'dictionaries.arrows'])('%s', (name) => {
  const sound = fixture(name);
  const options = { runtime: small, contentType: mediaTypeOf(name) };

  test('is refused wherever it is cut', async () => {
    const step = sound.length < 2000 ? 1 : 88;
    for (let length = sound.length - 1; length >= 0; length -= length > sound.length - 17 ? 1 : step) {
      expect((await refusal(read(sound.subarray(0, length), options))).code, `${length} bytes`).toBe('invalid_file');
    }
    expect(small.arena.usedBytes).toBe(0);
  });

  test('gives a table or a clean error when bytes change', { timeout: 60_000 + ROUNDS * 100 }, async () => {
    const random = seeded(sound.length);
    const below = (count: number) => Math.floor(random() * count);
    let refused = 0;
    for (let round = 0; round < ROUNDS; round++) {
      const bytes = Buffer.from(sound);
      for (let changes = 1 + below(3); changes > 0; changes--) {
        const at = 8 + below(bytes.length - 12);
        if (random() < 0.7) bytes[at] = random() < 0.5 ? below(256) : bytes[at] ^ (1 << below(8));
        else bytes.writeInt32LE([-1, 0, 2 ** 31 - 1, -(2 ** 31), 1 << 24][below(5)], at & ~3);
      }
      const outcome = await read(bytes, { ...options, segmentBytes: round % 4 ? 1 << 20 : 2000 }).catch(
        (error) => error,
      );
      if (outcome instanceof BodkinError) {
        expect(['invalid_file', 'unsupported', 'limit_exceeded'], `round ${round}`).toContain(outcome.code);
        refused++;
      } else if (outcome instanceof Error) throw outcome;
      else if (round % 4 === 1) JSON.parse((await write('json', outcome)).toString());
    }
    expect(refused).toBeGreaterThan(ROUNDS / 10);
    expect(small.arena.usedBytes).toBe(0);
  });
});

test('gzip that is cut or changed is refused', async () => {
  const sound = gzipSync(`n\n${Array.from({ length: 40 }, (_, n) => n * n).join('\n')}\n`);
  for (let at = 10; at < sound.length; at++) {
    expect((await refusal(read(sound.subarray(0, at)))).message).toMatch(/gzip/);
    expect((await refusal(read(sound.map((byte, n) => (n === at ? byte ^ 1 : byte))))).code).toBe('invalid_file');
  }
});

describe('bombs', () => {
  const limit = async (bytes: Uint8Array) => (await refusal(read(bytes, { runtime: small }))).code;

  test.each(['bomb.arrows', 'bomb.parquet'])('%s', async (name) => {
    expect(await limit(fixture(name))).toBe('limit_exceeded');
  });

  test('gzip is stopped long before its end', async () => {
    const bytes = Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(4 << 20, 'a\n'))));
    let expanded = 0;
    const spool = async (stream: AsyncIterable<Uint8Array>): Promise<never> => {
      for await (const chunk of stream) expanded += chunk.length;
      throw new Error('All of it was expanded.');
    };
    expect((await refusal(read(bytes, { spool }))).code).toBe('limit_exceeded');
    expect(expanded).toBeLessThan(64 << 20);
  });

  test('rows and items that take no room', async () => {
    const nulls = arrow.makeData({ type: new arrow.Null(), length: 2 ** 31 - 1 });
    const type = new arrow.List(new arrow.Field('item', new arrow.Null(), true));
    const list = (length: number) =>
      arrow.makeData({ type, length: 1, valueOffsets: Int32Array.of(0, length), child: nulls.slice(0, length) });
    for (const data of [nulls, list(2 ** 31 - 1), list(10_000_000)]) {
      expect(await limit(arrow.tableToIPC(new arrow.Table({ cell: arrow.makeVector(data) })))).toBe('limit_exceeded');
    }
  });

  test('one long text that a list repeats', async () => {
    const coded = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8());
    const dictionary = arrow.vectorFromArray(['x'.repeat(100_000)], new arrow.Utf8());
    const child = arrow.makeData({ type: coded, length: 100_000, data: new Int8Array(100_000), dictionary });
    const type = new arrow.List(new arrow.Field('item', coded, true));
    const cell = arrow.makeVector(arrow.makeData({ type, length: 1, valueOffsets: Int32Array.of(0, 100_000), child }));
    expect(await limit(arrow.tableToIPC(new arrow.Table({ cell })))).toBe('limit_exceeded');
  });

  test('Parquet metadata that declares huge lists inside each other', async () => {
    const metadata = Buffer.from(`19${'f980808008'.repeat(500)}`, 'hex');
    const length = new Uint8Array(Int32Array.of(metadata.length).buffer);
    expect(await limit(Buffer.concat([Buffer.from('PAR1'), metadata, length, Buffer.from('PAR1')]))).toBe(
      'invalid_file',
    );
  });
});
