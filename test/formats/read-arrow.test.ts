import * as arrow from 'apache-arrow';
import { Endianness } from 'apache-arrow/fb/endianness';
import { Message } from 'apache-arrow/fb/message';
import { Schema } from 'apache-arrow/fb/schema';
import { Builder } from 'flatbuffers';
import pl from 'nodejs-polars';
import { describe, expect, test } from 'vitest';
import { readValues } from '../../engine/columns/read.ts';
import { Scope } from '../../engine/columns/scope.ts';
import { readArrowSync, readTable, sourceOfBytes } from '../../engine/formats/read.ts';
import { typeName } from '../../engine/types/data-type.ts';
import { expectSameValues } from '../support/same-values.ts';
import {
  collect,
  executing,
  fixture,
  formatRuntime,
  MIXED_FILES,
  read,
  readOptions,
  refusal,
  runtime,
  streamOf,
  tableOf,
  write,
} from './support.ts';

const ipc = (columns: Record<string, arrow.Vector>, kind: 'stream' | 'file' = 'stream') =>
  Buffer.from(arrow.tableToIPC(new arrow.Table(columns), kind));

const counting = (rows: number) => arrow.makeVector(Int32Array.from({ length: rows }, (_, n) => n));

/** The bytes with the first occurrence of one run replaced. */
function patched(bytes: Buffer, from: ArrayBufferView, to: ArrayBufferView) {
  const copy = Buffer.from(bytes);
  const at = copy.indexOf(Buffer.from(from.buffer, from.byteOffset, from.byteLength));
  expect(at).toBeGreaterThan(0);
  copy.set(new Uint8Array(to.buffer, to.byteOffset, to.byteLength), at);
  return copy;
}

describe('sound files', () => {
  test('give the values that apache-arrow reads', async () => {
    const bytes = fixture('mixed-plain.arrow');
    const { fields, values } = await read(bytes);
    const theirs = arrow.tableFromIPC(bytes);
    const column = (name: string) => values[fields.findIndex((field) => field.name === name)];
    for (const name of ['null', 'bool', 'uint64', 'float16', 'float64', 'fixed_binary', 'duration_ms']) {
      expect(column(name), name).toEqual(
        [...(theirs.getChild(name) ?? [])].map((v) => (v instanceof Uint8Array ? new Uint8Array(v) : v)),
      );
    }
    for (const name of ['string', 'string_view', 'category']) {
      // apache-arrow drops a leading byte order mark.
      const texts = column(name).map((text) => (text as string | null)?.replace(/^\ufeff/, '') ?? null);
      expect(texts, name).toEqual([...(theirs.getChild(name) ?? [])]);
    }
    expect(fields.slice(-5).map((field) => typeName(field.type))).toEqual([
      'timestamp(ns,Europe/Berlin)',
      'string',
      'list<float32>',
      'list<struct<x: float64, tags: list<string>>>',
      'list<struct<key: string, value: bool>>',
    ]);
  });

  test.each(MIXED_FILES)('%s holds the same table, however it is cut', async (name) => {
    const { fields, values } = await read(fixture('mixed-plain.arrow'));
    for (const options of [{}, { segmentBytes: 900, chunkBytes: 7 }]) {
      const table = await read(fixture(name), options);
      expect(table.fields).toEqual(fields);
      expect(table.values).toEqual(values);
    }
  });

  test('a dictionary may be extended and replaced', async () => {
    for (const segmentBytes of [100, 1 << 20]) {
      const { values } = await read(fixture('dictionaries.arrows'), { segmentBytes });
      expect(values).toEqual([['b', 'a', 'c', null, 'b', 'y', 'z', null]]);
    }
  });

  test.each(['uncompressed', 'lz4', 'zstd'] as const)('Polars files are read, %s', async (compression) => {
    const ids = Array.from({ length: 60_000 }, (_, n) => (n % 11 ? (n * 7919) % 1000 : null));
    const texts = ids.map((id) => (id === null ? null : `${'long text '.repeat(id % 3)}${id}`));
    const frame = pl.DataFrame([
      pl.Series('id', ids, pl.Int32),
      pl.Series('text', texts),
      pl.Series('kind', texts).cast(pl.Categorical),
    ]);
    const { values } = await read(frame.writeIPC({ compression }), { segmentBytes: 1 << 20 });
    const expected = [ids.map((id) => (id === null ? null : BigInt(id))), texts, texts];
    for (const [n, column] of expected.entries()) expectSameValues(values[n], column);
  });

  test('the library reads files and streams without waiting', async () => {
    for (const name of ['mixed-lz4.arrow', 'mixed-zstd.arrows']) {
      const scope = new Scope(runtime.arena);
      const { fields, segments } = readArrowSync(fixture(name), scope, runtime);
      const values = fields.map(({ type }, n) =>
        readValues(runtime.arena, type, segments[0].columns[n], segments[0].rows),
      );
      scope.release();
      expect(values).toEqual((await read(fixture(name))).values);
    }
  });
});

describe('segments', () => {
  test('small batches are gathered', async () => {
    const batches = Array.from({ length: 300 }, () => new arrow.Table({ n: counting(10) }).batches[0]);
    expect((await read(arrow.tableToIPC(new arrow.Table(batches)))).sizes).toEqual([3000]);
  });

  test('a large batch is split at block edges', async () => {
    const { sizes, values } = await read(ipc({ n: counting(100_000) }), { segmentBytes: 140_000 });
    expect(sizes).toEqual([32_768, 32_768, 34_464]);
    expect(values[0].every((value, n) => value === BigInt(n))).toBe(true);
  });

  test('no segment passes 1,048,576 rows', async () => {
    const flags = arrow.makeVector(
      arrow.makeData({ type: new arrow.Bool(), length: 1_100_000, data: new Uint8Array(137_500) }),
    );
    expect((await read(ipc({ flags }))).sizes).toEqual([1_048_576, 51_424]);
  });

  test('a batch larger than the memory is spooled, and read by range', async () => {
    const texts = Array.from({ length: 60_000 }, (_, n) => (n % 5 ? `${'x'.repeat(90)}${n}` : null));
    const bytes = ipc({ n: counting(texts.length), text: arrow.vectorFromArray(texts, new arrow.Utf8()) });
    const small = formatRuntime(4 << 20);
    expect(bytes.length).toBeGreaterThan(small.arena.capacityBytes);
    const { values } = await read(bytes, { runtime: small, segmentBytes: 200_000 });
    expectSameValues(values[1], texts);
  });

  test('a file is read as it arrives, and its memory is given back early', async () => {
    let spooled = false;
    const spool = async (stream: AsyncIterable<Uint8Array>) => {
      spooled = true;
      return sourceOfBytes(await collect(stream));
    };
    const bytes = await write('feather', tableOf({ n: ['float64', Array(500_000).fill(0.5)] }), { segmentRows: 5000 });
    const { sizes } = await read(bytes, { spool, runtime: formatRuntime(2 << 20), segmentBytes: 100_000 });
    expect([spooled, sizes.length]).toEqual([false, 50]);
  });

  test('a reader that is left early leaks nothing', async () => {
    const before = runtime.arena.usedBytes;
    await executing(async (execution) => {
      const { segments } = await readTable(
        streamOf(ipc({ n: counting(200_000) })),
        readOptions({ segmentBytes: 70_000 }),
        execution,
      );
      for await (const _ of segments) break;
    });
    expect(runtime.arena.usedBytes).toBe(before);
  });
});

describe('refusals name the cause', () => {
  const texts = ipc({ city: arrow.vectorFromArray(['Köln', 'Oslo', 'Rom'], new arrow.Utf8()) });
  const offsets = Int32Array.of(0, 5, 9, 12);
  const coded = ipc({
    kind: arrow.vectorFromArray(['a', 'b', 'c', 'b'], new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())),
  });
  const single = (type: arrow.DataType, data: ArrayBufferView) =>
    ipc({ cell: arrow.makeVector(arrow.makeData({ type, length: 1, data } as never)) });
  const sound = ipc({ n: counting(3) });

  test.each([
    ['offsets that run backwards', () => patched(texts, offsets, Int32Array.of(0, 9, 5, 12)), /backwards.*"city"/],
    ['an offset past the data', () => patched(texts, offsets, Int32Array.of(0, 5, 9, 999)), /shorter.*"city"/],
    ['an offset inside a character', () => patched(texts, offsets, Int32Array.of(0, 2, 9, 12)), /UTF-8/],
    ['bytes that are no text', () => patched(texts, Buffer.from('Oslo'), Uint8Array.of(0xff)), /UTF-8/],
    ['a code outside the dictionary', () => patched(coded, Int32Array.of(0, 1, 2, 1), Int32Array.of(0, 3)), /code/],
    ['a negative code', () => patched(coded, Int32Array.of(0, 1, 2, 1), Int32Array.of(-1)), /code/],
    ['too many digits', () => single(new arrow.Decimal(0, 2), Uint32Array.of(100, 0, 0, 0)), /100.*decimal\(2,0\)/],
    ['a time past midnight', () => single(new arrow.TimeSecond(), Int32Array.of(86_400)), /time\(s\)/],
    ['a date with a time', () => single(new arrow.DateMillisecond(), BigInt64Array.of(5n)), /time of day/],
    ['an unknown zone', () => single(new arrow.TimestampSecond('Mars/Olympus'), BigInt64Array.of(5n)), /Mars/],
    ['a duplicate name', () => fixture('duplicate.arrows'), /"total"/],
    ['no end marker', () => sound.subarray(0, -8), /end-of-stream/],
    ['a second stream', () => Buffer.concat([sound, sound]), /follow the end/],
    ['no footer', () => ipc({ n: counting(3) }, 'file').subarray(0, -1), /truncated/],
    ['nothing', () => Buffer.alloc(0), /empty/],
    ['other text', () => Buffer.from('abc'), /Arrow/],
    ['zeros', () => Buffer.alloc(64), /Arrow/],
  ])('%s', async (_, bytes, cause) => {
    const { code, message } = await refusal(read(bytes(), { contentType: 'application/vnd.apache.arrow.stream' }));
    expect(code).toBe('invalid_file');
    expect(message).toMatch(cause);
  });

  test('big-endian data', async () => {
    const builder = new Builder();
    const schema = Schema.createSchema(builder, Endianness.Big, Schema.createFieldsVector(builder, []), 0, 0);
    builder.finish(Message.createMessage(builder, arrow.MetadataVersion.V5, arrow.MessageHeader.Schema, schema, 0n, 0));
    const metadata = builder.asUint8Array();
    const bytes = Buffer.concat([new Uint8Array(Int32Array.of(-1, metadata.length).buffer), metadata]);
    expect((await refusal(read(bytes))).message).toMatch(/big-endian/);
  });

  test.each(['union', 'interval', 'run-end', 'list-view'])('a %s column', async (type) => {
    const { code, message, place } = await refusal(read(fixture(`${type}.arrows`)));
    expect([code, place.column, message.includes(type)]).toEqual(['unsupported', 'odd', true]);
  });

  test('nesting past the limit', async () => {
    let type: arrow.DataType = new arrow.Int8();
    for (let depth = 0; depth < 40; depth++) type = new arrow.List(new arrow.Field('item', type, true));
    const writer = new arrow.RecordBatchStreamWriter().reset(
      undefined,
      new arrow.Schema([new arrow.Field('deep', type)]),
    );
    expect((await refusal(read(writer.finish().toUint8Array(true)))).message).toMatch(/nested at most 32/);
  });
});
