import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { Engine } from '../../infra/node/engine.ts';
import { testEngine } from './engine.ts';

const ROWS = 600_000;
const COLUMN_BYTES = ROWS * 8;

const engine = testEngine();
const noise = (): Float64Array => Float64Array.from({ length: ROWS }, (_, row) => Math.sin(row));

test('derive, select and merge share their columns, and dispose gives everything back', () => {
  const empty = engine.usedBytes;
  const source = engine.table({ a: noise(), b: noise() });
  const loaded = engine.usedBytes;
  const derived = source.derive('c', 'a * b');
  const tables = [source, derived, derived.select('a', 'c'), source.merge(source)];
  expect((engine.usedBytes - loaded) / COLUMN_BYTES).toBeLessThan(1.2);
  for (const table of tables) table.dispose();
  expect(engine.usedBytes).toBe(empty);
});

test('a view outlives its source, and a disposed table says so', () => {
  const source = engine.table({ a: [1, 2, 3] });
  const view = source.filter('a > 1');
  source.dispose();
  source.dispose();
  engine.table({ a: [7, 8, 9] });
  expect(view.column('a')).toEqual([2, 3]);
  expect(() => source.sum('a')).toThrow('This table was disposed.');
  expect(() => view.merge(source)).toThrow('This table was disposed.');
});

test('a table may be disposed while an Async call reads it', async () => {
  const source = engine.table({ a: noise() });
  const expected = source.sort('a').toRows(3);
  const sorting = source.sortAsync('a');
  source.dispose();
  engine.table({ a: new Float64Array(ROWS).fill(Math.PI) });
  expect((await sorting).toRows(3)).toEqual(expected);
});

test('a full engine says what to do, and carries on', async () => {
  const small = new Engine({ memory: '8MB' });
  const first = small.table({ a: noise() });
  expect(() => first.derive('b', 'a * 3')).toThrow(/dispose/);
  await expect(first.deriveAsync('b', 'a * 3')).rejects.toMatchObject({ code: 'limit_exceeded' });
  first.dispose();
  expect(small.table({ a: noise() }).count()).toBe(ROWS);
  await small.close();
});

test('close lets calls finish, and refuses later ones', async () => {
  const closing = new Engine({ threads: 2 });
  const table = closing.table({ a: noise() });
  const counting = table.countAsync('a < 2');
  await closing.close();
  expect(await counting).toBe(ROWS);
  expect(() => table.count()).toThrow(/closed/);
  expect(() => engine.table({ a: [1] }).merge(table)).toThrow(/this engine/);
});

test('in a program, forgotten tables are freed, and idle threads let it end without close', async () => {
  const program = `
    import { Engine } from 'bodkin';
    const engine = new Engine({ threads: 2 });
    const empty = engine.usedBytes;
    const count = await engine.table({ a: new Float64Array(${ROWS}).fill(1) }).filter('a > 0').countAsync();
    for (let turn = 0; turn < 100 && engine.usedBytes > empty; turn++) await new Promise((go) => setTimeout(go, 10, gc()));
    console.log(count, engine.usedBytes - empty);`;
  const flags = ['--expose-gc', '--input-type=module', '--eval', program];
  const { stdout } = await promisify(execFile)(process.execPath, flags, { timeout: 30_000 });
  expect(stdout).toBe(`${ROWS} 0\n`);
});
