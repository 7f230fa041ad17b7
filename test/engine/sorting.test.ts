import { afterAll, describe, expect, test } from 'vitest';
import { readValues } from '../../engine/columns/read.ts';
import { collectPlan } from '../../engine/execution/execute.ts';
import { readSql } from '../../engine/frontends/sql/index.ts';
import { createRegistry } from '../../engine/functions/builtins.ts';
import { explainPlan } from '../../engine/prepare.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { Runtime } from '../../engine/scheduling/runtime.ts';
import { startThreads } from '../../infra/node/thread-pool.ts';
import { openDuckDb } from '../support/duckdb.ts';
import { prepareRead, query } from '../support/query.ts';
import { tableOf } from './tables.ts';

// Enough rows for several blocks, buckets, slices of a merge and stretches of a window.
const ROWS = 90_000;
const SEGMENT_ENDS = [40_000, 73_000, ROWS];

const draw = (salt: number, below: number | string) => `(hash(range * 16 + ${salt}) % ${below})::BIGINT`;
const COLUMNS = {
  id: ['int64', 'range'],
  few: ['int64', `nullif(${draw(1, 7)}, 3)`],
  many: ['int64', `${draw(2, 3000)} * 2`],
  sparse: ['int64', `(${draw(3, 5000)} - 2500) * 1000000007000000`],
  outlier: ['int64', `if(range % 9000 = 5, 2000000000, ${draw(4, 50_000)})`],
  real: ['float64', `if(range % 11 = 0, null, (${draw(5, 1e15)} - 3e14) / 7e9)`],
  close: ['float64', `1 + ${draw(6, 1e6)} / 3e14`],
  label: ['string', `'n' || ${draw(7, 20_000)}`],
  rising: ['int64', 'range // 3 * 100000000007'],
  sawtooth: ['int64', 'if(range < 70000, range, (range - 70000) % 7000 * 9) * 1000003'],
};

const runtime = new Runtime({
  memoryBytes: 512 << 20,
  registry: createRegistry(),
  startThreads: startThreads(2),
  tuning: { poolFromCost: 0, bucketRows: 8192, slotsFromRows: 10_000 },
});
const duckdb = await openDuckDb();
const selected = Object.entries(COLUMNS).map(([name, [, formula]]) => `${formula} AS "${name}"`);
await duckdb.run(`CREATE TABLE t AS SELECT ${selected} FROM range(${ROWS})`);
const values = Object.entries((await duckdb.runAndReadAll('FROM t')).getColumnsObject());
const tables = {
  t: tableOf(
    runtime,
    Object.fromEntries(Object.entries(COLUMNS).map(([name, [type]]) => [name, type])),
    ...SEGMENT_ENDS.map((end, n) =>
      Object.fromEntries(values.map(([name, all]) => [name, all.slice(SEGMENT_ENDS[n - 1] ?? 0, end)])),
    ),
  ),
};
afterAll(() => runtime.close());

async function run(sql: string) {
  const { plan, fields } = prepareRead(await readSql(sql, {}), { runtime, tables });
  const execution = new Execution(runtime);
  try {
    const segments = await execution.run(collectPlan(plan, execution));
    const columns = fields.map(({ type }, n) =>
      segments.flatMap(({ columns, rows }) => readValues(runtime.arena, type, columns[n], rows)),
    );
    return { columns, stats: execution.stats, explained: explainPlan(plan) };
  } finally {
    execution.close();
  }
}

/** Compares every value, and shows the first row that differs. */
async function expectSame(sql: string, reference: string) {
  const result = await run(sql);
  const answer = await duckdb.runAndReadAll(reference);
  const expected = answer.getColumns();
  expect(result.columns).toHaveLength(answer.columnCount);
  for (const [n, column] of result.columns.entries()) {
    const wanted = expected[n] ?? [];
    const differs = (value, row) =>
      typeof value === 'number' && wanted[row] !== null
        ? !(Math.abs(value - wanted[row]) <= 1e-9 * (1 + Math.abs(value)))
        : value !== wanted[row];
    const row = column.findIndex(differs);
    expect({ n, length: column.length, row, value: column[row] }).toEqual({
      n,
      length: wanted.length,
      row: -1,
      value: wanted[row],
    });
  }
  return result;
}

const KEYS = [
  'many DESC NULLS LAST',
  'sparse',
  'outlier',
  'real DESC NULLS FIRST',
  'close',
  'label',
  'few NULLS FIRST, real',
  'few, label DESC, sparse',
  'many, rising',
  'rising',
  'rising DESC',
  'sawtooth',
];

test.each(KEYS)('a sort by %s is stable', async (keys) => {
  await expectSame(`SELECT id FROM t ORDER BY ${keys}`, `SELECT id FROM t ORDER BY ${keys}, id`);
});

describe('the first rows', () => {
  test.each(KEYS)('by %s are those of the whole order', async (keys) => {
    for (const [where, limit] of [
      ['true', 10],
      ['many < 40', 1000],
      ['few = 1', 2000],
    ]) {
      const sql = `SELECT id, label, many + 1 FROM t WHERE ${where} ORDER BY ${keys}`;
      await expectSame(`${sql} LIMIT ${limit}`, `${sql}, id LIMIT ${limit}`);
    }
  });

  test('by computed text', async () => {
    const sql = "SELECT id FROM t ORDER BY few || 'x' || label";
    await expectSame(`${sql} LIMIT 7`, `${sql}, id LIMIT 7`);
  });

  test('leave out the blocks that cannot have them', async () => {
    const { columns, stats } = await run('SELECT id FROM t WHERE few = 1 ORDER BY rising DESC LIMIT 5');
    expect(columns[0]).toHaveLength(5);
    expect(stats.blocksSkipped).toBeGreaterThanOrEqual(4);
    expect(stats.rowsScanned).toBeLessThan(ROWS / 2);
  });
});

describe('windows', () => {
  test.each([
    'PARTITION BY many ORDER BY rising',
    'PARTITION BY sparse ORDER BY id',
    'PARTITION BY few ORDER BY outlier',
    'PARTITION BY rising ORDER BY id',
    'ORDER BY sawtooth',
  ])('%s', async (spec) => {
    const calls = (stable: string) => [
      `rank() OVER (${spec})`,
      `dense_rank() OVER (${spec})`,
      `sum(many) OVER (${spec})`,
      `count(real) OVER (${spec} RANGE BETWEEN 3000009 PRECEDING AND 5 FOLLOWING)`,
      `lag(label, 2) OVER (${stable})`,
      `avg(real) OVER (${stable} ROWS 6 PRECEDING)`,
      `min(label) OVER (${stable} ROWS BETWEEN 3 PRECEDING AND 2 FOLLOWING)`,
      `max(real) OVER (${spec.replace(/ORDER BY.*/, '')})`,
    ];
    await expectSame(`SELECT ${calls(spec)} FROM t`, `SELECT ${calls(`${spec}, id`)} FROM t ORDER BY id`);
  });

  test.each([
    ['row_number()', 'PARTITION BY many ORDER BY real DESC NULLS LAST, id', 'place <= 2'],
    ['rank()', 'PARTITION BY few ORDER BY many', '4 > place'],
    ['dense_rank()', 'PARTITION BY many ORDER BY rising DESC', 'place = 3 AND id > 9'],
    ['rank()', 'ORDER BY close', 'place < 20'],
  ])('keep the top of each group by %s OVER (%s)', async (call, spec, condition) => {
    const sql = `SELECT id, label, place FROM (SELECT id, label, ${call} OVER (${spec}) AS place FROM t) ranked WHERE ${condition}`;
    expect((await expectSame(sql, `${sql} ORDER BY id`)).explained).toMatch(/top \d/);
  });

  test('reach and add past 64 bits', () => {
    const big = 2n ** 62n;
    const t = tableOf(runtime, { x: 'decimal(38,0)' }, { x: [-big, 0n, big, big + 1n, null] });
    const columns = { near: `frameSum(x, x, 'range', -${big}, 0)`, far: `frameSum(x, x, 'range', 0, ${big + 1n})` };
    const { values } = query(
      { from: 't', steps: [{ op: 'window', orderBy: ['x'], columns }] },
      { runtime, tables: { t } },
    );
    expect(values[1]).toEqual([-big, -big, big, 2n * big + 1n, null]);
    expect(values[2]).toEqual([-big, 2n * big + 1n, 2n * big + 1n, big + 1n, null]);
  });
});
