import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BodkinError } from '../../engine/errors.ts';
import type { TextKind } from '../../engine/formats/text/index.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { Runtime } from '../../engine/scheduling/runtime.ts';
import { startThreads } from '../../infra/node/thread-pool.ts';
import { temporaryFolder } from '../service/support/servers.ts';
import { Dice } from '../support/dice.ts';
import { openDuckDb } from '../support/duckdb.ts';
import { expectSameValues } from '../support/same-values.ts';
import { series } from '../support/series.ts';
import { open, read, refusal, runtime } from './support.ts';
import { styled, workbook } from './workbook.ts';

/** Raise it for a long run. */
const ROUNDS = Number(process.env.TEXT_ROUNDS ?? 1);
const duckdb = await openDuckDb();

describe('agrees with DuckDB', () => {
  const AS_VALUE: Record<string, [string, (column: string) => string]> = {
    BIGINT: ['int64', (column) => column],
    HUGEINT: ['int64', (column) => column],
    UBIGINT: ['int64', (column) => column],
    DOUBLE: ['float64', (column) => column],
    BOOLEAN: ['bool', (column) => column],
    VARCHAR: ['string', (column) => column],
    DATE: ['date', (column) => `${column} - date '1970-01-01'`],
    TIMESTAMP: ['timestamp(us)', (column) => `epoch_us(${column})`],
  };

  async function compare(kind: TextKind, path: string) {
    const from = kind === 'csv' ? `read_csv('${path}', sample_size=-1)` : `read_json('${path}', sample_size=-1)`;
    const described = (await duckdb.runAndReadAll(`describe from ${from}`)).getRows() as string[][];
    const columns = described.map(([name, type]) => AS_VALUE[type][1](`"${name}"`));
    const expected = (await duckdb.runAndReadAll(`select ${columns} from ${from}`)).getColumns();
    const { names, types, values } = await read(kind, readFileSync(path), { segmentBytes: 1 << 20 });
    expect([names, types]).toEqual([described.map(([name]) => name), described.map(([, type]) => AS_VALUE[type][0])]);
    for (const [n, column] of expected.entries()) expectSameValues(values[n], column);
  }

  test.each(['airports.csv', 'birdstrikes.csv', 'zipcodes.csv', 'sp500-2000.csv', 'unemployment.tsv', 'penguins.json'])(
    'on %s',
    (name) => compare(name.endsWith('json') ? 'json' : 'csv', `node_modules/vega-datasets/data/${name}`),
  );

  test.each([
    ['csv', 'format csv'],
    ['csv', "format csv, delimiter '|', force_quote *"],
    ['ndjson', 'format json'],
    ['json', 'format json, array true'],
  ] as const)('on %s that it wrote with %s', async (kind, format) => {
    const folder = temporaryFolder();
    const path = join(folder.path, 'rows');
    const columns = {
      small: 'i % 1000 - 500',
      id: '(hash(i) >> 1)::bigint * (1 - 2 * (i % 2))',
      price: '(hash(i + 1) % 100000) / 100',
      float: 'sin(i) * pow(10, i % 41 - 20)',
      day: "date '1850-01-01' + (hash(i + 2) % 100000)::int",
      moment: 'make_timestamp((hash(i + 3) % 4000000000000000)::bigint - 1000000000000000)',
      flag: 'i % 3 = 0',
      text: `['plain', 'a,b|c', 'say "hi"', 'two' || chr(10) || 'lines', 'é😀\\'][i % 5 + 1] || i`,
    };
    const nullable = Object.entries(columns).map(
      ([name, sql], n) => `if(hash(i, ${n}) % 20 = 0, null, ${sql}) "${name}"`,
    );
    try {
      await duckdb.run(`copy (select i, ${nullable} from range(${20_000 * ROUNDS}) r(i)) to '${path}' (${format})`);
      await compare(kind, path);
    } finally {
      folder.remove();
    }
  });
});

test('every float comes back as JavaScript prints it, and a near miss keeps its digits', async () => {
  const dice = new Dice('floats');
  const floats = series(30_000 * ROUNDS, (n) =>
    n % 50 === 0 ? 2 ** dice.int(-60, 50) : (dice.fraction() + dice.fraction() / 2 ** 32) * 10 ** dice.int(-7, 15),
  );
  expectSameValues((await read('csv', `x\n${floats.join('\n')}`)).values[0], floats);

  const misses = series(
    2000 * ROUNDS,
    () => `${dice.int(1, 9999)}.${dice.bigint(10n ** 11n, 10n ** 13n)}${dice.int(1, 9)}`,
  );
  for (let from = 0; from < misses.length; from += 2000) {
    const texts = misses.slice(from, from + 2000);
    const { types } = await read('csv', `${texts.map((_, n) => `c${n}`)}\n${texts}`);
    expect(types.map((type) => type === 'float64')).toEqual(texts.map((text) => String(Number(text)) === text));
  }
});

test.each(series(3 * ROUNDS, (seed) => seed))('awkward text survives wherever pieces end, seed %d', async (seed) => {
  const dice = new Dice(`quotes ${seed}`);
  const separator = [',', '\t', ';'][seed % 3];
  const text = () => `${series(dice.int(0, 4), () => dice.pick([...'ab",;\t \n\r}\\é'])).join('')}x`;
  const rows = series(50_000, () => [text(), dice.chance(0.2) ? null : text()]);
  const cell = (value: string | null) => {
    const isSafe = value === null || (!/^[\s"]|[\r\n]/.test(value) && !value.includes(separator));
    return isSafe ? (value ?? '') : `${dice.chance(0.1) ? ' ' : ''}"${value.replaceAll('"', '""')}"`;
  };
  const lines = rows.map((row) => row.map(cell).join(separator) + dice.pick(['\n', '\r\n', '\r', '\n\n']));
  const files = { csv: `a${separator}b\n${lines.join('')}`, json: JSON.stringify(rows.map(([a, b]) => ({ a, b }))) };
  for (const kind of ['csv', 'json'] as const) {
    const { values } = await read(kind, files[kind], { segmentBytes: 300_000 });
    for (const n of [0, 1])
      expectSameValues(
        values[n],
        rows.map((row) => row[n]),
      );
  }
});

describe('damaged files', () => {
  const objects = series(6, (n) => ({
    id: n,
    at: `2024-03-1${n}T10:00Z`,
    s: `"é${n}`,
    x: [n / 4, { k: null }],
    o: { n },
  }));
  const samples: [TextKind, Buffer][] = [
    [
      'csv',
      Buffer.from(
        `Title\n\nid;paid;day;note\n${series(30, (n) => `${n};1.2${n % 10}0,5;13.03.2024 10:00;"a""\nb"\r\n`).join('')}`,
      ),
    ],
    ['json', Buffer.from(JSON.stringify(objects))],
    ['ndjson', Buffer.from(objects.map((row) => JSON.stringify(row)).join('\n'))],
    [
      'xlsx',
      Buffer.from(
        workbook(
          {
            S: [
              ['a', 'b'],
              ['x', styled(1, 45000)],
              [true, 1.5],
            ],
          },
          { formats: [14] },
        ),
      ),
    ],
  ];

  function damage(sample: Buffer, dice: Dice) {
    let bytes = sample;
    for (let edits = dice.int(1, 4); edits > 0; edits--) {
      const at = dice.int(0, bytes.length);
      const from = dice.int(0, sample.length);
      const insert = dice.pick([[dice.int(0, 255)], [], [...sample.subarray(from, from + dice.int(1, 12))]]);
      bytes = Buffer.concat([bytes.subarray(0, at), Buffer.from(insert), bytes.subarray(at + dice.int(0, 1))]);
    }
    return bytes;
  }

  async function expectTableOrRefusal(kind: TextKind, file: Uint8Array) {
    const used = runtime.arena.usedBytes;
    const outcome = await read(kind, file).catch((error) => error);
    if (outcome instanceof Error && !(outcome instanceof BodkinError)) throw outcome;
    expect([undefined, 'invalid_file', 'limit_exceeded']).toContain(outcome.code);
    expect(runtime.arena.usedBytes).toBe(used);
    return outcome;
  }

  test.each(samples)('of %s give a table or a refusal, and leave no memory behind', async (kind, sample) => {
    const dice = new Dice(kind);
    for (let round = 0; round < 150 * ROUNDS; round++) await expectTableOrRefusal(kind, damage(sample, dice));
  });

  test('of xlsx do too when the fault is in the XML', async () => {
    const dice = new Dice('xml');
    const edit = (xml: string) => (dice.chance(0.3) ? damage(Buffer.from(xml), dice).toString() : xml);
    for (let round = 0; round < 60 * ROUNDS; round++) {
      const rows = [
        ['a', 'b'],
        ['x', styled(1, 45000)],
        [true, 1.5],
      ];
      await expectTableOrRefusal('xlsx', workbook({ S: rows }, { formats: ['d-m-y'], edit }));
    }
  });

  test.each(samples)('of %s that are cut short never pass where the format shows it', async (kind, sample) => {
    for (let length = 0; length < sample.length; length += kind === 'json' ? 1 : 7) {
      const cut = sample.subarray(0, length);
      const outcome = await expectTableOrRefusal(kind, cut);
      const mayPass = kind === 'csv' || (kind === 'ndjson' && /\}\}\n?$/.test(cut.toString()));
      if (!mayPass) expect(outcome.code).toBe('invalid_file');
    }
  });
});

describe('a large file', () => {
  const ROW = '123456,some text here,0.25\n'.padStart(32, '1');
  const source = (rows: number) => ({
    size: (rows + 1) * ROW.length,
    read: async (offset: number, length: number) => {
      const bytes = Buffer.alloc(length, ROW);
      if (offset === 0) bytes.write('id,text,share\n'.padStart(ROW.length));
      return bytes;
    },
  });

  test('loads in an arena a quarter of its size', async () => {
    const execution = new Execution(new Runtime({ memoryBytes: 12 << 20, registry: runtime.registry }));
    let rows = 0;
    for await (const segment of (await open('csv', source(1_600_000), { segmentBytes: 1 << 20 }, execution)).segments) {
      rows += segment.rows;
    }
    expect(rows).toBe(1_600_000);
  });

  test.each([
    ['every early guess holds', 256 << 20, '7', 'int64'],
    ['memory runs short for early segments', 8 << 20, '7', 'int64'],
    ['the last row changes a type', 256 << 20, '0.5', 'float64'],
  ])('keeps every row in order when %s', async (_, memoryBytes, last, type) => {
    const ids = series(200_000, (n) => BigInt(n) * 1_000_000n);
    const file = `id,late,n\n${ids.map((id, n) => `${id},${n > 150_000 ? '2024-01-02' : ''},1\n`).join('')}0,,${last}`;
    const options = { runtime: new Runtime({ memoryBytes, registry: runtime.registry }), segmentBytes: 1 << 20 };
    const { types, values } = await read('csv', file, options);
    expect(types).toEqual(['int64', 'date', type]);
    expectSameValues(values[0], [...ids, 0n]);
    expectSameValues(values[1], [...ids.map((_, n) => (n > 150_000 ? 19_724n : null)), null]);
    expect(Number(values[2].at(-1))).toBe(Number(last));
  });

  test('reads alike on threads, reports its first fault, and can be left half read', async () => {
    const threaded = new Runtime({ memoryBytes: 256 << 20, registry: runtime.registry, startThreads: startThreads(2) });
    const options = { runtime: threaded, segmentBytes: 1 << 20 };
    const lines = series(250_000, (n) => `${n},name ${n % 999},${n / 8}\n`);
    const file = `a,b,c\n${lines.join('')}`;
    try {
      const [here, there] = [await read('csv', file), await read('csv', file, options)];
      for (const n of [0, 1, 2]) expectSameValues(there.values[n], here.values[n]);
      const broken = `a,b,c\n${lines.map((line, n) => (n > 0 && n % 80_000 === 0 ? `1,${line}` : line)).join('')}`;
      expect(await refusal('csv', broken, options)).toMatchObject({ line: 80_002 });

      const execution = new Execution(threaded);
      for await (const _ of (await open('csv', file, options, execution)).segments) break;
      execution.close();
      expect(threaded.arena.usedBytes).toBe(0);
    } finally {
      await threaded.close();
    }
  });
});
