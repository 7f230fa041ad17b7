import { describe, expect, test } from 'vitest';
import { type Column, columnOf, dataOf, validityOf } from '../../engine/columns/column.ts';
import { LANE_ARRAY } from '../../engine/columns/lane.ts';
import { collectPlan } from '../../engine/execution/execute.ts';
import { gather } from '../../engine/execution/gathering/gather.ts';
import { readSql } from '../../engine/frontends/sql/index.ts';
import { Execution } from '../../engine/scheduling/execution.ts';
import { openBoth } from '../sql/support.ts';
import { prepareRead, query, testRuntime } from '../support/query.ts';

/** Each kind of key, from a number `n`. Together they take every lane, and sets that are direct and hashed. */
const KEYS = {
  dense: 'n',
  tiny: 'n % 200 - 100',
  nullable: 'nullif(n, n // 7 * 7)',
  sparse: '(hash(n) >> 1)::BIGINT - 4000000000000000000',
  straddling: 'n + 2147480000',
};
const keysOf = (extra: string) => `${Object.entries(KEYS).map(([name, key]) => `${key} AS ${name}`)}, ${extra}`;

const both = await openBoth(
  {
    facts: `SELECT range AS id, range // 8 AS ordered, ${keysOf('(hash(range) % 100)::INTEGER AS amount')}
      FROM (SELECT range, (hash(range + 1) % 6000)::BIGINT AS n FROM range(40000))`,
    things: `SELECT n AS ordered, ${keysOf('n % 50 AS size, n - 4294967296 AS wrapped')}
      FROM (SELECT range + 500 AS n FROM range(5000) ORDER BY hash(range))`,
  },
  36_000,
);

const generated = (rows: number, columns: Record<string, string>) => ({
  from: { empty: rows },
  steps: [{ op: 'view', columns }],
});

async function statsOf(sql: string) {
  const execution = new Execution(both.options.runtime);
  execution.runSync(collectPlan(prepareRead(await readSql(sql), both.options).plan, execution));
  execution.close();
  return execution.stats;
}

describe.each([
  'f.dense = t.dense',
  'f.ordered = t.ordered',
  'f.tiny = t.tiny AND f.amount < t.size',
  'f.nullable = t.nullable',
  'f.sparse = t.sparse',
  'f.straddling = t.straddling',
  'f.dense = t.wrapped',
  'f.sparse = t.sparse AND f.nullable = t.nullable AND f.tiny = t.tiny',
])('a join on %s agrees with DuckDB', (on) => {
  const totals = 'count(*), count(f.id), sum(f.id), sum(f.amount * t.size)';
  test.each([
    `SELECT ${totals} FROM facts f JOIN things t ON ${on} WHERE t.size = 7`,
    `SELECT ${totals} FROM facts f JOIN things t ON ${on} WHERE t.size < 20 AND f.amount < 10`,
    `SELECT ${totals} FROM facts f JOIN things t ON ${on} WHERE f.amount = 3 AND f.id < 9000`,
    `SELECT ${totals} FROM facts f FULL JOIN (SELECT * FROM things WHERE size < 9) t ON ${on}`,
    `SELECT ${totals} FROM things t LEFT JOIN facts f ON ${on} WHERE t.size = 7`,
    `SELECT count(*), sum(dense) FROM things t WHERE size < 3 AND NOT EXISTS (SELECT * FROM facts f WHERE ${on} AND amount < 9)`,
    `SELECT sum((SELECT sum(amount) FROM facts f WHERE ${on})) FROM things t WHERE size = 1`,
  ])('in %s', async (sql) => {
    expect(await both.difference(sql)).toBeUndefined();
  });
});

describe("one side's keys", () => {
  test('rule out blocks of the other, in either direction and through an aggregate', async () => {
    const few = '(SELECT * FROM things WHERE ordered < 600) t';
    for (const sql of [
      `SELECT sum(amount) FROM facts f JOIN ${few} ON f.ordered = t.ordered`,
      `SELECT sum((SELECT max(amount) FROM facts f WHERE f.ordered = t.ordered)) FROM ${few}`,
    ]) {
      expect(await statsOf(sql)).toMatchObject({ rowsScanned: 5000 + 16_384, blocksSkipped: 3 });
      expect(await both.difference(sql)).toBeUndefined();
    }
  });

  test('leave no part of a group, where they rule out a segment and most other rows pass', async () => {
    const { options } = await openBoth({ split: 'SELECT if(range < 9, range, 100) AS k FROM range(20)' }, 10);
    const steps = [
      { op: 'agg', by: ['k'], columns: { n: 'count()' } },
      { op: 'filter', where: "parseInt(k == 100 && n < 11 ? 'part' : '1') == 1" },
      { op: 'join', with: generated(9, { k: 'i' }), on: ['k'] },
    ];
    expect(query({ from: 'split', steps }, options).rows).toHaveLength(9);
  });

  test('do not thin what a limit or a window counts', async () => {
    const joined = (rows: string) =>
      `SELECT count(*), sum(x) FROM (${rows}) f JOIN things t USING (dense) WHERE size = 4`;
    for (const rows of [
      'SELECT dense, id AS x FROM facts ORDER BY id LIMIT 9000',
      'SELECT dense, row_number() OVER (ORDER BY id) AS x FROM facts',
    ]) {
      expect(await both.difference(joined(rows))).toBeUndefined();
    }
  });
});

describe('an aggregate that a plan repeats', () => {
  const totals = (where: string) => `SELECT tiny, sum(amount) AS total FROM facts WHERE ${where} GROUP BY tiny`;
  const best = (first: string, second: string) =>
    `SELECT tiny FROM (${first}) a WHERE total >= (SELECT max(total) FROM (${second}) b)`;

  test('is computed once', async () => {
    const sql = best(totals('amount > 5'), totals('amount > 5'));
    expect((await statsOf(sql)).rowsScanned).toBe(40_000);
    expect(await both.difference(sql)).toBeUndefined();
  });

  test('is told apart from one over other rows, of another column, or of the other side of a self-join', async () => {
    const paired = (side: string) =>
      `SELECT a.tiny, sum(${side}.size) AS total FROM things a JOIN things b ON a.dense = b.dense + 7 GROUP BY 1`;
    for (const sql of [
      best(totals('amount > 5'), totals('amount > 50')),
      best(totals('amount > 5').replace('sum(amount)', 'sum(id)'), totals('amount > 5')),
      `SELECT tiny, x.total, y.total FROM (${paired('a')}) x JOIN (${paired('b')}) y USING (tiny)`,
    ]) {
      expect(await both.difference(sql)).toBeUndefined();
    }
  });
});

test.each(['<', '<=', '>', '>='])('a decimal is %s a subquery with more digits, exactly', async (operator) => {
  const sums = '(SELECT dense, sum((size - 25)::DECIMAL(9, 2)) AS total FROM things GROUP BY 1) sums';
  for (const factor of ['0.1000000000', '-0.1000000000', '0.0999999999', '-0.0999999999']) {
    const limit = `(SELECT sum(size::DECIMAL(9, 2)) * ${factor} FROM things WHERE dense = 540)`;
    expect(await both.difference(`SELECT count(*) FROM ${sums} WHERE total ${operator} ${limit}`)).toBeUndefined();
  }
});

test.each([1, 1_000_003])('a large table in no order is looked up by keys %i apart', (spacing) => {
  const [keys, rows] = [140_000, 300_000];
  const right = generated(keys, { k: `i * 7919 % ${keys} * ${spacing}`, v: 'i' });
  const left = generated(rows, { k: `i % 150000 * ${spacing}` });
  const rowOf = new Map(Array.from({ length: keys }, (_, row) => [(row * 7919) % keys, BigInt(row)]));
  const { values } = query({ from: left, steps: [{ op: 'join', how: 'left', with: right, on: ['k'] }] });
  expect(values[1]).toHaveLength(rows);
  expect(values[1].findIndex((v, row) => v !== (rowOf.get(row % 150_000) ?? null))).toBe(-1);
});

test.each([1, 1_000_003])('repeated keys %i apart keep their rows in order, whether counted or sorted', (spacing) => {
  const right = generated(50_000, { k: `nullIf(i * 7919 % 20000, 3) * ${spacing}`, v: 'i' });
  const plan = {
    from: generated(40_000, { k: `i % 21000 * ${spacing}` }),
    steps: [{ op: 'join', how: 'full', with: right, on: ['k'] }],
  };
  const [counted, sorted] = [Infinity, 0].map(
    (slotsFromRows) => query(plan, { runtime: testRuntime({ tuning: { slotsFromRows } }) }).values[1],
  );
  expect(counted.slice(0, 3)).toEqual([0n, 20_000n, 40_000n]);
  expect(sorted.join()).toBe(counted.join());
});

test('keys that are too many for the cache find their rows, and none where they are null', () => {
  const sparse = (n: string) => ({ a: `nullIf(${n}, 7) * 1000003`, b: `${n} * -1000033`, c: `${n} * 1000037` });
  const right = generated(340_000, { ...sparse('(i % 339000)'), v: 'i' });
  const { values } = query({
    from: generated(60_000, { ...sparse('(i * 7)'), n: 'i * 7' }),
    steps: [
      { op: 'join', how: 'left', with: right, on: ['a', 'b', 'c'] },
      { op: 'view', columns: ['n', 'v'] },
    ],
  });
  const expected = Array.from({ length: 60_000 }, (_, row) => row * 7).flatMap((n) => {
    if (n === 7 || n >= 339_000) return `${n} null`;
    return n < 1000 ? [`${n} ${n}`, `${n} ${n + 339_000}`] : `${n} ${n}`;
  });
  expect(values[0].map((n, row) => `${n} ${values[1][row]}`)).toEqual(expected);
});

test.each(['>=', '>', '<=', '<'] as const)('an as-of join by %s finds values that crowd together', (operator) => {
  const timeOf = (n: number) => (n % 400 === 0 ? (n - 900) * 1e12 : (n * n) % 701);
  const [rights, lefts] = [2000, 1500].map((length, side) =>
    Array.from({ length }, (_, n) => ({ k: n % (3 + side), t: timeOf(n * (1 + 2 * side)) })),
  );
  const holds = (a: number, b: number) => ({ '>=': a >= b, '>': a > b, '<=': a <= b, '<': a < b })[operator];
  const expected = lefts.map(({ k, t }) =>
    rights.reduce<number | null>((best, right, row) => {
      if (right.k !== k || !holds(t, right.t)) return best;
      return best === null || Math.abs(right.t - t) <= Math.abs(rights[best].t - t) ? row : best;
    }, null),
  );
  const right = { values: { k: rights.map(({ k }) => k), since: rights.map(({ t }) => t), row: [...rights.keys()] } };
  const { rows } = query({
    from: { values: { k: lefts.map(({ k }) => k), t: lefts.map(({ t }) => t) } },
    steps: [{ op: 'join', how: 'asof', with: right, on: ['k', `t ${operator} since`] }],
  });
  expect(rows.map((row) => row.at(-1))).toEqual(expected);
});

test('rows from all over a large segment are gathered in order, with nulls', () => {
  const execution = new Execution(testRuntime());
  const { scope } = execution;
  const [sourceRows, count] = [2_000_000, 300_001];
  const columns = (['f64', 'f32', 'f64'] as const).map((lane): Column => {
    const [data, validity] = [scope.array(LANE_ARRAY[lane], sourceRows), scope.array(Uint8Array, sourceRows)];
    for (let row = 0; row < sourceRows; row++) [data[row], validity[row]] = [row, Number(row % 3 > 0)];
    const encoding = { form: 'float', lane, low: 0, high: sourceRows, hasNaN: false } as const;
    return columnOf({ encoding, data: data.byteOffset, validity: lane === 'f32' ? validity.byteOffset : 0, zones: 0 });
  });
  const rows = scope.array(Int32Array, count);
  for (let at = 0; at < count; at++) rows[at] = at % 11 === 0 ? -1 : sourceRows - 1 - ((at * 104_729) % sourceRows);
  const tasks: string[] = [];
  function* watched() {
    const work = gather({ rows: sourceRows, columns }, rows, scope, true);
    for (let step = work.next(); ; step = work.next(yield step.value)) {
      if (step.done) return step.value;
      if ('task' in step.value) tasks.push(step.value.task.name);
    }
  }
  const gathered = execution.runSync(watched());
  expect(tasks).toContain('dealToRegions');
  for (const [n, column] of gathered.columns.entries()) {
    const [data, validity] = [dataOf(scope.arena, column, count), validityOf(scope.arena, column, count) as Uint8Array];
    const isRight = (row: number, at: number) =>
      row < 0 || (n === 1 && row % 3 === 0) ? validity[at] === 0 : validity[at] === 1 && data[at] === row;
    expect(rows.every(isRight)).toBe(true);
  }
  execution.close();
});
