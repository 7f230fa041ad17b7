import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readValues } from '../../engine/columns/read.ts';
import { openTable } from '../../engine/formats/read.ts';
import { executing, fixture, MIXED_FILES, read, readOptions, runtime, seeded, tableOf, write } from './support.ts';

/** Loads columns of a file that stays where it is, last segment first, and counts the bytes that are read. */
function load(bytes: Uint8Array, columns: number[], segmentBytes: number) {
  let bytesRead = 0;
  const readRange = async (offset: number, length: number) => {
    bytesRead += length;
    return bytes.subarray(offset, offset + length);
  };
  return executing(async (execution) => {
    const table = await openTable({ size: bytes.length, read: readRange }, readOptions({ segmentBytes }), execution);
    const parts = [];
    for (const segment of table.segments.toReversed()) {
      const loaded = await segment.load(columns, execution.scope);
      parts.unshift(
        loaded.columns.map((column, n) =>
          readValues(runtime.arena, table.fields[columns[n]].type, column, segment.rows),
        ),
      );
    }
    return { values: columns.map((_, n) => parts.flatMap((part) => part[n])), bytesRead };
  });
}

test.each(MIXED_FILES)('%s gives any columns, in any order, in parts', async (name) => {
  const { values } = await read(fixture(name));
  const columns = [...values.keys()].reverse();
  expect((await load(fixture(name), columns, 900)).values).toEqual(values.toReversed());
});

test.each(['feather', 'parquet'] as const)('only the needed columns of a %s file are read', async (format) => {
  const random = seeded(1);
  const table = tableOf(
    Object.fromEntries([...'abcdefghij'].map((name) => [name, ['float64', Array.from({ length: 20_000 }, random)]])),
  );
  const bytes = await write(format, table);
  const { values, bytesRead } = await load(bytes, [3], 16 << 20);
  expect(values).toEqual([table.values[3]]);
  expect(bytesRead).toBeLessThan(bytes.length / 8);
});

test('text is read whole, compressed or not', async () => {
  const csv = Buffer.from('city,n\nOslo,1\nRom,2\n');
  for (const bytes of [csv, gzipSync(csv)]) expect((await load(bytes, [1], 1 << 20)).values).toEqual([[1n, 2n]]);
});

test('a long Parquet column chunk is split by its pages', async () => {
  const random = seeded(3);
  const texts = Array.from({ length: 6000 }, () => Uint8Array.from({ length: 1000 }, () => random() * 256));
  const bytes = await write('parquet', tableOf({ noise: ['binary', texts] }));
  const { values, bytesRead } = await load(bytes, [0], 2 << 20);
  expect(Buffer.concat(values[0] as Uint8Array[]).equals(Buffer.concat(texts))).toBe(true);
  expect(bytesRead).toBeLessThan(bytes.length * 3);
});
